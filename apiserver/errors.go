package apiserver

import (
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// errStale means that a write is based on outdated state, for example because the store changed while
// admission had released the world lock.
var errStale = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// maxAttempts limits how often a stale write is tried, and how many generated names are tried.
const maxAttempts = 8

// retryIfStale runs a write until it no longer fails with errStale. Any error that it returns is a Status
// error.
func retryIfStale(req *request, write func() error) error {
	for range maxAttempts {
		if err := write(); !errors.Is(err, errStale) {
			return withStatus(err)
		}
	}
	return conflict(req, errStale)
}

func conflict(req *request, cause error) error {
	return apierrors.NewConflict(req.resource.GroupResource(), req.name, cause)
}

func notFound(req *request) error {
	return apierrors.NewNotFound(req.resource.GroupResource(), req.name)
}

func statusError(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

func createdStatus() *metav1.Status {
	return &metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated}
}

func errNoRoute() error {
	err := statusError(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
	err.ErrStatus.Details = &metav1.StatusDetails{}
	return err
}

func noSuchKind(kind schema.GroupVersionKind) error {
	where := fmt.Sprintf("version %q", kind.GroupVersion())
	if kind.Version == "" {
		where = fmt.Sprintf("group %q", kind.Group)
	}
	return statusError(http.StatusNotFound, metav1.StatusReasonNotFound, fmt.Sprintf("no matches for kind %q in %s", kind.Kind, where))
}

// withStatus turns a plain error into the 500 Status that Kubernetes returns for it. A Status error is
// returned unchanged.
func withStatus(err error) error {
	if status := apierrors.APIStatus(nil); err == nil || errors.As(err, &status) {
		return err
	}
	return statusError(http.StatusInternalServerError, metav1.StatusReasonUnknown, err.Error())
}
