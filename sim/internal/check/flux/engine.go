// Package flux holds all that a check knows about Flux: where a repository keeps its clusters, what Kustomizations
// and HelmReleases need, what a person does for them, and how to tell what became of each.
package flux

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Engine is the Flux of one environment's world, as a rehearsal sees it. It is idle until an app or a root has one of
// Flux's kinds.
type Engine struct {
	world *world.World
	view  *origin.View
	// emptyCluster is true if nothing may be assumed, so that apps race as they do in a new cluster.
	emptyCluster bool
	// installed is true once the add-on is on, and hasOwnCRDs if its CRDs have come from git.
	installed, hasOwnCRDs bool
	lenientVariables      bool

	revision run.Revision
	text     *declarations
	// changedFiles has the files that differ from the revision of the stage before.
	changedFiles []string
	// chartDigests has the digest of each HelmChart's package at the end of the stage before.
	chartDigests map[apiserver.Ref]string
	// assumedToExist has the sources and dependencies that the base refers to, and that git may hold out of sight.
	assumedToExist map[apiserver.Ref]bool

	specs    map[apiserver.Ref]spec
	rendered map[apiserver.Ref]*renderedApp
	progress progressTracker
	waits    waits
	// assumptions has what the engine has taken for granted, by its text, with the names that it is about.
	assumptions map[string][]string
}

var _ run.Engine = (*Engine)(nil)

// NewEngine returns an engine that reads the checkout through view. The world is made afterwards, since it calls
// [Engine.SkipWait], and is then given to [Engine.Attach].
func NewEngine(view *origin.View, emptyCluster bool) *Engine {
	return &Engine{
		view: view, emptyCluster: emptyCluster, specs: map[apiserver.Ref]spec{}, assumptions: map[string][]string{},
		assumedToExist: map[apiserver.Ref]bool{}, progress: progressTracker{apps: map[apiserver.Ref]*progress{}},
	}
}

// Attach gives the engine its world.
func (e *Engine) Attach(w *world.World) { e.world = w }

func (e *Engine) home() *apiserver.Server { return e.world.Home.API }

// live returns one of Flux's objects, or nil.
func (e *Engine) live(ref apiserver.Ref) *unstructured.Unstructured {
	object, _ := e.home().Get(ref).(*unstructured.Unstructured)
	return object
}

func (e *Engine) list(kinds ...schema.GroupKind) (refs []apiserver.Ref) {
	for _, kind := range kinds {
		for _, object := range e.home().List(kind, "") {
			refs = append(refs, apiserver.RefTo(object))
		}
	}
	return refs
}

func (e *Engine) liveApps() []apiserver.Ref { return e.list(kustomizationKind, releaseKind) }

// spec returns the spec that an app or a source has in the cluster. It is empty if there is no such object.
func (e *Engine) spec(ref apiserver.Ref) spec {
	if _, known := e.specs[ref]; !known {
		e.specs[ref] = specOf(ref, e.live(ref))
	}
	return e.specs[ref]
}

// Begin moves the checkout to the revision, and has the GitRepositories fetch it, as a Receiver would.
func (e *Engine) Begin(revision run.Revision) error {
	files := revision.Found.Layout.Files
	if e.revision.Found != nil {
		e.changedFiles = files.Changed(e.revision.Found.Layout.Files)
	}
	e.revision, e.text, e.rendered = revision, newDeclarations(files), map[apiserver.Ref]*renderedApp{}
	e.view.MoveTo(files)
	e.progress.beginStage(e.world.Loop.Now())
	e.beginWaits()
	e.chartDigests = map[apiserver.Ref]string{}
	for _, chart := range e.list(chartKind) {
		e.chartDigests[chart] = artifactOf(e.live(chart), "digest")
	}
	for _, root := range revision.Environment.Roots {
		if root.CheckoutURL != "" && revision.Stage != assume.Change { // a change may have misspelt the URL
			e.view.Adopt(root.CheckoutURL, root.Path+syncsIt)
		}
	}
	e.setFeatureGates()
	e.considerURLs()
	for _, repository := range e.list(gitKind) {
		if e.view.IsOwn(e.spec(repository).URL) {
			e.reconcile(repository)
		}
	}
	return nil
}

// Configure turns the add-on on before the first of Flux's objects is applied. If the app brings Flux's CRDs, those
// are used, since they have the API versions of the real cluster.
func (e *Engine) Configure(app *state.App) {
	e.progress.beginPass(app.Ref)
	delete(e.waits.leftOver, app.Ref)
	if e.installed || app.Server != e.world.Home.Server {
		return
	}
	if e.installed = isApp(app.Ref) || e.turnsFluxOn(app); !e.installed {
		return
	}
	for _, kind := range []assume.Type{assume.Namespace, assume.CRD, "Deployment"} {
		for _, o := range app.Objects {
			if assume.Type(o.Ref.Kind) == kind && o.GetLabels()["app.kubernetes.io/part-of"] == "flux" {
				_ = run.Apply(e.world.Home, o.Placed()) // its root or its app reports a refusal
				e.hasOwnCRDs = e.hasOwnCRDs || kind == assume.CRD
			}
		}
	}
	if addOn, known := addon.ForGroup(sourceGroup); known {
		_ = e.world.InstallAddOn(e.world.Home, addOn) // what is missing as a result is refused, and so reported
	}
	e.setFeatureGates()
}

// turnsFluxOn reports whether an app has one of Flux's objects, and the cluster may have Flux or gets it from git.
func (e *Engine) turnsFluxOn(app *state.App) bool {
	ofFlux := slices.DeleteFunc(slices.Clone(app.Objects), func(o state.Object) bool {
		return !strings.HasSuffix(o.Ref.Group, groupSuffix) && !isSource(o.Ref)
	})
	if len(ofFlux) == 0 {
		return false
	}
	return slices.ContainsFunc(ofFlux, func(o state.Object) bool { return e.revision.Facts.Serves(o.GroupVersionKind()) != facts.Absent }) ||
		slices.ContainsFunc(app.Objects, func(o state.Object) bool { return isCRD(o.Ref) && e.IsEssential(o.Ref) }) ||
		slices.ContainsFunc(e.revision.Environment.Roots, func(root *discover.Root) bool { return slices.Contains(root.Shares, bootstrap) })
}

// kustomizeController is the Deployment from which the simulated controller takes its arguments.
var kustomizeController = apiserver.Ref{Group: "apps", Kind: "Deployment", Namespace: systemName, Name: kustomizeManager}

// setFeatureGates does for kustomize-controller's arguments what the Flux Operator would.
func (e *Engine) setFeatureGates() {
	lenient := slices.ContainsFunc(e.revision.Environment.Roots, func(root *discover.Root) bool { return root.LenientVariables })
	if !e.installed || lenient == e.lenientVariables {
		return
	}
	arguments := "[]"
	if e.lenientVariables = lenient; lenient {
		arguments = `["--feature-gates=` + lenientGate + `"]`
	}
	patch := `{"spec":{"template":{"spec":{"containers":[{"name":"manager","args":` + arguments + `}]}}}}`
	_, _ = e.home().Client("flux-operator").Patch(kustomizeController, apiserver.Patch{Type: types.StrategicMergePatchType, Data: []byte(patch)}) // otherwise the build reports the variables
}

// Observe follows the apps' progress, and forgets what a write makes stale.
func (e *Engine) Observe(cluster *world.Cluster, change apiserver.Change) {
	ref := change.Ref
	e.progress.observeWrite(cluster.Server, change)
	switch {
	case (isCRD(ref) || ref == kustomizeController) && change.Subresource == "":
		clear(e.rendered)
	case cluster != e.world.Home:
	case isApp(ref) || isSource(ref):
		if change.Old == nil || change.New == nil || change.Old.GetGeneration() != change.New.GetGeneration() {
			delete(e.specs, ref)
			e.progress.newSpecs = true
		}
		if isApp(ref) {
			e.progress.observeApp(change, e.world.Loop.Now())
		}
	case ref.Group == "" && (ref.Kind == "Secret" || ref.Kind == "ConfigMap") && e.installed:
		e.progress.written[ref] = true
	}
}

// considerURLs offers the URL of each app's GitRepository as a name of the checkout.
func (e *Engine) considerURLs() {
	for _, ref := range e.liveApps() {
		app := e.spec(ref)
		source := app.source()
		if url := e.spec(source).URL; source.GroupKind() == gitKind && url != "" && !e.view.IsOwn(url) {
			if e.view.Consider(url, app.folder(), e.text.files); e.view.IsOwn(url) {
				e.reconcile(source)
			}
		}
	}
}

// Refresh has an app reconciled, and its sources too if they have failed.
func (e *Engine) Refresh(app *state.App) error {
	for _, source := range e.sourcesOf(app.Ref) {
		if failure, failed := e.controllers().Failure(source); failed && failure.Missing == "" {
			e.reconcile(source)
		}
	}
	e.reconcile(app.Ref)
	return nil
}

// IsApp reports whether an object is a Kustomization or a HelmRelease.
func (*Engine) IsApp(ref apiserver.Ref) bool { return isApp(ref) }

// IsEssential is true for Flux's CRDs and its namespace.
func (*Engine) IsEssential(ref apiserver.Ref) bool {
	return isCRD(ref) && strings.HasSuffix(ref.Name, groupSuffix) || ref == apiserver.Ref{Kind: string(assume.Namespace), Name: systemName}
}

func (e *Engine) assume(text, name string) {
	if !slices.Contains(e.assumptions[text], name) {
		e.assumptions[text] = append(e.assumptions[text], name)
	}
}

// Assumptions says what was not waited for, and what was reconciled early.
func (e *Engine) Assumptions() (all []string) {
	for _, text := range slices.Sorted(maps.Keys(e.assumptions)) {
		all = append(all, text+": "+state.List(slices.Sorted(slices.Values(e.assumptions[text]))))
	}
	return all
}

func sameField(a, b *unstructured.Unstructured, field string) bool {
	return reflect.DeepEqual(a.Object[field], b.Object[field])
}
