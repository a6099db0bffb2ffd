package survey

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// Take surveys a revision, from the given roots or, if there are none, from those that it finds.
func (s *Scout) Take(ctx context.Context, files *checkout.Revision, given []Root) (*Survey, error) {
	s.View.MoveTo(files)
	if s.filled == nil {
		s.filled = map[string]string{}
	}
	survey := &Survey{byRef: map[apiserver.Ref]*App{}, written: map[apiserver.Ref]bool{}, InflatesCharts: !s.Empty && inflatesCharts(files)}
	var roots []*Root
	var err error
	if len(given) == 0 {
		roots, err = s.find(ctx, files, survey)
	} else {
		for _, root := range given {
			if root.Outside != nil || files.Has(root.Path) { // a change may add a root
				roots = append(roots, &root)
			}
		}
		err = s.renderRoots(ctx, files, roots)
	}
	if err != nil {
		return nil, err
	}
	f := &forest{apps: map[string]*App{}}
	var candidates []*App
	for _, root := range roots {
		candidates = append(candidates, f.plant(root.objects)...)
	}
	if err := s.grow(ctx, files, f); err != nil {
		return nil, err
	}
	for _, app := range f.apps {
		survey.written[app.Ref] = true
		for _, object := range app.Objects {
			survey.written[object.Ref] = true
		}
	}
	if len(given) == 0 {
		candidates = s.unowned(candidates, survey)
	}
	if survey.Home = home(candidates, roots); len(given) == 0 {
		candidates = survey.ofHome(candidates)
	}
	survey.adopt(candidates)
	s.chooseApplied(survey, roots, len(given) == 0)
	return survey, nil
}

func (s *Scout) find(ctx context.Context, files *checkout.Revision, survey *Survey) ([]*Root, error) {
	layout, err := readLayout(files, s.Scope)
	if err != nil {
		return nil, err
	}
	var roots, instead []*Root
	roots, survey.Assumptions = layout.candidates()
	if err := s.renderRoots(ctx, files, roots); err != nil {
		return nil, err
	}
	for _, root := range roots {
		if root.foundChart = files.Has(path.Join(root.Path, "Chart.yaml")); root.foundChart {
			if err := s.fillIn(ctx, files, root); err != nil {
				return nil, err
			}
		} else {
			root.Guessed = root.Fault != nil && root.isTemplate(files)
		}
		if root.Fault != nil && root.Fault.Missing != "" {
			for _, member := range root.members {
				instead = append(instead, &Root{Path: member})
			}
		}
	}
	if len(layout.apps) == 0 {
		for _, app := range layout.wrap(s.Name) {
			object, err := api.Encode(app)
			if err != nil {
				return nil, err
			}
			folder := app.Spec.Source.Path
			roots = append(roots, &Root{Path: folder, objects: []Object{{Ref: apiserver.RefTo(object), Unstructured: object, Root: folder}}})
			survey.Assumptions = append(survey.Assumptions, wrapped(app))
		}
	}
	return append(roots, instead...), s.renderRoots(ctx, files, instead)
}

// estate is all that follows from an app.
type estate struct {
	objects map[apiserver.Ref]bool
	places  map[report.Place]bool
	// folders has those of the checkout that are rendered, and whether that failed.
	folders map[string]bool
}

func (s *Scout) estateOf(apps ...*App) estate {
	e := estate{map[apiserver.Ref]bool{}, map[report.Place]bool{}, map[string]bool{}}
	seen := map[*App]bool{}
	for queue := slices.Clone(apps); len(queue) > 0; queue = queue[1:] {
		app := queue[0]
		if seen[app] {
			continue
		}
		seen[app], queue = true, append(queue, app.Children...)
		for _, object := range app.Objects {
			e.objects[object.Ref] = true
			if app.Application != nil && IsApp(object.Ref) && object.Line > 0 {
				e.places[object.Place] = true
			}
		}
		if app.Application == nil {
			continue
		}
		for _, source := range app.Application.Spec.AllSources() {
			if folder := path.Clean(source.Path); source.Path != "" && s.View.IsOwn(source.RepoURL) {
				e.folders[folder] = e.folders[folder] || app.Fault != nil
			}
		}
	}
	return e
}

// covers reports whether a root is an app's source, is directly in one, or is anywhere in one that could not be read.
func (e estate) covers(root string) bool {
	for folder, level := root, 0; ; folder, level = path.Dir(folder), level+1 {
		if failed, ok := e.folders[folder]; ok && (failed || level == 0 || level == 1 && folder != "." && path.Ext(root) != "") {
			return true
		}
		if folder == "." {
			return false
		}
	}
}

func (e estate) deploys(app *App) bool { return e.objects[app.Ref] || e.places[app.Place] }

// unowned drops the apps that another deploys. Of those that deploy each other, the first stays.
func (s *Scout) unowned(candidates []*App, survey *Survey) (kept []*App) {
	estates := make([]estate, len(candidates))
	for i, app := range candidates {
		estates[i] = s.estateOf(app)
	}
	owns := func(i, j int) bool {
		return estates[i].deploys(candidates[j]) || candidates[j].File != "" && estates[i].covers(candidates[j].Root)
	}
	var left []*App
	for j, app := range candidates {
		owned := false
		for i := 0; i < len(candidates) && !owned; i++ {
			owned = candidates[i] != app && owns(i, j) && (i < j || !owns(j, i))
		}
		if owned {
			left = append(left, app)
		} else {
			kept = append(kept, app)
		}
	}
	deployed := s.estateOf(kept...)
	for _, app := range left {
		// What a chart gives with other values than its app's is no manifest that anyone wrote.
		if !deployed.deploys(app) && !strings.Contains(app.File, "templates/") {
			survey.Assumptions = append(survey.Assumptions, fmt.Sprintf("%s in %s is not deployed: its folder is another app's source, which does not give it", app.Ref, app.File))
		}
	}
	return kept
}

// adopt lists the apps and their descendants, each name once.
func (s *Survey) adopt(roots []*App) {
	add := func(app, parent *App) {
		switch first := s.byRef[app.Ref]; {
		case first == nil:
			s.byRef[app.Ref], s.Apps, app.Parent = app, append(s.Apps, app), parent
		case first != app && parent == nil:
			s.Shadowed = append(s.Shadowed, app)
		}
	}
	for _, app := range roots {
		add(app, nil)
	}
	for i := 0; i < len(s.Apps); i++ {
		for _, child := range slices.Backward(s.Apps[i].Children) { // of two with one name, Argo CD takes the last
			add(child, s.Apps[i])
		}
	}
}

// chooseApplied takes all of a root that was named. Of one that was found it
// takes Argo CD's settings and, beside an app that nothing deploys, whatever else is there.
func (s *Scout) chooseApplied(survey *Survey, roots []*Root, found bool) {
	deployed := s.estateOf(survey.Apps...)
	byHand := func(o Object) bool {
		app := survey.byRef[o.Ref]
		return app != nil && app.Parent == nil && app.Unstructured == o.Unstructured
	}
	taken := map[apiserver.Ref]Object{}
	for _, root := range roots {
		whole, before := !found || slices.ContainsFunc(root.objects, byHand), len(survey.Applied)
		if root.foundChart && !whole && deployed.covers(root.Path) {
			continue // its app has the values that count
		}
		for _, o := range root.objects {
			if IsSetting(o) && o.Ref.Namespace == api.Namespace {
				o.Ref.Namespace = survey.Home // Argo CD reads its settings nowhere else
			}
			survey.written[o.Ref] = true
			first, repeated := taken[o.Ref]
			switch {
			case IsApp(o.Ref) && !byHand(o), found && !IsApp(o.Ref) && deployed.objects[o.Ref], !IsSetting(o) && (!whole || isArgoCD(o)):
			case repeated && found && IsSetting(o) && first.File != o.File:
				survey.Assumptions = append(survey.Assumptions, fmt.Sprintf("%s is as %s has it, and not as %s does", o.Ref, first.File, o.File))
			case !repeated || !found:
				taken[o.Ref], survey.Applied = o, append(survey.Applied, o)
			}
		}
		shadowed := slices.ContainsFunc(survey.Shadowed, func(app *App) bool { return app.Root == root.Path })
		if len(survey.Applied) > before || shadowed || root.Fault != nil && !(found && deployed.covers(root.Path)) {
			survey.Roots = append(survey.Roots, root)
		}
	}
}

// IsSetting reports whether an object configures Argo CD or the simulation.
func IsSetting(o Object) bool {
	switch o.Ref.GroupKind().String() {
	case "ConfigMap":
		return o.Ref.Name == api.ConfigMapName || o.Ref.Name == ParamsName
	case "Secret":
		return o.GetLabels()[api.LabelSecretType] != ""
	}
	return o.Ref.GroupKind() == api.AppProjectKind || o.Ref.Group == "gitopsim.dev"
}

// ParamsName is the ConfigMap of Argo CD's flags.
const ParamsName = "argocd-cmd-params-cm"

// isArgoCD reports whether an object is a part of Argo CD itself, which is there already.
func isArgoCD(o Object) bool {
	return o.Ref.Group != api.Group && o.GetLabels()["app.kubernetes.io/part-of"] == "argocd"
}
