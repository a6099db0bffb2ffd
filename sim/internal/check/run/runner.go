// Package run rehearses one environment. It does what the people around a cluster would: it applies the roots,
// supplies what comes from outside git, syncs what is not automated, and waits for the apps to settle.
package run

import (
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/schemas"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Options configures a [Runner].
type Options struct {
	// NewWorld returns the world and its engines. An engine must call holdSync before it starts a sync, and
	// ask again later if that returns true.
	NewWorld func(holdSync func(app apiserver.Ref) bool) (*world.World, []Engine, error)
	Config   config.Config
	// Facts has the facts of some clusters, by name or address.
	Facts   map[string]*facts.Facts
	Schemas *schemas.Catalogues
	// EmptyCluster forbids guesses.
	EmptyCluster bool
	// Horizon is the virtual time after which a stage stops waiting.
	Horizon time.Duration
	// Progress is told how much virtual time the present stage has taken.
	Progress func(assume.Stage, time.Duration)
	// Earlier, if it is set, has rehearsed the same environment with another seed. Its guesses are repeated.
	Earlier *Runner
}

// Runner rehearses the base of an environment and then its change, or else a single revision.
type Runner struct {
	World *world.World
	// Base is nil until a base has been rehearsed. Head is the result of the last stage that is not a base.
	Base, Head *state.Snapshot
	// Writes has what happened to the objects during the last stage that is not a base.
	Writes state.Writes

	options Options
	engines engines
	assumer *assume.Assumer
	// syncManagers has the field managers of the engines' syncs.
	syncManagers []string
	syncUsers    map[state.Key]string
	revision     Revision
	// began is when the present stage did, and since is the journal's last entry before then.
	began time.Time
	since uint64
	// awaitedTimer is when the last timer that the runner has decided to wait for is due.
	awaitedTimer time.Time

	roots    roots
	byHand   []*handApplied
	supplier supplier
	// fromFacts has the objects that each cluster was given because of its facts.
	fromFacts map[*world.Cluster][]apiserver.Ref
	// stranded names the apps that were applied by hand because their parent did not get that far, by stage.
	stranded map[assume.Stage][]string
	// promoted names the Rollouts whose pauses were cut short.
	promoted []string
}

// New returns a runner with a new world.
func New(options Options) (*Runner, error) {
	r := &Runner{options: options, stranded: map[assume.Stage][]string{}, fromFacts: map[*world.Cluster][]apiserver.Ref{}, syncUsers: map[state.Key]string{}}
	var err error
	if r.World, r.engines, err = options.NewWorld(r.holdSync); err != nil {
		return nil, err
	}
	for _, e := range r.World.Engines() {
		r.syncManagers = append(r.syncManagers, e.FieldManagers()...)
	}
	assumptions := assume.Options{Config: options.Config, Facts: r.factsAt, Schemas: options.Schemas, Empty: options.EmptyCluster, EngineNeeds: r.engines.needs}
	if options.Earlier != nil {
		assumptions.Earlier = options.Earlier.assumer
	}
	return r, r.World.Do(func() error {
		r.assumer = assume.New(assumptions)
		r.World.Watch(r.observe)
		return nil
	})
}

// Rehearse runs one stage, and sets Base or Head.
func (r *Runner) Rehearse(ctx context.Context, revision Revision) error {
	r.options.Progress(revision.Stage, 0)
	if err := r.World.Do(func() error { return r.begin(revision) }); err != nil {
		return err
	}
	result, err := r.converge(ctx)
	if err == nil {
		result, err = r.rehearseStranded(ctx, result)
	}
	if err != nil {
		return err
	}
	err = r.World.Do(func() error {
		r.findGuarded(result)
		r.assumer.Explain(result)
		if revision.Stage == assume.Base {
			r.assumer.EndBase(result)
			r.Base = result
			return nil
		}
		for ref, problems := range r.assumer.Problems(result) {
			result.App(ref).Problems = append(result.App(ref).Problems, problems...)
		}
		r.Head = result
		return nil
	})
	for _, cluster := range r.World.Clusters() {
		result.Clusters[cluster.Server] = cluster.API.At(r.World.Store.Published())
	}
	return err
}

func (r *Runner) begin(revision Revision) error {
	earlierFound := r.revision.Found
	if revision.Facts = r.factsOf(r.World.Home); earlierFound != nil && len(r.options.Facts) > 0 {
		r.assumer.NoteChange(revision.Found.Layout.Files.Changed(earlierFound.Layout.Files))
		r.leaveToGit()
	}
	r.revision, r.began, r.since = revision, r.World.Loop.Now(), r.World.Journal.Head().Sequence
	earlier := r.roots
	r.roots = r.rootsOf(revision)
	r.supplier.begin(r.began, slices.Concat(r.assumer.Configured(), r.roots.simulationSettings()))
	r.assumer.Begin(revision.Stage, r.findByHand, r.supplier.everywhere)
	if err := r.prepareClusters(); err != nil {
		return err
	}
	if err := r.engines.each(func(e Engine) error { return e.Begin(revision) }); err != nil {
		return err
	}
	r.reapplyByHand()
	r.applyRoots(earlier)
	r.deleteRemovedRoots(earlier, earlierFound)
	return nil
}

func (r *Runner) observe(cluster *world.Cluster, change apiserver.Change) {
	for _, e := range r.engines {
		e.Observe(cluster, change)
	}
	if cluster == r.World.Home && r.engines.of(change.Ref) != nil && specChanged(change) {
		r.supplier.noteNewWork(r.World.Loop.Now())
	}
	bySync := change.Subresource == "" && slices.Contains(r.syncManagers, change.Actor)
	if bySync {
		r.syncUsers[state.Key{Server: cluster.Server, Ref: change.Ref}] = change.User
	}
	if r.revision.Stage != assume.Base && !r.supplier.supplying {
		r.Writes.Record(cluster.Server, change, bySync)
	}
}

func specChanged(change apiserver.Change) bool {
	before, existed := change.Old.(*unstructured.Unstructured)
	after, exists := change.New.(*unstructured.Unstructured)
	return exists && (!existed || !reflect.DeepEqual(before.Object["spec"], after.Object["spec"]))
}

// snapshot returns the apps as they are now, without a diagnosis. The caller must hold the world lock.
func (r *Runner) snapshot() *state.Snapshot {
	s := state.NewSnapshot(append(r.roots.apps(r.World.Home), r.byHandRoots()...), gather(r.engines, Engine.Apps), r.engines.declared)
	s.Clusters = r.clusters()
	return s
}

func (r *Runner) clusters() map[string]apiserver.Reader {
	clusters := map[string]apiserver.Reader{}
	for _, cluster := range r.World.Clusters() {
		clusters[cluster.Server] = cluster.API.Reader
	}
	return clusters
}

// converge lets the stage settle, and returns the apps with their diagnoses.
func (r *Runner) converge(ctx context.Context) (result *state.Snapshot, err error) {
	if err := r.settle(ctx); err != nil {
		return nil, err
	}
	for _, intervene := range gather(r.engines, Engine.Interventions) {
		moved, err := intervene(ctx)
		if moved && err == nil {
			err = r.settle(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	err = r.World.Do(func() error {
		r.applyDeferredRoots(true)
		result = r.snapshot()
		return nil
	})
	if err != nil {
		return nil, err
	}
	evidence := &diagnose.Evidence{
		World: r.World, Snapshot: result, Base: r.Base, Writes: &r.Writes, SyncUsers: r.syncUsers,
		History: diagnose.NewHistory(r.World.Journal, r.since, r.began), StandIns: r.assumer.StandIns, Guessed: r.assumer.Guessed,
		Awaited: r.awaited(result), KnownNodes: r.options.EmptyCluster || len(r.options.Config.Assume.Nodes) > 0,
		RealNodes: func(server string) bool { return r.factsAt(server).HasNodes() },
	}
	if err := r.engines.diagnose(evidence); err != nil {
		return nil, err
	}
	return result, r.World.Loop.Do(evidence.AddPolicyProblems)
}

// Assumptions lists what the rehearsal took for granted, in no particular order.
func (r *Runner) Assumptions() []string {
	all := append(gather(r.engines, Engine.Assumptions), guardedAssumptions(r.Head)...)
	all = append(all, r.factsAssumptions()...)
	for _, made := range r.assumer.Made {
		if made.Text != "" {
			all = append(all, made.Text)
		}
	}
	if names := r.stranded[assume.Base]; len(names) > 0 {
		all = append(all, "the apps that the base fails to create are there from an earlier sync: "+state.List(names))
	}
	if names := r.stranded[assume.Change]; len(names) > 0 {
		all = append(all, "these apps are rehearsed as the change has them, although their parents do not get that far: "+state.List(names))
	}
	return append(all, r.operatorAssumptions()...)
}
