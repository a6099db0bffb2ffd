package kustomization

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
)

const healthPollInterval = 5 * time.Second

// healthCheck is the last step of a pass.
type healthCheck struct {
	health.Wait
	Began time.Time `json:"began"`
	// Announce is true if passing deserves an Event.
	Announce bool `json:"announce,omitempty"`
}

// startHealthCheck waits for the applied objects, or for those in healthChecks. changed is true if the pass has created
// or configured anything.
func (p *pass) startHealthCheck(applied []apiserver.Ref, changed bool) controller.Result {
	k, objects := p.Object, applied
	if !k.Spec.Wait {
		var err error
		if objects, err = namedObjects(k.Spec.HealthChecks); err != nil {
			return p.fail(CheckHealth, err)
		}
	}
	if len(objects) == 0 {
		p.DeleteCondition(meta.HealthyCondition)
		return p.succeed()
	}
	isSelf := func(ref apiserver.Ref) bool { return health.Name(ref) == health.Name(p.Ref) }
	p.State.Step, p.State.Health = CheckHealth, &healthCheck{
		Wait: health.Wait{
			Objects: slices.DeleteFunc(objects, isSelf), JobsWithTTL: p.State.JobsWithTTL,
			Deadline: p.Now().Add(k.GetTimeout()), FailFast: !p.flags.Gates[controller.DisableFailFastBehavior],
		},
		Began:    p.Now(),
		Announce: !controller.IsTrue(k, meta.HealthyCondition) || changed && k.Status.LastAppliedRevision != p.State.Revision,
	}
	p.MarkUnknown(meta.HealthyCondition, meta.ProgressingReason, p.startStep("Running health checks"))
	return p.pollHealth()
}

func namedObjects(checks []meta.NamespacedObjectKindReference) ([]apiserver.Ref, error) {
	var refs []apiserver.Ref
	for _, check := range checks {
		version, err := schema.ParseGroupVersion(cmp.Or(check.APIVersion, "apps/v1"))
		if err != nil {
			return nil, err
		}
		if ref := (apiserver.Ref{Group: version.Group, Kind: check.Kind, Namespace: check.Namespace, Name: check.Name}); !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

func (p *pass) pollHealth() controller.Result {
	check := p.State.Health
	pending, err := check.Poll(p.checker, p.target, p.Now())
	elapsed := p.Now().Sub(check.Began)
	if err != nil {
		p.MarkFalse(meta.HealthyCondition, meta.HealthCheckFailedReason, err.Error())
		return p.fail(CheckHealth, fmt.Errorf("health check failed after %s: %w", elapsed, err))
	}
	if len(pending) > 0 {
		p.state.Waiting = &Waiting{Step: CheckHealth, Objects: pending, Deadline: check.Deadline}
		return controller.Wait(check.Next(healthPollInterval, p.Now()))
	}
	message := fmt.Sprintf("Health check passed in %s", elapsed)
	if check.Announce {
		p.event(corev1.EventTypeNormal, message)
	}
	p.MarkTrue(meta.HealthyCondition, meta.SucceededReason, message)
	return p.succeed()
}
