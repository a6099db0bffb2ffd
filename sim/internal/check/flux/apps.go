package flux

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

var (
	kustomizationWording = state.Wording{
		Engine:         engineName,
		KeepData:       "annotate it with kustomize.toolkit.fluxcd.io/prune: disabled",
		KeepOnDeletion: "set deletionPolicy: Orphan on the Kustomization",
		KeepOnMove:     "annotate it with kustomize.toolkit.fluxcd.io/prune: disabled",
		Order:          "with dependsOn",
	}
	releaseWording = state.Wording{
		Engine:         engineName,
		KeepData:       "annotate it with helm.sh/resource-policy: keep",
		KeepOnDeletion: "suspend the HelmRelease, so that its deletion uninstalls nothing",
		KeepOnMove:     "annotate it with helm.sh/resource-policy: keep",
		Order:          "with dependsOn",
	}
)

// renderedApp is what an app renders to. It is kept until its spec, one of its inputs, a CRD or the revision changes.
type renderedApp struct {
	state.App
	// inputs identifies the versions of the spec and the inputs.
	inputs string
	// waitsForSource is true if the error is only that a source has yet to be fetched.
	waitsForSource bool
	// mentionedVariables has the variables in the app's files, if it has a holder whose keys are not known.
	unsetVariables, mentionedVariables []string
	// encrypted has the objects whose values SOPS has encrypted, and that nothing decrypts.
	encrypted []apiserver.Ref
}

// Apps returns every Kustomization and HelmRelease in the cluster.
func (e *Engine) Apps() (apps []*state.App) {
	for _, ref := range e.liveApps() {
		if app := e.App(ref); app != nil {
			apps = append(apps, app)
		}
	}
	return apps
}

// App returns a Kustomization or a HelmRelease that is in the cluster, or nil.
func (e *Engine) App(ref apiserver.Ref) *state.App {
	app, live := e.render(ref).App, e.live(ref)
	if live == nil {
		return nil
	}
	app.Deleting = live.GetDeletionTimestamp() != nil
	return &app
}

// Declared describes a Kustomization or a HelmRelease that a parent sends to the cluster where Flux runs.
func (e *Engine) Declared(parent *state.App, object state.Object) *state.App {
	if parent.Server != e.world.Home.Server {
		return nil
	}
	s := specOf(object.Ref, object.Unstructured)
	app := e.describe(s)
	app.Reads = e.wouldRead(s)
	return &app
}

// describe returns what an app's manifest says, before it is rendered.
func (e *Engine) describe(s spec) state.App {
	app := state.App{Ref: s.owner, Name: s.owner.Name, Role: state.Deployer, Namespace: namespaceOf(s), Cascades: s.deletesItsObjects(), Wording: kustomizationWording}
	if app.Suspended = s.Suspend; isRelease(s.owner) {
		app.Wording = releaseWording
	}
	for _, r := range s.ValuesFrom {
		if assume.Type(r.Kind) == assume.ConfigMap {
			app.ValuesFrom = append(app.ValuesFrom, state.ValuesEntry{ConfigMap: e.keyOf(s.holder(r)), Key: cmp.Or(r.ValuesKey, "values.yaml"), TargetPath: r.TargetPath})
		}
	}
	if repository, isOwn := e.repositoryOf(s); isOwn && e.view.Follows(repository.revision()) {
		app.Folders = []string{e.locator(s).folder()}
	} else if isOwn && artifactOf(e.live(repository.owner), "revision") != "" {
		app.Pinned = repository.revision()
	}
	return app
}

// namespaceOf returns the namespace of an app's objects. It is empty for a Kustomization that leaves that to each object.
func namespaceOf(s spec) string {
	if isRelease(s.owner) {
		return cmp.Or(s.TargetNamespace, s.owner.Namespace)
	}
	return s.TargetNamespace
}

// locator returns the spec that has an app's path and source. That is a HelmChart's, if the app refers to one.
func (e *Engine) locator(app spec) spec {
	if app.source().GroupKind() == chartKind {
		return e.spec(app.source())
	}
	return app
}

// repositoryOf returns the GitRepository that an app names, and whether that is the checkout.
func (e *Engine) repositoryOf(app spec) (repository spec, isOwn bool) {
	source := e.locator(app).source()
	return e.spec(source), source.GroupKind() == gitKind && e.live(source) != nil && e.view.IsOwn(e.spec(source).URL)
}

// wouldRead returns a test for the files that an app, and the apps below it, would read if it could be rendered. A
// source that is absent or cannot be fetched may well be made from the checkout, as an OCI artifact often is.
func (e *Engine) wouldRead(app spec) func(string) bool {
	repository, isOwn := e.repositoryOf(app)
	app, text := e.locator(app), e.text
	source := app.source()
	mayBeOwn := func(child spec) bool {
		return child.folder() != "." || child.source().Name == systemName
	}
	if isOwn && !e.view.Follows(repository.revision()) || !isOwn && (!mayBeOwn(app) || assume.Type(source.Kind) == assume.HelmRepository) {
		return func(string) bool { return false }
	}
	files := sync.OnceValue(func() []string { return text.reach(app, mayBeOwn) })
	return func(file string) bool {
		_, found := slices.BinarySearch(files(), file)
		return found
	}
}

// inputsOf returns the sources of an app, and the holders of its variables or values with what makes those.
func (e *Engine) inputsOf(app spec) []apiserver.Ref {
	inputs := e.sourcesOf(app.owner)
	for _, r := range app.holders() {
		inputs = append(inputs, app.holder(r))
		if maker, isMade := e.makerOf(app.holder(r)); isMade {
			inputs = append(inputs, maker)
		}
	}
	return inputs
}

// makerOf returns the object, such as an ExternalSecret, for which an operator has made a holder.
func (e *Engine) makerOf(holder apiserver.Ref) (maker apiserver.Ref, isMade bool) {
	live := e.home().Get(holder)
	if live == nil || metav1.GetControllerOf(live) == nil {
		return maker, false
	}
	owner := metav1.GetControllerOf(live)
	return apiserver.RefIn(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), holder.Namespace, owner.Name), true
}

// versionsOf identifies the state of an app's spec, its cluster and its inputs.
func (e *Engine) versionsOf(app spec, inputs []apiserver.Ref) string {
	var versions strings.Builder
	if live := e.live(app.owner); live != nil {
		fmt.Fprintln(&versions, live.GetUID(), live.GetGeneration(), e.destination(app.owner))
	}
	for _, ref := range inputs {
		switch live := e.home().Get(ref); {
		case live == nil:
		case isSource(ref):
			failure, _ := e.controllers().Failure(ref)
			fmt.Fprintln(&versions, ref, live.GetGeneration(), artifactOf(e.live(ref), "digest"), failure.Message)
		default:
			fmt.Fprintln(&versions, ref, live.GetResourceVersion())
		}
	}
	if app.Decryption.SecretRef.Name != "" {
		fmt.Fprintln(&versions, e.home().Get(app.secret(app.Decryption.SecretRef)) != nil)
	}
	return versions.String()
}

// render may release the world lock.
func (e *Engine) render(ref apiserver.Ref) *renderedApp {
	s := e.spec(ref)
	inputs := e.inputsOf(s)
	versions := e.versionsOf(s, inputs)
	if cached := e.rendered[ref]; cached != nil && cached.inputs == versions {
		return cached
	}
	app := &renderedApp{App: e.describe(s), inputs: versions}
	app.Server, app.Creates = e.destination(ref), e.variablesInGit(s)
	for _, input := range inputs {
		app.Inputs = append(app.Inputs, e.keyOf(input))
	}
	if s.Install.CreateNamespace && app.Server != "" {
		app.Creates = append(app.Creates, assume.TargetOf(app.Server, assume.Namespace, app.Namespace))
	}
	switch app.Error, app.waitsForSource = e.sourceError(s); {
	case app.Error != nil:
		if app.Reads = e.wouldRead(s); app.Error.Reason == state.RevisionNotFound {
			app.Pinned = "" // it cannot stay where it has never been
		}
		app.MayReadAnyManifest = isKustomization(ref) && isPublished(s) && (s.folder() == "." || !e.text.files.IsFolder(s.folder()))
	case isRelease(ref):
		e.renderRelease(app, s, e.clusterOf(app.Server))
	default:
		e.renderKustomization(app, s, e.clusterOf(app.Server))
	}
	e.rendered[ref] = app
	return app
}

// clusterOf returns the cluster at an address, or else the home cluster. It creates a spoke before Flux first connects
// to it, so that it can be given what its apps need.
func (e *Engine) clusterOf(server string) apiserver.Reader {
	if address, err := url.Parse(server); err == nil && server != "" {
		name, _, _ := strings.Cut(address.Hostname(), ".")
		if cluster, err := e.world.EnsureCluster(server, name); err == nil {
			return cluster.API.Reader
		}
	}
	return e.home().Reader
}

// preamble is what Flux, Helm and Kustomize put around a message, which says nothing to whoever wrote the manifest.
var preamble = regexp.MustCompile(`/tmp/kustomization-\d+/?|/tmp/helmchart-[\w.-]+/source/|` + diagnose.KustomizePreamble)

// tidy makes one line of one of Flux's messages, for people to read.
func tidy(message string) string { return diagnose.Tidy(preamble.ReplaceAllString(message, "")) }
