package kustomization

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/guard"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/kustomize"
)

// These caches are shortcuts. A build depends only on its options and on what it read, and the work after it only on the
// build and on postBuildInputs, so every world in the process can share them.
var (
	outputs = lru.New[hash, []*output](maxCachedObjects)
	results = lru.New[resultKey, *built](maxCachedObjects)
)

const (
	maxCachedObjects = 50_000
	// cachedVersions is how many outputs are kept for one path with the same options.
	cachedVersions = 4
)

type hash [sha256.Size]byte

func hashOf(parts ...any) hash {
	text, _ := json.Marshal(parts) // plain data cannot fail to encode
	return sha256.Sum256(text)
}

// output is the outcome of kustomize build, with what it depended on.
type output struct {
	render.Result
	err       error
	log       filetree.Log
	reads     filetree.Paths
	downloads []download
}

// kustomizeCached builds a directory, unless an earlier build read the same files. A commit therefore builds only the
// Kustomizations that it touches. It may release the world lock.
func (c *Controller) kustomizeCached(dir guard.Source, options kustomize.Options) *output {
	key := hashOf(dir.Dir, options)
	var older []*output
	if shortcuts.Enabled() {
		older, _ = outputs.Get(key)
	}
	if i := slices.IndexFunc(older, func(o *output) bool { return c.isCurrent(o, dir) }); i >= 0 {
		return older[i]
	}
	var newest *output
	c.env.Host.Unlocked(func() { newest = runKustomize(dir, options) })
	if isRepeatable(newest.err) && !slices.ContainsFunc(newest.downloads, download.failed) {
		kept, weight := append([]*output{newest}, older[:min(len(older), cachedVersions-1)]...), 0
		for _, o := range kept {
			weight += len(o.Manifests) + 1
		}
		outputs.Put(key, kept, weight)
	}
	return newest
}

func runKustomize(dir guard.Source, options kustomize.Options) *output {
	recorder := &downloadRecorder{Fetcher: dir.Fetcher}
	dir.Fetcher = recorder
	result, err := dir.Kustomize(options)
	log := dir.Files.Log()
	return &output{result, err, log, log.Paths(), recorder.downloads}
}

// isRepeatable reports whether the same inputs would give the same error again. A missing input may turn up later.
func isRepeatable(err error) bool { return fetch.AsMissing(err) == nil }

// isCurrent reports whether a build of a directory would have the same outcome as an earlier one.
func (c *Controller) isCurrent(o *output, dir guard.Source) bool {
	current := dir.Files.Matches(o.log)
	if current && len(o.downloads) > 0 {
		c.env.Host.Unlocked(func() {
			current = !slices.ContainsFunc(o.downloads, func(d download) bool { return d.repeat(dir.Fetcher) != d })
		})
	}
	return current
}

// download is a remote file or base, with the hash of what it was.
type download struct {
	isFile   bool
	url, ref string
	content  string // empty if the download failed
}

func (d download) failed() bool { return d.content == "" }

func (d download) repeat(fetcher render.Fetcher) download {
	recorder := &downloadRecorder{Fetcher: fetcher}
	if d.isFile {
		_, _ = recorder.Get(d.url) // a failure is recorded too
	} else {
		_, _ = recorder.Checkout(d.url, d.ref) // as above
	}
	return recorder.downloads[0]
}

// downloadRecorder notes what a build downloads.
type downloadRecorder struct {
	render.Fetcher
	downloads []download
}

func (r *downloadRecorder) Get(url string) ([]byte, error) {
	d := download{isFile: true, url: url}
	content, err := r.Fetcher.Get(url)
	if err == nil {
		d.content = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	r.downloads = append(r.downloads, d)
	return content, err
}

func (r *downloadRecorder) Checkout(url, ref string) (filetree.FS, error) {
	d := download{url: url, ref: ref}
	files, err := r.Fetcher.Checkout(url, ref)
	if err == nil {
		d.content = files.Hash().String()
	}
	r.downloads = append(r.downloads, d)
	return files, err
}

type resultKey struct {
	output *output
	inputs hash
}

// postBuildCached may release the world lock.
func (c *Controller) postBuildCached(dir guard.Source, o *output, inputs postBuildInputs) *built {
	key := resultKey{o, hashOf(inputs)}
	result, cached := results.Get(key)
	if cached && shortcuts.Enabled() {
		return result
	}
	c.env.Host.Unlocked(func() { result = inputs.postBuild(dir, o) })
	if isRepeatable(result.err) {
		results.Put(key, result, 2*len(o.Manifests)+1)
	}
	return result
}
