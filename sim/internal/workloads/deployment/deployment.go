// Package deployment rolls Deployments out through their ReplicaSets.
package deployment

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
)

// Controller returns the Deployment controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "deployment-controller",
		Watches: []schema.GroupKind{kube.Deployment, kube.ReplicaSet},
		New: func(env *kube.Env) kube.Controller {
			return controller{owner.RefManager[*appsv1.Deployment, *appsv1.ReplicaSet]{
				Env: env, Parent: kube.Deployment, Child: kube.ReplicaSet,
				Selector: func(d *appsv1.Deployment) *metav1.LabelSelector { return d.Spec.Selector },
			}}
		},
	}
}

type controller struct {
	owner.RefManager[*appsv1.Deployment, *appsv1.ReplicaSet]
}

// rollout holds the state of one Reconcile of a Deployment.
type rollout struct {
	env    *kube.Env
	d      *appsv1.Deployment
	bounds bounds
	// sets are the Deployment's ReplicaSets, oldest first. Each is replaced here when it is written.
	sets []*appsv1.ReplicaSet
	// current is the name of the ReplicaSet that has the Deployment's template, or "" if there is none.
	current string
	status  *appsv1.DeploymentStatus // the status to be written
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	d := kube.Get[*appsv1.Deployment](c.Env, ref)
	if d == nil {
		return nil
	}
	sets, err := c.Claim(d)
	if err != nil {
		return err
	}
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	r := &rollout{env: c.Env, d: d, bounds: boundsOf(&d.Spec), sets: sets, status: d.Status.DeepCopy()}
	if i := slices.IndexFunc(sets, r.hasTemplate); i >= 0 {
		r.current = sets[i].Name
	}
	err = r.step()
	return errors.Join(owner.IgnoreNamespaceTerminating(err), r.updateStatus())
}

// step scales the ReplicaSets by one step, and computes the new status.
func (r *rollout) step() error {
	if r.d.DeletionTimestamp != nil {
		r.calculateStatus()
		return nil
	}
	r.syncPausedCondition()
	if err := r.syncCurrent(); err != nil {
		return err
	}
	var err error
	scaling := r.d.Spec.Paused || r.isScalingEvent()
	switch {
	case scaling:
		err = r.scale()
	case r.d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		err = r.recreate()
	default:
		err = r.rollingUpdate()
	}
	if err != nil {
		return err
	}
	r.calculateStatus()
	if !scaling {
		r.syncProgressingCondition()
		r.syncReplicaFailureCondition()
	}
	if r.d.Spec.Paused || r.complete() {
		return r.trimHistory()
	}
	return nil
}

func (r *rollout) rollingUpdate() error {
	if r.current == "" {
		if err := r.createReplicaSet(maxCurrentSize(r.bounds, replicaSetSize{}, sizesOf(r.oldReplicaSets()))); err != nil {
			return err
		}
	}
	return r.apply(planRollingUpdate(r.bounds, sizeOf(r.replicaSet(r.current)), sizesOf(r.oldReplicaSets())))
}

// recreate starts the new pods only after all the old pods have stopped.
func (r *rollout) recreate() error {
	if active := activeReplicaSets(r.oldReplicaSets()); len(active) > 0 {
		return r.apply(scaleToZero(active))
	}
	for _, set := range r.oldReplicaSets() {
		running := func(pod *corev1.Pod) bool { return !pods.Finished(pod) }
		if set.Status.Replicas > 0 || slices.ContainsFunc(owner.Children[*corev1.Pod](r.env, set), running) {
			return nil // the Deployment is enqueued again when the ReplicaSet's terminatingReplicas changes
		}
	}
	if r.current == "" {
		return r.createReplicaSet(r.bounds.desired)
	}
	return r.apply([]resize{{r.current, r.bounds.desired}})
}

// isScalingEvent reports whether spec.replicas has changed since the ReplicaSets were last resized.
func (r *rollout) isScalingEvent() bool {
	return slices.ContainsFunc(activeReplicaSets(r.sets), func(set *appsv1.ReplicaSet) bool {
		sizedFor, ok := intAnnotation(set, desiredAnnotation)
		return ok && sizedFor != r.bounds.desired
	})
}

// scale applies a change of spec.replicas without advancing the rollout.
func (r *rollout) scale() error {
	active := activeReplicaSets(r.sets)
	switch {
	case len(r.sets) == 0:
		return nil
	case len(active) == 0:
		return r.apply([]resize{{cmp.Or(r.current, r.sets[len(r.sets)-1].Name), r.bounds.desired}})
	case len(active) == 1:
		return r.apply([]resize{{active[0].Name, r.bounds.desired}})
	case r.saturated():
		return r.apply(scaleToZero(activeReplicaSets(r.oldReplicaSets())))
	case r.d.Spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType:
		return r.apply(scaleProportionally(r.bounds, sizesOf(active)))
	}
	return nil
}

// saturated reports whether the current ReplicaSet alone has all the desired replicas available.
func (r *rollout) saturated() bool {
	set := r.replicaSet(r.current)
	if set == nil {
		return false
	}
	sizedFor, _ := intAnnotation(set, desiredAnnotation)
	current := sizeOf(set)
	return sizedFor == r.bounds.desired && current.replicas == r.bounds.desired && current.available == r.bounds.desired
}

// updateStatus writes the status. It writes the revision annotation in the same request, because a status
// update does not increase the generation.
func (r *rollout) updateStatus() error {
	revision := r.d.Annotations[revisionAnnotation]
	if set := r.replicaSet(r.current); set != nil {
		revision = set.Annotations[revisionAnnotation]
	}
	if revision == r.d.Annotations[revisionAnnotation] && equality.Semantic.DeepEqual(r.status, &r.d.Status) {
		return nil
	}
	d := *r.d
	d.Status = *r.status
	if revision == d.Annotations[revisionAnnotation] {
		return r.env.API.ReportStatus(&d)
	}
	if d.Annotations = maps.Clone(d.Annotations); revision != "" {
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, revisionAnnotation, revision)
	}
	_, err := r.env.API.UpdateStatus(&d)
	return err
}
