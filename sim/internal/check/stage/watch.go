package stage

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// enoughHeals is one more than makes a fight, so that the third has been carried out.
const enoughHeals = 4

// Progress is what an Application has been through in the present act, which its status may no longer show.
type Progress struct {
	// Heals counts the times that selfHeal acted, and Healed has what it last acted on.
	Heals  int
	Healed []api.SyncOperationResource
	// Failed is the last attempt to sync that was to be retried.
	Failed *api.OperationState
	// Unstable has what went out of sync when nothing but the render was new.
	Unstable []apiserver.Ref
	// Blocked is set if a sync from before the act never ended, and had to be terminated.
	Blocked *api.OperationState
	// Raced is set if a sync was stuck for having come before a webhook's pods, and was started again.
	Raced bool

	outline outline
	state   engine.State
	// tried is what a person last asked to be synced.
	tried string
}

// outline is as much of an Application as says whether it is moving.
type outline struct {
	sync, health, phase, message string
	requested, deleting          bool
}

func (p *Progress) busy() bool {
	return p.Heals < enoughHeals && p.state == engine.Busy
}

type watch struct {
	now    func() time.Time
	status func(apiserver.Object) engine.Status
	apps   map[apiserver.Ref]*Progress
	// moved is when an app that is not in a fight last changed.
	moved time.Time
	// stirred is set by any change that may call for a person to act.
	stirred bool
	probing bool
}

// Progress returns that of an Application. It needs the turn.
func (w *watch) Progress(app apiserver.Ref) *Progress {
	if w.apps[app] == nil {
		w.apps[app] = &Progress{}
	}
	return w.apps[app]
}

// Raced names the apps that were synced again for a webhook's sake. Nothing may be running.
func (w *watch) Raced() (names []string) {
	for ref, p := range w.apps {
		if p.Raced {
			names = append(names, ref.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (w *watch) reset() {
	w.moved = w.now()
	for _, p := range w.apps {
		*p = Progress{outline: p.outline, state: p.state, tried: p.tried, Failed: p.Failed, Raced: p.Raced}
	}
}

func (w *watch) hear(cluster *world.Cluster, change apiserver.Change) {
	if change.Ref.Kind == "Namespace" {
		w.stirred = true
	}
	if change.Ref.GroupKind() != api.ApplicationKind || cluster.Name != world.HomeName {
		return
	}
	app, exists := change.New.(*unstructured.Unstructured)
	if !exists {
		delete(w.apps, change.Ref)
		w.moved = w.now()
		return
	}
	p := w.Progress(change.Ref)
	p.state = w.status(app).State
	was, is := p.outline, outlineOf(app)
	w.stirred = w.stirred || is.sync == string(api.OutOfSync)
	if is == was {
		return
	}
	if p.outline = is; p.Heals < enoughHeals {
		w.moved = w.now()
	}
	began, left := is.requested && !was.requested, w.probing && was.sync == string(api.Synced) && is.sync == string(api.OutOfSync)
	retrying, _, _ := unstructured.NestedString(app.Object, "status", "operationState", "finishedAt")
	if began || left || is.phase == string(api.OperationRunning) && retrying != "" {
		if decoded, err := api.Decode[api.Application](app); err == nil {
			p.learn(decoded, began, left)
		}
	}
}

func (p *Progress) learn(app *api.Application, began, left bool) {
	if began {
		p.Failed = nil
		if sync := app.Operation.Sync; sync != nil && sync.SelfHealAttemptsCount > 0 {
			p.Heals, p.Healed = p.Heals+1, sync.Resources
		}
	} else if !left {
		p.Failed = app.Status.OperationState
	}
	for _, r := range app.Status.Resources {
		if left && r.Status == api.OutOfSync {
			p.Unstable = append(p.Unstable, apiserver.Ref{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
		}
	}
}

func outlineOf(app *unstructured.Unstructured) outline {
	status := func(path ...string) string {
		text, _, _ := unstructured.NestedString(app.Object, append([]string{"status"}, path...)...)
		return text
	}
	return outline{
		sync: status("sync", "status"), health: status("health", "status"),
		phase: status("operationState", "phase"), message: status("operationState", "message"),
		requested: app.Object["operation"] != nil, deleting: app.GetDeletionTimestamp() != nil,
	}
}
