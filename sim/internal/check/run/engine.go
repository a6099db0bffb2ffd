package run

import (
	"context"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Revision is what one stage of a rehearsal deploys to one environment.
type Revision struct {
	Stage       assume.Stage
	Found       *discover.Found
	Environment *discover.Environment
	// Facts are those of the cluster that the engine runs in, or nil. The runner sets them.
	Facts *facts.Facts
	// ReadManifests returns the objects in one plain file of the revision.
	ReadManifests func(file string) []state.Object
}

// Engine is what a rehearsal asks of a GitOps engine, beyond what the world does. The caller must hold the
// world lock, except where a method says otherwise.
type Engine interface {
	// Begin starts a stage. It prepares the engine's installation, and tells the engine of the new revision as
	// a git server's webhook would.
	Begin(Revision) error
	// Observe is called for every write.
	Observe(*world.Cluster, apiserver.Change)

	// IsApp reports whether an object is an app, or generates apps.
	IsApp(apiserver.Ref) bool
	// App returns an app that is in the cluster with what it renders to now, or nil. Apps returns them all.
	// The caller may change the results' fields. Both may release the world lock while they render.
	App(apiserver.Ref) *state.App
	Apps() []*state.App
	// Declared describes the app that one of a parent's objects declares, without rendering it. It returns nil
	// if the object declares no app that the engine would look after.
	Declared(parent *state.App, object state.Object) *state.App

	// Needs lists what an app needs from the engine, such as a project, a source or a setting. Like Configure, it is
	// also called for roots and for the apps of other engines.
	Needs(*state.App) []assume.Need
	// Configure is called before an app's objects are applied, and takes the engine's own settings from them.
	Configure(*state.App)
	// IsEssential reports whether the engine cannot run without an object, so that nobody would delete it.
	IsEssential(apiserver.Ref) bool
	// Refresh has the engine look at an app again, because something that it needs has been supplied.
	Refresh(*state.App) error

	// Activity says when the apps count as settled if none changes again, and whether any is busy. It leaves out
	// apps that fight or retry for ever.
	Activity() (settledAt time.Time, busy bool)
	// RequestSyncs is called every few seconds. It starts, as a person would, the syncs that the engine would start
	// late or never.
	RequestSyncs() error
	// Interventions lists what a person might try once everything is quiet. Each takes the world lock itself,
	// and reports whether it set anything in motion.
	Interventions() []func(context.Context) (bool, error)

	// Diagnoser starts the diagnosis of a stage that has settled.
	Diagnoser(*diagnose.Evidence) Diagnoser
	// Assumptions says what the interventions took for granted.
	Assumptions() []string
}

// Diagnoser works out what became of one engine's apps.
type Diagnoser interface {
	// Diagnose fills in the diagnosis of an app. The caller must hold the world lock.
	Diagnose(*state.App)
	// Finish adds what can be told only once every app has a diagnosis. It takes the world lock itself.
	Finish() error
}
