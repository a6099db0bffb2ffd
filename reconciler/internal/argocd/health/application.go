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

// bestToWorst ranks the statuses. The empty one, which a script may return, ranks below all.
var bestToWorst = [...]api.HealthStatusCode{api.Healthy, api.Suspended, api.Progressing, api.Missing, api.Degraded, api.HealthUnknown}

// Worst returns the worse of two statuses.
func Worst(a, b api.HealthStatusCode) api.HealthStatusCode {
	if slices.Index(bestToWorst[:], b) > slices.Index(bestToWorst[:], a) {
		return b
	}
	return a
}

// Resource is one of an Application's managed objects, extras included.
type Resource struct {
	// Live is nil for an absent object.
	Live Object
	// Hook marks a hook or a skipped object, which does not count at all.
	Hook bool
}

// Summary is the health of an Application.
type Summary struct {
	Status api.HealthStatusCode
	// Resources has an entry for each resource, nil where it has no health.
	Resources []*api.HealthStatus
}

// Application judges an Application, whose UID is self, by its resources. The
// summary holds even with an error, which is that of the first check to fail.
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
			anyAbsent, summary.Resources[i] = true, verdict(api.Missing, "")
			continue
		}
		anyLive = true
		if live.GetAnnotations()[api.AnnotationIgnoreHealthCheck] == "true" || kindOf(live) == applicationKind && live.GetUID() == self {
			continue
		}
		health, err := c.Assess(live, now)
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("failed to get resource health for %q with name %q in namespace %q: %w",
				kindOf(live).Kind, live.GetName(), live.GetNamespace(), err)
		}
		if summary.Resources[i] = health; health != nil && !undecidedChild(live, health) {
			summary.Status = Worst(summary.Status, health.Status)
		}
	}
	if anyAbsent && !anyLive {
		summary.Status = api.Missing
	}
	return summary, firstErr
}

func undecidedChild(live Object, health *api.HealthStatus) bool {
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

// childApplication is Healthy only once the child is both Synced and Healthy.
func childApplication(app *applicationView) *api.HealthStatus {
	health := app.Status.Health
	if health.Status == "" || health.Status == api.Healthy && app.Status.Sync.Status != api.Synced {
		return waiting("Waiting for the Application to be Synced and Healthy")
	}
	return verdict(health.Status, cmp.Or(health.Message, "Application is "+string(health.Status)))
}
