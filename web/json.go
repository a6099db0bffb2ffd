package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gitopsim/gitopsim/sim"
)

const maxBody = 1 << 20

// errorResponse is the body of every error response.
type errorResponse struct {
	Error string `json:"error"`
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have disconnected
}

func writeError(w http.ResponseWriter, status int, err error) {
	writeJSON(w, status, errorResponse{err.Error()})
}

// readJSON decodes a request's JSON body, which may be empty. If the body is not valid, it sends an error and returns
// false.
func readJSON(w http.ResponseWriter, r *http.Request, body any) bool {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(body); err != nil && !errors.Is(err, io.EOF) {
		writeError(w, http.StatusBadRequest, fmt.Errorf("reading the request: %w", err))
		return false
	}
	return true
}

// jsonHandler turns a function into a handler that takes and returns JSON.
func jsonHandler[Request, Answer any](work func(Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if !readJSON(w, r, &request) {
			return
		}
		body, err := work(request)
		respond(w, body, err)
	}
}

// respond sends the body or, if err is not nil, the error with a matching HTTP status.
func respond(w http.ResponseWriter, body any, err error) {
	switch statusErr, ok := errors.AsType[*apierrors.StatusError](err); {
	case ok:
		writeError(w, int(statusErr.Status().Code), err)
	case errors.Is(err, sim.ErrNotFound):
		writeError(w, http.StatusNotFound, err)
	case errors.Is(err, sim.ErrSnapshotExists):
		writeError(w, http.StatusConflict, err)
	case err != nil:
		writeError(w, http.StatusBadRequest, err)
	default:
		writeJSON(w, http.StatusOK, body)
	}
}
