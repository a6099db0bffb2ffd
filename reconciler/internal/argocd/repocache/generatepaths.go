package repocache

import (
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// With the annotation manifest-generate-paths, Argo CD does not render a commit that changes none of the listed
// paths. It moves the cached manifests of the last revision to the new one, even if the source reads a file that
// has changed.

// inherit returns an entry for a request's revisions that reuses the render of its last revisions, for all sources
// or for some. It returns false if there is nothing to reuse, and may release the world lock.
func (c *Cache) inherit(app string, request Request) (entry, bool) {
	if request.GeneratePaths == nil || request.MaxAge == 0 || c.readOnly || len(request.LastRevisions) != len(request.Sources) {
		return entry{}, false
	}
	earlier := request
	earlier.Revisions = request.LastRevisions
	last, found := c.find(app, earlier.key())
	if !found || last.Failures > 0 || last.expired(c.host.Now(), request.MaxAge) {
		return entry{}, false
	}
	var reused []bool
	c.host.Unlocked(func() { reused = c.reusableSources(request) })
	if !slices.Contains(reused, true) {
		return entry{}, false
	}
	next := entry{Keys: []string{request.key()}, Nonce: last.Nonce, At: last.At, InheritedAt: c.host.Now(), RenderedRevisions: slices.Clone(request.Revisions)}
	renderedRevisions := last.RenderedRevisions
	if renderedRevisions == nil {
		renderedRevisions = request.LastRevisions
	}
	for i := range reused {
		if reused[i] {
			next.RenderedRevisions[i] = renderedRevisions[i]
		}
	}
	if slices.Contains(reused, false) {
		next.Nonce, next.At = c.host.Rand("render", app), c.host.Now()
	}
	return next, true
}

// reusableSources reports for each source whether it can stay at the revision of its last render.
//
// A source that has a ref is read at one revision by all the sources that use it. So if one of them must be
// rendered again, or if the ref source has manifests of its own, they all are.
func (c *Cache) reusableSources(request Request) []bool {
	sources := request.Sources
	// changes reports whether the new revision of source i changes one of the paths of user.
	changes := func(i int, user api.ApplicationSource) bool {
		if request.LastRevisions[i] == request.Revisions[i] {
			return false
		}
		files, err := c.service.ChangedFiles(sources[i], request.LastRevisions[i], request.Revisions[i], request.Credentials.ForProject(request.Project))
		return err != nil || slices.ContainsFunc(files, request.GeneratePaths(user).Match)
	}
	reusable := make([]bool, len(sources))
	for i, src := range sources {
		if src.Ref != "" {
			reusable[i] = src.Path == "" && src.Chart == ""
			continue
		}
		reusable[i] = !changes(i, src) && !slices.ContainsFunc(refsUsedBy(src, sources), func(ref int) bool { return changes(ref, src) })
	}
	for spreading := true; spreading; {
		spreading = false
		for i, src := range sources {
			for _, ref := range refsUsedBy(src, sources) {
				if reusable[i] != reusable[ref] {
					reusable[i], reusable[ref], spreading = false, false, true
				}
			}
		}
	}
	return reusable
}

// refsUsedBy returns the indexes of the sources whose files a Helm source reads as "$ref/path".
func refsUsedBy(user api.ApplicationSource, sources []api.ApplicationSource) (indexes []int) {
	if user.Helm == nil {
		return nil
	}
	files := slices.Clone(user.Helm.ValueFiles)
	for _, parameter := range user.Helm.FileParameters {
		files = append(files, parameter.Path)
	}
	for i, src := range sources {
		if src.Ref != "" && slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, "$"+src.Ref+"/") }) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
