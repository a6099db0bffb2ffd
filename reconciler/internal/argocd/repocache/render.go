package repocache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

const (
	// After this many failures in a row, a render's error is repeated for a while without trying.
	failuresBeforePause = 3
	pause               = time.Hour

	// An Application's older renders are forgotten, as if they had expired.
	entriesPerApp = 10
	// A running sync and the comparison with a newer commit need one each.
	madePerApp = 2
)

// Request asks for a render. Its Nonce and Time are for the cache to fill in.
type Request struct {
	source.Request
	// Cluster changes whenever the APIVersions do.
	Cluster string
	// MaxAge is how old a render may be; 0 asks for a new one.
	MaxAge time.Duration
}

// Render is what an Application's sources gave. The same value is returned for
// as long as it is valid, so what is worked out from it can be kept by its address.
type Render struct {
	Sources []source.Rendered
	At      time.Time
	key     string
	nonce   uint64
}

// entry is what is remembered of a render.
type entry struct {
	// Keys has a second item if a revision was abbreviated.
	Keys     []string  `json:"keys"`
	Nonce    uint64    `json:"nonce"`
	At       time.Time `json:"at"`
	Failures int       `json:"failures,omitempty"`
	Error    string    `json:"error,omitempty"`
	Source   int       `json:"source,omitempty"` // whose Error it is
}

// key holds what Argo CD's does. A branch and the commit that it points at share a render.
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
	}{sources, r.Revisions, r.Project, r.Namespace, r.Cluster, r.Settings})
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Render returns an Application's manifests, as they were last rendered unless that is too long ago.
func (c *Cache) Render(app string, request Request) (*Render, error) {
	key, now := request.key(), c.host.Now()
	last, found := c.find(app, key)
	if found && request.MaxAge > 0 {
		if last.Failures == 0 && (c.readOnly || now.Sub(last.At) < request.MaxAge) {
			return c.make(app, request, last)
		}
		if last.Failures >= failuresBeforePause && !c.readOnly && now.Sub(last.At) < pause {
			return nil, source.Blame(last.Source, len(request.Sources), fmt.Errorf("%s: %s", "Manifest generation error (cached)", last.Error))
		}
	}
	if c.readOnly {
		return c.make(app, request, entry{Keys: []string{key}, At: now})
	}
	next := entry{Keys: []string{key}, Nonce: c.host.Rand("render", app), At: now}
	render, err := c.make(app, request, next)
	if err == nil {
		request.Revisions = render.Revisions()
		next.Keys = slices.Compact(append(next.Keys, request.key()))
	} else if fault, ok := errors.AsType[*source.Error](err); ok && source.Missing(err) == nil {
		next.Failures, next.Error, next.Source = last.Failures%failuresBeforePause+1, fault.Err.Error(), fault.Source
	} else {
		return nil, err
	}
	entries, _ := c.renders.Get("", app)
	entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return slices.Contains(e.Keys, key) })
	c.renders.Put("", app, append([]entry{next}, entries[:min(len(entries), entriesPerApp-1)]...))
	return render, err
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

// make returns the render that an entry stands for.
func (c *Cache) make(app string, request Request, e entry) (*Render, error) {
	for _, render := range c.made[app] {
		if render.key == e.Keys[0] && render.nonce == e.Nonce {
			return render, nil
		}
	}
	request.Nonce, request.Time = e.Nonce, e.At
	render := &Render{At: e.At, key: e.Keys[0], nonce: e.Nonce}
	var err error
	c.host.Unlocked(func() { render.Sources, err = c.service.Render(request.Request) })
	if err != nil {
		return nil, err
	}
	made := c.made[app]
	c.made[app] = append([]*Render{render}, made[:min(len(made), madePerApp-1)]...)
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
