// Package assume decides what a cluster is taken to have when the rehearsal meets something that no app
// deploys: a CRD, a namespace, a Secret, a class, a volume, a pool of nodes, a project or another cluster.
//
// The order of authority is the cluster's facts, the configuration, what is in git but is applied by hand, and then a
// guess. A guess may supply what a change adds, but never replaces what the base had.
package assume

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/schemas"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
)

// Stage says which revision is being rehearsed.
type Stage int

// The stages.
const (
	// Base is a revision that is running in a real cluster, so whatever it needs is there.
	Base Stage = iota
	// Change follows a base.
	Change
	// FirstSync is a revision with no base.
	FirstSync
)

// Options holds what an [Assumer] knows from the start.
type Options struct {
	Config config.Config
	// Facts returns the facts of the cluster at an address, or nil.
	Facts   func(server string) *facts.Facts
	Schemas *schemas.Catalogues
	// Empty forbids guesses.
	Empty bool
	// EngineNeeds lists what an app needs from its engine: a project, a cluster or a setting.
	EngineNeeds func(*state.App) []Need
	// Earlier, if it is set, made the assumptions for another seed. Its guesses are repeated, so that seeds
	// differ only in the order of events.
	Earlier *Assumer
}

// Assumer makes the assumptions of one environment, for its base and then for its change.
type Assumer struct {
	Options
	// StandIns has the operators that are simulated.
	StandIns standin.Catalog
	// Made has the assumptions, in order.
	Made []Assumption

	stage  Stage
	byHand func(apiserver.Ref, *state.Snapshot) (state.Object, bool)
	// guessed has the targets that are in a cluster only because of a guess.
	guessed map[Target]bool
	// decided has the needs that have been looked at in this stage, whether or not they were supplied.
	decided map[decision]bool
	// answers says of each guess that has been considered whether it was made.
	answers map[question]bool
	base    baseResult
	// fromFacts has the targets that are in a cluster because its facts have them, until git's manifests replace them.
	fromFacts map[Target]bool
	// unvalidated says, for each kind whose schema could not be used, why not.
	unvalidated  map[schema.GroupVersionKind]error
	changedFiles []string
}

type question struct {
	stage Stage
	reference
}

type decision struct {
	app     apiserver.Ref
	target  Target
	version string
}

func (n Need) decision() decision { return decision{n.App.Ref, n.Target, n.Version} }

// Assumption is one thing that was put into a cluster, although no app deploys it.
type Assumption struct {
	Stage   Stage
	Target  Target
	Version string
	// Objects is what was put into the cluster.
	Objects []*unstructured.Unstructured
	// Text is empty if git or the configuration says that the target exists.
	Text string
	// Guess is true if nothing says that the target exists.
	Guess bool
	// ByHand is the manifest, if the target is in git and is applied by hand.
	ByHand state.Object
}

// New returns an assumer.
func New(options Options) *Assumer {
	return &Assumer{
		Options: options, guessed: map[Target]bool{}, answers: map[question]bool{},
		fromFacts: map[Target]bool{}, unvalidated: map[schema.GroupVersionKind]error{},
	}
}

// Begin starts a stage. The function byHand finds an object's manifest among the files that no app reads.
// The objects in everywhere are those that every cluster is given, of which the stand-ins matter here.
func (a *Assumer) Begin(stage Stage, byHand func(apiserver.Ref, *state.Snapshot) (state.Object, bool), everywhere []*unstructured.Unstructured) {
	a.stage, a.byHand, a.decided, a.StandIns = stage, byHand, map[decision]bool{}, standin.Builtin()
	for _, o := range everywhere {
		if o.GroupVersionKind().GroupKind() == standin.Kind {
			a.StandIns = a.StandIns.With(o)
		}
	}
}

// Guessed reports whether an object is in its cluster only because of a guess.
func (a *Assumer) Guessed(target Target) bool { return a.guessed[target] }

// needs lists all that an app needs.
func (a *Assumer) needs(app *state.App, clusters map[string]apiserver.Reader) []Need {
	needs := a.EngineNeeds(app)
	if cluster, exists := clusters[app.Server]; exists && app.Role != state.Generator {
		needs = append(needs, a.needsOf(app, cluster)...)
	}
	return needs
}

// Open returns the needs of an app that its cluster does not meet, that the app does not meet itself, and that
// have not been decided yet.
func (a *Assumer) Open(app *state.App, clusters map[string]apiserver.Reader) []Need {
	open := slices.DeleteFunc(a.needs(app, clusters), func(n Need) bool { return n.Met || a.decided[n.decision()] })
	if len(open) == 0 {
		return nil
	}
	own := makersOf(a.StandIns, app)
	return slices.DeleteFunc(open, func(n Need) bool { return own[n.Target] != nil && !a.mayBeLeftOver(n) })
}

// Awaited reports whether some app of the snapshot will meet each of the needs, and a change should go ahead
// and race that app as it would in a real cluster.
func (a *Assumer) Awaited(snapshot func() *state.Snapshot, needs []Need) bool {
	if a.stage != Change {
		return false
	}
	all := makersOf(a.StandIns, snapshot().Apps...)
	return !slices.ContainsFunc(needs, func(n Need) bool {
		return !slices.ContainsFunc(all[n.Target], func(m maker) bool { return m.app.Rendered() })
	})
}

// MadeBy returns a function that reports whether some app of a snapshot brings a target about.
func (a *Assumer) MadeBy(s *state.Snapshot) func(Target) bool {
	all := sync.OnceValue(func() makers { return makersOf(a.StandIns, s.Apps...) })
	return func(target Target) bool { return all()[target] != nil }
}

// Decide settles some open needs of a snapshot's apps, and calls supply for each assumption that it makes.
func (a *Assumer) Decide(s *state.Snapshot, needs []Need, supply func(Assumption)) {
	d := decider{Assumer: a, snapshot: s, makers: makersOf(a.StandIns, s.Apps...), open: needs}
	supplied := map[decision]bool{}
	for _, need := range needs {
		once := decision{target: need.Target, version: need.Version}
		if a.decided[need.decision()] = true; supplied[once] {
			continue
		}
		for _, assumption := range d.decide(need) {
			assumption.Stage, supplied[once] = a.stage, true
			if assumption.Guess {
				a.guessed[assumption.Target] = true
			}
			a.Made = append(a.Made, assumption)
			supply(assumption)
		}
	}
}

// Superseded returns the manifests of an app that define something which was guessed or came from the facts. That is
// forgotten, and the caller puts the manifests in place of the placeholders.
func (a *Assumer) Superseded(app *state.App) (manifests []state.Object) {
	for _, o := range app.Objects {
		if target, _ := targetFor(app.Server, o); (a.guessed[target] || a.fromFacts[target]) && o.Hook == "" {
			manifests = append(manifests, o)
			delete(a.guessed, target)
			delete(a.fromFacts, target)
			a.Made = slices.DeleteFunc(a.Made, func(made Assumption) bool { return made.Target == target && made.Stage == a.stage })
		}
	}
	return manifests
}

// mayBeLeftOver reports whether a need could only be met by an earlier sync than the base's. A PreSync hook
// that needs one of its app's objects can never run in a new cluster, but does in one that has grown. So does a
// constraint that is in one app with its template.
func (a *Assumer) mayBeLeftOver(need Need) bool {
	return a.stage == Base && !a.Empty && (need.By.Hook == "PreSync" || isConstraintCRD(need))
}

// decider holds what one round of decisions looks at.
type decider struct {
	*Assumer
	snapshot *state.Snapshot
	makers   makers
	open     []Need
}

func (d decider) decide(need Need) []Assumption {
	cluster := d.snapshot.Clusters[need.Target.Server]
	known := Assumption{Target: need.Target, Version: need.Version}
	placeholders := func() []*unstructured.Unstructured {
		if need.Placeholder != nil {
			return []*unstructured.Unstructured{need.Placeholder()}
		}
		return table[need.Type()].guess(d.Assumer, need, cluster)
	}
	presence := d.presence(need)
	if presence == facts.Present && d.makers[need.Target] == nil && !d.base.made[need.Target] {
		return []Assumption{d.supplyFromFacts(need)}
	}
	if presence != facts.Absent {
		if assumptions, decided := d.decideForPolicies(need); decided {
			return assumptions
		}
	}
	// A person who applies a root creates its namespace first.
	if need.Certain || presence != facts.Absent && d.isConfigured(need) && need.canBeBuilt() || need.Type() == Namespace && need.App.Role == state.Root {
		known.Objects = placeholders()
		return []Assumption{known}
	}
	if makers := d.makers[need.Target]; makers != nil {
		return d.supplyEarly(need, makers, placeholders)
	}
	if manifest, found := d.findByHand(need); found && presence != facts.Absent {
		known.Objects, known.ByHand = []*unstructured.Unstructured{manifest.Placed()}, manifest
		known.Text = fmt.Sprintf("%s is applied by hand from %s", manifest.Ref, manifest.File)
		return []Assumption{known}
	}
	asked, guess, answered := question{d.stage, need.reference()}, false, false
	if d.Earlier != nil {
		guess, answered = d.Earlier.answers[asked]
	}
	if !answered {
		guess = d.mayGuess(need, cluster)
	}
	if d.answers[asked] = guess; !guess {
		return nil
	}
	known.Objects, known.Text, known.Guess = placeholders(), d.describe(need), true
	return []Assumption{known}
}

func (d decider) findByHand(need Need) (state.Object, bool) {
	if t := need.Type(); t == NodePool || t == Cluster || t == Setting || t == Variable || d.base.made[need.Target] {
		return state.Object{}, false
	}
	if _, served := d.snapshot.Clusters[need.Target.Server].Resource(kindOfCRD(need).WithVersion("")); need.Type() == CRD && served {
		return state.Object{}, false
	}
	return d.byHand(need.Target.Ref, d.snapshot)
}

// supplyEarly gives an app what another app deploys, where a running cluster would have it already.
func (d decider) supplyEarly(need Need, makers []maker, placeholders func() []*unstructured.Unstructured) []Assumption {
	early := Assumption{Target: need.Target, Version: need.Version}
	first := makers[0]
	if i := slices.IndexFunc(makers, func(m maker) bool { return m.manifest.Unstructured != nil }); i >= 0 {
		first = makers[i]
	}
	hasManifest := first.manifest.Unstructured != nil
	running := d.stage != Change && !d.Empty && (need.Shared || table[need.Type()].shared) && first.app != need.App
	switch {
	case d.mayBeLeftOver(need) && hasManifest && first.manifest.Hook == "":
		return append(d.volumesOf(first), leftOver(first.app, first.manifest))
	case running && hasManifest:
		early.Objects = []*unstructured.Unstructured{first.manifest.Placed()}
	case need.Type() == Namespace && (running || first.app.Error != nil && first.app.Error.Missing):
		early.Objects = placeholders() // an app that cannot be rendered here still creates its namespace there
	default:
		return nil
	}
	return []Assumption{early}
}

func leftOver(app *state.App, manifest state.Object) Assumption {
	return Assumption{
		Target: Target{Server: app.Server, Ref: manifest.Ref}, Objects: []*unstructured.Unstructured{manifest.Placed()},
		Text: fmt.Sprintf("%s is there from a sync before the base, since a PreSync hook needs it", manifest.Ref),
	}
}

// volumesOf returns the PersistentVolumes of a left-over claim's app, since the claim may bind to one of them.
func (d decider) volumesOf(claim maker) (volumes []Assumption) {
	for _, o := range claim.app.Objects {
		if Type(claim.manifest.Ref.Kind) == Claim && Type(o.Ref.Kind) == Volume && o.Hook == "" {
			volumes = append(volumes, leftOver(claim.app, o))
		}
	}
	return volumes
}

func (d decider) mayGuess(need Need, cluster apiserver.Reader) bool {
	switch {
	case d.Empty, !need.canBeBuilt(), need.Type() == CRD && !d.plausibleCRD(need, cluster):
		return false
	case d.presence(need) == facts.Absent:
		return d.mayAppear(d.snapshot, need).standing != missing
	case need.Type() == NodePool && (len(d.Config.Assume.Nodes) > 0 || d.countGuessed(NodePool) >= maxPools):
		return false
	case d.stage == Base:
		return true
	case d.stage == Change:
		return d.assess(d.snapshot, need).standing != missing
	}
	switch row := table[need.Type()]; {
	case row.origin == outsideGit, need.Type() == Cluster, need.Type() == GitRepository, need.Type() == NodePool && len(devicesOf(&need.By.Pod.Spec)) > 0:
		return true
	case need.Type() == Namespace && need.App.Wrapped: // nobody chose the app's sync options
		return true
	case need.Type() == Namespace && need.App.ExpectsNamespace && need.Target.Ref.Name == need.App.Namespace:
		return true
	case need.Type() == Project && d.countMade(Project) > 0:
		return false
	}
	return d.signOf(need)
}

// signOf reports whether anything but one app's word suggests that a target exists: a second app needs it too,
// or an app that cannot be rendered, or an operator, may create it.
func (d decider) signOf(need Need) bool {
	return slices.ContainsFunc(d.open, func(other Need) bool { return other.Target == need.Target && other.App != need.App }) ||
		slices.ContainsFunc(d.snapshot.Apps, func(app *state.App) bool { return app.Error != nil && app.Error.Missing }) ||
		d.operatorMayCreate(d.snapshot, need.Target)
}

func (a *Assumer) countGuessed(t Type) int { return countOf(t, slices.Collect(maps.Keys(a.guessed))) }

func (d decider) countMade(t Type) int { return countOf(t, slices.Collect(maps.Keys(d.makers))) }

func countOf(t Type, targets []Target) int {
	return len(slices.DeleteFunc(targets, func(target Target) bool { return Type(target.Ref.Kind) != t }))
}
