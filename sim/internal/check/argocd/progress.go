package argocd

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	// healsInAFight is how many heals of one field make a fight.
	healsInAFight = 3
	// enoughHeals is one more, so that the last of those has been carried out. The rehearsal then stops waiting for the app.
	enoughHeals = healsInAFight + 1
)

// progress is what an Application has been through in the present stage, which its status may no longer show.
type progress struct {
	// heals counts the syncs that selfHeal started.
	heals int
	// failed is the last attempt to sync that was to be retried.
	failed *api.OperationState
	// unstable has the objects that went out of sync when nothing but the render was new.
	unstable []apiserver.Ref
	// blocked is the sync from an earlier stage that never ended, and had to be terminated.
	blocked *api.OperationState

	summary statusSummary
	// syncedByHand identifies the spec and revision that a person last synced.
	syncedByHand string
	// retried is true once a sync has been started again because it came before a webhook was up.
	retried bool
}

// statusSummary is as much of an Application as shows whether it is changing.
type statusSummary struct {
	sync, health, phase, message string
	hasOperation, deleting, busy bool
}

// progressTracker follows every Application in the home cluster.
type progressTracker struct {
	world *world.World
	apps  map[apiserver.Ref]*progress
	// lastChange is when an app that is not in a fight last changed.
	lastChange time.Time
	// outOfSync is true if an app has been seen out of sync since the manual apps were last synced.
	outOfSync bool
	// rerendering is true while the charts are rendered again to find the unstable ones.
	rerendering          bool
	retriedAfterWebhooks []string
}

func (t *progressTracker) of(app apiserver.Ref) *progress {
	if t.apps[app] == nil {
		t.apps[app] = &progress{}
	}
	return t.apps[app]
}

func (t *progressTracker) beginStage() {
	t.lastChange = t.world.Loop.Now()
	for _, p := range t.apps {
		p.heals, p.unstable, p.blocked = 0, nil, nil
	}
}

// Activity says when the Applications will have been quiet for a poll cycle, and whether any is busy.
func (e *Engine) Activity() (settledAt time.Time, busy bool) {
	settledAt = e.progress.lastChange.Add(max(world.MinQuietPeriod, e.world.ArgoCD.LongestPoll()))
	for ref, p := range e.progress.apps {
		if p.summary.busy && p.heals < enoughHeals && !e.reconciler().StatusTooLarge(ref) {
			return settledAt, true
		}
	}
	return settledAt, false
}

func (t *progressTracker) observe(change apiserver.Change) {
	app, exists := change.New.(*unstructured.Unstructured)
	if !exists {
		delete(t.apps, change.Ref)
		t.lastChange = t.world.Loop.Now()
		return
	}
	p := t.of(change.Ref)
	was, is := p.summary, t.summarize(app)
	t.outOfSync = t.outOfSync || is.sync == string(api.OutOfSync)
	if is == was {
		return
	}
	if p.summary = is; p.heals < enoughHeals {
		t.lastChange = t.world.Loop.Now()
	}
	finishedAt, _, _ := unstructured.NestedString(app.Object, "status", "operationState", "finishedAt")
	began := is.hasOperation && !was.hasOperation
	drifted := t.rerendering && was.sync == string(api.Synced) && is.sync == string(api.OutOfSync)
	awaitsRetry := is.phase == string(api.OperationRunning) && finishedAt != ""
	if !began && !drifted && !awaitsRetry {
		return
	}
	decoded, err := api.Decode[api.Application](app)
	if err != nil {
		return // the diagnosis reports it
	}
	if began {
		p.failed = nil
		if sync := decoded.Operation.Sync; sync != nil && sync.SelfHealAttemptsCount > 0 {
			p.heals++
		}
	} else if awaitsRetry {
		p.failed = decoded.Status.OperationState
	}
	for _, r := range decoded.Status.Resources {
		if drifted && r.Status == api.OutOfSync {
			p.unstable = append(p.unstable, apiserver.Ref{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
		}
	}
}

func (t *progressTracker) summarize(app *unstructured.Unstructured) statusSummary {
	status := func(parent, field string) string {
		text, _, _ := unstructured.NestedString(app.Object, "status", parent, field)
		return text
	}
	return statusSummary{
		sync: status("sync", "status"), health: status("health", "status"),
		phase: status("operationState", "phase"), message: status("operationState", "message"),
		hasOperation: app.Object["operation"] != nil, deleting: app.GetDeletionTimestamp() != nil,
		busy: t.world.ArgoCD.Status(app).State == engine.Busy,
	}
}
