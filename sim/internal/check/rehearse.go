package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/argocd"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/flux"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// maxCorrections bounds how often a revision is rehearsed again with a better choice of roots.
const maxCorrections = 6

// revision is the base or the working tree, with its roots.
type revision struct {
	files        *checkout.Revision
	finder       *argocd.Finder
	found        *discover.Found
	environments []*discover.Environment
}

// Rehearsal is one run of every environment, with one seed.
type Rehearsal struct {
	Report       *report.Report
	Environments []Environment
	// Masker hides the values of the repository's Secrets. The report has been through it already.
	Masker *secrets.Masker
}

// Environment is the world in which one environment was rehearsed.
type Environment struct {
	// Name is empty if there is no other environment.
	Name string
	// Committed is when the change was committed or, with no base, when the roots were applied.
	Committed time.Time
	*run.Runner
}

// attempt holds the settings of one rehearsal.
type attempt struct {
	*Plan
	config config.Config
	known  *knowledge
	seed   uint64
	// beforeChange, if it is set, is called for each world just before the change. The world lock is not held.
	beforeChange func(*world.World) error
}

// Rehearse runs the plan again, with no network and with the first rehearsal's roots and guesses. It calls
// beforeChange for each environment's world just before the change. Several rehearsals may run at once.
func (p *Plan) Rehearse(ctx context.Context, seed uint64, beforeChange func(*world.World) error) (*Rehearsal, error) {
	a := attempt{Plan: p, config: p.config, known: p.known, seed: seed, beforeChange: beforeChange}
	bases, err := a.rehearseBase(ctx)
	if err != nil {
		return nil, err
	}
	environments, err := a.rehearseHead(ctx, bases)
	if err != nil {
		return nil, err
	}
	return p.conclude(seed, environments)
}

// rehearseFirst finds the roots and rehearses them, again and again while that corrects the choice of roots.
func (p *Plan) rehearseFirst(ctx context.Context, trusted config.Config) (*Rehearsal, error) {
	named, err := p.namedRoots()
	if err != nil {
		return nil, err
	}
	a, corrections := attempt{Plan: p, config: p.config, known: p.known, seed: p.options.Seed}, discover.NewCorrections()
	var bases []*run.Runner
	var baseFound *discover.Found
	if p.base != nil {
		if bases, err = a.prepareBase(ctx, named, trusted, corrections); err != nil {
			return nil, err
		}
		baseFound = p.base.found
	}
	if err := p.find(ctx, p.head, named, baseFound); err != nil {
		return nil, err
	}
	if len(p.head.found.Roots) == 0 && len(bases) == 0 {
		return nil, errors.New("there is nothing to check: no Application, chart, kustomization or manifest is in " + p.options.Dir + "; name the roots with --root")
	}
	for round := 0; ; round++ {
		if p.head.environments = p.head.found.Environments(corrections); p.base != nil {
			p.head.environments = p.head.found.EnvironmentsAfter(baseFound, p.base.environments, corrections)
		}
		environments, err := a.rehearseHead(ctx, bases)
		if err != nil {
			return nil, err
		}
		if round == maxCorrections || !corrections.Learn(p.head.found, baseFound, headsOf(environments)) {
			return p.conclude(a.seed, environments)
		}
		if bases, err = a.rehearseBase(ctx); err != nil {
			return nil, err
		}
	}
}

// prepareBase converges the base, and fixes the hosts that may be fetched from. Until then any host may be,
// so nothing of the change's configuration takes part.
func (a attempt) prepareBase(ctx context.Context, named []discover.Source, trusted config.Config, corrections *discover.Corrections) ([]*run.Runner, error) {
	closeHosts := func() {
		a.cache.Wait()
		a.hosts.Close(a.base.files, append(slices.Collect(maps.Values(a.sources.Mirrors)), trusted.SchemaURLs()...))
	}
	defer closeHosts()
	ofBase := named
	if len(a.options.Roots) == 0 {
		ofBase = configuredRoots(trusted)
	}
	if (!trusted.SameRehearsal(a.config) || a.trustedKnown != nil) && !a.options.Offline {
		untouched := a
		untouched.config, untouched.known = trusted, cmp.Or(a.trustedKnown, a.known)
		if _, err := untouched.convergeBase(ctx, ofBase, discover.NewCorrections()); err != nil && ctx.Err() != nil {
			return nil, err // any other error is the base's own, which the change's configuration may mend
		}
		closeHosts()
	}
	if len(ofBase) == 0 {
		ofBase = named
	}
	return a.convergeBase(ctx, ofBase, corrections)
}

func (a attempt) convergeBase(ctx context.Context, named []discover.Source, corrections *discover.Corrections) ([]*run.Runner, error) {
	if err := a.find(ctx, a.base, named, nil); err != nil {
		return nil, err
	}
	for round := 0; ; round++ {
		a.base.environments = a.base.found.Environments(corrections)
		runners, err := a.rehearseBase(ctx)
		if err != nil {
			return nil, err
		}
		var snapshots []*state.Snapshot
		for _, runner := range runners {
			snapshots = append(snapshots, runner.Base)
		}
		if round == maxCorrections || !corrections.Learn(a.base.found, nil, snapshots) {
			return runners, nil
		}
	}
}

func (p *Plan) find(ctx context.Context, r *revision, named []discover.Source, base *discover.Found) (err error) {
	p.options.Progress("looking for the roots")
	r.finder = &argocd.Finder{
		View: p.origins.View(r.files), Files: r.files,
		Scope: p.checkout.Scope, Name: filepath.Base(filepath.Join(p.checkout.Folder, p.checkout.Scope)),
	}
	_, apis := cmp.Or(p.trustedKnown, p.known).clustersOf(config.EveryEnvironment, p.options.KubeVersion)
	sources := p.sources
	sources.Repositories = r.finder.View
	if r.finder.World, err = world.New(world.Origin{Profile: p.options.Profile, APIs: apis}, world.Config{Sources: sources}); err != nil {
		return err
	}
	ofFlux := flux.NewFinder(r.finder.View, r.files, r.finder.Render)
	layout, err := discover.ReadLayout(r.files, p.checkout.Scope, func(d discover.Document) {
		r.finder.Note(d)
		ofFlux.Note(d)
	})
	if err != nil {
		return err
	}
	forFlux, err := ofFlux.Find(ctx, layout, base)
	if err != nil {
		return err
	}
	r.finder.OtherEngine = flux.HasRoots(forFlux, base)
	if r.found, err = r.finder.Find(ctx, layout, named, base); err == nil {
		ofFlux.AddTo(r.found, forFlux, len(named) > 0)
	}
	return err
}

// rehearseBase converges each environment of the base, if there is one, in a new world.
func (a attempt) rehearseBase(ctx context.Context) ([]*run.Runner, error) {
	if a.base == nil {
		return nil, nil
	}
	runners := make([]*run.Runner, len(a.base.environments))
	return runners, sideBySide(ctx, len(runners), func(ctx context.Context, i int) (err error) {
		if runners[i], err = a.newRunner(a.base, i); err != nil {
			return err
		}
		return runners[i].Rehearse(ctx, a.base.stage(assume.Base, i))
	})
}

// rehearseHead deploys the working tree over the bases. An environment that has no base gets a new world.
func (a attempt) rehearseHead(ctx context.Context, bases []*run.Runner) ([]Environment, error) {
	environments := make([]Environment, len(a.head.environments))
	return environments, sideBySide(ctx, len(environments), func(ctx context.Context, i int) (err error) {
		e, stage := &environments[i], assume.Change
		if i < len(bases) {
			e.Runner = bases[i]
		} else if e.Runner, err = a.newRunner(a.head, i); err != nil {
			return err
		} else {
			stage = assume.FirstSync
		}
		if e.Committed = e.World.Now(); len(environments) > 1 {
			e.Name = cmp.Or(a.head.environments[i].Name, "default")
		}
		if a.beforeChange != nil {
			if err := a.beforeChange(e.World); err != nil {
				return err
			}
		}
		return e.Rehearse(ctx, a.head.stage(stage, i))
	})
}

func (r *revision) stage(stage assume.Stage, environment int) run.Revision {
	return run.Revision{
		Stage: stage, Found: r.found, Environment: r.environments[environment],
		ReadManifests: func(file string) []state.Object { return flux.Decrypted(r.finder.ReadManifests(file)) },
	}
}

func (a attempt) newRunner(r *revision, environment int) (*run.Runner, error) {
	options := run.Options{Config: a.config, EmptyCluster: a.options.EmptyCluster, Horizon: a.options.Horizon}
	known, apis := a.known.clustersOf(a.known.keyFor(r.environments[environment], len(r.environments) == 1), a.options.KubeVersion)
	options.Facts, options.Schemas = known, a.known.schemas
	options.Progress = func(stage assume.Stage, lasted time.Duration) {
		doing := "rehearsing"
		if stage == assume.Base {
			doing = "converging the base"
		}
		if len(r.environments) > 1 {
			doing += " (" + cmp.Or(r.environments[environment].Name, "default") + ")"
		}
		if a.First == nil { // a seed search counts its seeds instead
			a.options.Progress(doing + ": " + lasted.Round(time.Second).String() + " simulated")
		}
	}
	view, sources := a.origins.View(cmp.Or(a.base, a.head).files), a.sources
	if sources.Repositories = view; a.First != nil {
		sources.Offline, options.Earlier = true, a.First.Environments[environment].Runner
	}
	options.NewWorld = func(holdSync func(apiserver.Ref) bool) (*world.World, []run.Engine, error) {
		ofFlux := flux.NewEngine(view, a.options.EmptyCluster)
		w, err := world.New(world.Origin{Seed: a.seed, Profile: a.options.Profile, APIs: apis},
			world.Config{
				Sources: sources, HealthChecks: a.options.HealthChecks, HoldSync: holdSync, OpenSyncWindows: true, AssumeHealthy: true, OptInProgressiveSyncs: true,
				SkipWait: ofFlux.SkipWait, UnlimitedWorkers: true,
			})
		if err != nil {
			return nil, nil, err
		}
		ofFlux.Attach(w)
		ofArgoCD, err := argocd.NewEngine(w, view, a.config, a.options.EmptyCluster)
		return w, []run.Engine{ofArgoCD, ofFlux}, err
	}
	return run.New(options)
}

// sideBySide does some work for each of n environments, on every core.
func sideBySide(ctx context.Context, n int, work func(context.Context, int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		workers.Go(func() error { return work(ctx, i) })
	}
	return workers.Wait()
}

func headsOf(environments []Environment) (snapshots []*state.Snapshot) {
	for _, e := range environments {
		snapshots = append(snapshots, e.Head)
	}
	return snapshots
}
