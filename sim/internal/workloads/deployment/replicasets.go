package deployment

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/revision"
)

const (
	revisionAnnotation    = "deployment.kubernetes.io/revision"
	historyAnnotation     = "deployment.kubernetes.io/revision-history"
	desiredAnnotation     = "deployment.kubernetes.io/desired-replicas"
	maxReplicasAnnotation = "deployment.kubernetes.io/max-replicas"

	hashLabel = appsv1.DefaultDeploymentUniqueLabelKey

	// maxHistoryLength limits the length of historyAnnotation's value, in bytes.
	maxHistoryLength = 2000
)

func intAnnotation(set *appsv1.ReplicaSet, annotation string) (int64, bool) {
	n, err := strconv.ParseInt(set.Annotations[annotation], 10, 64)
	return n, err == nil
}

func revisionOf(set *appsv1.ReplicaSet) int64 {
	n, _ := intAnnotation(set, revisionAnnotation)
	return n
}

func sizeOf(set *appsv1.ReplicaSet) replicaSetSize {
	maxReplicas, _ := intAnnotation(set, maxReplicasAnnotation)
	return replicaSetSize{set.Name, int64(*set.Spec.Replicas), int64(set.Status.AvailableReplicas), maxReplicas}
}

func sizesOf(sets []*appsv1.ReplicaSet) []replicaSetSize {
	all := make([]replicaSetSize, len(sets))
	for i, set := range sets {
		all[i] = sizeOf(set)
	}
	return all
}

func activeReplicaSets(sets []*appsv1.ReplicaSet) []*appsv1.ReplicaSet {
	return slices.DeleteFunc(slices.Clone(sets), func(set *appsv1.ReplicaSet) bool { return *set.Spec.Replicas == 0 })
}

func scaleToZero(sets []*appsv1.ReplicaSet) []resize {
	resizes := make([]resize, len(sets))
	for i, set := range sets {
		resizes[i] = resize{name: set.Name}
	}
	return resizes
}

// replicaSet returns the Deployment's ReplicaSet with that name, or nil.
func (r *rollout) replicaSet(name string) *appsv1.ReplicaSet {
	for _, set := range r.sets {
		if set.Name == name {
			return set
		}
	}
	return nil
}

func (r *rollout) oldReplicaSets() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(slices.Clone(r.sets), func(set *appsv1.ReplicaSet) bool { return set.Name == r.current })
}

func (r *rollout) hasTemplate(set *appsv1.ReplicaSet) bool {
	ours, theirs := r.d.Spec.Template, set.Spec.Template
	unhashed := labels.Set{hashLabel: ""}
	ours.Labels, theirs.Labels = labels.Merge(ours.Labels, unhashed), labels.Merge(theirs.Labels, unhashed)
	return equality.Semantic.DeepEqual(&ours, &theirs)
}

// createReplicaSet creates the ReplicaSet for the Deployment's template.
func (r *rollout) createReplicaSet(size int64) error {
	hash, err := revision.TemplateHash(&r.d.Spec.Template, r.status.CollisionCount)
	if err != nil {
		return err
	}
	name, spec := revision.Name(r.d.Name, hash), r.d.Spec.DeepCopy()
	spec.Template.Labels = labels.Merge(spec.Template.Labels, labels.Set{hashLabel: hash})
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: r.d.Namespace, Labels: maps.Clone(spec.Template.Labels),
			Annotations: r.currentAnnotations(nil), OwnerReferences: owner.References(r.d),
		},
		Spec: appsv1.ReplicaSetSpec{
			MinReadySeconds: spec.MinReadySeconds,
			Selector:        metav1.AddLabelToSelector(spec.Selector, hashLabel, hash),
			Template:        spec.Template,
		},
	}
	r.setReplicas(set, size)

	set, err = owner.Typed[*appsv1.ReplicaSet](r.env.API.Create(set))
	switch {
	case apierrors.IsAlreadyExists(err):
		r.status.CollisionCount = new(ptr.Deref(r.status.CollisionCount, 0) + 1)
	case owner.IsNamespaceTerminating(err):
	case err != nil:
		message := fmt.Sprintf("Failed to create new replica set %q: %v", name, err)
		r.setProgressing(corev1.ConditionFalse, "ReplicaSetCreateError", message)
		r.env.Event(r.d, corev1.EventTypeWarning, "ReplicaSetCreateError", message)
	default:
		r.sets, r.current = append(r.sets, set), name
		r.recordScalingEvent(name, 0, size)
		r.setProgressing(corev1.ConditionTrue, "NewReplicaSetCreated", fmt.Sprintf("Created new replica set %q", name))
	}
	return err
}

// syncCurrent gives the current ReplicaSet the highest revision number, which it lacks after a rollback. It
// also copies the annotations and minReadySeconds, which a Deployment can change without a rollout.
func (r *rollout) syncCurrent() error {
	set := r.replicaSet(r.current)
	if set == nil {
		return nil
	}
	if r.condition(appsv1.DeploymentProgressing) == nil {
		r.setProgressing(corev1.ConditionTrue, "FoundNewReplicaSet", fmt.Sprintf("Found new replica set %q", set.Name))
	}
	annotations := r.currentAnnotations(set.Annotations)
	if maps.Equal(annotations, set.Annotations) && set.Spec.MinReadySeconds == r.d.Spec.MinReadySeconds {
		return nil
	}
	set = set.DeepCopy()
	set.Annotations, set.Spec.MinReadySeconds = annotations, r.d.Spec.MinReadySeconds
	return r.updateReplicaSet(set)
}

// currentAnnotations returns the annotations that the current ReplicaSet should have, given its existing
// ones.
func (r *rollout) currentAnnotations(existing map[string]string) map[string]string {
	annotations := labels.Merge(existing, nil)
	for key, value := range r.d.Annotations {
		switch key {
		case corev1.LastAppliedConfigAnnotation, appsv1.DeprecatedRollbackTo,
			revisionAnnotation, historyAnnotation, desiredAnnotation, maxReplicasAnnotation:
		default:
			annotations[key] = value
		}
	}
	latest := int64(1)
	for _, set := range r.oldReplicaSets() {
		latest = max(latest, revisionOf(set)+1)
	}
	if was, _ := strconv.ParseInt(existing[revisionAnnotation], 10, 64); was < latest {
		annotations[revisionAnnotation] = strconv.FormatInt(latest, 10)
		if former := existing[revisionAnnotation]; former != "" {
			annotations[historyAnnotation] = extendHistory(existing[historyAnnotation], former)
		}
	}
	return annotations
}

// extendHistory appends to a comma-separated list of revisions, dropping the oldest if the list gets too
// long.
func extendHistory(history, former string) string {
	history = strings.TrimPrefix(history+","+former, ",")
	for len(history) > maxHistoryLength {
		_, history, _ = strings.Cut(history, ",")
	}
	return history
}

// setReplicas sets a ReplicaSet's replica count, and annotates it with the Deployment's desired and maximum
// replicas.
func (r *rollout) setReplicas(set *appsv1.ReplicaSet, to int64) {
	set.Spec.Replicas = new(int32(min(to, math.MaxInt32)))
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, desiredAnnotation, strconv.FormatInt(r.bounds.desired, 10))
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, maxReplicasAnnotation, strconv.FormatInt(r.bounds.maxReplicas(), 10))
}

func (r *rollout) apply(resizes []resize) error {
	for _, change := range resizes {
		set := r.replicaSet(change.name)
		from := int64(*set.Spec.Replicas)
		if sizedFor, _ := intAnnotation(set, desiredAnnotation); from == change.to && sizedFor == r.bounds.desired {
			continue
		}
		set = set.DeepCopy()
		r.setReplicas(set, change.to)
		if err := r.updateReplicaSet(set); err != nil {
			return err
		}
		r.recordScalingEvent(change.name, from, change.to)
	}
	return nil
}

func (r *rollout) updateReplicaSet(set *appsv1.ReplicaSet) error {
	set, err := owner.Typed[*appsv1.ReplicaSet](r.env.API.Update(set))
	if err == nil {
		r.sets[slices.Index(r.sets, r.replicaSet(set.Name))] = set
	}
	return err
}

func (r *rollout) recordScalingEvent(name string, from, to int64) {
	if from == to {
		return
	}
	direction := "up"
	if to < from {
		direction = "down"
	}
	r.env.Event(r.d, corev1.EventTypeNormal, "ScalingReplicaSet",
		fmt.Sprintf("Scaled %s replica set %s from %d to %d", direction, name, from, to))
}

// trimHistory deletes the oldest ReplicaSets beyond revisionHistoryLimit, once they have no pods.
func (r *rollout) trimHistory() error {
	old := slices.DeleteFunc(r.oldReplicaSets(), func(set *appsv1.ReplicaSet) bool { return set.DeletionTimestamp != nil })
	slices.SortStableFunc(old, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	excess := len(old) - int(ptr.Deref(r.d.Spec.RevisionHistoryLimit, math.MaxInt32))
	for _, set := range old[:max(0, excess)] {
		if *set.Spec.Replicas > 0 || set.Status.Replicas > 0 || set.Generation > set.Status.ObservedGeneration {
			continue
		}
		if err := owner.Delete(r.env, set); err != nil {
			return err
		}
	}
	return nil
}
