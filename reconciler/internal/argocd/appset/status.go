package appset

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/rollout"
)

// maxListed is the maximum number of Applications in status.resources.
const maxListed = 5000

func (p *reconcilePass) reportSuccess() {
	const reason, message = "ApplicationSetUpToDate", "All applications have been generated successfully"
	p.setCondition(api.ErrorOccurred, metav1.ConditionFalse, reason, message)
	p.setCondition(api.ResourcesUpToDate, metav1.ConditionTrue, reason, message)
	p.reportGenerated()
}

func (p *reconcilePass) reportGenerated() {
	p.setCondition(api.ParametersGenerated, metav1.ConditionTrue, "ParametersGenerated", "Successfully generated parameters for all Applications")
}

func (p *reconcilePass) reportFailure(f failure, generated bool) {
	message := f.err.Error()
	p.setCondition(api.ErrorOccurred, metav1.ConditionTrue, f.reason, message)
	p.setCondition(api.ResourcesUpToDate, metav1.ConditionFalse, "ErrorOccurred", message)
	if generated {
		p.reportGenerated()
	} else {
		p.setCondition(api.ParametersGenerated, metav1.ConditionFalse, "ErrorOccurred", message)
	}
}

// reportMalformed reports a set that cannot be decoded. That can happen in the parts that the CRD's schema
// does not validate.
func (p *reconcilePass) reportMalformed(err error) {
	p.set = &api.ApplicationSet{}
	if status, ok := nestedField(p.stored, []string{"status"}).(map[string]any); ok {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &p.set.Status) // fields that cannot be decoded are overwritten
	}
	p.reportFailure(failure{"ApplicationGenerationFromParamsError", err}, false)
	p.saveStatus()
}

func (p *reconcilePass) reportRollout(decision rollout.Decision, rolling bool) {
	status := &p.set.Status
	status.ApplicationStatus = decision.Statuses
	switch {
	case !rolling:
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c api.SetCondition) bool { return c.Type == api.RolloutProgressing })
	case decision.Step > 0:
		p.setCondition(api.RolloutProgressing, metav1.ConditionTrue, "ApplicationSetModified", fmt.Sprint("ApplicationSet is performing rollout of step ", decision.Step))
	default:
		p.setCondition(api.RolloutProgressing, metav1.ConditionFalse, "ApplicationSetRolloutComplete", "ApplicationSet Rollout has completed")
	}
}

// setCondition sets a condition and keeps the list sorted by type. An unchanged condition keeps its
// transition time.
func (p *reconcilePass) setCondition(kind api.SetConditionType, status metav1.ConditionStatus, reason, message string) {
	next := api.SetCondition{Type: kind, Status: status, Reason: reason, Message: message, LastTransitionTime: &p.now}
	conditions := p.set.Status.Conditions
	i := slices.IndexFunc(conditions, func(c api.SetCondition) bool { return c.Type == kind })
	if i < 0 {
		conditions = append(conditions, next)
	} else if old := conditions[i]; old.Status != status || old.Reason != reason || old.Message != message {
		conditions[i] = next
	}
	slices.SortFunc(conditions, func(a, b api.SetCondition) int { return cmp.Compare(a.Type, b.Type) })
	p.set.Status.Conditions = conditions
}

// updateResourceStatus lists the set's Applications in status.resources.
func (p *reconcilePass) updateResourceStatus() {
	children := p.ownedObjects()
	p.set.Status.Resources, p.set.Status.ResourcesCount = nil, int64(len(children))
	for _, app := range children[:min(len(children), maxListed)] {
		sync, _ := nestedField(app, []string{"status", "sync", "status"}).(string)
		health, _ := nestedField(app, []string{"status", "health", "status"}).(string)
		p.set.Status.Resources = append(p.set.Status.Resources, api.ResourceStatus{
			Group: api.Group, Version: api.Version, Kind: api.ApplicationKind.Kind, Namespace: app.GetNamespace(), Name: app.GetName(),
			Status: api.SyncStatusCode(sync), Health: &api.HealthStatus{Status: api.HealthStatusCode(health)},
		})
	}
}

// healthOf derives the set's health from its conditions only, so a set can be Healthy while its Applications
// are not.
func healthOf(conditions []api.SetCondition) api.HealthStatus {
	for _, rule := range []struct {
		kind   api.SetConditionType
		health api.HealthStatusCode
	}{{api.ErrorOccurred, api.Degraded}, {api.RolloutProgressing, api.Progressing}, {api.ResourcesUpToDate, api.Healthy}} {
		for _, condition := range conditions {
			if condition.Type == rule.kind && condition.Status == metav1.ConditionTrue {
				return api.HealthStatus{Status: rule.health, Message: condition.Message}
			}
		}
	}
	return api.HealthStatus{Status: api.HealthUnknown, Message: "Waiting for health status to be determined"}
}

func (p *reconcilePass) saveStatus() {
	latest, exists := p.client.Get(p.ref).(*unstructured.Unstructured)
	p.set.Status.Health = healthOf(p.set.Status.Conditions)
	status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&p.set.Status)
	if err == nil && exists && !reflect.DeepEqual(latest.Object["status"], status) {
		latest = latest.DeepCopy()
		latest.Object["status"] = status
		_, err = p.client.UpdateStatus(latest)
	}
	if err != nil {
		p.host.Notice(p.ref, "the ApplicationSet's status cannot be saved: "+err.Error())
		p.schedulePoll(errorRequeueDelay)
	}
}
