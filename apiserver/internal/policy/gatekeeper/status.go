package gatekeeper

import (
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// status is the status of any of Gatekeeper's kinds. Each kind has only some of the fields.
type status struct {
	ByPod   []podStatus `json:"byPod,omitempty"`
	Created *bool       `json:"created,omitempty"`

	AuditTimestamp  string            `json:"auditTimestamp,omitempty"`
	TotalViolations *int64            `json:"totalViolations,omitempty"`
	Violations      []statusViolation `json:"violations,omitempty"`
}

// podStatus is what one of Gatekeeper's pods says about an object.
type podStatus struct {
	ID                 string        `json:"id"`
	ObservedGeneration int64         `json:"observedGeneration"`
	Operations         []string      `json:"operations"`
	Enforced           bool          `json:"enforced,omitempty"`
	Errors             []statusError `json:"errors,omitempty"`
	TemplateUID        types.UID     `json:"templateUID,omitempty"`
	ConstraintUID      types.UID     `json:"constraintUID,omitempty"`
	MutatorUID         types.UID     `json:"mutatorUID,omitempty"`
}

type statusError struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

type statusViolation struct {
	Group              string   `json:"group"`
	Version            string   `json:"version"`
	Kind               string   `json:"kind"`
	Namespace          string   `json:"namespace,omitempty"`
	Name               string   `json:"name"`
	Message            string   `json:"message"`
	EnforcementAction  action   `json:"enforcementAction"`
	EnforcementActions []action `json:"enforcementActions,omitempty"`
}

func statusErrors(code string, err error) []statusError {
	if err == nil {
		return nil
	}
	return []statusError{{Code: code, Message: err.Error()}}
}

// byPod returns the same report from the audit and from the webhook. Each is named after its Deployment.
func byPod(object *unstructured.Unstructured, report podStatus) []podStatus {
	report.ObservedGeneration = object.GetGeneration()
	audit, webhook := report, report
	audit.ID, audit.Operations = "gatekeeper-audit", []string{"audit", "generate", "mutation-status", "status"}
	webhook.ID, webhook.Operations = "gatekeeper-controller-manager", []string{"mutation-webhook", "webhook"}
	return []podStatus{audit, webhook}
}

func statusOf(object *unstructured.Unstructured) *status {
	content, _ := object.Object["status"].(map[string]any)
	current := &status{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(content, current) != nil {
		return &status{} // someone else wrote it, and it is replaced
	}
	return current
}

func (c *controller) setStatus(object *unstructured.Unstructured, next *status) error {
	if reflect.DeepEqual(statusOf(object), next) {
		return nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(next)
	if err != nil {
		return err
	}
	updated := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	updated.Object["status"] = content
	if _, err = c.env.UpdateStatus(updated); apierrors.IsNotFound(err) {
		return nil // the CRD has no status subresource, so it is not Gatekeeper's own
	}
	return err
}
