package scenario

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kubectlError is an error as kubectl prints it.
type kubectlError struct {
	text  string
	cause error
}

func (e kubectlError) Error() string { return e.text }

func (e kubectlError) Unwrap() error { return e.cause }

// ownWords is a refusal that kubectl reports as its own error, and not as the server's.
func ownWords(refusal error, format string, args ...any) error {
	return errors.New(fmt.Sprintf(format, args...) + " " + refusal.Error())
}

// statusOf returns the server's answer, if an error is one.
func statusOf(err error) (metav1.Status, bool) {
	var refusal apierrors.APIStatus
	if !errors.As(err, &refusal) {
		return metav1.Status{}, false
	}
	return refusal.Status(), true
}

// asKubectl words an error so that "fails" reads the same here and through the real kubectl.
func asKubectl(err error) error {
	if err == nil {
		return nil
	}
	status, refused := statusOf(err)
	switch {
	case !refused:
		return kubectlError{"error: " + err.Error(), err}
	case !apierrors.IsInvalid(err):
		return asOneOfSeveral(err)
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

// allAsKubectl words the failures of one command, of which there may be none.
func allAsKubectl(failures []error) error {
	if len(failures) == 1 {
		return asKubectl(failures[0])
	}
	lines := make([]error, len(failures))
	for i, err := range failures {
		lines[i] = asOneOfSeveral(err)
	}
	return errors.Join(lines...)
}

// asOneOfSeveral is kubectl's plainer form, which does not list an invalid object's faults.
func asOneOfSeveral(err error) error {
	switch status, refused := statusOf(err); {
	case !refused:
		return err
	case status.Reason == "":
		return kubectlError{"Error from server: " + err.Error(), err}
	default:
		return kubectlError{fmt.Sprintf("Error from server (%s): %s", status.Reason, err), err}
	}
}
