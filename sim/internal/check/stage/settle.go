package stage

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
)

const (
	// glance is how often the person looks at the apps.
	glance = 5 * time.Second
	// patience is how often a person tries a failed sync again, if its app has no retry policy.
	patience = 3
)

// Play lets the act run until it has settled or reached the horizon. Progress hears how long it has lasted.
func (s *Stage) Play(ctx context.Context, progress func(time.Duration)) error {
	if err := s.settle(ctx, progress); err != nil {
		return err
	}
	// What follows shows only when someone steps in, so each is tried once all is quiet.
	for _, intervene := range []func(context.Context) (bool, error){s.unblock, s.outwait, s.probe} {
		moved, err := intervene(ctx)
		if moved && err == nil {
			err = s.settle(ctx, progress)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle waits for the same quiet as the world's own, but only of the apps: a fight, a crash loop
// or a CronJob never ends. And it stops to look, since a person syncs what is not automated.
func (s *Stage) settle(ctx context.Context, progress func(time.Duration)) error {
	end := s.World.Now().Add(s.horizon)
	for done := false; !done; {
		if err := s.World.Advance(ctx, glance); err != nil {
			return err
		}
		err := s.World.Do(func() error {
			done = !s.World.Loop.Now().Before(end) || s.settled(end)
			if done || !s.stirred {
				return nil
			}
			waiting := s.waiting
			s.waiting, s.stirred = nil, false
			return errors.Join(s.place(waiting), s.syncByHand())
		})
		if err != nil {
			return err
		}
		progress(s.World.Now().Sub(s.Began))
	}
	return nil
}

func (s *Stage) settled(horizon time.Time) bool {
	now := s.World.Loop.Now()
	if now.Sub(s.moved) < s.World.QuietPeriod() {
		return false
	}
	for _, p := range s.apps {
		if p.busy() {
			return false
		}
	}
	// A timer that is far off, such as a Job's time to live, may yet move an app.
	return !slices.ContainsFunc(s.World.Loop.Pending(math.MaxInt), func(t loop.Timer) bool {
		return t.Controller != "argocd" && t.Due.Sub(now) > time.Minute && t.Due.Before(horizon)
	})
}

// applications returns those whose progress is wanted, in order.
func (s *Stage) applications(wanted func(*Progress, *unstructured.Unstructured) bool) (apps []*api.Application) {
	for _, stored := range s.World.Home.API.List(api.ApplicationKind, "") {
		if wanted(s.Progress(apiserver.RefTo(stored)), stored.(*unstructured.Unstructured)) {
			if app, err := api.Decode[api.Application](stored); err == nil {
				apps = append(apps, app)
			}
		}
	}
	return apps
}

// syncByHand syncs each app without automation once for each revision and spec, and prunes.
func (s *Stage) syncByHand() error {
	for _, app := range s.applications(func(p *Progress, _ *unstructured.Unstructured) bool {
		return p.outline.sync == string(api.OutOfSync) && !p.outline.requested && !p.outline.deleting
	}) {
		if !s.Manual(app) {
			continue
		}
		wanted, err := json.Marshal([]any{app.Spec, app.Status.Sync})
		if p := s.Progress(RefTo(app)); err == nil && p.tried != string(wanted) {
			p.tried = string(wanted)
			err = s.sync(app)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) sync(app *api.Application) error {
	return s.World.ArgoCD.Sync(RefTo(app), engine.SyncOptions{Prune: true, DefaultRetries: patience})
}

// Manual reports whether only a person syncs an app: neither Argo CD, nor its set's RollingSync. It needs the turn.
func (s *Stage) Manual(app *api.Application) bool {
	if owner := metav1.GetControllerOf(app); owner != nil {
		set, ok := s.World.Home.API.Get(apiserver.RefIn(api.ApplicationSetKind, app.Namespace, owner.Name)).(*unstructured.Unstructured)
		if ok {
			if strategy, _, _ := unstructured.NestedString(set.Object, "spec", "strategy", "type"); strategy == "RollingSync" {
				return false
			}
		}
	}
	return !app.Spec.SyncPolicy.IsAutomated()
}

// RefTo names an Application.
func RefTo(app *api.Application) apiserver.Ref {
	return apiserver.RefIn(api.ApplicationKind, app.Namespace, app.Name)
}
