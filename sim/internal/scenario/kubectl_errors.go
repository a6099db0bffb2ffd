package scenario

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kubectlError is an error with the text that kubectl would print.
type kubectlError struct {
	text  string
	cause error
}

func (e kubectlError) Error() string { return e.text }

func (e kubectlError) Unwrap() error { return e.cause }

// clientSideError prefixes an API error, for the cases that kubectl reports as its own error instead of
// "Error from server".
func clientSideError(apiErr error, format string, args ...any) error {
	return errors.New(fmt.Sprintf(format, args...) + " " + apiErr.Error())
}

// statusOf returns the Status of an error from the API server, and false for any other error.
func statusOf(err error) (metav1.Status, bool) {
	var apiErr apierrors.APIStatus
	if !errors.As(err, &apiErr) {
		return metav1.Status{}, false
	}
	return apiErr.Status(), true
}

// asKubectl formats an error as kubectl does, so that a step's "fails" text also matches the real kubectl.
func asKubectl(err error) error {
	if err == nil {
		return nil
	}
	status, fromServer := statusOf(err)
	switch {
	case !fromServer:
		return kubectlError{"error: " + err.Error(), err}
	case !apierrors.IsInvalid(err):
		return asServerError(err)
	case status.Details == nil || len(status.Details.Causes) == 0:
		return kubectlError{"The request is invalid: " + status.Message, err}
	}
	var causes []string
	for _, cause := range status.Details.Causes {
		causes = append(causes, cause.Field+": "+cause.Message)
	}
	text := causes[0]
	if len(causes) > 1 {
		text = "\n* " + strings.Join(causes, "\n* ")
	}
	return kubectlError{fmt.Sprintf("The %s %q is invalid: %s", status.Details.Kind, status.Details.Name, text), err}
}

// allAsKubectl formats all the errors of one kubectl command. It returns nil if there are none.
func allAsKubectl(failures []error) error {
	if len(failures) == 1 {
		return asKubectl(failures[0])
	}
	lines := make([]error, len(failures))
	for i, err := range failures {
		lines[i] = asServerError(err)
	}
	return errors.Join(lines...)
}

// asServerError formats an error as "Error from server (Reason): ...". kubectl uses this form even for an
// Invalid error if a command has several errors.
func asServerError(err error) error {
	switch status, fromServer := statusOf(err); {
	case !fromServer:
		return err
	case status.Reason == "":
		return kubectlError{"Error from server: " + err.Error(), err}
	default:
		return kubectlError{fmt.Sprintf("Error from server (%s): %s", status.Reason, err), err}
	}
}
