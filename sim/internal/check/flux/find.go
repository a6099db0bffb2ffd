package flux

import (
	"context"
	"path"
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// engineName marks the roots that were found for Flux.
const engineName = "Flux"

// Finder finds the roots that one revision has for Flux.
//
// A cluster that Flux has been bootstrapped on has one root, and nothing else is applied to it by hand. If the
// repository describes no such cluster, its topmost Kustomizations, HelmReleases and sources are the roots.
type Finder struct {
	view   *origin.View
	files  *checkout.Revision
	render func(context.Context, []*discover.Root) error

	text *declarations
	// noted has the files in the scope that mention Flux, and syncFiles those named gotk-sync.yaml.
	noted, syncFiles []string
	// repositories has the GitRepositories in those files, by name.
	repositories map[string][]spec
}

// NewFinder returns the finder of a revision. The function render fills in the objects of some roots.
func NewFinder(view *origin.View, files *checkout.Revision, render func(context.Context, []*discover.Root) error) *Finder {
	return &Finder{view: view, files: files, render: render, text: newDeclarations(files)}
}

// HasRoots reports whether any roots were found for Flux in some revisions, which may be nil.
func HasRoots(revisions ...*discover.Found) bool {
	return slices.ContainsFunc(revisions, func(found *discover.Found) bool { return len(rootsOf(found)) > 0 })
}

// Note must be shown each document of the revision before any other method is called.
func (f *Finder) Note(d discover.Document) {
	if d.Chart == "" && path.Base(d.Path) == "gotk-sync.yaml" {
		f.syncFiles = append(f.syncFiles, d.Path)
	}
	if d.Chart == "" && path.Ext(d.Path) != ".tpl" && mentionsFlux(d.Text) && !discover.IsScenario(d.Text) {
		f.noted = append(f.noted, d.Path)
	}
}

// Find returns the roots for Flux. If the revision is a change, base is what was found in its base.
func (f *Finder) Find(ctx context.Context, layout *discover.Layout, base *discover.Found) (*discover.Found, error) {
	found := &discover.Found{Layout: layout}
	isUndeployed := func(file string) bool { return layout.UndeployedFolder(file) != "" }
	f.noted, f.syncFiles = slices.DeleteFunc(f.noted, isUndeployed), slices.DeleteFunc(f.syncFiles, isUndeployed)
	f.findRepositories()
	clusters := f.clusters(base)
	for _, c := range clusters {
		root, err := f.rootOf(ctx, c)
		if err != nil {
			return nil, err
		}
		if found.Roots = append(found.Roots, root); c.assumption != "" {
			found.Assumptions = append(found.Assumptions, c.assumption)
		}
	}
	if len(clusters) > 0 || slices.ContainsFunc(rootsOf(base), isCluster) {
		return found, nil
	}
	found.Roots = f.plainRoots(layout, base)
	return found, f.render(ctx, found.Roots)
}

// declared returns the documents in the noted files for which a test is true.
func (f *Finder) declared(wanted func(declaration) bool) (all []declaration) {
	for _, file := range f.noted {
		for _, d := range f.text.in(file) {
			if wanted(d) {
				all = append(all, d)
			}
		}
	}
	return all
}

// findRepositories notes the GitRepositories, and offers their URLs as names of the checkout.
func (f *Finder) findRepositories() {
	f.repositories = map[string][]spec{}
	for _, d := range f.declared(func(d declaration) bool { return d.owner.GroupKind() == gitKind && d.URL != "" }) {
		f.repositories[d.owner.Name] = append(f.repositories[d.owner.Name], d.spec)
	}
	for _, app := range f.declared(func(d declaration) bool { return isApp(d.owner) && d.source().GroupKind() == gitKind }) {
		for _, repository := range f.repositories[app.source().Name] {
			f.view.Consider(repository.URL, app.folder(), f.files)
		}
	}
}

// readsCheckout reports whether an app's source appears to be the checkout. One that is not in git may be.
func (f *Finder) readsCheckout(app spec) bool {
	declared := f.repositories[app.source().Name]
	return app.source().GroupKind() == gitKind && (len(declared) == 0 && (app.folder() != "." || app.source().Name == systemName) ||
		slices.ContainsFunc(declared, func(r spec) bool { return f.view.IsOwn(r.URL) && f.view.Follows(r.revision()) }))
}

// undeployed returns the noted files that hold apps or sources, and that no Kustomization in another file leads to.
func (f *Finder) undeployed() (files []string) {
	deployed := map[string]bool{}
	for _, app := range f.declared(func(d declaration) bool { return isKustomization(d.owner) && f.readsCheckout(d.spec) }) {
		for _, file := range f.text.ownInputs(app.spec) {
			deployed[file] = deployed[file] || file != app.file
		}
	}
	for _, d := range f.declared(func(d declaration) bool { return (isApp(d.owner) || isSource(d.owner)) && !deployed[d.file] }) {
		files = append(files, d.file)
	}
	return slices.Compact(files)
}

// plainRoots returns the files and kustomizations with apps or sources that a person would apply.
func (f *Finder) plainRoots(layout *discover.Layout, base *discover.Found) []*discover.Root {
	var roots []*discover.Root
	files := f.undeployed()
	if len(f.declared(func(d declaration) bool { return isApp(d.owner) })) > 0 {
		roots, _ = layout.RootsFor(files)
	}
	// Whoever applies a root that an edit has made unlike an app gets an error, which must not be taken for its removal.
	for _, old := range rootsOf(base) {
		source := discover.Source{Path: old.Path}
		if f.files.Has(old.Entry) && !slices.ContainsFunc(roots, func(r *discover.Root) bool { return r.Key == old.Key }) &&
			!slices.Contains(f.noted, old.Entry) && !slices.ContainsFunc(roots, func(r *discover.Root) bool { return includes(f.files, r, old.Entry) }) {
			roots = append(roots, discover.NewRoot(f.files, source))
		}
	}
	for _, root := range roots {
		root.Namespace, root.Engine = systemName, engineName
	}
	return roots
}

func includes(files *checkout.Revision, root *discover.Root, file string) bool {
	return !root.IsFile() && discover.InputsOf(files, root.Folder()).Has(file)
}

// rootsOf returns the roots that were found for Flux in a revision, which may be nil.
func rootsOf(found *discover.Found) []*discover.Root {
	if found == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(found.Roots), func(r *discover.Root) bool { return r.Engine != engineName })
}

// AddTo adds the roots that Find returned to those that were found for Argo CD. If the user has named the roots, it
// only puts a cluster's root in the place of a name that means that cluster.
func (f *Finder) AddTo(all, own *discover.Found, rootsAreNamed bool) {
	installation := ""
	if len(all.Roots) > 0 {
		installation = all.Roots[0].Installation
	}
	for _, root := range own.Roots {
		root.Installation = installation
		i := slices.IndexFunc(all.Roots, func(other *discover.Root) bool {
			return other.Key == root.Key || other.Named && other.Engine == "" && other.Outside == nil && isCluster(root) && discover.Within(root.Path, other.Path)
		})
		switch {
		case i >= 0 && rootsAreNamed:
			root.Named, all.Roots[i] = true, root
		case i < 0 && !rootsAreNamed:
			all.Roots = append(all.Roots, root)
		}
	}
	if !rootsAreNamed || HasRoots(all) {
		all.Assumptions = append(all.Assumptions, own.Assumptions...)
	}
	for _, root := range all.Roots {
		f.describeApps(root)
	}
}

// describeApps adds a root's Kustomizations and HelmReleases to its apps, and the folders that they lead to.
func (f *Finder) describeApps(root *discover.Root) {
	var folders []string
	for _, o := range root.Objects {
		if !isApp(o.Ref) {
			continue
		}
		root.Apps = append(root.Apps, o.Ref)
		if app := specOf(o.Ref, o.Unstructured); isCluster(root) || f.readsCheckout(app) {
			for _, file := range f.text.reach(app, f.readsCheckout) {
				folders = append(folders, path.Dir(file))
			}
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		root.Targets = append(root.Targets, discover.Target{Pattern: folder})
	}
	if root.Engine == engineName {
		root.Objects = Decrypted(root.Objects)
	}
}

// Decrypted returns manifests as a person who has the key of SOPS would apply them, with placeholders for their values.
func Decrypted(manifests []state.Object) []state.Object {
	manifests = slices.Clone(manifests)
	for i, o := range manifests {
		if decrypted := flux.Decrypt(o.Unstructured, o.Location()); decrypted != nil {
			manifests[i].Unstructured = decrypted
		}
	}
	return manifests
}
