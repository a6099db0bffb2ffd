package judge

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
)

// health leaves out what merely waits, if the sync has a finding: it may be waiting for what the sync did not apply.
func (h *hearing) health(syncEnded bool) (findings []report.Finding) {
	for _, r := range h.seen.Resources {
		if r.Hook || r.Live == nil || h.settled[r.Ref] || r.Live.GetAnnotations()[api.AnnotationIgnoreHealthCheck] == "true" {
			continue
		}
		var f report.Finding
		switch status := r.Health.Status; {
		case status == api.Degraded || status == api.HealthUnknown:
			f = h.about(r.Ref, "unhealthy", report.Degraded)
			h.explain(&f, short(r.Ref)+" is "+string(status), r.Ref)
		case status == api.Progressing && syncEnded && h.progress.Heals < 3:
			f = h.about(r.Ref, "wait", report.Stalls)
			h.explain(&f, "the app stays Progressing for "+short(r.Ref), r.Ref)
		case status == api.Suspended:
			f = h.about(r.Ref, "suspended", "")
			f.Cause = short(r.Ref) + " is suspended, as git asks, so nothing of it rolls out and the app is Suspended"
		default:
			continue
		}
		findings = append(findings, f)
	}
	return findings
}

// lacks finds the workloads that look well only because their pods started before something went, or have yet to start.
func (h *hearing) lacks() (findings []report.Finding) {
	for _, r := range h.seen.Resources {
		if r.Hook || r.Desired == nil || r.Ref.Kind == "Job" || r.Ref.Kind == "Pod" || isIdle(r.Desired) {
			continue
		}
		if need, lack := h.unmet(r.Desired, r.Ref.Namespace); lack != "" {
			f := h.about(r.Ref, "missing-dependency", report.Degraded)
			f.Cause, f.Detail = fmt.Sprintf("%s cannot start its next pod: %s", short(r.Ref), lack), lack
			f.Events, f.Remedy = h.events(need), h.remedyForNeed(need)
			findings = append(findings, f)
		}
	}
	return findings
}

func isIdle(workload *unstructured.Unstructured) bool {
	replicas, given, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
	suspended, _, _ := unstructured.NestedBool(workload.Object, "spec", "suspend")
	return given && replicas == 0 || suspended
}

func needsOf(workload *unstructured.Unstructured, namespace string) []kubelet.ConfigDependency {
	if pod := survey.PodSpec(workload); pod != nil {
		return assume.Needs(workload, namespace, pod)
	}
	return nil
}

// unmet returns the first thing that a workload's pods need and the cluster lacks.
func (h *hearing) unmet(workload *unstructured.Unstructured, namespace string) (apiserver.Ref, string) {
	for _, need := range needsOf(workload, namespace) {
		live := h.cluster.API.Get(need.Ref)
		if task, ok := h.later(need.Ref); ok {
			return need.Ref, fmt.Sprintf("it needs %s, which comes only in %s", short(need.Ref), step(task))
		} else if live == nil || live.GetDeletionTimestamp() != nil {
			return need.Ref, fmt.Sprintf("it needs %s, which %s", short(need.Ref), h.fate(need.Ref))
		}
		if i := slices.IndexFunc(need.Keys, func(key string) bool { return !kubelet.HasKey(live, key) }); i >= 0 {
			return need.Ref, fmt.Sprintf("it needs the key %s, which %s does not have", need.Keys[i], short(need.Ref))
		}
	}
	return apiserver.Ref{}, ""
}

func (h *hearing) fate(ref apiserver.Ref) string {
	if len(h.entries(h.cluster.Name, ref)) > 0 {
		return "has been deleted"
	}
	if other := h.sharer(ref); other != "" {
		return other + " has not deployed"
	}
	return "does not exist"
}

func (h *hearing) remedyForNeed(ref apiserver.Ref) string {
	if _, ok := h.later(ref); ok {
		return fmt.Sprintf("give %s an earlier wave or, for a hook, make it a hook of the same phase too", short(ref))
	}
	if h.cluster.API.Get(ref) != nil {
		return "add the key, or mark the reference optional"
	}
	if other := h.sharer(ref); other != "" {
		return "see that " + other + " syncs first, for instance in an earlier wave"
	}
	return fmt.Sprintf("add it to git, or stop using it; if it is made elsewhere, list %q under assume.objects in .gitopsim.yaml", ref)
}
