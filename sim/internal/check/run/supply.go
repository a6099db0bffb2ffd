package run

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// reviewDelay is how long no new app must have appeared before the open needs are decided. Until then, an app
// that meets them may be about to be created.
const reviewDelay = 10 * time.Second

// supplier holds the state of making assumptions on demand. A sync that needs something which its cluster
// lacks is held. Once no more apps appear, a review decides what to supply, and lets the syncs go on.
type supplier struct {
	held map[apiserver.Ref]bool
	// reviewDue is true if something has happened since the last review, most recently at lastNewWork.
	reviewDue   bool
	lastNewWork time.Time

	// everywhere has the objects that every cluster is given, and prepared the clusters that have them.
	everywhere []*unstructured.Unstructured
	prepared   map[*world.Cluster]bool
	// waiting has the assumed objects whose namespace does not exist yet.
	waiting []placement
	// supplying is true while the writes are those of an assumption, and so are no effect of the change.
	supplying bool
}

type placement struct {
	cluster *world.Cluster
	object  *unstructured.Unstructured
}

func (s *supplier) begin(now time.Time, everywhere []*unstructured.Unstructured) {
	s.held, s.everywhere, s.prepared = map[apiserver.Ref]bool{}, everywhere, map[*world.Cluster]bool{}
	s.noteNewWork(now)
}

func (s *supplier) noteNewWork(now time.Time) { s.reviewDue, s.lastNewWork = true, now }

// holdSync is called by the engine before it starts a sync, and reports whether the sync must wait.
func (r *Runner) holdSync(ref apiserver.Ref) bool {
	if r.supplier.held[ref] {
		return true
	}
	app := r.engines.of(ref).App(ref)
	if app == nil {
		return false
	}
	_ = r.prepareClusters() // the home cluster has accepted the same objects
	r.replaceGuesses(app)
	r.engines.configure(app)
	open := r.assumer.Open(app, r.clusters())
	switch {
	case len(open) == 0:
		return false
	case r.options.EmptyCluster: // nothing is guessed, so there is nothing to wait for, and the apps race
		r.assumer.Decide(r.snapshot(), open, r.supply)
		return false
	case r.assumer.Awaited(r.snapshot, open):
		return false
	}
	r.supplier.held[ref], r.supplier.reviewDue = true, true
	return true
}

// supplyWhatIsNeeded is the runner's periodic work. It reviews the open needs if it is time to.
func (r *Runner) supplyWhatIsNeeded(horizon time.Time) error {
	waiting, now := r.supplier.waiting, r.World.Loop.Now()
	r.supplier.waiting = nil
	for _, w := range waiting {
		r.place(w)
	}
	r.applyDeferredRoots(false)
	if !r.supplier.reviewDue || now.Sub(r.supplier.lastNewWork) < reviewDelay && now.Before(horizon) {
		return nil
	}
	return r.review()
}

func (r *Runner) review() error {
	if err := r.prepareClusters(); err != nil {
		return err
	}
	s := r.snapshot()
	var open, ofParents []assume.Need
	for _, app := range s.Apps {
		if app.Absent {
			continue
		}
		needs := r.assumer.Open(app, s.Clusters)
		open = append(open, needs...)
		isParent := app.Role != state.Root && slices.ContainsFunc(app.Objects, func(o state.Object) bool { return s.App(o.Ref) != nil && s.App(o.Ref).Absent })
		for _, need := range needs {
			if isParent || need.Placeholder != nil {
				ofParents = append(ofParents, need)
			}
		}
	}
	// Whatever lets more apps be created or rendered comes first, since those apps may meet the other needs.
	if len(ofParents) > 0 {
		open = ofParents
	}
	r.assumer.Decide(s, open, r.supply)
	r.applyDeferredRoots(false)
	clear(r.supplier.held)
	if r.supplier.reviewDue = false; len(open) > 0 { // a new CRD or setting can change what the apps render
		r.supplier.noteNewWork(r.World.Loop.Now())
	}
	var errs []error
	refreshed := map[*state.App]bool{}
	for _, need := range open {
		if e := r.engines.of(need.App.Ref); e != nil && need.Placeholder != nil && !refreshed[need.App] {
			refreshed[need.App], errs = true, append(errs, e.Refresh(need.App))
		}
	}
	return errors.Join(errs...)
}

func (r *Runner) supply(assumption assume.Assumption) {
	if assumption.ByHand.Unstructured != nil {
		r.byHand = append(r.byHand, &handApplied{Object: assumption.ByHand, server: assumption.Target.Server, edited: true})
	}
	for _, object := range assumption.Objects {
		r.place(placement{ClusterAt(r.World, assumption.Target.Server), object})
	}
}

// awaited returns a function that reports whether an object is only waiting for some sync to get further.
func (r *Runner) awaited(s *state.Snapshot) func(state.Key) bool {
	made := r.assumer.MadeBy(s)
	return func(key state.Key) bool {
		return made(key) || slices.ContainsFunc(r.supplier.waiting, func(p placement) bool {
			return p.cluster.Server == key.Server && apiserver.RefTo(p.object) == key.Ref
		})
	}
}

// place puts an assumed object into its cluster, or keeps it until its namespace exists.
func (r *Runner) place(p placement) {
	if namespace := p.object.GetNamespace(); namespace != "" && p.cluster.API.Get(apiserver.Ref{Kind: "Namespace", Name: namespace}) == nil {
		r.supplier.waiting = append(r.supplier.waiting, p)
		return
	}
	r.supplier.supplying = true
	p.cluster.API.WaivePolicies(true)
	defer r.waivePoliciesInBase(p.cluster)
	_ = Replace(p.cluster, p.object) // what the API server refuses stays missing, and whatever needs it says so
	r.supplier.supplying = false
}

// waivePoliciesInBase has a cluster's policies enforced, unless the stage is a base. The objects of a base may be older
// than its policies. So may whatever is assumed, for which the callers waive the policies in any stage.
func (r *Runner) waivePoliciesInBase(cluster *world.Cluster) {
	cluster.API.WaivePolicies(r.revision.Stage == assume.Base)
}

// replaceGuesses puts an app's own manifests in place of the placeholders that were guessed before the app was
// known. A sync could not update those, since a Secret's type, a claim's spec and the like are immutable.
func (r *Runner) replaceGuesses(app *state.App) {
	for _, manifest := range r.assumer.Superseded(app) {
		r.supplier.waiting = slices.DeleteFunc(r.supplier.waiting, func(p placement) bool {
			return p.cluster.Server == app.Server && apiserver.RefTo(p.object) == manifest.Ref
		})
		cluster := ClusterAt(r.World, app.Server)
		placeholder := cluster.API.Get(manifest.Ref)
		if placeholder == nil || manifest.Ref.Kind == string(assume.Namespace) {
			continue
		}
		actual := manifest.Placed()
		// The pods that use a claim are running already, so the scheduler will not choose a node for it again.
		if node := placeholder.GetAnnotations()[volume.AnnSelectedNode]; node != "" {
			actual.SetAnnotations(labels.Merge(actual.GetAnnotations(), labels.Set{volume.AnnSelectedNode: node}))
		}
		r.place(placement{cluster, actual})
	}
}

// prepareClusters gives each cluster that lacks them the configured objects and the simulation's settings.
func (r *Runner) prepareClusters() error {
	r.supplier.supplying = true
	defer func() { r.supplier.supplying = false }()
	configured := len(r.assumer.Configured())
	for _, cluster := range r.World.Clusters() {
		if r.supplier.prepared[cluster] {
			continue
		}
		r.supplier.prepared[cluster] = true
		cluster.API.WaivePolicies(true)
		defer r.waivePoliciesInBase(cluster)
		if err := r.installFacts(cluster); err != nil {
			return err
		}
		for i, object := range r.supplier.everywhere {
			if object.GetKind() == string(assume.CRD) && (r.factsOf(cluster) != nil || cluster.API.Get(apiserver.RefTo(object)) != nil) {
				continue // the facts say which CRDs there are, or an app has deployed the real one since
			}
			// A root reports the refusal of its own objects.
			if err := Apply(cluster, object); err != nil && i < configured {
				return fmt.Errorf("the configuration: %w", err)
			}
		}
	}
	return nil
}
