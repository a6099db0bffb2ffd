// Package origin decides where each repository URL leads during a check: to the checkout, to a folder that a
// flag names, or to a host that may be contacted.
package origin

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/store"
)

// Checkout is a URL that always means the checkout.
const Checkout = "https://gitopsim.invalid/checkout"

// Map has what is known about the URLs before anything is rehearsed.
type Map struct {
	checkout *checkout.Checkout
	refs     checkout.Refs
	folders  *repos.Set
	// remotes has the checkout's remotes that are on other hosts, and own has every name of the checkout.
	remotes []string
	own     map[string]bool
	// outside has the roots that are not in the checkout, by the URL that each was given.
	outside map[string]storer.Storer
}

// New maps the checkout's remotes, and the URLs in also, to the checkout.
func New(c *checkout.Checkout, refs checkout.Refs, also []string, folders map[string]string) (*Map, error) {
	m := &Map{checkout: c, refs: refs, own: map[string]bool{}, outside: map[string]storer.Storer{}}
	others := map[string]string{}
	for url, folder := range folders {
		if resolved, err := checkout.Resolve(folder); err == nil && resolved == c.Folder {
			m.own[normalize(url)] = true
		} else {
			others[url] = folder
		}
	}
	for _, url := range slices.Concat(c.Remotes, also, []string{Checkout}) {
		m.own[normalize(url)] = true
	}
	for _, url := range c.Remotes {
		if hostOf(url) != "" {
			m.remotes = append(m.remotes, normalize(url))
		}
	}
	var err error
	m.folders, err = repos.New(store.New(), others)
	return m, err
}

// normalize also knows "git@example.com/team/app", which git does not accept but Argo CD does.
func normalize(url string) string { return strings.TrimPrefix(repos.NormalizeURL(url), "git@") }

// Follows reports whether a revision of the checkout follows the change.
func (m *Map) Follows(revision string) bool { return m.refs.Follows(revision) }

// FollowingBranch returns a branch that follows the change.
func (m *Map) FollowingBranch() string { return append(slices.Clone(m.refs.Following), "main")[0] }

// Partial reports whether the checkout may lack revisions that its origin has.
func (m *Map) Partial() bool { return m.checkout.Partial }

// AddFolder gives a URL to files from outside the checkout. It must not be called once a view is in use.
func (m *Map) AddFolder(files *checkout.Revision) (url string) {
	url = fmt.Sprintf("https://gitopsim.invalid/root-%d", len(m.outside)+1)
	m.outside[url] = files.Repository(checkout.Refs{})
	return url
}

// View is the repositories as one world sees them. Any goroutine may use it.
type View struct {
	*Map

	mutex   sync.Mutex
	current storer.Storer
	// adopted has the URLs that are taken for the checkout although they are not its remotes, with the reason.
	adopted map[string]string
}

// View returns a view in which the checkout is at a revision.
func (m *Map) View(at *checkout.Revision) *View {
	return &View{Map: m, current: at.Repository(m.refs), adopted: map[string]string{}}
}

// MoveTo moves HEAD, and the branches that follow the change.
func (v *View) MoveTo(revision *checkout.Revision) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.current = revision.Repository(v.refs)
}

// IsOwn reports whether a URL means the checkout.
func (v *View) IsOwn(url string) bool {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.own[normalize(url)] || v.adopted[normalize(url)] != ""
}

// Consider takes a URL for the checkout if the folder that an app wants from it is here, and the checkout
// either has no remote or has one of the same name, as a fork does.
func (v *View) Consider(url, folder string, at *checkout.Revision) {
	if v.IsOwn(url) || !at.IsFolder(folder) {
		return
	}
	sameName := func(other string) bool { return path.Base(other) == path.Base(normalize(url)) }
	specific := path.Clean(folder) != "."
	isFork := specific && slices.ContainsFunc(v.remotes, sameName)
	if isFork || len(v.remotes) == 0 && (specific || sameName(strings.ToLower(filepath.Base(v.checkout.Folder)))) {
		v.Adopt(url, path.Clean(folder)+" is here")
	}
}

// Adopt takes a URL for the checkout, for a reason that completes "it is not one of its remotes, but".
func (v *View) Adopt(url, reason string) {
	if local, _ := v.folders.Open(url); local != nil || v.IsOwn(url) || strings.Contains(url, "{{") {
		return
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.adopted[normalize(url)] = fmt.Sprintf("%s is this checkout: it is not one of its remotes, but %s", normalize(url), reason)
}

// Assumptions says which URLs were taken for the checkout.
func (v *View) Assumptions() []string {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return slices.Sorted(maps.Values(v.adopted))
}

// Open returns the local repository for a URL, or nil if it must be fetched.
func (v *View) Open(url string) (storer.Storer, error) {
	if local, err := v.folders.Open(url); local != nil || err != nil {
		return local, err
	}
	if !v.IsOwn(url) {
		return v.outside[url], nil
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.current, nil
}
