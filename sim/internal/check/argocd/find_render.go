package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/gobwas/glob"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// parallelRenders is how many roots are rendered at once. A first run spends most of its time on downloads.
const parallelRenders = 8

// Finder finds and renders the roots of one revision.
type Finder struct {
	// World is used only to render. Its clock never moves.
	World *world.World
	View  *origin.View
	Files *checkout.Revision
	// Scope is the folder in which roots are looked for, and Name is what that folder is called.
	Scope, Name string

	// OtherEngine is true if the revision has another engine's apps, so that no folder is wrapped in an Application.
	OtherEngine bool

	candidates         candidates
	enableBuildOptions sync.Once
}

func (f *Finder) newRoot(source discover.Source) *discover.Root {
	return discover.NewRoot(f.Files, source)
}

// Render fills in the objects of some roots, as kubectl, kustomize or helm would give them.
func (f *Finder) Render(ctx context.Context, roots []*discover.Root) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(parallelRenders)
	for _, root := range roots {
		workers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return f.World.Do(func() error { return f.renderRoot(root) })
		})
	}
	return workers.Wait()
}

// ReadManifests returns the objects in one plain file, or none if it is malformed.
func (f *Finder) ReadManifests(file string) []state.Object {
	root := &discover.Root{Source: discover.Source{Path: file}, Entry: file}
	_ = f.World.Do(func() error { return f.renderRoot(root) }) // only values can fail to encode, and it has none
	return root.Objects
}

// useRepositorySettings has the roots fetched with the repository Secrets, certificates and host keys in some files.
func (f *Finder) useRepositorySettings(files []string) error {
	var settings []state.Object
	for _, file := range files {
		if !f.Files.IsFolder(file) {
			settings = append(settings, f.ReadManifests(file)...)
		}
	}
	return f.World.Do(func() error {
		for _, o := range settings {
			isCluster := o.GetLabels()[api.LabelSecretType] == api.SecretTypeCluster
			if isSetting(o.Unstructured) && (o.Ref.Kind == "Secret" && !isCluster || slices.Contains(trustConfigMaps, o.Ref.Name)) {
				o.Ref.Namespace = api.Namespace
				_ = run.Replace(f.World.Home, o.Placed()) // the rehearsal reports a refusal
			}
		}
		return nil
	})
}

// renderRoot needs the world lock, which it releases while it renders.
func (f *Finder) renderRoot(root *discover.Root) error {
	// A person who builds a kustomization by hand passes whatever flags it needs.
	f.enableBuildOptions.Do(func() {
		options := map[string]any{buildOptionsKey: "--enable-helm --enable-alpha-plugins --enable-exec --load-restrictor LoadRestrictionsNone"}
		settings := assume.NewObject("v1", apiserver.Ref{Kind: "ConfigMap", Namespace: api.Namespace, Name: api.ConfigMapName}, map[string]any{"data": options})
		_ = run.Replace(f.World.Home, settings) // a new cluster accepts any ConfigMap
	})
	app, err := applicationFor(root)
	if err != nil {
		return fmt.Errorf("root %s: %w", root.Path, err)
	}
	rendering, fallback := f.World.ArgoCD.Reconciler.Render(app), root.Path
	if root.Outside != nil {
		fallback = ""
	} else if f.Files.IsFolder(root.Path) && f.Files.Has(root.Entry) {
		fallback = root.Entry
	}
	root.Objects = objectsOf(rendering.Manifests, f.World.Home.API.Reader, app.Spec.Destination.Namespace, f.Files, fallback)
	read, inputs := filesRead(f.View, rendering.Reads), sourceInputs(f.View, f.Files, app.Spec)
	if root.IsFile() {
		inputs = func(file string) bool { return file == root.Path }
	}
	root.Reads = func(file string) bool { return read[file] || rendering.Error != nil && inputs(file) }
	if root.Error = nil; rendering.Error != nil {
		root.Error = sourceError(rendering.Error, f.Files, false)
	}
	return nil
}

// applicationFor returns an Application that renders a root as kubectl, kustomize or helm would.
func applicationFor(root *discover.Root) (*api.Application, error) {
	source := api.ApplicationSource{RepoURL: cmp.Or(root.URL, origin.Checkout), Path: root.Folder()}
	switch {
	case root.IsChart():
		source.Helm = &api.ApplicationSourceHelm{ValueFiles: root.ValueFiles, SkipTests: true}
		if root.Path != root.Folder() && root.Path != root.Entry {
			source.Helm.ValueFiles = append([]string{path.Base(root.Path)}, root.ValueFiles...)
		}
		if root.Values != nil {
			values, err := json.Marshal(root.Values)
			if err != nil {
				return nil, err
			}
			source.Helm.ValuesObject = &runtime.RawExtension{Raw: values}
		}
	case root.IsFile():
		source.Directory = &api.ApplicationSourceDirectory{Include: glob.QuoteMeta(path.Base(root.Path))}
	case !discover.IsKustomization(root.Entry):
		source.Directory = &api.ApplicationSourceDirectory{Recurse: true, Exclude: "{.gitopsim.yaml,.github/*}"}
	}
	return &api.Application{
		ObjectMeta: metav1.ObjectMeta{Name: appNameFor(path.Base(source.Path)), Namespace: api.Namespace},
		Spec: api.ApplicationSpec{
			Source: &source, Destination: api.ApplicationDestination{Server: api.InClusterServer, Namespace: cmp.Or(root.Namespace, api.Namespace)},
		},
	}, nil
}
