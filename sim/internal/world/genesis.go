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
	"github.com/gitopsim/gitopsim/store"
)

// warmUp is how long before its start a world is created, so that its own pods are running by then.
const warmUp = 10 * time.Second

// newborn keeps the first state of recent worlds. A world is a function of its
// origin, so the next with the same origin starts as a copy.
var newborn = lru.New(16)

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
	first, ok := newborn.Get(origin)
	if !ok {
		w, err := create(store.New(), origin, Config{})
		if err != nil {
			return nil, err
		}
		first = w.Store.Published()
		newborn.Add(origin, first)
	}
	return attach(store.From(first.(*store.View)), origin, config)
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
		w, err = create(s, complete, config)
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

func create(s *store.Store, origin Origin, config Config) (*World, error) {
	w, err := attach(s, origin, config)
	if err != nil {
		return nil, err
	}
	err = w.Do(func() error {
		if err := w.Home.bootstrap(); err != nil {
			return err
		}
		origins(s).Put("", "", origin)
		return reconciler.Install(w.Home.API)
	})
	if err != nil {
		return nil, fmt.Errorf("creating the cluster: %w", err)
	}
	if err := w.Loop.AdvanceTo(context.Background(), origin.Start); err != nil {
		return nil, err
	}
	return w, w.Loop.Do(w.Loop.ForgetPast)
}
