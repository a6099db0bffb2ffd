package app

import (
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

func TestTriggerFor(t *testing.T) {
	type app = *api.Application
	annotate := func(kind string) func(app) {
		return func(a app) { a.Annotations = map[string]string{api.AnnotationRefresh: kind} }
	}
	for name, test := range map[string]struct {
		edit      func(app)
		requested refreshLevel
		want      refreshLevel
		hard      bool
	}{
		"nothing":                 {edit: func(app) {}, want: levelNone},
		"an internal request":     {edit: func(app) {}, requested: levelRecent, want: levelRecent},
		"a refresh":               {edit: annotate("normal"), requested: levelTree, want: levelForceResolve},
		"a hard refresh":          {edit: annotate("hard"), want: levelForceResolve, hard: true},
		"another source":          {edit: func(a app) { a.Spec.Source.TargetRevision = "v2" }, want: levelForceResolve},
		"another destination":     {edit: func(a app) { a.Spec.Destination.Namespace = "shop" }, want: levelLatest},
		"a recent comparison":     {edit: func(a app) { a.Status.ReconciledAt = ago(120 * time.Second) }, want: levelNone},
		"an expired comparison":   {edit: func(a app) { a.Status.ReconciledAt = ago(121 * time.Second) }, want: levelLatest},
		"an expired hard refresh": {edit: func(a app) { a.Status.ReconciledAt = ago(2 * time.Hour) }, want: levelLatest, hard: true},
	} {
		t.Run(name, func(t *testing.T) {
			a := drifted()
			test.edit(a)
			got := triggerFor(a, test.requested, settings.Timers{Poll: 2 * time.Minute, HardRefresh: time.Hour}, noon)
			if got.level != test.want || got.hard != test.hard {
				t.Errorf("got %+v, want level %d, hard %t", got, test.want, test.hard)
			}
		})
	}
}
