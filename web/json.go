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

// answer makes a route of a function from a JSON request to a JSON answer.
func answer[Request, Answer any](work func(Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if !read(w, r, &request) {
			return
		}
		body, err := work(request)
		respond(w, body, err)
	}
}

// respond sends an answer or, with the status that fits it, an error.
func respond(w http.ResponseWriter, body any, err error) {
	switch refusal, ok := errors.AsType[*apierrors.StatusError](err); {
	case ok:
		fail(w, int(refusal.Status().Code), err)
	case errors.Is(err, sim.ErrNotFound):
		fail(w, http.StatusNotFound, err)
	case err != nil:
		fail(w, http.StatusBadRequest, err)
	default:
		reply(w, http.StatusOK, body)
	}
}
