package helmrelease

import (
	"cmp"
	"reflect"
	"time"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
)

type (
	// Failure is why a HelmRelease is not ready, in a form that needs no parsing.
	Failure = action.Failure
	// FailedObject is an object that a [Failure] concerns.
	FailedObject = action.FailedObject
)

// Waiting is what an action is waiting for.
type Waiting struct {
	Action  action.Kind     `json:"action"`
	Objects []health.Result `json:"objects"`
	// Deadline is when the action fails, unless the objects are ready or gone by then.
	Deadline time.Time `json:"deadline"`
}

// record is what the controller keeps about a HelmRelease for those who explain it. It decides nothing.
type record struct {
	// PassFailure is why the last pass did not get as far as an action.
	PassFailure *Failure `json:"passFailure,omitempty"`
	// ActionFailure is why the last install, upgrade or test failed.
	ActionFailure *Failure `json:"actionFailure,omitempty"`
	Waiting       *Waiting `json:"waiting,omitempty"`
}

// Failure returns why a HelmRelease is not ready, or nil if nothing has failed. After a remediation it is still the
// failure that was remediated. Do not modify it.
func (c *Controller) Failure(ref apiserver.Ref) *Failure {
	kept, _ := c.records.Get(ref.Namespace, ref.Name)
	return cmp.Or(kept.PassFailure, kept.ActionFailure)
}

// Waiting returns what the running action of a HelmRelease is waiting for, or nil. Do not modify it.
func (c *Controller) Waiting(ref apiserver.Ref) *Waiting {
	kept, _ := c.records.Get(ref.Namespace, ref.Name)
	return kept.Waiting
}

// updateRecord writes only if something has changed, and keeps no empty record.
func (p *pass) updateRecord(change func(*record)) {
	old, _ := p.records.Get(p.Ref.Namespace, p.Ref.Name)
	updated := old
	switch change(&updated); {
	case reflect.DeepEqual(old, updated):
	case updated == record{}:
		p.records.Delete(p.Ref.Namespace, p.Ref.Name)
	default:
		p.records.Put(p.Ref.Namespace, p.Ref.Name, updated)
	}
}

func (p *pass) recordWait() {
	p.updateRecord(func(r *record) {
		r.PassFailure, r.Waiting = nil, nil
		if objects, deadline := p.State.Action.Pending(); len(objects) > 0 {
			r.Waiting = &Waiting{Action: p.State.Action.Kind, Objects: objects, Deadline: deadline}
		}
	})
}

func (p *pass) recordAction(failure *Failure) {
	p.updateRecord(func(r *record) { r.ActionFailure = failure })
}

// recordOutcome runs at the end of a pass.
func (p *pass) recordOutcome() {
	p.updateRecord(func(r *record) {
		r.PassFailure, r.Waiting = p.State.Failure, nil
		if controller.IsTrue(p.Object, meta.ReadyCondition) {
			r.ActionFailure = nil
		} else if r.PassFailure == nil && r.ActionFailure != nil {
			p.Fail(r.ActionFailure)
		}
	})
}
