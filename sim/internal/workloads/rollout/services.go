package rollout

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const managedByAnnotation = "argo-rollouts.argoproj.io/managed-by-rollouts"

// serviceRef is a field of the spec that names a Service. The name may be empty.
type serviceRef struct {
	path *field.Path
	name string
}

// services returns the Service for the users' traffic, and the one for the new version alone.
func (s *Spec) services() (stable, preview serviceRef) {
	if b := s.Strategy.BlueGreen; b != nil {
		return serviceRef{blueGreenPath.Child("activeService"), b.ActiveService}, serviceRef{blueGreenPath.Child("previewService"), b.PreviewService}
	}
	c := s.Strategy.Canary
	return serviceRef{canaryPath.Child("stableService"), c.StableService}, serviceRef{canaryPath.Child("canaryService"), c.CanaryService}
}

func (u *update) service(name string) *corev1.Service {
	return kube.Get[*corev1.Service](u.env, apiserver.RefIn(kube.Service, u.object.GetNamespace(), name))
}

// switchServices points each Service at its version, once that has its pods.
func (u *update) switchServices(goal step) error {
	stable, preview := u.Spec.services()
	forUsers, forPreview := u.stable(), u.current()
	if goal.active && hasAvailable(u.current(), u.Spec.replicas()) && !u.Spec.Paused {
		forUsers = u.current()
	}
	if u.Status.Abort {
		forPreview = u.stable()
	}
	active, err := u.switchService(stable.name, forUsers)
	if err != nil {
		return err
	}
	previewed, err := u.switchService(preview.name, forPreview)
	if err != nil {
		return err
	}
	if u.Spec.Strategy.BlueGreen != nil {
		u.Status.BlueGreen.ActiveSelector, u.Status.BlueGreen.PreviewSelector = active, previewed
	}
	return releaseServices(u.env, u.ref(), []string{stable.name, preview.name})
}

// switchService returns the hash that the Service selects afterwards.
func (u *update) switchService(name string, set *appsv1.ReplicaSet) (string, error) {
	service := u.service(name)
	if service == nil {
		return "", nil
	}
	from, to := service.Spec.Selector[hashLabel], set.Labels[hashLabel]
	if from == to || !hasAvailable(set, max(replicasOf(set), min(1, u.Spec.replicas()))) {
		return from, nil
	}
	if err := patchService(u.env, service, &to, new(u.object.GetName())); err != nil {
		return from, err
	}
	u.env.Event(u.object, corev1.EventTypeNormal, "SwitchService", fmt.Sprintf("Switched selector for service '%s' from '%s' to '%s'", name, from, to))
	return to, nil
}

// releaseServices takes the hash out of the selectors of a Rollout's Services, apart from those that it keeps.
func releaseServices(env *kube.Env, rollout apiserver.Ref, keep []string) error {
	for _, service := range kube.OfType[*corev1.Service](env.API.List(kube.Service, rollout.Namespace)) {
		if service.Annotations[managedByAnnotation] == rollout.Name && !slices.Contains(keep, service.Name) {
			if err := patchService(env, service, nil, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// patchService sets, or with nil removes, the hash in a Service's selector and the name of its Rollout.
func patchService(env *kube.Env, service *corev1.Service, hash, rollout *string) error {
	_, err := mergePatch(env.API, apiserver.RefTo(service), "", fields{
		"metadata": fields{"annotations": fields{managedByAnnotation: rollout}},
		"spec":     fields{"selector": fields{hashLabel: hash}},
	})
	return err
}
