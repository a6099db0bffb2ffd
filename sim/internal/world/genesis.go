package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/utils/lru"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// warmUp is how long before its start a world is created, so that its own pods are running by then.
const warmUp = 10 * time.Second

// installed keeps, by their start, recent worlds as [install] left them. The next with the same start begins as a copy.
var installed = lru.New(16)

func (o Origin) withDefaults() (Origin, error) {
	o.Seed = cmp.Or(o.Seed, 1)
	o.Start = cmp.Or(o.Start, time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)).UTC().Truncate(time.Second)
	o.Profile = cmp.Or(o.Profile, reconciler.Strict)
	if o.Profile != reconciler.Strict && o.Profile != reconciler.Stock {
		return o, fmt.Errorf("unknown profile %q: use strict or stock", o.Profile)
	}
	return o, nil
}

// New returns a world that lives in memory.
func New(origin Origin, config Config) (*World, error) {
	origin, err := origin.withDefaults()
	if err != nil {
		return nil, err
	}
	first, ok := installed.Get(origin.Start)
	if !ok {
		s := store.New()
		if err := install(s, origin); err != nil {
			return nil, err
		}
		first = s.Published()
		installed.Add(origin.Start, first)
	}
	s := store.From(first.(*store.View))
	origins(s).Put("", "", origin)
	s.Seal()
	if err := s.Flush(); err != nil {
		return nil, err
	}
	return attach(s, origin, config)
}

// Open returns the world that is saved at path, or a new one that is saved
// there. A seed or a profile that is given must be the saved world's own.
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
		if err = install(s, complete); err == nil {
			w, err = attach(s, complete, config)
		}
	case origin.Seed != 0 && origin.Seed != saved.Seed:
		err = fmt.Errorf("%s holds a cluster with seed %d: leave the seed out, or use another folder", path, saved.Seed)
	case origin.Profile != "" && origin.Profile != saved.Profile:
		err = fmt.Errorf("%s holds a cluster with the %s profile: leave the profile out, or use another folder", path, saved.Profile)
	default:
		w, err = attach(s, saved, config)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return w, nil
}

const originTable = "origin"

func origins(s *store.Store) store.Records[Origin] { return store.RecordsIn[Origin](s, originTable) }

// install puts a cluster and Argo CD into an empty store, beside their origin.
// What it makes depends on the start alone: the seed and the profile apply from then on.
func install(s *store.Store, origin Origin) error {
	w, err := attach(s, Origin{Seed: loop.NoJitterSeed, Start: origin.Start, Profile: reconciler.Strict}, Config{})
	if err != nil {
		return err
	}
	err = w.Do(func() error {
		if err := w.Home.bootstrap(); err != nil {
			return err
		}
		origins(s).Put("", "", origin)
		return reconciler.Install(w.Home.API)
	})
	if err != nil {
		return fmt.Errorf("creating the cluster: %w", err)
	}
	return w.Loop.AdvanceTo(context.Background(), origin.Start)
}
