// Package guard runs the renderers in worker processes, so that a source which recurses, loops or allocates without
// end fails alone. Engines render only through this package.
//
// A worker holds no files and no credentials. It asks its parent for each file and each download, so the parent's
// record of the files read is complete even if the worker is stopped.
package guard

import (
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/directory"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/kustomize"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/substitute"
	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

// DefaultLimits are the limits on one render. The time is Argo CD's.
var DefaultLimits = worker.Limits{Time: 90 * time.Second, Memory: 1 << 30, Stack: 256 << 20}

// Source is a directory to render. The error of each method is a [*render.Error]. Even after an error, a
// [render.Result] has its UsedSeed and APIUse.
type Source struct {
	Files   *filetree.Tree
	Dir     string
	Fetcher render.Fetcher
	Limits  worker.Limits
	// CacheDir, if set, is a folder in which outcomes are kept for later runs of the program.
	CacheDir string
}

// Helm runs [helm.Render].
func (s Source) Helm(options helm.Options) (render.Result, error) {
	done, err := s.run(task{Helm: &options})
	return done.Result, err
}

// HelmRelease runs [helm.RenderRelease].
func (s Source) HelmRelease(options helm.ReleaseOptions) (helm.Rendered, error) {
	done, err := s.run(task{HelmRelease: &options})
	return done.Release, err
}

// Kustomize runs [kustomize.Build].
func (s Source) Kustomize(options kustomize.Options) (render.Result, error) {
	done, err := s.run(task{Kustomize: &options})
	return done.Result, err
}

// Substitute runs [substitute.All], whose output can be exponentially longer than its input.
func (s Source) Substitute(options substitute.Options) ([]substitute.Result, error) {
	done, err := s.run(task{Substitute: &options})
	return done.Substituted, err
}

// Directory runs [directory.Render]. It needs no worker for a small directory of plain manifests.
func (s Source) Directory(options directory.Options) (render.Result, error) {
	// Matching a glob can take exponential time.
	if options.Include == "" && options.Exclude == "" || options.NamesOneFile() {
		files := &plainTree{Tree: s.Files}
		if result, err := directory.Render(files, s.Dir, options); !files.refused {
			return result, err
		}
	}
	done, err := s.run(task{Directory: &options})
	return done.Result, err
}

// CheckHelmValues runs [helm.CheckValues].
func (s Source) CheckHelmValues(flags helm.ValueFlags) ([][]string, error) {
	done, err := s.run(task{HelmValues: &helm.Options{ValueFlags: flags}})
	return done.UnknownKeys, err
}

// CheckKustomizeValues runs [kustomize.CheckValues].
func (s Source) CheckKustomizeValues() ([]kustomize.ValuesFile, error) {
	done, err := s.run(task{KustomizeValues: true})
	return done.ValuesFiles, err
}

// task is what a worker is asked to do.
type task struct {
	Dir         string
	NoShortcuts bool

	// Exactly one of these is set.
	Helm, HelmValues *helm.Options
	HelmRelease      *helm.ReleaseOptions
	Kustomize        *kustomize.Options
	KustomizeValues  bool
	Substitute       *substitute.Options
	Directory        *directory.Options
}

// environment returns the task's seed and time, or nil if its kind has none.
func (t task) environment() *helm.Environment {
	switch {
	case t.Helm != nil:
		return &t.Helm.Environment
	case t.HelmRelease != nil:
		return &t.HelmRelease.Environment
	case t.Kustomize != nil:
		return &t.Kustomize.HelmEnvironment
	}
	return nil
}

// outcome has the error of a task, or the result of its kind. Result.UsedSeed is set for every kind, and after an error.
type outcome struct {
	Err         *render.Error
	Result      render.Result
	Release     helm.Rendered
	UnknownKeys [][]string
	ValuesFiles []kustomize.ValuesFile
	Substituted []substitute.Result
}

var pool = worker.NewPool("render", runTask)

func init() { pool.ServeIfWorker() }

func (s Source) run(t task) (outcome, error) {
	t.Dir, t.NoShortcuts = s.Dir, !shortcuts.Enabled()
	done, err := s.runCached(t)
	if _, exceeded := errors.AsType[*worker.LimitError](err); exceeded {
		return outcome{}, render.NewError(render.LimitExceeded, fmt.Errorf("rendering %w", err))
	} else if err != nil {
		// The source may well be correct.
		return outcome{}, render.NewError(render.Unfinished, fetch.Missingf(fetch.NotModelled, s.Dir, "rendering did not finish: %w", err))
	}
	if done.Err != nil {
		return done, done.Err
	}
	return done, nil
}

// runInWorker passes each of the worker's questions, with its answer, to record.
func (s Source) runInWorker(t task, record func(question, answer)) (outcome, error) {
	files := s.newFileServer()
	return pool.Run(s.Limits, t, func(asked *worker.Question) any {
		var questions []question
		if err := asked.Decode(&questions); err != nil {
			return []answer{{Err: copyError(err)}}
		}
		var answers []answer
		for size := 0; len(answers) < len(questions) && size < maxBatchSize; {
			q := questions[len(answers)]
			a := files.answer(q, asked.Wait)
			record(q, a)
			answers, size = append(answers, a), size+len(a.Content)
		}
		return answers
	})
}

// runTask runs in a worker.
func runTask(t task, parent *worker.Parent) (done outcome) {
	if t.NoShortcuts {
		defer shortcuts.Disable()()
	}
	fetcher := fileClient{parent}
	files := fetcher.open(treeRef{})
	usedSeed, apiUse := false, render.APIUse{}
	if environment := t.environment(); environment != nil {
		environment.OnSeedUse, environment.APIUse = func() { usedSeed = true }, &apiUse
	}
	var err error
	switch {
	case t.Helm != nil:
		done.Result, err = helm.Render(files, t.Dir, *t.Helm, fetcher)
	case t.HelmRelease != nil:
		done.Release, err = helm.RenderRelease(files, t.Dir, *t.HelmRelease, fetcher)
	case t.HelmValues != nil:
		done.UnknownKeys, err = helm.CheckValues(files, t.Dir, t.HelmValues.ValueFlags, fetcher)
	case t.Kustomize != nil:
		done.Result, err = kustomize.Build(files, t.Dir, *t.Kustomize, fetcher)
	case t.Substitute != nil:
		done.Substituted = substitute.All(*t.Substitute)
	case t.KustomizeValues:
		done.ValuesFiles, err = kustomize.CheckValues(files, t.Dir, fetcher)
	default:
		done.Result, err = directory.Render(files, t.Dir, *t.Directory)
	}
	done.Result.UsedSeed, done.Result.APIUse, done.Release.APIUse = usedSeed, apiUse, apiUse
	if err != nil && !errors.As(err, &done.Err) {
		done.Err = render.NewError(render.BuildFailed, err)
	}
	return done
}
