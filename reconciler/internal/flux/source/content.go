package source

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/storer"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// content says how to make an artifact's files. It is stored, so that a fork or a restart can make them again.
//
// The files are those of Git or Archive, if either is set, and then Files.
type content struct {
	Origin controller.Origin `json:"origin"`

	// Git names a commit, whose files stay in their repository.
	Git *gitContent `json:"git,omitempty"`
	// Archive is a tarball. If IsChart is set, its top folder is dropped.
	Archive []byte `json:"archive,omitempty"`
	IsChart bool   `json:"isChart,omitempty"`
	// Ignore is spec.ignore. If it is nil, no ignore rules apply, not even the default ones.
	Ignore *string `json:"ignore,omitempty"`

	Files map[string][]byte `json:"files,omitempty"`
	// Locations says where each of Files came from, if the artifact is generated.
	Locations map[string]controller.Location `json:"locations,omitempty"`
}

// locate returns where a path of the artifact is in git, or the zero value if it is not from git.
func (c content) locate(name string) controller.Location {
	if c.Locations != nil {
		return c.Locations[name]
	}
	if c.Git != nil {
		for _, included := range slices.Backward(c.Git.Includes) {
			if to := confine(included.To); name == to || strings.HasPrefix(name, to+"/") {
				return included.Content.locate(path.Join(confine(included.From), name[len(to):]))
			}
		}
	}
	switch {
	case c.Origin.Commit == "":
		return controller.Location{}
	case c.IsChart: // an archive in git
		return controller.Location{URL: c.Origin.URL, Path: c.Origin.Dir}
	}
	return controller.Location{URL: c.Origin.URL, Path: path.Join(c.Origin.Dir, name)}
}

type gitContent struct {
	URL        string `json:"url"`
	Commit     string `json:"commit"`
	Submodules bool   `json:"submodules,omitempty"`
	// Sparse has the prefixes of the paths that are checked out. If it is empty, all are.
	Sparse   []string  `json:"sparse,omitempty"`
	Includes []include `json:"includes,omitempty"`
	// Namespace and Secret name the credentials.
	Namespace string `json:"namespace"`
	Secret    string `json:"secret,omitempty"`
}

// include is a file or folder of another artifact.
type include struct {
	Content content `json:"content"`
	From    string  `json:"from"`
	To      string  `json:"to"`
}

// treeBuilder makes a tree. It may download, and does not need the world lock.
type treeBuilder func() (*filetree.Tree, error)

// builder reads the Secrets that the content needs, and returns the function that makes its files.
func (c content) builder(env *controller.Env) treeBuilder {
	if c.Git == nil {
		return c.fromArchive
	}
	checkout := c.Git.builder(env)
	return func() (*filetree.Tree, error) {
		files, err := checkout()
		if err != nil {
			return nil, err
		}
		return c.finish(files)
	}
}

// fromArchive makes the files of a content that names no commit.
func (c content) fromArchive() (*filetree.Tree, error) {
	files, err := filetree.NewBuilder().Tree()
	if c.Archive != nil {
		files, err = filetree.FromArchive(c.Archive, c.IsChart)
	}
	if err != nil {
		return nil, err
	}
	return c.finish(files)
}

// finish applies the ignore rules to the files of Git or Archive, and adds Files.
func (c content) finish(base *filetree.Tree) (*filetree.Tree, error) {
	// A packaged chart is loaded whole, whatever its .helmignore says.
	ignored := func(entry filetree.Entry) bool { return c.IsChart && entry.Path == ignore.HelmIgnore }
	if c.Ignore != nil {
		var err error
		if ignored, err = ignoreRules(base, *c.Ignore); err != nil {
			return nil, err
		}
	}
	result, err := without(base, ignored)
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		if err == nil {
			err = result.Write(name, c.Files[name])
		}
	}
	if err != nil {
		return nil, err
	}
	return result.Tree()
}

// without starts a tree with the entries that are not left out. It looks inside a folder that is, because a later rule
// may take a file of that folder back in. Symlinks are always left out.
func without(files *filetree.Tree, leftOut func(filetree.Entry) bool) (*filetree.Builder, error) {
	result := filetree.NewBuilder()
	return result, filetree.Walk(files.WithEmptyLog(), ".", func(entry filetree.Entry) error {
		if leftOut(entry) {
			return nil
		}
		return result.Add(entry.Path, files, entry)
	})
}

func (g *gitContent) builder(env *controller.Env) treeBuilder {
	// The commit has been fetched before, so it may well be readable although its Secret is gone.
	credentials, _ := gitCredentials(env, g.URL, g.Namespace, g.Secret)
	access := env.Access(credentials)
	var includes []treeBuilder
	for _, included := range g.Includes {
		includes = append(includes, included.Content.builder(env))
	}
	return func() (*filetree.Tree, error) {
		commit, err := g.checkout(withoutPasswords{env.Repositories}, access)
		if err != nil {
			return nil, err
		}
		return g.compose(commit.Files, includes)
	}
}

func (g *gitContent) checkout(repositories git.LocalRepositories, access remote.Access) (git.Commit, error) {
	if access.Shared == nil {
		access.Memory = nil // it would remember a submodule's failure, and the next pass must try again
	}
	repository, err := git.Open(g.URL, repositories, access)
	if err != nil {
		return git.Commit{}, err
	}
	if repository.IsLocal() {
		return repository.Commit(g.Commit, g.Submodules)
	}
	// The objects are in the download cache, so only a failure needs to be remembered.
	key := access.Endpoint(g.URL).MemoryKey("flux commit " + g.Commit)
	return remote.Remember(access.Network, key, func(commit git.Commit) bool { return commit.Files == nil }, func() (git.Commit, error) {
		return repository.Commit(g.Commit, g.Submodules)
	})
}

// includeError is a failure to copy one of a GitRepository's includes.
type includeError struct {
	error
	index int
}

func (e includeError) Unwrap() error { return e.error }

// compose returns the sparse checkout of a commit's files, with the includes.
func (g *gitContent) compose(checkout *filetree.Tree, includes []treeBuilder) (*filetree.Tree, error) {
	if len(g.Sparse)+len(includes) == 0 {
		return checkout, nil
	}
	result, err := without(checkout, func(entry filetree.Entry) bool {
		return len(g.Sparse) > 0 && !slices.ContainsFunc(g.Sparse, func(prefix string) bool { return strings.HasPrefix(entry.Path, prefix) })
	})
	if err != nil {
		return nil, err
	}
	for i, included := range g.Includes {
		files, err := includes[i]()
		if err == nil {
			err = result.Copy(confine(included.To), files, confine(included.From))
		}
		if err != nil {
			return nil, includeError{err, i}
		}
	}
	return result.Tree()
}

// confine resolves a path as if the artifact's root were the root of the file system, so that it cannot lead out.
func confine(name string) string { return path.Join(".", path.Join("/", name)) }

// withoutPasswords opens hosted repositories whether or not they ask for a password. A real artifact stays readable
// when its repository's password changes.
type withoutPasswords struct{ repositories git.LocalRepositories }

func (w withoutPasswords) Open(url string) (storer.Storer, error) {
	if w.repositories == nil {
		return nil, nil
	}
	repository, err := w.repositories.Open(url)
	if repository == nil {
		return nil, err
	}
	return struct{ storer.Storer }{repository}, err
}
