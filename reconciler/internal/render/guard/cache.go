package guard

import (
	"errors"
	"sync"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/diskcache"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

// This file is a shortcut: a task that an earlier run has done is not done again. It is safe because a worker knows
// nothing but its task and its parent's answers. The worker's questions are answered again before its outcome is
// reused, so the same files are logged as read, and the same downloads are made or refused.

// caches has a *diskcache.Cache, which may be nil, for each folder.
var caches sync.Map

func (s Source) cache() *diskcache.Cache {
	if s.CacheDir == "" || !shortcuts.Enabled() {
		return nil
	}
	cache, _ := caches.LoadOrStore(s.CacheDir, diskcache.Open(s.CacheDir))
	return cache.(*diskcache.Cache)
}

// runCached returns what a worker would. A task that exceeded a limit or did not finish is never stored.
func (s Source) runCached(t task) (done outcome, err error) {
	cache := s.cache()
	if cache == nil {
		return s.runInWorker(t, func(question, answer) {})
	}
	anySeed, thisSeed, err := s.requests(t)
	if err != nil {
		return outcome{}, err
	}
	for _, request := range [][]byte{anySeed, thisSeed} {
		if request == nil {
			continue
		}
		if stored, found := cache.Get(request, s.newAnswerer); found {
			pool.Prestart() // start a worker now, so that the first render that is not cached need not wait for one
			return done, worker.Unmarshal(stored, &done)
		}
	}
	var transcript diskcache.Transcript
	if done, err = s.runInWorker(t, func(q question, a answer) { transcript.Add(encode(q), encode(a)) }); err != nil {
		return outcome{}, err
	}
	request := anySeed
	if done.Result.UsedSeed {
		request = thisSeed
	}
	cache.Put(request, &transcript, encode(done))
	return done, nil
}

// requests encodes a task without its seed and time, for an outcome that did not use them, and with them. The second
// is nil for a task that has none.
func (s Source) requests(t task) (anySeed, thisSeed []byte, err error) {
	var thisErr error
	if environment := t.environment(); environment != nil {
		thisSeed, thisErr = worker.Marshal([]any{s.Limits, t})
		defer func(original helm.Environment) { *environment = original }(*environment)
		*environment = helm.Environment{HelmVersion: environment.HelmVersion}
	}
	anySeed, err = worker.Marshal([]any{s.Limits, t})
	return anySeed, thisSeed, errors.Join(err, thisErr)
}

// newAnswerer returns a function that answers the encoded questions of one task.
func (s Source) newAnswerer() func([]byte) []byte {
	files := s.newFileServer()
	return func(encoded []byte) []byte {
		var q question
		if worker.Unmarshal(encoded, &q) != nil {
			return nil
		}
		return encode(files.answer(q, func(download func()) { download() }))
	}
}

// encode is for what has passed between a worker and its parent, and so can be encoded.
func encode(value any) []byte {
	encoded, _ := worker.Marshal(value)
	return encoded
}
