package source

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/guard"
)

// job is the render of one source.
type job struct {
	*Request
	service *Service
	// ctx ends when timer fires. The timer covers the work before the renderer, which has limits of its own.
	ctx   context.Context
	timer *time.Timer
	src   api.ApplicationSource
	// checkout is the source's own files.
	checkout
	// refSources has the checkouts of the other sources that this one refers to, by "$name".
	refSources map[string]checkout
	// typeFile is the file whose name gives the source its type. It is in the cache key, and not in the log of reads.
	typeFile string
	notices  []string
	used     usedInputs
	// uncacheable is set if the outcome depends on something that used cannot describe.
	uncacheable bool

	// mu guards opened, because a render that has timed out may still be running when its reads are collected.
	mu sync.Mutex
	// opened has every checkout in the order of opening: the source's own, its ref sources, and then remote bases.
	opened []checkout
}

// renderSource renders the source at an index. If that fails, the result still has its Reads.
func (s *Service) renderSource(request *Request, i int) (Rendered, error) {
	j := &job{Request: request, service: s, src: request.Sources[i]}
	if isRefOnly(j.src) {
		return Rendered{Revision: request.Revisions[i]}, nil
	}
	var err error
	if j.checkout, err = j.track(s.checkout(j.src, request.Revisions[i], request.Credentials)); err == nil {
		j.refSources, err = j.checkoutRefSources()
	}
	if err != nil {
		return Rendered{Reads: j.readsSoFar()}, err
	}
	dir := "."
	if repoTypeOf(j.src) != helmRepo {
		dir = path.Clean(j.src.Path)
	}
	j.typeFile = findTypeFile(j.files, dir, j.Settings)
	return j.renderCached()
}

// track records a checkout, so that its reads are reported. It returns its arguments.
func (j *job) track(c checkout, err error) (checkout, error) {
	if c.files == nil {
		return c, err
	}
	if typed, ok := errors.AsType[*fetch.Error](err); ok && typed.Failure == fetch.SymlinkOutside {
		// An escaping symlink anywhere in the repository fails the render, so record the symlink as an input.
		_, _ = c.files.Stat(typed.Subject)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.opened = append(j.opened, c)
	return c, err
}

// readsSoFar returns the reads of each opened checkout, in the same order and not merged.
func (j *job) readsSoFar() []Reads {
	j.mu.Lock()
	defer j.mu.Unlock()
	reads := make([]Reads, len(j.opened))
	for i, c := range j.opened {
		reads[i] = c.reads(c.files.Log().Paths())
	}
	return reads
}

// render returns the source's type, manifests and notices.
func (j *job) render() (Rendered, error) {
	dir := "."
	var err error
	if repoTypeOf(j.src) != helmRepo {
		if dir, err = appDir(j.files, j.src.Path); err != nil {
			return Rendered{}, err
		}
	}
	var sourceType api.SourceType
	if j.src, sourceType, err = detectSourceType(j.files, dir, j.typeFile, j.src, j.Request); err != nil {
		return Rendered{}, err
	}
	j.src = expandSource(j.src, j.expandEnv)
	if j.checksValues {
		checked, err := j.checkValues(sourceType, dir)
		return Rendered{checkedValues: checked}, err
	}

	result, err := j.runRenderer(sourceType, dir)
	j.used.seed, j.used.apiVersions = j.used.seed || result.UsedSeed, result.APIUse
	if err != nil {
		return Rendered{}, err
	}
	for _, notice := range result.Notices {
		j.addNotice(notice)
	}
	manifests, err := render.Flatten(result.Manifests)
	return Rendered{
		Type: sourceType, Manifests: slices.Clip(manifests), Notices: slices.Clip(j.notices), AbsentAPIs: result.AbsentAPIs,
		UsedSeed: j.used.seed, usedHelm: result.UsedHelm,
	}, rewordRenderError(err, (*render.Error).Error)
}

func (j *job) runRenderer(sourceType api.SourceType, dir string) (render.Result, error) {
	switch sourceType {
	case api.SourceHelm:
		return j.renderHelm(dir)
	case api.SourceKustomize:
		return j.renderKustomize(dir)
	case api.SourcePlugin:
		name := cmp.Or(j.src.Plugin.Name, "(found by discovery)")
		return render.Result{}, fetch.Missingf(fetch.Plugin, name,
			"config management plugin %s is never run by gitopsim; point the app at the manifests that the plugin would make", name)
	default:
		return j.renderDirectory(dir)
	}
}

// guarded returns the renderers for a directory of the source, and leaves the time limit to them.
func (j *job) guarded(dir string) guard.Source {
	j.timer.Stop()
	return guard.Source{Files: j.files, Dir: dir, Fetcher: j, Limits: j.service.limits, CacheDir: j.service.network.RenderCacheDir()}
}

func (j *job) addNotice(text string) {
	if !slices.Contains(j.notices, text) {
		j.notices = append(j.notices, text)
	}
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
