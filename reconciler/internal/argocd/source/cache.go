package source

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// maxCachedObjects limits the total number of objects in a service's render cache.
const maxCachedObjects = 50_000

// cacheScope says when the result of a render may be reused.
type cacheScope int

const (
	// sameFiles allows reuse at any revision in which the files that were accessed are unchanged.
	sameFiles cacheScope = iota
	// sameRequest allows reuse only for the same revisions, nonce and time. The render used the revision's name,
	// a random value, the time or a download.
	sameRequest
	// uncacheable forbids reuse. The render followed a ref of another local repository, which may move at any moment.
	uncacheable
)

// narrowScope records that the render has used something which limits its reuse.
func (j *job) narrowScope(scope cacheScope) { j.scope = max(j.scope, scope) }

type hash [sha256.Size]byte

func hashOf(parts ...any) (hash, error) {
	text, err := json.Marshal(parts)
	return sha256.Sum256(text), err
}

// cachedRender is the last render of a source, with what it depended on.
type cachedRender struct {
	result      Rendered
	requestHash hash
	scope       cacheScope
	// logs and paths have an item for each checkout, in the order of job.opened. Only a result with the scope
	// sameFiles has them.
	logs  []filetree.Log
	paths []filetree.Paths
}

// renderCached is a shortcut: it renders only if something has changed that the source's last render depended on.
// A commit to a repository of a thousand apps therefore renders only the apps that it touches.
func (j *job) renderCached() (Rendered, error) {
	if !shortcuts.Enabled() {
		return j.renderUncached()
	}
	key, err := hashOf(j.src, j.instanceName(), j.Project, j.Namespace, j.KubeVersion, j.APIVersions, j.Settings)
	if err != nil {
		return Rendered{}, err
	}
	requestHash, err := hashOf(j.Sources, j.Revisions, j.Nonce, j.Time.UnixNano())
	if err != nil {
		return Rendered{}, err
	}
	if cached, ok := j.service.renderCache.Get(key); ok {
		if cached.requestHash == requestHash {
			return cached.result, nil
		}
		if cached.matches(j.opened) {
			return cached.resultAt(j.opened), nil
		}
	}
	result, err := j.renderUncached()
	if err == nil && j.scope != uncacheable {
		j.service.renderCache.Put(key, j.newCachedRender(result, requestHash), len(result.Manifests)+1)
	}
	return result, err
}

func (j *job) renderUncached() (Rendered, error) {
	result, err := j.renderWithTimeout()
	if err != nil {
		return Rendered{}, err
	}
	result.Revision, result.Reads = j.revision, mergeReads(j.readsSoFar())
	return result, nil
}

func (j *job) newCachedRender(result Rendered, requestHash hash) *cachedRender {
	cached := &cachedRender{result: result, requestHash: requestHash, scope: j.scope}
	if j.scope == sameFiles {
		for _, c := range j.opened {
			log := c.files.Log()
			cached.logs, cached.paths = append(cached.logs, log), append(cached.paths, log.Paths())
		}
	}
	return cached
}

// matches reports whether the render would give the same result with other checkouts of its source and ref sources.
func (r *cachedRender) matches(checkouts []checkout) bool {
	return r.scope == sameFiles && slices.EqualFunc(checkouts, r.logs, func(c checkout, log filetree.Log) bool { return c.files.Matches(log) })
}

// resultAt returns the cached result, labelled with the revisions of checkouts that it matches.
func (r *cachedRender) resultAt(checkouts []checkout) Rendered {
	reads := make([]Reads, len(checkouts))
	for i, c := range checkouts {
		reads[i] = c.reads(r.paths[i])
	}
	result := r.result
	result.Revision, result.Reads = checkouts[0].revision, mergeReads(reads)
	return result
}
