package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

var applicationKind = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}

// bestToWorst ranks the statuses. The empty status, which a script may return, is never worse than another.
var bestToWorst = [...]api.HealthStatusCode{api.Healthy, api.Suspended, api.Progressing, api.Missing, api.Degraded, api.HealthUnknown}

// Worst returns the worse of two statuses.
func Worst(a, b api.HealthStatusCode) api.HealthStatusCode {
	if slices.Index(bestToWorst[:], b) > slices.Index(bestToWorst[:], a) {
		return b
	}
	return a
}

// Resource is one of an Application's managed objects, including those that only await pruning.
type Resource struct {
	// Live is nil if the object does not exist.
	Live Object
	// Hook is set for a hook or a skipped object. Neither affects the Application's health.
	Hook bool
	// Known is set if Health is the entry that an earlier [Summary] has for the same object, and is still right.
	Known  bool
	Health *api.HealthStatus
}

// Summary is the health of an Application.
type Summary struct {
	Status api.HealthStatusCode
	// Resources has one entry per resource, which is nil if the resource has no health.
	Resources []*api.HealthStatus
}

// Application computes an Application's health from its resources. self is the Application's UID, so that an
// Application that manages itself is not counted. If a check fails, the first error is returned and the
// summary is still valid.
func (c Checker) Application(self types.UID, resources []Resource, now time.Time) (Summary, error) {
	summary := Summary{Status: api.Healthy, Resources: make([]*api.HealthStatus, len(resources))}
	var firstErr error
	var anyAbsent, anyLive bool
	for i, resource := range resources {
		live := resource.Live
		if resource.Hook {
			continue
		}
		if live == nil {
			anyAbsent, summary.Resources[i] = true, newHealth(api.Missing, "")
			continue
		}
		anyLive = true
		health, err := resource.Health, error(nil)
		if !resource.Known && live.GetAnnotations()[api.AnnotationIgnoreHealthCheck] != "true" && (kindOf(live) != applicationKind || live.GetUID() != self) {
			health, err = c.Assess(live, now)
		}
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("failed to get resource health for %q with name %q in namespace %q: %w",
				kindOf(live).Kind, live.GetName(), live.GetNamespace(), err)
		}
		if summary.Resources[i] = health; health != nil && !isMissingOrUnknownChild(live, health) {
			summary.Status = Worst(summary.Status, health.Status)
		}
	}
	if anyAbsent && !anyLive {
		summary.Status = api.Missing
	}
	return summary, firstErr
}

// isMissingOrUnknownChild reports whether the object is a child Application whose health does not affect its
// parent's.
func isMissingOrUnknownChild(live Object, health *api.HealthStatus) bool {
	return kindOf(live) == applicationKind && (health.Status == api.Missing || health.Status == api.HealthUnknown)
}

type applicationView struct {
	Status struct {
		Health api.HealthStatus `json:"health"`
		Sync   struct {
			Status api.SyncStatusCode `json:"status"`
		} `json:"sync"`
	} `json:"status"`
}

// childApplication reports a child Application as Healthy only when it is both Synced and Healthy.
func childApplication(app *applicationView) *api.HealthStatus {
	health := app.Status.Health
	if health.Status == "" || health.Status == api.Healthy && app.Status.Sync.Status != api.Synced {
		return progressingf("Waiting for the Application to be Synced and Healthy")
	}
	return newHealth(health.Status, cmp.Or(health.Message, "Application is "+string(health.Status)))
}
