package survey

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	// fetchers is how many sources are rendered at once. Most of a first run is spent waiting for downloads.
	fetchers = 8
	// An Application can render itself under ever new names.
	maxApps  = 20_000
	maxDepth = 20
)

// Scout renders with a world of its own, whose clock never moves.
type Scout struct {
	World *world.World
	View  *origin.View
	// Scope is the folder in which roots are looked for, and Name what that is called.
	Scope, Name string
	// Empty is set if nothing is to be assumed.
	Empty bool
	// Edited has the base names of the files that the change alters.
	Edited []string
	// Progress is told what is being rendered, by one goroutine at a time.
	Progress func(string)

	// filled has, by chart, the root that has been seen to render it. A change is given the values of its base.
	filled map[string]string
	// unreachable remembers, by sources, the faults that took long to find.
	unreachable sync.Map
}

// each works on several items at once. Each holds the turn, except while it renders.
func each[T any](ctx context.Context, w *world.World, items []T, work func(T) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(fetchers)
	for _, item := range items {
		workers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return w.Do(func() error { return work(item) })
		})
	}
	return workers.Wait()
}

func (s *Scout) render(app *api.Application) ([]Object, *reconciler.SourceError) {
	key, _ := json.Marshal(app.Spec.AllSources()) // it came from JSON
	if fault, ok := s.unreachable.Load(string(key)); ok {
		return nil, fault.(*reconciler.SourceError)
	}
	s.Progress("rendering " + app.Name)
	rendering := s.World.ArgoCD.Reconciler.Render(app)
	manifests, fault := rendering.Manifests, rendering.Error
	if fault != nil && fault.Missing == "unreachable" {
		s.unreachable.Store(string(key), fault)
	}
	objects := make([]Object, len(manifests))
	for i, m := range manifests {
		ref := apiserver.RefTo(m.Unstructured)
		ref.Namespace = cmp.Or(ref.Namespace, app.Spec.Destination.Namespace)
		if resource, ok := s.World.Home.API.Resource(schema.GroupVersionKind{Group: ref.Group, Kind: ref.Kind}); ok && !resource.Namespaced {
			ref.Namespace = ""
		}
		objects[i] = Object{Ref: ref, Unstructured: m.Unstructured, Place: report.Place{File: m.File, Line: m.Line}}
	}
	return objects, fault
}

func (s *Scout) renderRoots(ctx context.Context, files *checkout.Revision, roots []*Root) error {
	return each(ctx, s.World, roots, func(root *Root) error {
		app, err := root.application(files)
		if err != nil {
			return fmt.Errorf("root %s: %w", root.Path, err)
		}
		root.objects, root.Fault = s.render(app)
		for i := range root.objects {
			root.objects[i].Root = root.Path
			if root.Outside == nil {
				root.objects[i].File = cmp.Or(root.objects[i].File, root.Path) // a remote chart's template is not here
			}
		}
		return nil
	})
}

// forest holds each app once, however many others render it.
type forest struct {
	apps  map[string]*App
	fresh []*App
}

func (f *forest) plant(objects []Object) (apps []*App) {
	for _, object := range objects {
		if !IsApp(object.Ref) {
			continue
		}
		key, _ := json.Marshal([]any{object.Ref, object.Place, object.Object["spec"]}) // it came from JSON
		if f.apps[string(key)] == nil {
			f.apps[string(key)] = &App{Object: object}
			f.fresh = append(f.fresh, f.apps[string(key)])
		}
		apps = append(apps, f.apps[string(key)])
	}
	return apps
}

// grow renders what has been planted, and what that plants in turn.
func (s *Scout) grow(ctx context.Context, files *checkout.Revision, f *forest) error {
	for depth := 0; len(f.fresh) > 0; depth++ {
		if depth > maxDepth || len(f.apps) > maxApps {
			return fmt.Errorf("the Applications nest more than %d deep or number more than %d, at %s", maxDepth, maxApps, f.fresh[0].Ref)
		}
		level := f.fresh
		f.fresh = nil
		for _, app := range level {
			s.consider(app.Object.Object["spec"], files)
		}
		if err := each(ctx, s.World, level, s.expand); err != nil {
			return err
		}
		for _, app := range level {
			app.Entry = s.entry(app.Application, files)
			if app.Application == nil || Local(app.Application) {
				app.Children = f.plant(app.Objects)
			}
		}
	}
	return nil
}

// entry returns the Chart.yaml or kustomization of an app, which may be nil.
func (s *Scout) entry(app *api.Application, files *checkout.Revision) string {
	if app == nil {
		return ""
	}
	for _, source := range app.Spec.AllSources() {
		for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization", "Chart.yaml"} {
			if file := path.Join(source.Path, name); source.Path != "" && s.View.IsOwn(source.RepoURL) && files.Has(file) {
				return file
			}
		}
	}
	return ""
}

// expand leaves a malformed manifest for the API server to refuse.
func (s *Scout) expand(app *App) error {
	if app.Ref.GroupKind() == api.ApplicationKind {
		if app.Application, _ = api.Decode[api.Application](app.Placed()); app.Application != nil {
			app.Application.Spec = app.Application.Spec.Normalized() // an empty block chooses no tool
			app.Objects, app.Fault = s.render(app.Application)
		}
		return nil
	}
	set, _ := api.Decode[api.ApplicationSet](app.Placed())
	if set == nil {
		return nil
	}
	generated, err := s.World.ArgoCD.Reconciler.Generate(set)
	app.Fault = reconciler.SourceErrorOf(err)
	for _, child := range generated {
		object, err := api.Encode(child)
		if err != nil {
			return err
		}
		app.Objects = append(app.Objects, Object{Ref: apiserver.RefTo(object), Unstructured: object, Place: app.Place})
	}
	return nil
}

// consider offers each source and git generator in a spec as a name of the checkout.
func (s *Scout) consider(value any, files *checkout.Revision) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			s.consider(item, files)
		}
	case map[string]any:
		if url, ok := v["repoURL"].(string); ok {
			directories, _ := v["directories"].([]any)
			matched, _ := v["files"].([]any)
			for _, holder := range slices.Concat([]any{v}, directories, matched) {
				fields, _ := holder.(map[string]any)
				if pattern, ok := fields["path"].(string); ok {
					s.View.Consider(url, fixedFolder(pattern), files)
				}
			}
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			s.consider(v[key], files)
		}
	}
}

// fixedFolder is the part of a path that is before any glob or template.
func fixedFolder(pattern string) string {
	if i := strings.IndexAny(pattern, "*?[{"); i >= 0 {
		return path.Dir(pattern[:i] + "x")
	}
	return pattern
}
