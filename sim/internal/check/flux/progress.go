package flux

import (
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	// enoughFailures is how many of an app's failures the rehearsal waits for, since Flux may retry for ever.
	enoughFailures = 4

	kustomizeManager = "kustomize-controller"
	helmManager      = "helm-controller"
)

// condition is one of an object's conditions. It is empty if the object lacks it.
type condition struct{ status, reason, message string }

func (c condition) isTrue() bool { return c.status == "True" }

func (c condition) isFalse() bool { return c.status == "False" }

// conditionOf returns a condition of an object, which may be nil.
func conditionOf(object *unstructured.Unstructured, name string) (found condition) {
	if object == nil {
		return found
	}
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "conditions")
	conditions, _ := field.([]any)
	for _, item := range conditions {
		if fields, _ := item.(map[string]any); fields["type"] == name {
			found.status, _ = fields["status"].(string)
			found.reason, _ = fields["reason"].(string)
			found.message, _ = fields["message"].(string)
		}
	}
	return found
}

// artifactOf returns a field of a source's artifact, or "". The source may be nil.
func artifactOf(source *unstructured.Unstructured, field string) (text string) {
	if source != nil {
		text, _, _ = unstructured.NestedString(source.Object, "status", "artifact", field)
	}
	return text
}

// summary is as much of an app as shows whether it is changing.
type summary struct {
	ready, reason     string
	stalled, deleting bool
}

func summarize(app *unstructured.Unstructured) summary {
	ready := conditionOf(app, meta.ReadyCondition)
	return summary{ready.status, ready.reason, conditionOf(app, meta.StalledCondition).isTrue(), app.GetDeletionTimestamp() != nil}
}

func (s summary) isReady() bool { return s.ready == "True" }

func (s summary) awaitsDependency() bool {
	return s.ready == "False" && s.reason == meta.DependencyNotReadyReason
}

func (s summary) hasFailed() bool { return s.ready == "False" && !s.awaitsDependency() }

// progress is what an app has been through in the present stage, which its status may no longer show.
type progress struct {
	summary
	failures int
	// triedAt is when the app last failed or was retried, and retries counts the retries that were requested.
	triedAt time.Time
	retries int
	// reset is true once the retries of a stalled release have been reset.
	reset bool
	// unsetVariables has the variables that the app has lacked.
	unsetVariables []string
	// wasReady is true if the app was ready when it was reconciled for the last time.
	wasReady bool
	// waited has each object that the running pass waits for, as of the last poll. If the pass fails, they move to
	// failedWait, since a rollback or an uninstall then removes the pods that show why.
	waited, failedWait map[apiserver.Ref]apiserver.Reader
}

// progressTracker follows every Kustomization and HelmRelease.
type progressTracker struct {
	apps map[apiserver.Ref]*progress
	// lastChange is when an app last changed, unless it had failed often enough.
	lastChange time.Time
	// written has the ConfigMaps and Secrets that have been written, and newSpecs is true if an app or a source has
	// got a new spec, since syncs were last requested.
	written  map[apiserver.Ref]bool
	newSpecs bool
	// reapplied has the objects that Flux's controllers wrote when all was reconciled for the last time. Until then it is nil.
	reapplied map[state.Key]bool
}

func (t *progressTracker) of(app apiserver.Ref) *progress {
	if t.apps[app] == nil {
		t.apps[app] = &progress{}
	}
	return t.apps[app]
}

func (t *progressTracker) beginStage(now time.Time) {
	t.lastChange, t.written, t.reapplied = now, map[apiserver.Ref]bool{}, nil
	for _, p := range t.apps {
		*p = progress{summary: p.summary, waited: p.waited, failedWait: p.failedWait}
	}
}

func (t *progressTracker) beginPass(app apiserver.Ref) {
	if p := t.apps[app]; p != nil {
		p.waited = nil
	}
}

func (t *progressTracker) observeWrite(server string, change apiserver.Change) {
	if t.reapplied != nil && (change.Actor == kustomizeManager || change.Actor == helmManager) && change.Subresource == "" && change.Ref.Kind != "Event" {
		t.reapplied[state.Key{Server: server, Ref: change.Ref}] = true
	}
}

func (t *progressTracker) observeApp(change apiserver.Change, now time.Time) {
	app, exists := change.New.(*unstructured.Unstructured)
	if !exists {
		delete(t.apps, change.Ref)
		t.lastChange = now
		return
	}
	p := t.of(change.Ref)
	before, _ := change.Old.(*unstructured.Unstructured)
	if released := conditionOf(app, "Released"); released.isFalse() && released != conditionOf(before, "Released") && p.waited != nil {
		p.failedWait, p.waited = p.waited, nil
	}
	was, is := p.summary, summarize(app)
	if is == was && before != nil && sameField(before, app, "spec") {
		return
	}
	if p.summary = is; p.failures < enoughFailures || is.isReady() && !was.isReady() && !was.awaitsDependency() && p.failures < 2*enoughFailures {
		t.lastChange = now
	}
	if is.hasFailed() && is.reason != "SourceNotReady" && !was.hasFailed() {
		p.failures, p.triedAt = p.failures+1, now
	}
}

// Activity says when the apps will have been quiet for longer than a crash loop's backoff, and whether a pass is
// waiting. Flux's intervals do not count, because whatever they would bring about is requested at once.
func (e *Engine) Activity() (settledAt time.Time, busy bool) {
	settledAt = e.progress.lastChange.Add(world.MinQuietPeriod)
	for ref, p := range e.progress.apps {
		if p.failures < enoughFailures && e.isRunning(ref) {
			return settledAt, true
		}
	}
	return settledAt, false
}
