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

// pageRoutes serves one page at each of the dashboard's addresses; its script reads the address.
func pageRoutes(r chi.Router) {
	for _, address := range []string{"/", "/applications", "/applications/{name}", "/applications/{namespace}/{name}", "/timeline"} {
		r.Get(address, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, embedded("index.html"))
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

// embedded returns a file that is known to be there.
func embedded(name string) string {
	data, err := static.ReadFile("static/" + name)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// askToSignIn shows a page that needs no other file, since none is served to its reader.
func askToSignIn(w http.ResponseWriter) {
	page := embedded("signin.html")
	_, style, _ := strings.Cut(page, "<style>")
	style, _, _ = strings.Cut(style, "</style>")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; style-src "+hashSource(style))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	fmt.Fprint(w, page)
}

// hashSource is how a content security policy names an inline script or style.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n"))) // as a browser reads it
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
