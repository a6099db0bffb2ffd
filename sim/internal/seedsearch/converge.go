package seedsearch

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Baseline lists the objects that are ready at the end of a run without faults. A run with faults has
// converged if they are all ready at its end too. An empty baseline matches any run.
type Baseline []target

type target struct {
	cluster string
	ref     apiserver.Ref
}

// NewBaseline reads a world as last published. The baseline holds the ready apps. If no app is ready, as in a
// scenario that only uses kubectl, it holds the ready Deployments, StatefulSets and DaemonSets instead.
func NewBaseline(w *world.World) Baseline {
	view := w.Store.Published()
	var baseline Baseline
	for e, app := range w.AppObjects(w.Home.API.At(view)) {
		if e.Status(app).State == engine.Ready {
			baseline = append(baseline, target{w.Home.Name, apiserver.RefTo(app)})
		}
	}
	if len(baseline) > 0 {
		return baseline
	}
	for _, c := range w.Clusters() {
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
			for _, workload := range c.API.At(view).List(schema.GroupKind{Group: appsv1.GroupName, Kind: kind}, "") {
				// The placeholder of an engine or an add-on says nothing about the scenario.
				if ready, desired := podCounts(workload); desired > 0 && ready >= desired && !w.IsSystemNamespace(c.API.At(view), workload.GetNamespace()) {
					baseline = append(baseline, target{c.Name, apiserver.RefTo(workload)})
				}
			}
		}
	}
	return baseline
}

// Compare describes the baseline's objects that are not ready in a world, one to a line. It returns "" if
// they are all ready.
func (b Baseline) Compare(w *world.World) string {
	var lines []string
	for _, t := range b {
		if problem := t.problem(w); problem != "" {
			lines = append(lines, fmt.Sprintf("%s %s; without faults it converges", t, problem))
		}
	}
	return strings.Join(lines, "\n")
}

func (t target) String() string {
	if t.cluster == world.HomeName {
		return t.ref.String()
	}
	return t.ref.String() + " in " + t.cluster
}

// problem says why the object is not ready, or returns "" if it is ready.
func (t target) problem(w *world.World) string {
	var object apiserver.Object
	if c, err := w.Cluster(t.cluster); err == nil {
		object = c.API.At(w.Store.Published()).Get(t.ref)
	}
	if object == nil {
		return "does not exist"
	}
	if e, isApp := w.EngineFor(t.ref.GroupKind()); isApp {
		if status := e.Status(object); status.State != engine.Ready {
			return status.Message
		}
	} else if ready, desired := podCounts(object); ready < desired {
		return fmt.Sprintf("has %d of %d pods ready", ready, desired)
	}
	return ""
}

func podCounts(workload apiserver.Object) (ready, desired int32) {
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		return workload.Status.ReadyReplicas, *workload.Spec.Replicas
	case *appsv1.StatefulSet:
		return workload.Status.ReadyReplicas, *workload.Spec.Replicas
	case *appsv1.DaemonSet:
		return workload.Status.NumberReady, workload.Status.DesiredNumberScheduled
	}
	return 0, 0
}
