package flux

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// bootstrap is what the roots of all clusters share, so that each is an environment of its own.
const bootstrap = "the bootstrap of Flux"

// syncsIt follows the path of a cluster's root, as the reason why its URL means the checkout.
const syncsIt = " has Flux sync a folder of it"

func isCluster(root *discover.Root) bool { return slices.Contains(root.Shares, bootstrap) }

// cluster is a cluster on which Flux has been bootstrapped.
type cluster struct {
	// path is the file or folder that describes the cluster.
	path string
	// sync is the cluster's first Kustomization. If git holds that as a manifest, file is where.
	sync spec
	file string
	// repository is the spec of the GitRepository, if git does not hold the first Kustomization.
	repository map[string]any
	// url is what the cluster calls the checkout, if git shows that.
	url string
	// lenientVariables is true if a FluxInstance asks for a Flux that leaves an unset variable empty.
	lenientVariables bool
	assumption       string
}

// key names the cluster. For clusters/prod/flux-system/gotk-sync.yaml, it is clusters/prod.
func (c cluster) key() string {
	if folder := path.Dir(c.path); path.Base(folder) == systemName && discover.IsDocument(c.path) {
		return path.Dir(folder)
	}
	return c.path
}

// clusters returns the clusters that the revision describes. Of two descriptions of one cluster, it takes the more exact.
func (f *Finder) clusters(base *discover.Found) (all []cluster) {
	reached := map[string]bool{}
	for _, c := range slices.Concat(f.selfManaged(base), f.instances(base), f.placeholders(), f.byConvention(base)) {
		inputs := f.text.ownInputs(c.sync)
		isBelowAnother := reached[c.file] || c.file == "" && len(inputs) > 0 && !slices.ContainsFunc(inputs, func(file string) bool { return !reached[file] })
		isKnown := slices.ContainsFunc(all, func(other cluster) bool {
			return other.key() == c.key() || other.sync.folder() == c.sync.folder() && c.file == ""
		})
		// A change that removes a cluster's gotk-sync.yaml has Flux prune it, and nobody bootstraps the cluster again.
		old := base.Root(c.key())
		lostItsFile := old != nil && old.IsFile() && f.files.IsFolder(c.path)
		if isKnown || lostItsFile || isBelowAnother && !slices.Contains(f.syncFiles, c.file) {
			continue
		}
		if all = append(all, c); c.url != "" {
			f.view.Adopt(c.url, c.path+syncsIt)
		}
		for _, file := range f.text.reach(c.sync, f.readsCheckout) {
			reached[file] = true
		}
	}
	return all
}

// selfManaged returns a cluster for each Kustomization that deploys the file which it is in, as the one in
// gotk-sync.yaml does. A file that had one in the base still counts, whatever the change has made of it.
func (f *Finder) selfManaged(base *discover.Found) (all []cluster) {
	for _, d := range f.declared(func(d declaration) bool { return isKustomization(d.owner) && d.source().Name != "" }) {
		isGenerated := slices.Contains(f.syncFiles, d.file)
		if !isGenerated && !f.readsCheckout(d.spec) {
			continue
		}
		c := cluster{path: d.file, file: d.file, sync: d.spec}
		deploysItself := slices.Contains(f.text.ownInputs(d.spec), d.file)
		for _, repository := range f.text.in(d.file) {
			if deploysItself && repository.owner.GroupKind() == gitKind && repository.owner.Name == d.source().Name {
				c.url = repository.URL
			}
		}
		if isGenerated || deploysItself {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b cluster) int { return f.rank(a) - f.rank(b) })
	for _, old := range rootsOf(base) {
		if isCluster(old) && old.Path == old.Entry && f.files.Has(old.Entry) {
			all = append(all, cluster{path: old.Path, file: old.Path, sync: spec{Path: path.Dir(old.Path)}})
		}
	}
	return all
}

// rank puts gotk-sync.yaml first, and then the files nearest the top of the repository.
func (f *Finder) rank(c cluster) int {
	if slices.Contains(f.syncFiles, c.file) {
		return 0
	}
	return 1 + strings.Count(c.file, "/")
}

// lenientGate has kustomize-controller leave an unset variable empty, as the releases of Flux before 2.9 do.
const lenientGate = "StrictPostBuildSubstitutions=false"

var beforeStrictVariables = regexp.MustCompile(`^[v=]?2\.[0-8]\.`)

// instances returns a cluster for each FluxInstance that syncs a folder of the checkout, and for the values of the
// chart that makes one.
func (f *Finder) instances(base *discover.Found) (all []cluster) {
	for _, d := range f.declared(func(declaration) bool { return true }) {
		place := []string{"instance", "sync"}
		if d.owner.Kind == "FluxInstance" {
			place = []string{"spec", "sync"}
		} else if isRelease(d.owner) {
			place = []string{"spec", "values", "instance", "sync"}
		}
		version, _, _ := unstructured.NestedString(d.content, append(slices.Clone(place[:len(place)-1]), "distribution", "version")...)
		text := func(field string) string {
			value, _, _ := unstructured.NestedString(d.content, append(place, field)...)
			return value
		}
		c := f.assumedCluster(d.file, text("path"))
		if text("url") == "" || !f.files.IsFolder(c.sync.folder()) && base.Root(c.key()) == nil {
			continue
		}
		c.sync.owner.Name, c.assumption = cmp.Or(text("name"), systemName), fmt.Sprintf("Flux syncs %s, as the FluxInstance in %s asks, and decrypts with SOPS", c.sync.folder(), d.file)
		whole, _ := f.files.Read(d.file) // it has been read before
		c.lenientVariables = beforeStrictVariables.MatchString(version) || bytes.Contains(whole, []byte(lenientGate))
		if cmp.Or(text("kind"), gitKind.Kind) == gitKind.Kind && !strings.Contains(text("url")+text("ref"), "${") {
			c.url, c.repository["url"] = text("url"), text("url")
			if ref := text("ref"); strings.HasPrefix(ref, "refs/") {
				c.repository["ref"] = map[string]any{"name": ref}
			}
		}
		all = append(all, c)
	}
	return all
}

// placeholders returns a cluster for each gotk-sync.yaml that flux bootstrap has yet to fill in.
func (f *Finder) placeholders() (all []cluster) {
	for _, file := range f.syncFiles {
		if folder := path.Dir(path.Dir(file)); len(f.text.in(file)) == 0 {
			all = append(all, f.assumedCluster(folder, folder))
		}
	}
	return all
}

var clusterFolder = regexp.MustCompile(`^(.*/)?clusters/[^/]+/`)

// byConvention returns a cluster for each folder in clusters/ with apps that no other app deploys. A folder that was
// a cluster in the base stays one.
func (f *Finder) byConvention(base *discover.Found) (all []cluster) {
	var folders []string
	for _, old := range rootsOf(base) {
		if isCluster(old) && f.files.IsFolder(old.Path) {
			all = append(all, f.assumedCluster(old.Path, old.Path))
		}
	}
	for _, file := range f.undeployed() {
		if folder := clusterFolder.FindString(file); folder != "" && slices.ContainsFunc(f.text.in(file), func(d declaration) bool { return isApp(d.owner) }) {
			folders = append(folders, path.Clean(folder))
		}
	}
	for folders = slices.Compact(folders); len(folders) > 0; folders = folders[1:] {
		if inner := f.clustersIn(folders[0]); len(inner) > 0 {
			folders = append(folders, inner...)
		} else {
			all = append(all, f.assumedCluster(folders[0], folders[0]))
		}
	}
	return slices.DeleteFunc(all, func(c cluster) bool {
		return f.isSharedByClusters(c.path) || slices.ContainsFunc(f.syncFiles, func(file string) bool { return discover.Within(file, c.path) })
	})
}

// isSharedByClusters reports whether a folder, such as clusters/base, is part of a kustomization beside it.
func (f *Finder) isSharedByClusters(folder string) bool {
	for _, file := range f.text.below(path.Dir(folder)) {
		if discover.IsKustomization(file) && !discover.Within(file, folder) && path.Dir(file) != path.Dir(folder) &&
			slices.ContainsFunc(f.text.inputsOf(path.Dir(file)), func(input string) bool { return discover.Within(input, folder) }) {
			return true
		}
	}
	return false
}

// clustersIn returns the subfolders of a folder that groups clusters, as clusters/eu may. It is such a folder if two
// of its subfolders declare one app.
func (f *Finder) clustersIn(folder string) (inner []string) {
	declaredIn, collide := map[apiserver.Ref]string{}, false
	for _, file := range f.text.below(folder) {
		name, _, isInner := strings.Cut(strings.TrimPrefix(file, folder+"/"), "/")
		if !isInner && discover.IsKustomization(file) {
			return nil
		}
		for _, d := range f.text.in(file) {
			if isInner && isKustomization(d.owner) {
				collide = collide || cmp.Or(declaredIn[d.owner], name) != name
				declaredIn[d.owner], inner = name, append(inner, path.Join(folder, name))
			}
		}
	}
	if !collide {
		return nil
	}
	return slices.Compact(inner)
}

// assumedCluster returns a cluster whose first Kustomization is not in git, and is as flux bootstrap would write it.
func (f *Finder) assumedCluster(describedIn, folder string) cluster {
	return cluster{
		path: describedIn, sync: spec{owner: apiserver.RefIn(kustomizationKind, systemName, systemName), Path: folder},
		repository: checkoutRepository(f.view),
		assumption: fmt.Sprintf("Flux is bootstrapped with the path %s, and decrypts with SOPS", folder),
	}
}

// checkoutRepository returns the spec of a GitRepository that follows the change.
func checkoutRepository(view *origin.View) map[string]any {
	return map[string]any{"interval": "10m", "url": origin.Checkout, "ref": map[string]any{"branch": view.FollowingBranch()}}
}

// rootOf returns what is applied by hand to bootstrap a cluster.
func (f *Finder) rootOf(ctx context.Context, c cluster) (*discover.Root, error) {
	root := &discover.Root{Source: discover.Source{Path: c.path}, Key: c.key(), Entry: path.Join(c.path, "*"), Named: true}
	if c.file == "" {
		// Another engine's app may be what deploys a folder in clusters/.
		root.Objects, root.Named = c.madeUpObjects(), !f.files.IsFolder(c.path)
		root.Reads = func(file string) bool { return file == c.path }
	} else if err := f.renderBootstrap(ctx, c, root); err != nil {
		return nil, err
	}
	root.Engine, root.Shares, root.CheckoutURL, root.LenientVariables = engineName, []string{bootstrap}, c.url, c.lenientVariables
	return root, nil
}

func (c cluster) madeUpObjects() (objects []state.Object) {
	repository := apiserver.RefIn(gitKind, systemName, c.sync.owner.Name)
	for _, object := range []*unstructured.Unstructured{
		assume.NewObject("v1", repository, map[string]any{"spec": c.repository}),
		assume.NewObject("v1", c.sync.owner, map[string]any{"spec": map[string]any{
			"interval": "10m", "path": "./" + c.sync.folder(), "prune": true, "decryption": map[string]any{"provider": "sops"},
			"sourceRef": map[string]any{"kind": repository.Kind, "name": repository.Name},
		}}),
	} {
		o := state.Object{Ref: apiserver.RefTo(object), Unstructured: object}
		if discover.IsDocument(c.path) {
			o.Place = report.Place{File: c.path}
		}
		objects = append(objects, o)
	}
	return objects
}

// renderBootstrap fills in the first Kustomization, the sources and Flux itself. They are taken from the kustomization
// beside the cluster's file, which may patch them, or else from that file.
func (f *Finder) renderBootstrap(ctx context.Context, c cluster, root *discover.Root) error {
	var rendered *discover.Root
	for _, name := range []string{path.Dir(c.file), c.file} {
		rendered = discover.NewRoot(f.files, discover.Source{Path: name, Namespace: systemName})
		if name != c.file && !(discover.IsKustomization(rendered.Entry) && includes(f.files, rendered, c.file)) {
			continue
		}
		if err := f.render(ctx, []*discover.Root{rendered}); err != nil {
			return err
		}
		if rendered.Error == nil {
			break
		}
	}
	root.Entry, root.Error, root.Reads = c.file, rendered.Error, rendered.Reads
	root.Objects = slices.DeleteFunc(rendered.Objects, func(o state.Object) bool {
		if isApp(o.Ref) {
			return !isKustomization(o.Ref) || o.Ref.Name != c.sync.owner.Name
		}
		return o.GetLabels()["app.kubernetes.io/part-of"] != "flux" && !(isSource(o.Ref) && o.Ref.Name == c.sync.source().Name)
	})
	return nil
}
