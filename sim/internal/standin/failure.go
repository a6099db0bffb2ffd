package standin

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// failureReason is the reason of the Ready condition of a custom resource from which an invalid object is made.
const failureReason = "GeneratedObjectInvalid"

// isMalformed reports whether the API server's own validation has refused a field. A policy's denial does not
// count, because a real operator may set what the policy asks for.
func isMalformed(err error) bool {
	refusal, isStatus := errors.AsType[*apierrors.StatusError](err)
	return isStatus && apierrors.IsInvalid(err) && refusal.ErrStatus.Details != nil &&
		slices.ContainsFunc(refusal.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool { return cause.Field != "" })
}

func (c controller) reportFailure(object *unstructured.Unstructured, err error) error {
	if Failure(object) == err.Error() {
		return nil
	}
	return c.writeStatus(object, map[string]any{"conditions": []any{map[string]any{
		"type": "Ready", "status": "False", "reason": failureReason, "message": err.Error(), "lastTransitionTime": c.Now().UTC().Format(time.RFC3339),
	}}})
}

// Failure returns why an object that a stand-in makes from a custom resource is invalid, or "".
func Failure(object apiserver.Object) string {
	custom, isCustom := object.(*unstructured.Unstructured)
	if !isCustom {
		return ""
	}
	field, _, _ := unstructured.NestedFieldNoCopy(custom.Object, "status", "conditions")
	conditions, _ := field.([]any)
	for _, item := range conditions {
		if condition, _ := item.(map[string]any); condition["reason"] == failureReason {
			message, _ := condition["message"].(string)
			return message
		}
	}
	return ""
}
