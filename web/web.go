// Package web serves what a cluster offers besides the Kubernetes API, over
// plain HTTP on loopback.
package web

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/gitopsim/gitopsim/sim"
)

const maxBody = 1 << 20

// Handler serves a cluster to callers that present its token.
func Handler(cluster *sim.Cluster, token string) http.Handler {
	r := chi.NewRouter()
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	r.Group(func(r chi.Router) {
		r.Use(requireToken(token))
		r.Mount("/api/clock", clockRoutes(cluster))
		r.Mount("/api/history", historyRoutes(cluster))
		r.Mount("/api/apps", appRoutes(cluster.ArgoCD()))
		r.Mount("/api/projects", projectRoutes(cluster.ArgoCD()))
		r.Mount("/api/appsets", setRoutes(cluster.ArgoCD()))
		r.Mount("/git", gitRoutes(cluster))
	})
	return r
}

func requireToken(token string) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			given, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
			if _, password, ok := r.BasicAuth(); ok {
				given = password
			}
			if subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
				if strings.HasPrefix(r.URL.Path, "/git/") {
					w.Header().Set("WWW-Authenticate", `Basic realm="gitopsim"`) // git sends a password only when asked
				}
				fail(w, http.StatusUnauthorized, errors.New("this needs the cluster's credential"))
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

// problem is the body of every error.
type problem struct {
	Error string `json:"error"`
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func fail(w http.ResponseWriter, status int, err error) { reply(w, status, problem{err.Error()}) }

// read decodes a request's JSON body, which may be empty, or answers with what is wrong with it.
func read(w http.ResponseWriter, r *http.Request, body any) bool {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(body); err != nil && !errors.Is(err, io.EOF) {
		fail(w, http.StatusBadRequest, fmt.Errorf("reading the request: %w", err))
		return false
	}
	return true
}
