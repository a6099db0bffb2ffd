package source

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

// maxMemoisedObjects bounds a service's memory of renders.
const maxMemoisedObjects = 50_000

// reach is how far beyond the files that it read a render's result depends.
type reach int

const (
	// onlyFiles holds at any revision where those files are the same.
	onlyFiles reach = iota
	// thisOccasion also used the revision's name, chance, the time or a download.
	thisOccasion
	// movingTarget read another repository that is at hand, which may have a new commit at any moment.
	movingTarget
)

type digest [sha256.Size]byte

func digestOf(parts ...any) (digest, error) {
	text, err := json.Marshal(parts)
	return sha256.Sum256(text), err
}

// memo is the last render of a source, with what it depended on.
type memo struct {
	result   Rendered
	occasion digest
	reach    reach
	reads    map[string]tree.Reads // by the keys of job.trees
}

// trees returns the source's own files, under "", with those that it borrows.
func (j *job) trees() map[string]*tree.Tree {
	all := map[string]*tree.Tree{"": j.files}
	for name, files := range j.lent {
		all[name] = files
	}
	return all
}

// memoised renders only if something has changed that the last render depended on.
// So a commit to a repository of a thousand apps renders just those that it touches.
func (j *job) memoised(render func() (Rendered, error)) (Rendered, error) {
	key, err := digestOf(j.src, j.instanceName(), j.Project, j.Namespace, j.KubeVersion, j.APIVersions, j.Settings)
	if err != nil {
		return Rendered{}, err
	}
	occasion, err := digestOf(j.Sources, j.Revisions, j.Nonce, j.Time.UnixNano())
	if err != nil {
		return Rendered{}, err
	}
	last, ok := j.service.renders.Get(key)
	if !ok || last.occasion != occasion && !last.holdsFor(j.trees()) {
		result, err := render()
		if err != nil {
			return Rendered{}, err
		}
		last = j.remember(result, occasion)
		if last.reach != movingTarget {
			j.service.renders.Put(key, last, len(result.Manifests)+1)
		}
	}
	result := last.result
	result.Revision = j.revision
	return result, nil
}

func (j *job) remember(result Rendered, occasion digest) *memo {
	if j.dice != nil && j.dice.Used() {
		j.dependOn(thisOccasion)
	}
	m := &memo{result: result, occasion: occasion, reach: j.reach, reads: map[string]tree.Reads{}}
	for name, files := range j.trees() {
		m.reads[name] = files.Reads()
	}
	return m
}

func (j *job) dependOn(r reach) { j.reach = max(j.reach, r) }

func (m *memo) holdsFor(trees map[string]*tree.Tree) bool {
	if m.reach != onlyFiles || len(trees) != len(m.reads) {
		return false
	}
	for name, reads := range m.reads {
		if files, ok := trees[name]; !ok || !files.Agrees(reads) {
			return false
		}
	}
	return true
}
