package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// eventuallyInterval is the virtual time between two checks of an eventually step.
const eventuallyEvery = 250 * time.Millisecond

// eventuallyStep advances the clock until all its expectations hold at the same time.
type Eventually struct {
	Within Duration `yaml:"within"`
	Expect Expect   `yaml:"expect,omitempty"`
	Absent Absent   `yaml:"absent,omitempty"`
}

func (e *Eventually) check() error {
	return cmp.Or(need("within", e.Within.Duration > 0), checkPartials(append(e.Expect[:len(e.Expect):len(e.Expect)], e.Absent...)))
}

func (e *Eventually) play(t target) error {
	deadline := t.world.Now().Add(e.Within.Duration)
	for seen := int64(-1); t.world.Now().Before(deadline); {
		if revision := t.world.Store.Published().Revision(); revision != seen {
			if seen = revision; e.Expect.hold(t) && e.Absent.play(t) == nil {
				return nil
			}
		}
		if err := t.world.Advance(t.ctx, min(eventuallyEvery, deadline.Sub(t.world.Now()))); err != nil {
			return err
		}
	}
	err := cmp.Or(e.Expect.play(t), e.Absent.play(t))
	if located := new(Error); errors.As(err, &located) {
		located.Err = fmt.Errorf("after %s, %w", e.Within, located.Err)
	}
	return err
}

// neverStep lists partial objects that no object may match, from this step until the end of the scenario.
type Never []Value

func (n *Never) check() error { return checkPartials(*n) }

func (n *Never) play(t target) error {
	return t.world.Loop.Do(func() {
		look := func(forbidden Value) {
			_, found, _ := t.findIn(t.cluster.API.Reader, forbidden)
			for _, got := range found {
				if t.guards.first == nil && matches(forbidden.Data, got) {
					t.guards.first = errorAt(forbidden.Line, "%s matched at %s, which it never may", refOf(got), t.elapsed(t.world.Loop.Now()))
					t.guards.explain = func() string { return t.historyUntil(refOf(got), t.guards.at) }
					t.guards.at = t.world.Loop.Now()
				}
			}
		}
		for _, forbidden := range *n {
			look(forbidden)
			kind := (&unstructured.Unstructured{Object: forbidden.Data.(object)}).GroupVersionKind().GroupKind()
			t.guards.stops = append(t.guards.stops, t.world.WatchClosely(func(c *world.Cluster, change apiserver.Change) {
				if c == t.cluster && change.Ref.GroupKind() == kind {
					look(forbidden)
				}
			}))
		}
	})
}

// neverChecks is the state of a scenario's never steps. The world lock guards it.
type guards struct {
	stops   []func()
	first   *Error
	at      time.Time
	explain func() string
}

// violation returns an error for the first violation of a never step, or nil if there has been none.
func (g *guards) breach(w *world.World) (err error) {
	if len(g.stops) == 0 {
		return nil
	}
	return w.Do(func() error {
		if g.first == nil {
			return nil
		}
		return errorAt(g.first.Line, "%w%s", g.first.Err, g.explain())
	})
}

func (g *guards) dismiss(w *world.World) {
	for _, stop := range g.stops {
		_ = w.Loop.Do(stop) // it makes no writes, so there is no error to report
	}
}
