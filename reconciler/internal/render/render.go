// Package render has what the Helm, Kustomize and directory renderers share: their results, their errors, and the
// decoding of manifests.
//
// A renderer knows no GitOps engine. It takes options that are plain data, reads files only through a [filetree.FS],
// and downloads only through a [Fetcher]. It returns a [Result] or an [*Error], which are plain data too.
// Renderers have no limits of their own on time or memory: package guard runs them in worker processes that do.
package render

import (
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// Fetcher downloads what a render needs besides its own files. The engine implements it, with its own credentials.
type Fetcher interface {
	// Get downloads a file over HTTP.
	Get(url string) ([]byte, error)
	// Chart downloads the highest version of a chart that meets a constraint. The repository is a URL, or an alias
	// such as "@stable".
	Chart(repository, name, constraint string) (filetree.FS, error)
	// Checkout returns the files of a git repository at a branch, tag or commit. An empty ref means HEAD.
	Checkout(url, ref string) (filetree.FS, error)
}

// UnloggedReader is a [filetree.FS] that can read a file without recording that the render depends on it.
type UnloggedReader interface {
	ReadUnlogged(name string) ([]byte, error)
}

// Preloader is a [filetree.FS] that is faster if it is told of many files at once.
type Preloader interface {
	// Preload says that Stat will be called for each file, and that the file will then be read.
	Preload([]FileToRead)
}

// FileToRead is a file for a [Preloader]. Unlogged says that it will be read as by an [UnloggedReader].
type FileToRead struct {
	Name     string
	Unlogged bool
}

// APIUse says how a render depends on the API versions in its options. The zero value means not at all.
type APIUse struct {
	// Asked has the arguments of .Capabilities.APIVersions.Has. Whole is set if the list may have had any other use.
	Asked []string
	Whole bool
}

// Same reports whether the render would have the same outcome with either list.
func (u APIUse) Same(a, b []string) bool {
	differs := func(version string) bool { return slices.Contains(a, version) != slices.Contains(b, version) }
	return slices.Equal(a, b) || !u.Whole && !slices.ContainsFunc(u.Asked, differs)
}

// Result is the output of a render.
type Result struct {
	Manifests []Manifest
	// Notices describe what the render had to skip or make up.
	Notices []string
	// UsedSeed is true if the manifests depend on the seed or the time in the options.
	UsedSeed bool
	// UsedHelm is true if a chart was rendered.
	UsedHelm bool
	// APIUse is set by package guard.
	APIUse APIUse
	// AbsentAPIs has the API versions that templates asked .Capabilities for, and that the options lack.
	AbsentAPIs []string
}
