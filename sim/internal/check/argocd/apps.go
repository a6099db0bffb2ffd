package argocd

import (
	"errors"
	"path"
	"reflect"
	"regexp"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// renderCache keeps what each app renders to, until its spec, the revision, a CRD or a setting changes.
type renderCache map[apiserver.Ref]*renderedApp

func (c *renderCache) clear() { *c = renderCache{} }

type renderedApp struct {
	state.App
	stored apiserver.Object
	// application is nil for an ApplicationSet.
	application *api.Application
	// generated has what an ApplicationSet generates, in the order of its objects.
	generated []*api.Application
	// buildOption is the Kustomize option without which the app cannot be rendered, if there is one.
	buildOption string
	// panics is true for an ApplicationSet whose generators make the controller panic.
	panics bool
}

func sameSpec(a, b apiserver.Object) bool {
	return reflect.DeepEqual(a.(*unstructured.Unstructured).Object["spec"], b.(*unstructured.Unstructured).Object["spec"])
}

// Apps returns every ApplicationSet and Application in the cluster.
func (e *Engine) Apps() (apps []*state.App) {
	for _, object := range e.liveApps() {
		apps = append(apps, e.App(apiserver.RefTo(object)))
	}
	return apps
}

// App returns an Application or an ApplicationSet that is in the cluster, or nil.
func (e *Engine) App(ref apiserver.Ref) *state.App {
	rendered := e.render(ref)
	if rendered == nil {
		return nil
	}
	app, live := rendered.App, e.home().Get(ref)
	app.Deleting = live.GetDeletionTimestamp() != nil
	app.Manual = rendered.application != nil && e.isManual(live, rendered.application)
	return &app
}

func (e *Engine) render(ref apiserver.Ref) *renderedApp {
	live := e.home().Get(ref)
	if live == nil {
		return nil
	}
	if cached := e.rendered[ref]; cached != nil && (cached.stored == live || sameSpec(cached.stored, live)) {
		cached.stored = live
		return cached
	}
	rendered := &renderedApp{App: *e.describe(ref, live.(*unstructured.Unstructured)), stored: live}
	if ref.GroupKind() == api.ApplicationKind {
		e.renderApplication(rendered)
	} else {
		e.generate(rendered)
	}
	e.rendered[ref] = rendered
	return rendered
}

// Declared describes an Application or an ApplicationSet that a parent sends to Argo CD's own cluster.
func (e *Engine) Declared(parent *state.App, object state.Object) *state.App {
	if !isApp(object.Ref) || parent.Server != api.InClusterServer {
		return nil
	}
	return e.describe(object.Ref, object.Unstructured)
}

var wording = state.Wording{
	Engine:         "Argo CD",
	KeepData:       "annotate it with argocd.argoproj.io/sync-options: Prune=false,Delete=false",
	KeepOnDeletion: "take the resources finalizer off the Application or set preserveResourcesOnDeletion on its ApplicationSet",
	KeepOnMove:     "annotate it with argocd.argoproj.io/sync-options: Prune=false",
	Order:          "in an earlier wave",
}

// describe returns what an app's manifest says, before it is rendered.
func (e *Engine) describe(ref apiserver.Ref, manifest *unstructured.Unstructured) *state.App {
	app, files := &state.App{Ref: ref, Name: e.nameOf(ref), Role: state.Generator, Wording: wording}, e.revision.Found.Layout.Files
	if ref.GroupKind() == api.ApplicationSetKind {
		app.Server, app.Reads = api.InClusterServer, setInputs(e.view, manifest, true)
		return app
	}
	app.Role, app.Wrapped = state.Deployer, manifest.GetAnnotations()[wrapperAnnotation] != ""
	spec := specOf(manifest)
	app.Namespace, app.Reads = spec.Destination.Namespace, sourceInputs(e.view, files, spec)
	for _, source := range spec.AllSources() {
		switch {
		case !e.view.IsOwn(source.RepoURL):
		case !e.view.Follows(source.TargetRevision):
			app.Pinned = source.TargetRevision
		case source.Path != "":
			app.Folders = append(app.Folders, path.Clean(source.Path))
		}
	}
	return app
}

// specOf returns the spec of an Application's manifest. It is empty if the manifest is malformed.
func specOf(manifest *unstructured.Unstructured) api.ApplicationSpec {
	decoded, err := api.Decode[struct {
		Spec api.ApplicationSpec `json:"spec"`
	}](manifest)
	if err != nil {
		return api.ApplicationSpec{}
	}
	return decoded.Spec.Normalized()
}

// nameOf returns an app's name, with its namespace only if that is not Argo CD's.
func (e *Engine) nameOf(ref apiserver.Ref) string {
	if ref.Namespace == e.installation.namespace || ref.Namespace == api.Namespace {
		return ref.Name
	}
	return ref.Namespace + "/" + ref.Name
}

func (e *Engine) renderApplication(app *renderedApp) {
	app.application = &api.Application{
		ObjectMeta: metav1.ObjectMeta{Name: app.Ref.Name, Namespace: app.Ref.Namespace}, Spec: specOf(app.stored.(*unstructured.Unstructured)),
	}
	spec, files := &app.application.Spec, e.revision.Found.Layout.Files
	rendering, cluster := e.reconciler().Render(app.application), e.home()
	app.Server = e.reconciler().Destination(spec.Destination)
	for _, c := range e.world.Clusters() {
		if c.Server == app.Server {
			cluster = c.API
		}
	}
	app.Objects = objectsOf(rendering.Manifests, cluster.Reader, app.Namespace, files, app.entryFile(files))
	app.ExpectsNamespace = spec.SyncPolicy.Options().Has("CreateNamespace=true") && !e.mayCreateNamespaces(spec.ProjectName())
	app.Creates = e.createdBy(&app.App, spec)
	app.AbsentAPIs, app.RenderWithAPIs = rendering.AbsentAPIs, func(apis []string) *state.App { return e.renderWithAPIs(app, cluster.Reader, apis) }

	// The files that a pinned source reads are those of another revision.
	follows, inputs := len(app.Folders) > 0 || app.Pinned == "", app.Reads
	read := filesRead(e.view, rendering.Reads)
	app.Reads = func(file string) bool { return follows && read[file] || rendering.Error != nil && inputs(file) }
	app.FindUnknownValues = sync.OnceValue(func() (values []state.Value) {
		for _, value := range rendering.UnknownValues() {
			if value.File == "" || follows && e.view.IsOwn(value.URL) {
				values = append(values, state.Value{File: value.File, Key: value.Key})
			}
		}
		return values
	})
	if rendering.Error != nil {
		app.Error, app.buildOption = sourceError(rendering.Error, files, e.view.Partial() && app.Pinned != ""), rendering.Error.BuildOption
		if app.Error.Reason == state.RevisionNotFound {
			app.Pinned = "" // it cannot stay where it has never been
		}
	}
}

// entryFile returns the file in the checkout that stands for the objects from a remote chart or base, or "".
func (a *renderedApp) entryFile(files *checkout.Revision) string {
	for _, folder := range a.Folders {
		if file := discover.EntryFile(files, folder); file != "" {
			return file
		}
	}
	return ""
}

// objectsOf describes rendered manifests. One that was not written in the checkout is placed in the fallback file.
func objectsOf(manifests []reconciler.Manifest, cluster apiserver.Reader, namespace string, files *checkout.Revision, fallback string) []state.Object {
	objects := make([]state.Object, len(manifests))
	for i, m := range manifests {
		o := state.NewObject(m.Unstructured, cluster, namespace)
		if o.Place = (report.Place{File: fallback}); m.File != "" && files.Has(m.File) {
			o.Place = report.Place{File: m.File, Line: m.Line}
		}
		var hooks []api.HookType
		if o.Wave, hooks = reconciler.WaveAndHooks(m.Unstructured); len(hooks) > 0 {
			o.Hook = string(hooks[0])
		}
		objects[i] = o
	}
	return objects
}

// createdBy lists the namespace that an Application creates, and the projects and clusters that it registers.
func (e *Engine) createdBy(app *state.App, spec *api.ApplicationSpec) (created []state.Key) {
	if spec.SyncPolicy.Options().Has("CreateNamespace=true") && app.Namespace != "" && !app.ExpectsNamespace {
		created = append(created, assume.TargetOf(app.Server, assume.Namespace, app.Namespace))
	}
	for _, o := range app.Objects {
		switch {
		case app.Server != api.InClusterServer || o.Ref.Namespace != e.installation.namespace:
		case o.Ref.GroupKind() == api.AppProjectKind:
			created = append(created, projectTarget(o.Ref.Name))
		case o.GetLabels()[api.LabelSecretType] == api.SecretTypeCluster:
			created = append(created, clusterTarget(secretValue(o.Unstructured, "name")), clusterTarget(secretValue(o.Unstructured, "server")))
		}
	}
	return created
}

// mayCreateNamespaces is false if a project exists, and its allow list of cluster-scoped kinds leaves Namespace out.
func (e *Engine) mayCreateNamespaces(name string) bool {
	project, err := api.Decode[api.AppProject](e.home().Get(projectTarget(name).Ref))
	if err != nil {
		return true
	}
	for _, allowed := range project.Spec.ClusterResourceWhitelist {
		if matchesAny([]string{allowed.Group}, "") && matchesAny([]string{allowed.Kind}, "Namespace") {
			return true
		}
	}
	return false
}

func (e *Engine) generate(set *renderedApp) {
	decoded, err := api.Decode[api.ApplicationSet](set.stored)
	if err == nil {
		set.generated, err = e.reconciler().Generate(decoded)
		_, set.panics = errors.AsType[*reconciler.GeneratorPanic](err)
	}
	for _, child := range set.generated {
		if object, encodeErr := api.Encode(child); encodeErr == nil {
			set.Objects = append(set.Objects, state.Object{Ref: apiserver.RefTo(object), Unstructured: object})
		} else {
			err = encodeErr
		}
	}
	if err != nil {
		set.Error = sourceError(reconciler.SourceErrorOf(err), e.revision.Found.Layout.Files, e.view.Partial())
	}
	set.Reads = setInputs(e.view, set.stored.(*unstructured.Unstructured), len(set.Objects) == 0)
}

// isManual reports whether only a person syncs an Application: neither Argo CD, nor its set's RollingSync.
func (e *Engine) isManual(live apiserver.Object, app *api.Application) bool {
	if owner := metav1.GetControllerOf(live); owner != nil && e.reconciler().ProgressiveSyncs() {
		if set, ok := e.home().Get(apiserver.RefIn(api.ApplicationSetKind, live.GetNamespace(), owner.Name)).(*unstructured.Unstructured); ok {
			if strategy, _, _ := unstructured.NestedString(set.Object, "spec", "strategy", "type"); strategy == "RollingSync" {
				return false
			}
		}
	}
	return !app.Spec.SyncPolicy.IsAutomated()
}

// sourceError explains why sources gave no manifests. If the clone is partial, a revision that it lacks may
// still exist.
func sourceError(failed *reconciler.SourceError, files *checkout.Revision, partialClone bool) *state.SourceError {
	err := &state.SourceError{Message: tidy(failed.Message), Reason: state.RenderFailed}
	if failed.File != "" && files.Has(failed.File) {
		err.Place = report.Place{File: failed.File, Line: failed.Line}
	}
	missing := func(remedy string) { err.Missing, err.Reason, err.Remedy = true, state.InputUnavailable, remedy }
	switch {
	case failed.Reason == reconciler.AnswerNeeded:
		missing("give the reply under answers in .gitopsim.yaml; " + err.Message)
		err.Message = "a generator asks an outside service, whose reply is not known"
	case failed.Missing != "":
		missing(diagnose.RemedyForMissing(string(failed.Missing)))
	case failed.Reason == reconciler.RevisionNotFound && partialClone:
		missing(diagnose.PartialCloneRemedy)
	case failed.Reason == reconciler.RevisionNotFound:
		err.Reason, err.Remedy = state.RevisionNotFound, "correct targetRevision, or push or fetch that revision; a branch listed under branches in .gitopsim.yaml follows the change"
	case failed.Reason == reconciler.PathNotFound:
		err.Reason, err.Remedy = state.PathNotFound, "correct the source's path, or commit the folder; git keeps no empty folder"
	case failed.BuildOption != "":
		err.Remedy = "add " + failed.BuildOption + " to kustomize.buildOptions in argocd-cm"
	}
	return err
}

// preamble is what Argo CD, Helm and Kustomize put around a message, which says nothing to whoever wrote the manifest.
var preamble = regexp.MustCompile(strings.Join([]string{
	`rpc error: code = \w+ desc = `, `failed to generate manifest for source 1 of 1: `, `Manifest generation error \(cached\): `,
	`<path to cached source>/?`, `Failed to compare desired state to live state: failed to calculate diff: `,
	`^one or more objects failed to apply, reason: `, `\. Retrying attempt #.*`, ` \(retried \d+ times\)\.`,
	`(failed to execute helm template command: |error building helm chart dependencies: [a-z :]*)?failed running helm: `,
	"`(helm|kustomize) [^`]*` failed exit status 1: Error: ", `\s+Use --debug flag to render out invalid YAML`,
	diagnose.KustomizePreamble,
}, "|"))

// tidy makes one line of one of Argo CD's messages, for people to read.
func tidy(message string) string { return diagnose.Tidy(preamble.ReplaceAllString(message, "")) }
