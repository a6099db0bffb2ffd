package web

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/sim"
)

// gitRoutes serves each hosted repository at NAME.git, over git's smart HTTP protocol.
func gitRoutes(cluster *sim.Cluster) http.Handler {
	r := chi.NewRouter()
	r.Get("/*", func(w http.ResponseWriter, r *http.Request) {
		repository, ok := strings.CutSuffix(chi.URLParam(r, "*"), "/info/refs")
		if !ok || repository == "" {
			http.NotFound(w, r)
			return
		}
		serveGit(w, cluster, repository, r.URL.Query().Get("service"), nil)
	})
	r.Post("/*", func(w http.ResponseWriter, r *http.Request) {
		repository, service := path.Split(chi.URLParam(r, "*"))
		var body io.Reader = r.Body
		var err error
		if r.Header.Get("Content-Encoding") == "gzip" {
			body, err = gzip.NewReader(r.Body)
		}
		// A browser's form cannot send this content type, so no web page can push using the dashboard's cookie.
		if err != nil || repository == "" || r.Header.Get("Content-Type") != "application/x-"+service+"-request" {
			http.Error(w, "this is not a request from git", http.StatusBadRequest)
			return
		}
		serveGit(w, cluster, repository, service, body)
	})
	return r
}

// serveGit sends errors as plain text, which git shows to its user.
func serveGit(w http.ResponseWriter, cluster *sim.Cluster, repository, service string, request io.Reader) {
	var response bytes.Buffer
	switch err := cluster.ToolAPI().ServeGit(&response, repository, service, request); {
	case errors.Is(err, sim.ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	case request == nil:
		w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
	default:
		w.Header().Set("Content-Type", "application/x-"+service+"-result")
	}
	w.Header().Set("Cache-Control", "no-cache")
	_, _ = response.WriteTo(w) // the client may have disconnected
}
