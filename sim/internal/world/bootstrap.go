package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// warmUp is how long before its start time a world is created, so that its own pods are running by then.
const warmUp = 10 * time.Second

// templates caches newly bootstrapped worlds by their start time.
var templates = lru.New[time.Time, *store.View](16)

func (o Origin) withDefaults() (_ Origin, err error) {
	o.Seed = cmp.Or(o.Seed, 1)
	o.Start = cmp.Or(o.Start, time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)).UTC().Truncate(time.Second)
	o.Profile, err = resolveProfile(o.Profile)
	return o, err
}

// New returns a new in-memory world.
func New(origin Origin, config Config) (*World, error) {
	origin, err := origin.withDefaults()
	if err != nil {
		return nil, err
	}
	s, err := bootstrappedStore(origin)
	if err != nil {
		return nil, err
	}
	return openOnStore(s, origin, config)
}

// PrepareTemplate does most of the work of the first [New] with the default start time, so that a caller can do
// something else meanwhile.
func PrepareTemplate() {
	if origin, err := (Origin{}).withDefaults(); err == nil && shortcuts.Enabled() {
		_, _ = bootstrappedStore(origin) // New reports the error
	}
}

// bootstrappedStore returns an in-memory store that holds a new world. As a shortcut, it copies the template
// for the origin's start time, and bootstraps only if there is no template yet.
func bootstrappedStore(origin Origin) (*store.Store, error) {
	if !shortcuts.Enabled() {
		s := store.New()
		return s, bootstrap(s, origin)
	}
	template, err := templates.Fill(origin.Start, func() (*store.View, int, error) {
		s := store.New()
		err := bootstrap(s, origin)
		return s.Published(), 1, err
	})
	if err != nil {
		return nil, err
	}
	s := store.From(template)
	origins(s).Put("", "", origin)
	s.Seal()
	return s, s.Flush()
}

// Open returns the world that is saved at path, or creates a world there. If origin has a seed or a profile, it
// must match the saved world's.
func Open(path string, origin Origin, config Config) (*World, error) {
	complete, err := origin.withDefaults()
	if err != nil {
		return nil, err
	}
	s, err := store.Open(path, apiserver.Decoder(index))
	if err != nil {
		return nil, err
	}
	var w *World
	switch saved, ok := origins(s).Get("", ""); {
	case !ok:
		if err = bootstrap(s, complete); err == nil {
			w, err = openOnStore(s, complete, config)
		}
	case origin.Seed != 0 && origin.Seed != saved.Seed:
		err = fmt.Errorf("%s holds a cluster with seed %d: leave the seed out, or use another folder", path, saved.Seed)
	case origin.Profile != "" && origin.Profile != saved.Profile:
		err = fmt.Errorf("%s holds a cluster with the %s profile: leave the profile out, or use another folder", path, saved.Profile)
	case origin.APIs != nil && !origin.sameCluster(saved):
		err = fmt.Errorf("%s holds a cluster with another Kubernetes version or other facts: leave those out, or use another folder", path)
	default:
		w, err = openOnStore(s, saved, config)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return w, nil
}

const originTable = "origin"

func origins(s *store.Store) store.Records[Origin] { return store.RecordsIn[Origin](s, originTable) }

// bootstrap fills an empty store with the home cluster, its engines and the origin. The objects depend on the
// start time alone: the seed and the profile take effect afterwards.
func bootstrap(s *store.Store, origin Origin) error {
	w, err := openOnStore(s, Origin{Seed: loop.NoJitterSeed, Start: origin.Start}, Config{})
	if err != nil {
		return err
	}
	err = w.Do(func() error {
		if err := w.Home.bootstrap(); err != nil {
			return err
		}
		origins(s).Put("", "", origin)
		return installEngines(w.Home.API)
	})
	if err != nil {
		return fmt.Errorf("creating the cluster: %w", err)
	}
	return w.Loop.AdvanceTo(context.Background(), origin.Start)
}
