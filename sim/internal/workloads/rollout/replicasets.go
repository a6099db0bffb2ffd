package rollout

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/revision"
)

const (
	hashLabel          = "rollouts-pod-template-hash"
	revisionAnnotation = "rollout.argoproj.io/revision"
	// deadlineAnnotation holds the time at which a ReplicaSet that has lost its traffic loses its pods.
	deadlineAnnotation = "scale-down-deadline"
)

func hashOf[T corev1.PodTemplateSpec | []canaryStep](value T) string {
	data, _ := json.Marshal(value) // both types can always be encoded
	sum := fnv.New32a()
	sum.Write(data)
	return rand.SafeEncodeString(fmt.Sprint(sum.Sum32()))
}

// These three functions take nil for a ReplicaSet that does not exist.

func revisionOf(set *appsv1.ReplicaSet) int {
	if set == nil {
		return 0
	}
	n, _ := strconv.Atoi(set.Annotations[revisionAnnotation]) // a missing number counts as the lowest
	return n
}

func replicasOf(set *appsv1.ReplicaSet) int64 {
	if set == nil {
		return 0
	}
	return int64(*set.Spec.Replicas)
}

func hasAvailable(set *appsv1.ReplicaSet, pods int64) bool {
	return set != nil && int64(set.Status.AvailableReplicas) >= pods
}

func (u *update) withHash(hash string) *appsv1.ReplicaSet {
	if i := slices.IndexFunc(u.sets, func(set *appsv1.ReplicaSet) bool { return set.Labels[hashLabel] == hash }); i >= 0 {
		return u.sets[i]
	}
	return nil
}

func (u *update) current() *appsv1.ReplicaSet { return u.withHash(u.Status.CurrentPodHash) }
func (u *update) stable() *appsv1.ReplicaSet  { return u.withHash(u.Status.StableRS) }

// ensureReplicaSet starts an update if the template or the steps have changed, and gives the template a
// ReplicaSet with the highest revision. A paused Rollout keeps to the version that it has.
func (u *update) ensureReplicaSet() error {
	u.sets = owner.Children[*appsv1.ReplicaSet](u.env, u.object)
	slices.SortStableFunc(u.sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	if u.Spec.Paused && u.current() != nil {
		return nil
	}
	podHash, stepHash := hashOf(u.Spec.Template), ""
	if canary := u.Spec.Strategy.Canary; canary != nil {
		stepHash = hashOf(canary.Steps)
	}
	if podHash != u.Status.CurrentPodHash || stepHash != u.Status.CurrentStepHash {
		u.restart()
		u.Status.CurrentPodHash, u.Status.CurrentStepHash = podHash, stepHash
		if u.isFastRollback() {
			u.progress.Step = len(u.Spec.steps()) - 1
		}
	}
	set, latest := u.current(), (*appsv1.ReplicaSet)(nil)
	if len(u.sets) > 0 {
		latest = u.sets[len(u.sets)-1]
	}
	if set == nil || set != latest {
		if err := u.startRevision(set, revisionOf(latest)+1); err != nil {
			return err
		}
	}
	return u.annotate(revisionAnnotation, strconv.Itoa(revisionOf(u.current())))
}

// isFastRollback reports whether the template has returned to a version that needs no steps: one that still
// has its pods, or one within spec.rollbackWindow.
func (u *update) isFastRollback() bool {
	current, stable := u.current(), u.stable()
	if current == nil || stable == nil {
		return false
	}
	behind := slices.Index(u.sets, stable) - slices.Index(u.sets, current)
	return behind > 0 && (current.Annotations[deadlineAnnotation] != "" || behind <= u.Spec.RollbackWindow.Revisions)
}

// startRevision creates the current ReplicaSet, with no pods, or renumbers the one that a rollback returns to.
func (u *update) startRevision(set *appsv1.ReplicaSet, number int) (err error) {
	if set != nil {
		set = set.DeepCopy()
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, revisionAnnotation, strconv.Itoa(number))
		err = u.updateReplicaSet(set)
	} else {
		err = u.createReplicaSet(number)
	}
	if err == nil {
		u.env.Event(u.object, corev1.EventTypeNormal, "RolloutUpdated", fmt.Sprintf("Rollout updated to revision %d", number))
	}
	return err
}

func (u *update) createReplicaSet(number int) error {
	hash, template := u.Status.CurrentPodHash, u.Spec.Template.DeepCopy()
	template.Labels = labels.Merge(template.Labels, labels.Set{hashLabel: hash})
	set, err := owner.Typed[*appsv1.ReplicaSet](u.env.API.Create(&appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: revision.Name(u.object.GetName(), hash), Namespace: u.object.GetNamespace(), Labels: maps.Clone(template.Labels),
			Annotations: map[string]string{revisionAnnotation: strconv.Itoa(number)}, OwnerReferences: owner.References(u.object),
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: new(int32(0)), MinReadySeconds: u.Spec.MinReadySeconds, Template: *template,
			Selector: metav1.AddLabelToSelector(u.Spec.Selector.DeepCopy(), hashLabel, hash),
		},
	}))
	if apierrors.IsInvalid(err) {
		return invalidSpecError{err}
	} else if err != nil {
		return err
	}
	u.sets = append(u.sets, set)
	u.env.Event(u.object, corev1.EventTypeNormal, "NewReplicaSetCreated", fmt.Sprintf("Created ReplicaSet %s (revision %d)", set.Name, number))
	return nil
}

func (u *update) updateReplicaSet(set *appsv1.ReplicaSet) error {
	set, err := owner.Typed[*appsv1.ReplicaSet](u.env.API.Update(set))
	if err == nil {
		u.sets[slices.IndexFunc(u.sets, func(old *appsv1.ReplicaSet) bool { return old.Name == set.Name })] = set
	}
	return err
}

// resize moves the ReplicaSets towards a step's sizes. Any other version is to have no pods.
func (u *update) resize(goal step) error {
	sizes, next := make([]size, len(u.sets)), make([]int64, len(u.sets))
	for i, set := range u.sets {
		switch set {
		case u.current():
			next[i] = goal.current
		case u.stable():
			next[i] = goal.stable
		}
		sizes[i] = size{replicasOf(set), int64(set.Status.AvailableReplicas), next[i]}
	}
	if u.Spec.sharesReplicas() {
		next = u.Spec.Strategy.Canary.bounds(u.Spec.replicas()).approach(sizes)
	}
	for i, set := range slices.Clone(u.sets) {
		if err := u.scale(set, next[i]); err != nil {
			return err
		}
	}
	return nil
}

// scale sets a ReplicaSet's size. A version that is no longer wanted keeps its pods until its deadline.
func (u *update) scale(set *appsv1.ReplicaSet, to int64) error {
	from, deadline := replicasOf(set), ""
	if unwanted := set != u.stable() && (set != u.current() || u.Status.Abort); unwanted && from > 0 {
		due, err := time.Parse(time.RFC3339, set.Annotations[deadlineAnnotation])
		if err != nil {
			due = u.env.Timestamp().Add(u.Spec.scaleDownDelay())
		}
		if u.wakeAfter(due, 0) {
			to, deadline = from, due.UTC().Format(time.RFC3339)
		}
	}
	if from == to && deadline == set.Annotations[deadlineAnnotation] {
		return nil
	}
	set = set.DeepCopy()
	set.Spec.Replicas = new(int32(min(to, math.MaxInt32)))
	if delete(set.Annotations, deadlineAnnotation); deadline != "" {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, deadlineAnnotation, deadline)
	}
	if err := u.updateReplicaSet(set); err != nil || from == to {
		return err
	}
	direction := "up"
	if to < from {
		direction = "down"
	}
	u.env.Event(u.object, corev1.EventTypeNormal, "ScalingReplicaSet",
		fmt.Sprintf("Scaled %s ReplicaSet %s (revision %d) from %d to %d", direction, set.Name, revisionOf(set), from, to))
	return nil
}

// trimHistory deletes the oldest ReplicaSets beyond revisionHistoryLimit, once they have no pods.
func (u *update) trimHistory() error {
	old := slices.DeleteFunc(slices.Clone(u.sets), func(set *appsv1.ReplicaSet) bool { return set == u.current() })
	for _, set := range old[:max(0, len(old)-int(ptr.Deref(u.Spec.RevisionHistoryLimit, 10)))] {
		if replicasOf(set) == 0 && set.Status.Replicas == 0 {
			if err := owner.Delete(u.env, set); err != nil {
				return err
			}
		}
	}
	return nil
}
