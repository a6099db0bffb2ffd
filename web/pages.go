package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
)

//go:embed static
var static embed.FS

// pageRoutes serves the same page at each of the dashboard's URLs. The page's script decides what to show.
func pageRoutes(r chi.Router) {
	for _, route := range []string{"/", "/applications", "/applications/{name}", "/applications/{namespace}/{name}", "/flux/{kind}/{namespace}/{name}", "/repositories", "/timeline"} {
		r.Get(route, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, embeddedFile("index.html"))
		})
	}
	r.Get("/static/*", func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if info, err := fs.Stat(static, name); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		http.ServeFileFS(w, r, static, name)
	})
}

// embeddedFile returns an embedded file, and panics if there is no such file.
func embeddedFile(name string) string {
	data, err := static.ReadFile("static/" + name)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// serveSignInPage shows the sign-in page. The page is self-contained, because static files are served only after
// sign-in.
func serveSignInPage(w http.ResponseWriter) {
	page := embeddedFile("signin.html")
	_, style, _ := strings.Cut(page, "<style>")
	style, _, _ = strings.Cut(style, "</style>")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; style-src "+hashSource(style))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	fmt.Fprint(w, page)
}

// hashSource returns the content security policy source that allows an inline script or style.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n"))) // a browser normalizes line endings before it hashes
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
