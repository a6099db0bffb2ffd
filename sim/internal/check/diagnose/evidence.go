// Package diagnose explains what went wrong with Kubernetes objects: why the API server refuses one, and why
// another never becomes ready. It knows no particular GitOps engine.
package diagnose

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Evidence is what a diagnosis looks at, once a stage of the rehearsal has settled.
type Evidence struct {
	World    *world.World
	Snapshot *state.Snapshot
	// Base is nil unless the stage is a change.
	Base    *state.Snapshot
	Writes  *state.Writes
	History *History
	// SyncUsers has, for each object that a sync has written, the user as whom it did.
	SyncUsers map[state.Key]string
	// Verdict returns an app's verdict so far, and first has the app diagnosed if that has not begun.
	Verdict func(*state.App) report.Verdict

	StandIns standin.Catalog
	// Guessed reports whether an object is in its cluster only because of a guess.
	Guessed func(state.Key) bool
	// Awaited reports whether an object that does not exist would, if every sync had finished.
	Awaited func(state.Key) bool
	// KnownNodes is true if the nodes are as the user says, so that a pod which fits none is at fault.
	KnownNodes bool
	// RealNodes reports whether the cluster at an address has the nodes of its facts.
	RealNodes func(server string) bool
}

// Cluster is the evidence about one cluster. Its methods need the world lock.
type Cluster struct {
	*Evidence
	*world.Cluster
	// Objects has the objects that explanations look at. They are the present ones, unless the caller sets earlier ones.
	Objects apiserver.Reader
}

// At returns the evidence about the cluster at an address, and whether there is such a cluster.
func (e *Evidence) At(server string) (Cluster, bool) {
	for _, cluster := range e.World.Clusters() {
		if cluster.Server == server {
			return Cluster{e, cluster, cluster.API.Reader}, true
		}
	}
	return Cluster{Evidence: e}, false
}

// Key names one of the cluster's objects.
func (c Cluster) Key(ref apiserver.Ref) state.Key { return state.Key{Server: c.Server, Ref: ref} }

// Explanation says why an object is unhealthy, or is still waited for.
type Explanation struct {
	// Text continues a sentence that ends with the object's name. It starts with ", which" or ": ".
	Text, Remedy string
	Reason       state.Reason
	Subject      string
	// Unknown is true if the trouble comes of a guess, or of something that the rehearsal lacks.
	Unknown bool
	// Witness is the pod or ReplicaSet whose Events show the trouble.
	Witness apiserver.Ref
	// Related is the object that is missing.
	Related apiserver.Ref
}

// Complete returns a problem with the explanation filled in. The cause begins with lead.
func (why Explanation) Complete(p state.Problem, lead string) state.Problem {
	p.Cause, p.Remedy, p.Reason, p.Subject, p.Related = lead+why.Text, why.Remedy, why.Reason, why.Subject, why.Related
	if why.Unknown {
		p.Rule = state.MissingInput
	}
	return p
}
