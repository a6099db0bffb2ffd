// Package kustomize builds a kustomization as kustomize build does, without running git or helm.
//
// For remote bases, charts and URLs, the Kustomize library would run those programs and use the network unchecked. So
// it is given a file system in which every kustomization is rewritten to refer to local files only, and in which the
// remote content has been placed.
package kustomize

import (
	"errors"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// build is the state of one run of kustomize build.
type build struct {
	Options
	fetcher   render.Fetcher
	templater *helm.Templater
	fs        *fileSystem
	topDir    string
	// overlayFile is the path of the top kustomization, if the overlay has been written into it.
	overlayFile string
	// namespaces holds, by directory, the namespace that charts inherit from the kustomizations above them.
	namespaces map[string]string
	// pluginDirs has the directories of plugin configurations that are being built, to detect cycles.
	pluginDirs map[string]bool
	// referrers has, for each path that a kustomization refers to, the directories of those kustomizations.
	referrers map[string][]string
	notices   []string
	// customSchema is true if a kustomization sets the library's global schema, which must then be reset.
	customSchema bool
	// rewriteErr is the first error from rewriting a kustomization. The library would report it as a missing file.
	rewriteErr error
}

// Build renders the kustomization in a directory. The error is a [*render.Error]. In its message, the paths of the
// tree's files begin with [Root].
//
// A process may run only one build at a time, because the library keeps its OpenAPI schema in a global variable.
func Build(files filetree.FS, dir string, options Options, fetcher render.Fetcher) (render.Result, error) {
	b := newBuild(files, dir, options, fetcher)
	text, err := b.output()
	if err != nil {
		return render.Result{}, b.buildError(err)
	}
	manifests, err := render.Split(text)
	if err != nil {
		return render.Result{}, err
	}
	b.fs.locateManifests(manifests)
	result := b.templater.Result(manifests)
	result.Notices = append(result.Notices, b.notices...)
	return result, nil
}

func newBuild(files filetree.FS, dir string, options Options, fetcher render.Fetcher) *build {
	b := &build{
		Options: options, fetcher: fetcher, templater: helm.NewTemplater(options.HelmEnvironment, fetcher),
		topDir: path.Join(Root, dir), namespaces: map[string]string{}, pluginDirs: map[string]bool{}, referrers: map[string][]string{},
	}
	b.fs = newFileSystem(files, b.rewriteKustomization)
	b.fs.fluxErrors = options.Overlay != nil
	return b
}

func (b *build) buildError(cause error) error {
	err := render.NewError(render.BuildFailed, cause).At(b.fs.locateError(cause))
	err.AbsentAPIs = b.templater.AbsentAPIs()
	if typed, ok := errors.AsType[*render.Error](cause); ok {
		err.Failure, err.Subject = typed.Failure, typed.Subject
		if typed.File != "" {
			err.File, err.Line = typed.File, typed.Line
		}
	} else if b.rewriteErr == nil && b.stoppedAtRestrictedFile() {
		err.Failure = render.LoadRestricted
	}
	return err
}

// addReference records that the kustomization in a directory refers to a path.
func (b *build) addReference(dir, name string) {
	name = path.Join(dir, name)
	b.referrers[name] = append(b.referrers[name], dir)
}

// stoppedAtRestrictedFile reports whether the last path that the library resolved is a file which the load restrictions
// forbid. The library's error for that has no type.
func (b *build) stoppedAtRestrictedFile() bool {
	if b.Flags.NoLoadRestrictions || b.fs.lastFile == "" {
		return false
	}
	entry, err := b.fs.stat(b.fs.lastFile)
	return err == nil && slices.ContainsFunc(b.referrers[b.fs.lastFile], func(dir string) bool { return !isUnder(entry.Path, dir) })
}

// output runs the build, and returns its YAML.
func (b *build) output() ([]byte, error) {
	defer func() {
		if b.customSchema {
			openapi.ResetOpenAPI()
		}
	}()
	if b.Overlay != nil {
		if err := b.writeOverlay(); err != nil {
			return nil, err
		}
	}
	order := krusty.ReorderOptionUnspecified
	if b.Flags.Reorder != nil {
		order = krusty.ReorderOption(*b.Flags.Reorder)
	}
	if b.overlayFile != "" && order == krusty.ReorderOptionNone && b.Flags.NoLoadRestrictions {
		if text, ok := b.outputInBatches(); ok {
			return text, nil
		}
	}
	resources, err := b.run(b.topDir, order)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

func (b *build) run(dir string, order krusty.ReorderOption) (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder, options.AddManagedbyLabel = order, b.Flags.AddManagedByLabel
	if b.Flags.NoLoadRestrictions {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	resources, err := krusty.MakeKustomizer(options).Run(b.fs, dir)
	switch {
	case b.rewriteErr != nil:
		return nil, b.rewriteErr
	case err != nil && b.fs.readErr != nil:
		return nil, b.fs.readErr
	}
	return resources, err
}
