package flux

import (
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	adapter "github.com/gitopsim/gitopsim/sim/internal/engine/flux"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// This file asks kustomize-controller and helm-controller the same questions, and gives their answers one form.

func (e *Engine) controllers() *flux.Flux { return e.world.Flux.Reconciler }

func (e *Engine) isRunning(ref apiserver.Ref) bool { return e.controllers().Running(ref) }

// reconcile does what flux reconcile does, if the object exists.
func (e *Engine) reconcile(ref apiserver.Ref) { e.request(ref, adapter.ReconcileOptions{}) }

// resetRetries does what flux reconcile helmrelease --reset does.
func (e *Engine) resetRetries(release apiserver.Ref) {
	e.request(release, adapter.ReconcileOptions{Reset: true})
}

func (e *Engine) request(ref apiserver.Ref, options adapter.ReconcileOptions) {
	_ = e.world.Flux.Reconcile(e.home().Client(adapter.CommandManager), ref, options) // if a policy refuses that, Flux keeps its own times
}

// servedVersion returns the preferred API version of a kind, or "".
func (e *Engine) servedVersion(kind schema.GroupKind) string {
	resource, _ := e.home().Resource(kind.WithVersion(""))
	return resource.Kind.Version
}

// destination returns the address of an app's cluster, or "" if that cannot be told.
func (e *Engine) destination(app apiserver.Ref) string {
	if isRelease(app) {
		return e.controllers().HelmReleases().Server(app)
	}
	return e.controllers().Kustomizations().Destination(app)
}

// step is the part of a pass that has failed.
type step int

const (
	// stepNone is also for the steps whose failure the spec and the sources show by themselves.
	stepNone step = iota
	stepSpec
	stepCluster
	stepRender
	stepApply
	stepHook
	stepHealth
)

// passFailure is why an app's last pass failed. The zero value means that it did not.
type passFailure struct {
	step    step
	message string
	objects []failedObject
}

type failedObject struct {
	ref apiserver.Ref
	// err is the API server's answer, if the object was refused.
	err error
	// hasFailed is true if the object was waited for, and will not become healthy.
	hasFailed bool
}

func errorOf(status *metav1.Status, message string) error {
	if status == nil {
		return errors.New(message)
	}
	return &apierrors.StatusError{ErrStatus: *status}
}

func (e *Engine) lastFailure(app apiserver.Ref) passFailure {
	if isRelease(app) {
		return releaseFailure(e.controllers().HelmReleases().Failure(app))
	}
	return kustomizationFailure(e.controllers().Kustomizations().State(app).Failure)
}

func kustomizationFailure(failed *flux.KustomizationFailure) passFailure {
	if failed == nil {
		return passFailure{}
	}
	f := passFailure{message: failed.Message}
	switch {
	case failed.Cause == flux.CauseInvalidExpression || failed.Cause == flux.CauseForbiddenByFlags:
		f.step = stepSpec
	case failed.Step == flux.StepConnect:
		f.step = stepCluster
	case failed.Step == flux.StepCheckHealth:
		f.step = stepHealth
	case failed.Step == flux.StepApply || failed.Step == flux.StepPrune || failed.Cause == flux.CauseCiphertext:
		if f.step = stepApply; failed.Object.Kind != "" {
			f.objects = []failedObject{{ref: failed.Object, err: errorOf(failed.Status, failed.Message)}}
		}
	}
	return f
}

func releaseFailure(failed *flux.ReleaseFailure) passFailure {
	if failed == nil {
		return passFailure{}
	}
	f := passFailure{step: stepApply, message: failed.Message}
	switch failed.Step {
	case flux.ReleaseDependencies, flux.ReleaseSource, flux.ReleaseValues:
		return passFailure{}
	case flux.ReleaseSpec:
		f.step = stepSpec
	case flux.ReleaseCluster:
		f.step = stepCluster
	case flux.ReleaseRender: // an upgrade can fail where the first install, which is what an app's objects come from, does not
		f.step = stepRender
	case flux.ReleaseHook:
		f.step = stepHook
	case flux.ReleaseWaiting:
		f.step = stepHealth
	}
	for _, o := range failed.Objects {
		object := failedObject{ref: o.Ref, hasFailed: o.Health == flux.HealthFailed}
		if o.Health == "" {
			object.err = errorOf(o.Status, failed.Message)
		}
		f.objects = append(f.objects, object)
	}
	return f
}

// awaitedByRelease returns the objects that a release's running action is waiting for.
func (e *Engine) awaitedByRelease(app apiserver.Ref) (objects []failedObject) {
	if waiting := e.controllers().HelmReleases().Waiting(app); waiting != nil {
		for _, o := range waiting.Objects {
			objects = append(objects, failedObject{ref: o.Ref})
		}
	}
	return objects
}

// dryRun sends some of an app's objects to a world's cluster, as the app's next pass would. The result has an entry
// for each object that was sent, which is nil if the object was accepted.
func (e *Engine) dryRun(w *world.World, app *state.App, wanted map[apiserver.Ref]bool) map[apiserver.Ref]error {
	answers := map[apiserver.Ref]error{}
	if isRelease(app.Ref) {
		for _, o := range app.Objects {
			if wanted[o.Ref] {
				_, answers[o.Ref] = w.Flux.Reconciler.HelmReleases().DryRun(app.Ref, flux.ReleaseObject{Object: o.Unstructured, FromCRDs: o.Wave == crdWave})
			}
		}
		return answers
	}
	// A kind whose CRD was created only for the dry run may turn out to have no namespace.
	known := func(ref apiserver.Ref) apiserver.Ref {
		if i := slices.IndexFunc(app.Objects, func(o state.Object) bool {
			return ref.Namespace == "" && o.Ref.Name == ref.Name && o.Ref.GroupKind() == ref.GroupKind()
		}); i >= 0 && !wanted[ref] {
			return app.Objects[i].Ref
		}
		return ref
	}
	results, _ := w.Flux.Reconciler.Kustomizations().DryRun(app.Ref, func(ref apiserver.Ref) bool { return wanted[known(ref)] }) // with an error, nothing was sent
	for _, result := range results {
		answers[known(result.Ref)] = result.Err
	}
	return answers
}
