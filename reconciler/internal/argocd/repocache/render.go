package repocache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

const (
	// After failuresBeforePause failures in a row, the cached error is returned for failurePause without rendering.
	failuresBeforePause = 3
	failurePause        = time.Hour

	// entriesPerApp limits the stored renders of an Application. Older ones are dropped, as if they had expired.
	entriesPerApp = 10
	// inMemoryPerApp allows one render for a running sync, and one for the comparison with a newer commit.
	inMemoryPerApp = 2
)

// Request asks for a render. The cache fills in Nonce and Time.
type Request struct {
	source.Request
	// APIVersionsDigest changes whenever APIVersions does, and stands for it in the cache key.
	APIVersionsDigest string
	// MaxAge is how old a cached render may be. Zero forces a new render.
	MaxAge time.Duration
	// GeneratePaths is set if the Application has the annotation manifest-generate-paths. LastRevisions then has the
	// revisions of its last comparison.
	GeneratePaths func(api.ApplicationSource) api.GeneratePaths
	LastRevisions []string
}

// Render is the result of rendering an Application's sources. The same pointer is returned for as long as the render
// is valid, so callers can use it as the key of anything that they derive from the render.
type Render struct {
	Sources []source.Rendered
	At      time.Time
	key     string
	nonce   uint64
}

// entry is the stored record of a render or of its failure.
type entry struct {
	// Keys has the request's key. If a revision was abbreviated, it also has the key for the full revision.
	Keys     []string  `json:"keys"`
	Nonce    uint64    `json:"nonce"`
	At       time.Time `json:"at"`
	Failures int       `json:"failures,omitempty"`
	Error    string    `json:"error,omitempty"`
	Source   int       `json:"source,omitempty"` // the index of the source that failed
	// RenderedRevisions is set if the entry was inherited from an earlier revision, at the time InheritedAt. It has
	// the revisions that the manifests come from.
	RenderedRevisions []string  `json:"renderedRevisions,omitempty"`
	InheritedAt       time.Time `json:"inheritedAt,omitzero"`
}

// expired reports whether an entry is too old to use. Inheriting an entry renews it.
func (e entry) expired(now time.Time, maxAge time.Duration) bool {
	return now.Sub(e.At) >= maxAge && (e.InheritedAt.IsZero() || now.Sub(e.InheritedAt) >= maxAge)
}

// key hashes the same inputs as Argo CD's cache key. A branch and the commit that it points to share a key. Keys are
// stored, so the names of the hashed fields must not change.
func (r Request) key() string {
	sources := slices.Clone(r.Sources)
	for i := range sources {
		sources[i].TargetRevision = ""
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(struct { // plain data cannot fail to encode
		Sources                     []api.ApplicationSource
		Revisions                   []string
		Project, Namespace, Cluster string
		Settings                    source.Settings
	}{sources, r.Revisions, r.Project, r.Namespace, r.APIVersionsDigest, r.Settings})
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Render returns an Application's manifests. It reuses the last render unless that is older than MaxAge.
func (c *Cache) Render(app string, request Request) (*Render, error) {
	key, now := request.key(), c.host.Now()
	last, found := c.find(app, key)
	if found && request.MaxAge > 0 {
		if last.Failures == 0 && (c.readOnly || !last.expired(now, request.MaxAge)) {
			return c.materialize(app, request, last)
		}
		if last.Failures >= failuresBeforePause && !c.readOnly && now.Sub(last.At) < failurePause {
			err := source.NewError(last.Source, len(request.Sources), fmt.Errorf("%s: %s", "Manifest generation error (cached)", last.Error))
			err.Reads = c.failedReads[app][key]
			return nil, err
		}
	}
	if c.readOnly {
		return c.materialize(app, request, entry{Keys: []string{key}, At: now})
	}
	next, inherited := c.inherit(app, request)
	if !inherited {
		next = entry{Keys: []string{key}, Nonce: c.host.Rand("render", app), At: now}
	}
	render, err := c.materialize(app, request, next)
	var failedReads []source.Reads
	if err == nil {
		request.Revisions = render.Revisions()
		next.Keys = slices.Compact(append(next.Keys, request.key()))
	} else if sourceErr, ok := errors.AsType[*source.Error](err); ok && source.AsMissing(err) == nil {
		next.Failures, next.Error, next.Source = last.Failures%failuresBeforePause+1, sourceErr.Err.Error(), sourceErr.Source
		failedReads = sourceErr.Reads
	} else {
		return nil, err
	}
	c.put(app, next, failedReads)
	return render, err
}

// put stores an entry in place of any with the same key, and drops the app's oldest if it has too many.
func (c *Cache) put(app string, newest entry, failedReads []source.Reads) {
	key := newest.Keys[0]
	entries, _ := c.renders.Get("", app)
	entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return slices.Contains(e.Keys, key) })
	entries = append([]entry{newest}, entries[:min(len(entries), entriesPerApp-1)]...)
	c.renders.Put("", app, entries)

	reads := map[string][]source.Reads{key: failedReads}
	for _, e := range entries[1:] {
		reads[e.Keys[0]] = c.failedReads[app][e.Keys[0]]
	}
	maps.DeleteFunc(reads, func(_ string, r []source.Reads) bool { return r == nil })
	c.failedReads[app] = reads
}

func (c *Cache) find(app, key string) (entry, bool) {
	entries, _ := c.renders.Get("", app)
	for _, e := range entries {
		if slices.Contains(e.Keys, key) {
			return e, true
		}
	}
	return entry{}, false
}

// materialize returns the render for an entry. If the render is not in memory, it is made from the entry's nonce and
// time.
func (c *Cache) materialize(app string, request Request, e entry) (*Render, error) {
	for _, render := range c.inMemory[app] {
		if render.key == e.Keys[0] && render.nonce == e.Nonce {
			return render, nil
		}
	}
	request.Nonce, request.Time = e.Nonce, e.At
	render := &Render{At: e.At, key: e.Keys[0], nonce: e.Nonce}
	requested := request.Revisions
	if e.RenderedRevisions != nil {
		request.Revisions = e.RenderedRevisions
	}
	var err error
	c.host.Unlocked(func() { render.Sources, err = c.service.Render(request.Request) })
	if err != nil {
		return nil, err
	}
	for i, revision := range e.RenderedRevisions {
		if revision != requested[i] {
			render.Sources[i].Revision = requested[i]
		}
	}
	inMemory := c.inMemory[app]
	c.inMemory[app] = append([]*Render{render}, inMemory[:min(len(inMemory), inMemoryPerApp-1)]...)
	return render, nil
}

// Revisions returns each source's revision, written in full.
func (r *Render) Revisions() []string {
	revisions := make([]string, len(r.Sources))
	for i, rendered := range r.Sources {
		revisions[i] = rendered.Revision
	}
	return revisions
}
