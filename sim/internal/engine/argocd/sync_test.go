package argocd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

func TestHoldSync(t *testing.T) {
	var w testWorld
	var asked []time.Time
	w = newWorld(t, world.Config{HoldSync: func(app apiserver.Ref) bool {
		if asked = append(asked, w.Loop.Now()); len(asked) < 3 {
			return true
		}
		w.ArgoCD.Reconciler.Render(&api.Application{})
		_, err := w.Home.API.Client("test").Patch(app, apiserver.Patch{Type: types.MergePatchType, Data: []byte(`{"metadata":{"labels":{"a":"b"}}}`)})
		return err != nil
	}})
	w.commit(files{"app/a.yaml": configMap("a")})
	w.apply(application(fromApp + toHome + automated))
	if w.advance(1500 * time.Millisecond); w.app().Operation == nil || w.app().Status.OperationState != nil || w.get(configMapRef("a")) != nil {
		t.Fatalf("the held app is %+v", w.app())
	}
	w.advance(time.Minute)
	if len(asked) != 3 || asked[2].Sub(asked[0]) != 2*time.Second {
		t.Errorf("HoldSync was called at %v", asked)
	}
	if app := w.app(); app.Status.Sync.Status != api.Synced || app.Labels["a"] != "b" {
		t.Errorf("the released app is %+v", app)
	}
}

func TestOpenSyncWindows(t *testing.T) {
	window := func(kind, schedule, duration, more string) string {
		return fmt.Sprintf("{kind: %s, schedule: '%s', duration: %s, applications: ['*'], %s}", kind, schedule, duration, more)
	}
	for name, c := range map[string]struct {
		windows           string
		automated, manual bool
	}{
		"at night":        {window("allow", "0 22 * * *", "1h", "timeZone: Asia/Tokyo"), true, true},
		"once a year":     {window("allow", "0 0 24 12 *", "1m", ""), true, true},
		"a freeze":        {window("deny", "0 0 1 1 *", "720h", ""), true, true},
		"always denied":   {window("deny", "* * * * *", "24h", ""), false, false},
		"only by hand":    {window("deny", "* * * * *", "24h", "manualSync: true"), false, true},
		"denied whenever": {window("allow", "0 22 * * *", "1h", "") + "," + window("deny", "0 21 * * *", "3h", ""), false, false},
		"a gap":           {window("allow", "0 22 * * *", "1h", "") + "," + window("deny", "0 21 * * *", "119m", ""), true, true},
		"malformed":       {window("allow", "never", "1h", ""), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, world.Config{OpenSyncWindows: true})
			w.commit(files{"app/a.yaml": configMap("a")})
			w.apply("{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default, namespace: argocd}, spec: {syncWindows: [" + c.windows + "]}}")
			w.apply(application(fromApp + toHome + automated))
			w.advance(5 * time.Second)
			app := w.app()
			if synced := app.Status.Sync.Status == api.Synced; synced != c.automated {
				t.Errorf("the app is %s", app.Status.Sync.Status)
			}
			w.with(func(r *reconciler.Reconciler) {
				if got, err := r.Windows(app); got.Automated != c.automated || got.Manual != c.manual || (err != nil) != (name == "malformed") {
					t.Errorf("the windows are %+v, %v", got, err)
				}
				if err := w.ArgoCD.Sync(shop, engine.SyncOptions{}); err != nil && c.manual {
					t.Error(err)
				}
			})
			if w.advance(5 * time.Second); (w.get(configMapRef("a")) != nil) != c.manual {
				t.Errorf("after a manual sync the operation is %+v", w.app().Status.OperationState)
			}
		})
	}
}

func TestAStatusThatIsTooLarge(t *testing.T) {
	// The status repeats each object's name, so long names reach the limit with few objects.
	roles := func(count int) files {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: r%d-%s}\n", i, strings.Repeat("x", 20_000))
		}
		return files{"app/roles.yaml": text.String()}
	}
	for name, c := range map[string]struct {
		count int
		syncs bool
	}{"the comparison": {100, false}, "the result of the sync": {40, true}} {
		t.Run(name, func(t *testing.T) {
			var notices []string
			w := newWorld(t, world.Config{OnNotice: func(notice world.Notice) { notices = append(notices, notice.Text) }})
			w.commit(roles(c.count))
			w.apply(application(fromApp + toHome + automated))
			must(t, w.Settle(t.Context(), 10*time.Minute))
			w.commit(files{"README.md": "unrelated"})
			w.advance(20 * time.Minute)

			app := w.app()
			if conditions := app.Status.Conditions; len(conditions) != 1 || !conditions[0].Type.IsError() || !strings.Contains(conditions[0].Message, reconciler.MaxObjectSize) {
				t.Errorf("the conditions are %+v", conditions)
			}
			if state := app.Status.OperationState; app.Operation != nil || (state != nil) != c.syncs || c.syncs && state.Phase != api.OperationError {
				t.Errorf("the operation is %+v, in the state %+v", app.Operation, state)
			}
			if !slices.ContainsFunc(notices, func(text string) bool { return strings.Contains(text, reconciler.MaxObjectSize) }) {
				t.Errorf("the notices are %q", notices)
			}
			w.with(func(r *reconciler.Reconciler) {
				if failures := strings.Count(fmt.Sprint(r.Log()), "request is too large"); failures != 1 || !r.StatusTooLarge(shop) {
					t.Errorf("%d writes failed, and StatusTooLarge is %t", failures, r.StatusTooLarge(shop))
				}
			})

			w.commit(roles(2))
			w.advance(10 * time.Minute)
			if status := w.app().Status; status.Sync.Status != api.Synced || len(status.Conditions) > 0 {
				t.Errorf("with fewer objects the app is %s, with the conditions %+v", status.Sync.Status, status.Conditions)
			}
		})
	}
}

func TestASourceCacheChangesNoDigest(t *testing.T) {
	digest := func(sources engine.Sources) string {
		w := newWorld(t, world.Config{Sources: sources})
		w.commit(files{"app/Chart.yaml": chartYAML("shop"), "app/templates/a.yaml": configMap("a") + "data: {a: x{{ randAlphaNum 8 }}}", "plain/a.yaml": configMap("b")})
		w.apply(application(fromApp + toHome + automated))
		w.advance(time.Minute)
		w.apply(application("source: {repoURL: '" + shopURL + "', path: plain}, " + toHome + automated))
		w.advance(time.Minute)
		return w.Digest()
	}
	cache := reconciler.NewSourceCache()
	defer cache.Wait()
	if want := digest(engine.Sources{}); digest(engine.Sources{Cache: cache}) != want || digest(engine.Sources{Cache: cache}) != want {
		t.Error("the digest depends on the cache")
	}
}
