package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// maxCachedObjects limits the total number of objects in a service's render cache.
const maxCachedObjects = 50_000

type hash [sha256.Size]byte

func hashOf(parts ...any) (hash, error) {
	text, err := json.Marshal(parts)
	return sha256.Sum256(text), err
}

// renderCache holds the latest renders of each source, newest first.
type renderCache struct {
	renders *lru.Cache[hash, []*cachedRender]
	// versions is how many renders of one source are kept.
	versions int
}

func newRenderCache(maxObjects, versions int) *renderCache {
	return &renderCache{lru.New[hash, []*cachedRender](maxObjects), versions}
}

// put makes a render the newest of its source.
func (c *renderCache) put(key hash, newest *cachedRender) {
	older, _ := c.renders.Get(key)
	kept, weight := []*cachedRender{newest}, newest.weight()
	for _, r := range older {
		if r != newest && len(kept) < c.versions && weight+r.weight() <= maxCachedObjects {
			kept, weight = append(kept, r), weight+r.weight()
		}
	}
	c.renders.Put(key, kept, weight)
}

// stoppedRenders holds the renders that exceeded a limit. Each has cost up to the whole time limit, so every service in
// the process reuses them.
var stoppedRenders = newRenderCache(maxCachedObjects, sharedVersions)

func exceededLimit(err error) bool {
	failed, ok := errors.AsType[*render.Error](err)
	return ok && failed.Failure == render.LimitExceeded
}

// usedInputs says which inputs a render has used, among those that are not in its cache key and are not files.
type usedInputs struct {
	// revisions is set if the render used the name of a revision, and seed if it used a random value or the time.
	revisions, seed bool
	credentials     bool
	apiVersions     render.APIUse
	bases           []remoteBase
}

// cachedRender is the outcome of a render, with what it depended on.
type cachedRender struct {
	result Rendered
	err    error

	used        usedInputs
	revisions   []string
	nonce       uint64
	time        time.Time
	apiVersions []string
	credentials Credentials
	// logs and paths have an item for the source's own checkout and for each of its ref sources.
	logs  []filetree.Log
	paths []filetree.Paths
	// baseReads is what was read in remote bases.
	baseReads []Reads
}

func (r *cachedRender) weight() int { return len(r.result.Manifests) + 1 }

// renderCached is a shortcut: it renders only if something has changed that the source's cached renders depended on.
// A commit to a repository of a thousand apps therefore renders only the apps that it touches. If the render fails,
// the result still has its Reads.
func (j *job) renderCached() (Rendered, error) {
	if !shortcuts.Enabled() {
		result, _, err := j.renderUncached()
		return result, err
	}
	checkouts := slices.Clone(j.opened)
	var urls []string
	for _, c := range checkouts {
		urls = append(urls, c.repoURL)
	}
	key, err := hashOf(j.src, j.typeFile, urls, j.instanceName(), j.Project, j.Namespace, j.KubeVersion, j.Settings, j.service.network.Mirrors, j.checksValues, j.service.limits)
	if err != nil {
		return Rendered{}, err
	}
	cache, shared := j.service.renderCache, j.service.shared
	if shared != nil {
		defer shared.Downloads.Lock(key)()
	}
	for _, kept := range []*renderCache{cache, stoppedRenders} {
		candidates, _ := kept.renders.Get(key)
		if i := slices.IndexFunc(candidates, j.canReuse); i >= 0 {
			kept.put(key, candidates[i])
			return candidates[i].resultAt(checkouts), candidates[i].err
		}
	}
	result, timedOut, err := j.renderUncached()
	if exceededLimit(err) && !j.uncacheable {
		// Otherwise a source could have itself rendered at every poll, just by using a random value.
		j.used.seed, j.used.apiVersions = false, render.APIUse{}
		stoppedRenders.put(key, j.newCachedRender(result, err, len(checkouts)))
		return result, err
	}
	// Any other failure is kept only in a shared cache. A missing input is not, because it may be available to another
	// service.
	if !timedOut && !j.uncacheable && (err == nil || shared != nil && AsMissing(err) == nil) {
		cache.put(key, j.newCachedRender(result, err, len(checkouts)))
	}
	return result, err
}

// renderUncached renders the source. If the work before the renderer has timed out, it may still be using the job.
func (j *job) renderUncached() (result Rendered, timedOut bool, err error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	timeout := j.service.network.Timeout
	j.ctx, j.timer = ctx, time.AfterFunc(timeout, func() { cancel(fmt.Errorf("timeout after %s", timeout)) })
	defer j.timer.Stop()
	if result, err = limit.Run(ctx, j.render); err != nil {
		result = Rendered{}
	}
	result.Revision, result.Reads = j.revision, mergeReads(j.readsSoFar())
	return result, ctx.Err() != nil, err
}

// newCachedRender describes the job's outcome. The job had opened a number of checkouts before it began to render.
func (j *job) newCachedRender(result Rendered, err error, checkouts int) *cachedRender {
	cached := &cachedRender{
		result: result, err: err, used: j.used, revisions: j.Revisions, nonce: j.Nonce, time: j.Time,
		apiVersions: j.APIVersions, credentials: j.Credentials,
	}
	for i, c := range j.opened {
		if log := c.files.Log(); i < checkouts {
			cached.logs, cached.paths = append(cached.logs, log), append(cached.paths, log.Paths())
		} else {
			cached.baseReads = append(cached.baseReads, c.reads(log.Paths()))
		}
	}
	return cached
}

// canReuse reports whether the job would have the same outcome as a cached render of its source.
func (j *job) canReuse(r *cachedRender) bool {
	switch {
	case r.used.revisions && !slices.Equal(r.revisions, j.Revisions),
		r.used.seed && (r.nonce != j.Nonce || !r.time.Equal(j.Time)),
		!r.used.apiVersions.Same(r.apiVersions, j.APIVersions),
		r.used.credentials && !reflect.DeepEqual(r.credentials, j.Credentials):
		return false
	}
	moved := func(base remoteBase) bool {
		_, now, err := j.resolveBase(base.url, base.ref)
		return err != nil || now != base
	}
	sameFiles := func(c checkout, log filetree.Log) bool { return c.files.Matches(log) }
	return slices.EqualFunc(j.opened, r.logs, sameFiles) && !slices.ContainsFunc(r.used.bases, moved)
}

// resultAt returns the cached result, labelled with the revisions of checkouts that it matches.
func (r *cachedRender) resultAt(checkouts []checkout) Rendered {
	reads := make([]Reads, len(checkouts))
	for i, c := range checkouts {
		reads[i] = c.reads(r.paths[i])
	}
	result := r.result
	result.Revision, result.Reads = checkouts[0].revision, mergeReads(append(reads, r.baseReads...))
	return result
}
