package discover

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// Source says how to render a root.
type Source struct {
	// Path is a file or a folder, from the repository's root. A values file beside a Chart.yaml stands for
	// the chart with those values.
	Path string
	// Namespace is given to the objects that name none.
	Namespace  string
	ValueFiles []string
	Values     map[string]any
	// Outside and URL are set for a root that is not in the checkout.
	Outside *checkout.Revision
	URL     string
}

// Root is a file, a folder, a kustomization or a chart that a person may apply by hand.
type Root struct {
	Source
	// Key tells the root apart from the others of its revision, and finds it again in another revision.
	Key string
	// Named is true if the user named the root, so that it is applied for certain.
	Named bool
	// Entry is the file that an app must read in order to deploy the root: the kustomization, the Chart.yaml,
	// or the plain file itself.
	Entry string
	// Engine names the engine that the root was found for. It is empty for Argo CD.
	Engine string
	// CheckoutURL is a URL that the root shows to mean the checkout, whatever the remotes are.
	CheckoutURL string
	// LenientVariables is true if the root installs an engine for which an unset variable is no error.
	LenientVariables bool
	// Installation is the namespace of the engine that the root is meant for.
	Installation string

	Objects []state.Object
	Error   *state.SourceError
	Reads   func(file string) bool
	// UnsetValues has the values that a chart's templates print, and that nothing in git sets.
	UnsetValues []string

	// Apps has the apps among the objects.
	Apps []apiserver.Ref
	// Targets has the folders of the checkout that those apps appear to deploy.
	Targets []Target
	// Shares has the chart or the manifests of which this root is one variant, such as the base of an overlay.
	// Two roots that share something are for different environments.
	Shares []string
}

// NewRoot returns a root of a revision that has not been rendered yet.
func NewRoot(files *checkout.Revision, source Source) *Root {
	files = cmp.Or(source.Outside, files)
	root := &Root{Source: source, Key: source.Path, Entry: source.Path}
	if chart := path.Join(path.Dir(source.Path), "Chart.yaml"); files.IsFolder(source.Path) {
		root.Entry = cmp.Or(EntryFile(files, source.Path), path.Join(source.Path, "*"))
	} else if IsChartFile(source.Path) && files.Has(chart) {
		root.Entry = chart
	}
	if len(source.ValueFiles) > 0 {
		root.Key += " with " + strings.Join(source.ValueFiles, ", ")
	}
	return root
}

// IsChart reports whether the root is a chart.
func (r *Root) IsChart() bool { return path.Base(r.Entry) == "Chart.yaml" }

// IsFile reports whether the root is one plain file.
func (r *Root) IsFile() bool { return r.Entry == r.Path && !r.IsChart() && !IsKustomization(r.Entry) }

// Folder returns the folder that an app would name in order to deploy the root.
func (r *Root) Folder() string { return path.Dir(r.Entry) }

// Target is a folder that an app appears to deploy, going by its manifest alone.
type Target struct {
	// Pattern is a path, or a glob.
	Pattern string
	// Except has the globs that a generator excludes.
	Except []string
	// Recursive is true if the folders below it are deployed too.
	Recursive bool
}

// Matches reports whether the target includes a folder.
func (t Target) Matches(folder string) bool {
	for {
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, folder) // a malformed glob matches nothing
			return matched || pattern == folder
		}
		if matches(t.Pattern) && !slices.ContainsFunc(t.Except, matches) {
			return true
		}
		if !t.Recursive || folder == "." || folder == "/" {
			return false
		}
		folder = path.Dir(folder)
	}
}

// Found is what discovery finds in one revision.
type Found struct {
	Layout *Layout
	// Roots has everything that declares an app. Most turn out to be deployed by another app.
	Roots []*Root
	// Settings has the files and charts that only configure the engine or the simulation.
	Settings    []*Root
	Assumptions []string

	deploys map[*Root][]*Root
}

// Root returns the root or the settings with a key, or nil. The receiver may be nil.
func (f *Found) Root(key string) *Root {
	if f != nil {
		for _, roots := range [][]*Root{f.Roots, f.Settings} {
			if i := slices.IndexFunc(roots, func(r *Root) bool { return r.Key == key }); i >= 0 {
				return roots[i]
			}
		}
	}
	return nil
}

// appearsToDeploy returns the roots and settings in the folders that a root's apps name.
func (f *Found) appearsToDeploy(root *Root) []*Root {
	if f.deploys == nil {
		f.deploys = map[*Root][]*Root{}
		byFolder := map[string][]*Root{}
		var folders []string
		for _, r := range slices.Concat(f.Roots, f.Settings) {
			if byFolder[r.Folder()] == nil {
				folders = append(folders, r.Folder())
			}
			byFolder[r.Folder()] = append(byFolder[r.Folder()], r)
		}
		for _, r := range f.Roots {
			for _, folder := range folders {
				if slices.ContainsFunc(r.Targets, func(t Target) bool { return t.Matches(folder) }) {
					others := slices.DeleteFunc(slices.Clone(byFolder[folder]), func(other *Root) bool { return other.Entry == r.Entry || other.Named })
					f.deploys[r] = append(f.deploys[r], others...)
				}
			}
		}
	}
	return f.deploys[root]
}

// descendants returns what a root appears to deploy, directly or through other roots.
func (f *Found) descendants(root *Root) []*Root {
	all, seen := []*Root{root}, map[*Root]bool{root: true}
	for i := 0; i < len(all); i++ {
		for _, child := range f.appearsToDeploy(all[i]) {
			if !seen[child] {
				seen[child], all = true, append(all, child)
			}
		}
	}
	return all[1:]
}

// Topmost returns the roots that no other root appears to deploy. Of roots that appear to deploy each other,
// it returns the one nearest the top of the repository.
func (f *Found) Topmost() []*Root {
	deployed := map[*Root]bool{}
	for _, root := range slices.SortedStableFunc(slices.Values(f.Roots), func(a, b *Root) int {
		return cmp.Compare(strings.Count(a.Entry, "/"), strings.Count(b.Entry, "/"))
	}) {
		if !deployed[root] {
			for _, descendant := range f.descendants(root) {
				deployed[descendant] = deployed[descendant] || descendant.Entry != root.Entry
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(f.Roots), func(r *Root) bool { return deployed[r] })
}

// AppearsDeployed reports whether some root's apps name the folder that a root or a settings file is in.
func (f *Found) AppearsDeployed(root *Root) bool {
	return slices.ContainsFunc(f.Roots, func(other *Root) bool {
		return slices.ContainsFunc(f.appearsToDeploy(other), func(r *Root) bool { return r.Key == root.Key })
	})
}

// HasMoved reports whether an object is now in a root that did not have it in an earlier revision.
func (f *Found) HasMoved(object apiserver.Ref, earlier *Found) bool {
	has := func(root *Root) bool {
		return root != nil && slices.ContainsFunc(root.Objects, func(o state.Object) bool { return o.Ref == object })
	}
	return slices.ContainsFunc(slices.Concat(f.Roots, f.Settings), func(root *Root) bool { return has(root) && !has(earlier.Root(root.Key)) })
}

// RootsFor returns what a person would apply in order to apply some files and charts: the outermost kustomizations
// that include any of them, each with those members, and then the rest one by one.
func (l *Layout) RootsFor(names []string) (roots []*Root, members map[*Root][]string) {
	members = map[*Root][]string{}
	for _, folder := range l.OutermostKustomizations() {
		inputs := InputsOf(l.Files, folder)
		included := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return l.Files.IsFolder(name) || !inputs.Has(name) })
		if len(included) > 0 {
			root := NewRoot(l.Files, Source{Path: folder})
			root.Shares, roots, members[root] = slices.DeleteFunc(slices.Clone(included), l.IsPatch), append(roots, root), included
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(roots, func(r *Root) bool { return slices.Contains(members[r], name) }) {
			roots = append(roots, NewRoot(l.Files, Source{Path: name}))
		}
	}
	return roots, members
}
