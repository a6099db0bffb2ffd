// Package origin decides where each repository URL leads during a check: to the
// checkout, to a folder that a flag names, or to a host that may be contacted.
package origin

import (
	"fmt"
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

// Map is filled in while a repository is surveyed. Any goroutine may use it.
type Map struct {
	checkout *checkout.Checkout
	refs     checkout.Refs
	folders  *repos.Set
	// remotes has the names of the checkout's remotes on other hosts.
	remotes []string

	mutex   sync.Mutex
	own     map[string]bool
	adopted []string
	lent    map[string]storer.Storer
}

// New maps the checkout's remotes, and the URLs in also, to the checkout.
func New(c *checkout.Checkout, refs checkout.Refs, also []string, folders map[string]string) (*Map, error) {
	m := &Map{checkout: c, refs: refs, own: map[string]bool{}, lent: map[string]storer.Storer{}}
	others := map[string]string{}
	for url, folder := range folders {
		if resolved, err := checkout.Resolve(folder); err == nil && resolved == c.Folder {
			m.own[name(url)] = true
		} else {
			others[url] = folder
		}
	}
	for _, url := range slices.Concat(c.Remotes, also, []string{Checkout}) {
		m.own[name(url)] = true
	}
	for _, url := range c.Remotes {
		if hostOf(url) != "" {
			m.remotes = append(m.remotes, name(url))
		}
	}
	var err error
	m.folders, err = repos.New(store.New(), others)
	return m, err
}

// name also knows "git@example.com/team/app", which git does not but Argo CD does.
func name(url string) string { return strings.TrimPrefix(repos.NormalizeURL(url), "git@") }

// IsOwn reports whether a URL means the checkout.
func (m *Map) IsOwn(url string) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.own[name(url)]
}

// Follows reports whether a revision of the checkout follows the change.
func (m *Map) Follows(revision string) bool { return m.refs.Follows(revision) }

// Partial reports whether the checkout may lack revisions that its origin has.
func (m *Map) Partial() bool { return m.checkout.Partial }

// Consider takes a URL for the checkout's if the folder that is wanted of it is
// here, and the checkout either has no remote or has one of the same name, as a fork does.
func (m *Map) Consider(url, folder string, at *checkout.Revision) {
	if local, _ := m.folders.Open(url); local != nil || m.IsOwn(url) || strings.Contains(url, "{{") || !at.IsFolder(folder) {
		return
	}
	alike := func(other string) bool { return path.Base(other) == path.Base(name(url)) }
	specific := path.Clean(folder) != "."
	fork := specific && slices.ContainsFunc(m.remotes, alike)
	if fork || len(m.remotes) == 0 && (specific || alike(strings.ToLower(filepath.Base(m.checkout.Folder)))) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.own[name(url)] = true
		m.adopted = append(m.adopted, fmt.Sprintf("%s is this checkout: it is not one of its remotes, but %s is here", name(url), path.Clean(folder)))
	}
}

// Assumptions says which URLs were taken for the checkout's.
func (m *Map) Assumptions() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.adopted)
}

// Lend gives a URL to files from outside the checkout.
func (m *Map) Lend(files *checkout.Revision) (url string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	url = fmt.Sprintf("https://gitopsim.invalid/root-%d", len(m.lent)+1)
	m.lent[url] = files.Repository(checkout.Refs{})
	return url
}

// View is the repositories as one world sees them.
type View struct {
	*Map
	current storer.Storer
}

// View returns one in which the checkout is at a revision.
func (m *Map) View(at *checkout.Revision) *View { return &View{m, at.Repository(m.refs)} }

// MoveTo moves HEAD, and the branches that follow the change.
func (v *View) MoveTo(revision *checkout.Revision) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.current = revision.Repository(v.refs)
}

// Open returns the repository at hand for a URL, or nil.
func (v *View) Open(url string) (storer.Storer, error) {
	if local, err := v.folders.Open(url); local != nil || err != nil {
		return local, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.own[name(url)] {
		return v.current, nil
	}
	return v.lent[url], nil
}
