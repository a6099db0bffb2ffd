package argocd

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

var (
	appKind     = regexp.MustCompile(`\bkind["']?\s*:\s*["']?Application(Set)?["']?\s*($|[\s,}#])`)
	settingKind = regexp.MustCompile(`\bkind["']?\s*:\s*["']?(AppProject|PodBehavior|OperatorStandIn|WebhookStandIn|GeneratorAnswer)\b|` +
		`\bname["']?\s*:\s*["']?argocd-(cm|cmd-params-cm|tls-certs-cm|ssh-known-hosts-cm)\b|argocd\.argoproj\.io/secret-type`)
	// argoChart matches a dependency on the chart that installs Argo CD, or on the one that makes Applications of its values.
	argoChart = regexp.MustCompile(`\bname["']?\s*:\s*["']?(argo-cd|argocd-apps)["']?\s*($|[\s,}#])`)
)

// candidates has the files and charts whose text suggests that they hold apps, or Argo CD's settings.
type candidates struct {
	apps, settings []string
	// withSettings has the files of apps that hold settings too.
	withSettings []string
	// appsValues has the values files for the argocd-apps chart.
	appsValues []string
}

func (c *candidates) note(d discover.Document) {
	add := func(list *[]string, name string) {
		if !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	holdsApp := bytes.Contains(d.Text, []byte("argoproj.io/v1alpha1")) && appKind.Match(d.Text)
	switch {
	case d.Chart != "" && d.Path == path.Join(d.Chart, "Chart.yaml") && bytes.Contains(d.Text, []byte("argo-helm")):
		for _, dependency := range argoChart.FindAllSubmatch(d.Text, -1) {
			if string(dependency[1]) == "argocd-apps" {
				add(&c.apps, d.Chart)
			} else {
				add(&c.settings, d.Chart)
			}
		}
	case d.Chart != "":
		if holdsApp {
			add(&c.apps, d.Chart)
		}
	case path.Ext(d.Path) == ".tpl" || discover.IsScenario(d.Text):
	case holdsApp:
		if c.apps = append(c.apps, d.Path); settingKind.Match(d.Text) {
			c.withSettings = append(c.withSettings, d.Path)
		}
	case isAppsValues(d.Text):
		c.appsValues = append(c.appsValues, d.Path)
	case bytes.Contains(d.Text, []byte("apiVersion")) && (bytes.Contains(d.Text, []byte("argo")) || bytes.Contains(d.Text, []byte("gitopsim"))) && settingKind.Match(d.Text):
		c.settings = append(c.settings, d.Path)
	}
}

// Note must be shown each document of the revision before Find is called.
func (f *Finder) Note(d discover.Document) { f.candidates.note(d) }

// Find looks for the roots of the finder's revision. If the user has named some, it looks only for Argo CD's
// settings. If the revision is a change, base is what was found in its base.
func (f *Finder) Find(ctx context.Context, layout *discover.Layout, named []discover.Source, base *discover.Found) (found *discover.Found, err error) {
	c, found := &f.candidates, &discover.Found{Layout: layout}
	c.dropUndeployed(found, len(named) > 0)
	if err := f.useRepositorySettings(slices.Concat(c.settings, c.withSettings)); err != nil {
		return nil, err
	}
	if len(named) > 0 {
		found.Roots, err = f.namedRoots(ctx, named)
	} else {
		found.Roots, err = f.foundRoots(ctx, found, c, base)
	}
	if err != nil {
		return nil, err
	}
	if found.Settings, err = f.settings(ctx, found, c.settings, len(named) > 0); err != nil {
		return nil, err
	}
	for _, root := range found.Roots {
		for _, o := range root.Objects {
			if isApp(o.Ref) {
				considerURLs(f.View, o.Object["spec"], f.Files)
			}
		}
	}
	for _, root := range found.Roots {
		f.describeApps(root)
	}
	// Only a chart's app has the values that count.
	found.Settings = slices.DeleteFunc(slices.Clone(found.Settings), func(root *discover.Root) bool { return root.IsChart() && found.AppearsDeployed(root) })
	setInstallations(found, len(named) > 0)
	return found, nil
}

// dropUndeployed leaves out the candidates in folders such as docs/, unless there are no others.
func (c *candidates) dropUndeployed(found *discover.Found, rootsAreNamed bool) {
	isUndeployed := func(name string) bool { return found.Layout.UndeployedFolder(name+"/") != "" }
	kept := slices.DeleteFunc(slices.Clone(c.apps), isUndeployed)
	if len(kept) == 0 && len(c.apps) > 0 && !rootsAreNamed {
		return
	}
	for _, name := range c.apps {
		if folder := found.Layout.UndeployedFolder(name + "/"); folder != "" && !rootsAreNamed {
			found.Assumptions = append(found.Assumptions, fmt.Sprintf("nobody applies the Applications in %s by hand, to judge by its name", folder))
		}
	}
	c.apps, c.settings, c.appsValues = kept, slices.DeleteFunc(c.settings, isUndeployed), slices.DeleteFunc(c.appsValues, isUndeployed)
}

func (f *Finder) namedRoots(ctx context.Context, named []discover.Source) (roots []*discover.Root, err error) {
	for _, source := range named {
		if source.Outside == nil && !f.Files.Has(source.Path) { // a change may add or remove a root
			continue
		}
		root := f.newRoot(source)
		root.Named = true
		for n := 2; slices.ContainsFunc(roots, func(other *discover.Root) bool { return other.Key == root.Key }); n++ {
			root.Key = fmt.Sprintf("%s (%d)", f.newRoot(source).Key, n)
		}
		roots = append(roots, root)
	}
	return roots, f.Render(ctx, roots)
}

func (f *Finder) foundRoots(ctx context.Context, found *discover.Found, c *candidates, base *discover.Found) ([]*discover.Root, error) {
	roots, members := found.Layout.RootsFor(c.apps)
	roots = append(roots, f.noLongerRecognised(base, roots, c)...)
	if err := f.Render(ctx, roots); err != nil {
		return nil, err
	}
	var expanded []*discover.Root
	for _, root := range roots {
		more, err := f.expand(ctx, root, members[root], base)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, more...)
	}
	for _, name := range c.appsValues {
		expanded = append(expanded, f.appsValuesRoot(name))
	}
	seen := map[string]bool{}
	expanded = slices.DeleteFunc(expanded, func(root *discover.Root) bool {
		repeated := seen[root.Key]
		seen[root.Key] = true
		return repeated
	})
	if len(expanded) == 0 && !f.OtherEngine {
		return f.wrap(found)
	}
	return expanded, nil
}

// noLongerRecognised returns the base's roots that are still there, but that an edit has made unlike an app.
// Whoever applies them will get an error, which must not be taken for their removal.
func (f *Finder) noLongerRecognised(base *discover.Found, roots []*discover.Root, c *candidates) (lost []*discover.Root) {
	if base == nil {
		return nil
	}
	for _, old := range base.Roots {
		known := slices.ContainsFunc(roots, func(r *discover.Root) bool { return r.Entry == old.Entry }) ||
			slices.Contains(c.apps, old.Entry) || slices.Contains(c.appsValues, old.Entry) || isWrapper(old) || old.Engine != ""
		if !known && f.Files.Has(old.Entry) && (old.IsFile() || !isIncluded(f.Files, roots, old.Entry)) {
			lost = append(lost, f.newRoot(discover.Source{Path: sourcePathOf(old)}))
		}
	}
	return lost
}

func sourcePathOf(root *discover.Root) string {
	if root.IsFile() {
		return root.Path
	}
	return root.Folder()
}

func isIncluded(files *checkout.Revision, roots []*discover.Root, file string) bool {
	return slices.ContainsFunc(roots, func(r *discover.Root) bool { return !r.IsFile() && discover.InputsOf(files, r.Folder()).Has(file) })
}

// expand returns what to apply for a candidate that has been rendered as it stands.
func (f *Finder) expand(ctx context.Context, root *discover.Root, members []string, base *discover.Found) ([]*discover.Root, error) {
	switch {
	case root.IsChart():
		return f.variantsOf(ctx, root, base)
	case root.Error == nil:
	case root.Error.Missing && len(members) > 0: // its apps can still be applied one by one
		roots := []*discover.Root{root}
		for _, member := range root.Shares {
			roots = append(roots, f.newRoot(discover.Source{Path: member}))
		}
		root.Shares = nil
		return roots, f.Render(ctx, roots[1:])
	case f.isTemplate(root) && !rendered(base.Root(root.Key)):
		needValues(root, root.Error.Message)
	}
	return []*discover.Root{root}, nil
}

func rendered(root *discover.Root) bool { return root != nil && root.Error == nil }

// isTemplate reports whether a file that cannot be read as a manifest is the input of some templating tool.
func (f *Finder) isTemplate(root *discover.Root) bool {
	text, _ := f.Files.Read(root.Path) // a folder has no text
	return bytes.Contains(text, []byte("{{")) && !bytes.Contains(text, []byte("ApplicationSet"))
}

// settings returns the candidates for Argo CD's settings that no root includes, with only their settings.
func (f *Finder) settings(ctx context.Context, found *discover.Found, names []string, rootsAreNamed bool) ([]*discover.Root, error) {
	var roots []*discover.Root
	for _, name := range names {
		root := f.newRoot(discover.Source{Path: name})
		if !slices.ContainsFunc(found.Roots, func(r *discover.Root) bool { return r.Error == nil && r.Reads != nil && r.Reads(root.Entry) }) {
			roots = append(roots, root)
		}
	}
	if err := f.Render(ctx, roots); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(roots, func(root *discover.Root) bool {
		root.Objects = slices.DeleteFunc(root.Objects, func(o state.Object) bool { return !isSetting(o.Unstructured) })
		if root.Error != nil && (rootsAreNamed || f.isTemplate(root) || root.IsChart() && !root.Error.Missing) {
			found.Assumptions = append(found.Assumptions, fmt.Sprintf("the settings in %s, which cannot be rendered as they stand, are as Argo CD's defaults", root.Path))
			return true
		}
		return len(root.Objects) == 0 && root.Error == nil
	}), nil
}

// describeApps fills in the apps of a root and the folders that they point at.
func (f *Finder) describeApps(root *discover.Root) {
	managesRoot := func(o state.Object) bool {
		return o.Ref.GroupKind() == api.ApplicationKind && slices.ContainsFunc(targetsOf(f.View, o.Unstructured), func(t discover.Target) bool { return t.Pattern == root.Folder() })
	}
	// If one of a chart's apps deploys that very chart, it is the one to apply: it has the values that count.
	if root.IsChart() && !root.Named && slices.ContainsFunc(root.Objects, managesRoot) {
		root.Objects = slices.DeleteFunc(root.Objects, func(o state.Object) bool { return isApp(o.Ref) && !managesRoot(o) })
	}
	// Argo CD itself is there already.
	root.Objects = slices.DeleteFunc(root.Objects, func(o state.Object) bool {
		return o.Ref.Group != api.Group && o.GetLabels()["app.kubernetes.io/part-of"] == "argocd" && !isSetting(o.Unstructured)
	})
	for _, o := range root.Objects {
		if isApp(o.Ref) {
			root.Apps, root.Targets = append(root.Apps, o.Ref), append(root.Targets, targetsOf(f.View, o.Unstructured)...)
		}
	}
}
