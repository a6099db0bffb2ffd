package reconciler

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// Manifest is an object as its source renders it: with no default namespace, tracking annotation or masking. It
// may be shared, so copy it before changing it.
type Manifest struct {
	*unstructured.Unstructured
	// File, relative to the repository's root, and Line locate the manifest, if they are known.
	File string
	Line int
}

// Rendering is the result of [Reconciler.Render].
type Rendering struct {
	Manifests []Manifest
	// Error is set if the sources could not be fetched or rendered. There are then no manifests.
	Error *SourceError
	// Reads lists the files that can affect the result. After an error, it has the files that were read until then.
	Reads []FilesRead
	// UnknownValues lists the Helm values that the Application sets and that its charts do not know. It is slow,
	// and does not need the world lock.
	UnknownValues func() []UnknownValue
	// AbsentAPIs lists the API versions that charts asked .Capabilities for, and that the cluster lacks.
	AbsentAPIs []string
}

// FilesRead lists files of the repository at a URL, by their paths from its root. Do not modify the list.
type FilesRead struct {
	URL   string
	Files []string
}

// UnknownValue is a key that neither a chart's defaults, its schema, its subcharts nor its templates know.
type UnknownValue struct {
	// URL and File name the repository and the values file. Both are empty for inline values.
	URL, File string
	// Key is the dotted path of the outermost key that is unknown, such as "image.tga".
	Key string
}

// Render renders an Application's sources at their latest revisions. The Application need not be stored, or permitted
// by its project. Charts see the API versions of the destination cluster or, if that does not exist, of the home
// cluster. They also see moreAPIs. They get the same random values and the same time at every call.
//
// Render does not change the simulation, but releases the world lock while it works.
func (r *Reconciler) Render(app *api.Application, moreAPIs ...string) Rendering {
	sources, unknown, err := r.apps.Render(app, moreAPIs)
	rendering, reads := Rendering{Error: SourceErrorOf(err)}, source.AllReads(sources)
	if failed, ok := errors.AsType[*source.Error](err); ok {
		reads = failed.Reads
	}
	if failed, ok := errors.AsType[*render.Error](err); ok {
		rendering.AbsentAPIs = failed.AbsentAPIs
	}
	for _, read := range reads {
		if read.Chart == "" && len(read.Files) > 0 {
			rendering.Reads = append(rendering.Reads, FilesRead{read.RepoURL, read.Files})
		}
	}
	for _, rendered := range sources {
		rendering.AbsentAPIs = append(rendering.AbsentAPIs, rendered.AbsentAPIs...)
		for _, m := range rendered.Manifests {
			rendering.Manifests = append(rendering.Manifests, Manifest{&unstructured.Unstructured{Object: m.Object}, m.File, m.Line})
		}
	}
	rendering.UnknownValues = func() (values []UnknownValue) {
		for _, value := range unknown() {
			values = append(values, UnknownValue(value))
		}
		return values
	}
	return rendering
}

// RefreshWithoutAnnotation schedules a normal refresh of an Application, and saves the writes that add and remove the
// refresh annotation. It returns false, and does nothing, if the Application needs the annotation itself.
func (r *Reconciler) RefreshWithoutAnnotation(app apiserver.Ref) bool {
	return r.apps.RefreshWithoutAnnotation(app)
}

// HardRefreshMayDiffer reports whether a hard refresh of an Application could find anything that a poll does not, as it
// can for a chart with random values. It releases the world lock while it works.
func (r *Reconciler) HardRefreshMayDiffer(app apiserver.Ref) bool {
	return r.apps.HardRefreshMayDiffer(app)
}

// Destination returns the address of the registered cluster that a destination refers to, or "" if there is none.
func (r *Reconciler) Destination(destination api.ApplicationDestination) (server string) {
	return r.apps.Destination(destination)
}

// WaveAndHooks returns a manifest's sync wave and, if it is a hook, its hook types.
func WaveAndHooks(manifest *unstructured.Unstructured) (wave int, hooks []api.HookType) {
	parsed := annotations.Parse(manifest)
	return parsed.Wave, slices.Concat(parsed.SyncHooks, parsed.DeleteHooks)
}
