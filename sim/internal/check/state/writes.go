package state

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/rollout"
)

// Writes records what happens to objects while the change is rehearsed. The zero value is ready for use.
type Writes struct {
	byKey map[Key]*Write
	// Deleted has, in order, the objects that existed before the change and were deleted during it.
	Deleted []Key
}

// Write sums up every write to one object.
type Write struct {
	Created, Deleted bool
	// Updated is true if a sync updated the object.
	Updated bool
	// Restarted is true if a workload's pod template changed.
	Restarted bool
	// DeletedBy is the actor that first deleted the object.
	DeletedBy string
	// Availability is nil unless the object is a workload that existed before the change.
	Availability *report.Dip
}

// Record notes a write to the cluster at an address. It keeps only the writes of syncs, deletions, and writes to workloads.
func (w *Writes) Record(server string, change apiserver.Change, bySync bool) {
	before, after := workloadOf(change.Old), workloadOf(change.New)
	deletes := change.Old != nil && change.Old.GetDeletionTimestamp() == nil && (change.New == nil || change.New.GetDeletionTimestamp() != nil)
	key := Key{server, change.Ref}
	if !bySync && !deletes && before.template == nil && w.byKey[key] == nil || change.Ref.Kind == "Event" {
		return
	}
	if w.byKey == nil {
		w.byKey = map[Key]*Write{}
	}
	if w.byKey[key] == nil {
		w.byKey[key] = &Write{}
	}
	write := w.byKey[key]
	if deletes && !write.Deleted && !write.Created {
		w.Deleted, write.DeletedBy = append(w.Deleted, key), change.Actor
	}
	write.Created = write.Created || change.Old == nil
	write.Deleted = write.Deleted || deletes
	write.Updated = write.Updated || bySync && change.Old != nil
	if before.template != nil && after.template != nil && !equality.Semantic.DeepEqual(before.template, after.template) {
		write.Restarted = true
	}
	if write.Availability == nil && before.template != nil && !write.Created {
		write.Availability = &report.Dip{Object: change.Ref.String(), Before: before.available, Lowest: before.available}
	}
	if dip := write.Availability; dip != nil {
		dip.Lowest, dip.After = min(dip.Lowest, after.available), after.available
	}
}

// Of returns what happened to the objects that were created from a manifest.
func (w *Writes) Of(server string, o Object) Write {
	if write := w.byKey[Key{server, o.Ref}]; write != nil {
		return *write
	}
	if o.Unstructured != nil && o.GetName() == "" {
		for key, write := range w.byKey {
			if key.Server == server && o.Is(key.Ref) && write.Created {
				return Write{Created: true}
			}
		}
	}
	return Write{}
}

// At returns what happened to one object.
func (w *Writes) At(key Key) Write { return w.Of(key.Server, Object{Ref: key.Ref}) }

type workload struct {
	template  *corev1.PodTemplateSpec
	available int32
}

func workloadOf(object apiserver.Object) workload {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return workload{&o.Spec.Template, o.Status.AvailableReplicas}
	case *appsv1.StatefulSet:
		return workload{&o.Spec.Template, o.Status.AvailableReplicas}
	case *appsv1.DaemonSet:
		return workload{&o.Spec.Template, o.Status.NumberAvailable}
	case *unstructured.Unstructured:
		if o.GroupVersionKind().GroupKind() == rollout.Kind {
			r, _ := rollout.Parse(o) // a malformed Rollout still has its status
			return workload{&r.Spec.Template, r.Status.AvailableReplicas}
		}
	}
	return workload{}
}
