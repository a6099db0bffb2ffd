package argocd

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// This file has what a person does for Argo CD during a rehearsal.

// byHand is how a person syncs: with pruning, and trying three more times if the app has no retry policy.
var byHand = engine.SyncOptions{Prune: true, DefaultRetries: 3}

// storedApplications returns, in order, the Applications whose progress passes a test.
func (e *Engine) storedApplications(wanted func(*progress) bool) (apps []apiserver.Object) {
	for _, stored := range e.home().List(api.ApplicationKind, "") {
		if ref := apiserver.RefTo(stored); wanted(e.progress.of(ref)) && !e.reconciler().StatusTooLarge(ref) {
			apps = append(apps, stored)
		}
	}
	return apps
}

// applications decodes the result of [Engine.storedApplications].
func (e *Engine) applications(wanted func(*progress) bool) (apps []*api.Application) {
	for _, stored := range e.storedApplications(wanted) {
		if app, err := api.Decode[api.Application](stored); err == nil { // the diagnosis reports a malformed app
			apps = append(apps, app)
		}
	}
	return apps
}

func refTo(app *api.Application) apiserver.Ref {
	return apiserver.RefIn(api.ApplicationKind, app.Namespace, app.Name)
}

// RequestSyncs syncs each app without automation once for each revision and spec.
func (e *Engine) RequestSyncs() error {
	if !e.progress.outOfSync {
		return nil
	}
	e.progress.outOfSync = false
	for _, app := range e.applications(func(p *progress) bool {
		return p.summary.sync == string(api.OutOfSync) && !p.summary.hasOperation && !p.summary.deleting
	}) {
		if !e.isManual(e.home().Get(refTo(app)), app) {
			continue
		}
		wanted, err := json.Marshal([]any{app.Spec, app.Status.Sync})
		if p := e.progress.of(refTo(app)); err == nil && p.syncedByHand != string(wanted) {
			p.syncedByHand, err = string(wanted), e.world.ArgoCD.Sync(refTo(app), byHand)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Interventions lists the three things that show only when someone steps in.
func (e *Engine) Interventions() []func(context.Context) (bool, error) {
	return []func(context.Context) (bool, error){e.terminateOldSyncs, e.retryAfterWebhooks, e.renderAgain}
}

// terminateOldSyncs ends the syncs that are left over from the base, and that hold the change up.
func (e *Engine) terminateOldSyncs(context.Context) (moved bool, err error) {
	err = e.world.Do(func() error {
		for _, app := range e.applications(func(p *progress) bool { return p.summary.hasOperation }) {
			if state := app.Status.OperationState; state != nil && !state.Phase.Completed() && !state.StartedAt.After(e.began.Add(-time.Second)) {
				e.progress.of(refTo(app)).blocked, moved = state, true
				if err := e.world.ArgoCD.Terminate(refTo(app)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return moved, err
}

// retryAfterWebhooks starts again the syncs that are stuck for having come before a webhook's pods. That
// happens in a new cluster, and not in one that is running.
func (e *Engine) retryAfterWebhooks(ctx context.Context) (moved bool, err error) {
	if e.revision.Stage == assume.Change || e.emptyCluster {
		return false, nil
	}
	var stuck []apiserver.Ref
	err = e.world.Do(func() error {
		for _, app := range e.applications(func(p *progress) bool { return p.summary.hasOperation && !p.retried }) {
			if ref := refTo(app); e.cameBeforeWebhook(app) {
				stuck, e.progress.of(ref).retried = append(stuck, ref), true
				e.progress.retriedAfterWebhooks = append(e.progress.retriedAfterWebhooks, e.nameOf(ref))
				if err := e.world.ArgoCD.Terminate(ref); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil || len(stuck) == 0 {
		return false, err
	}
	if err := e.world.Advance(ctx, 5*time.Second); err != nil {
		return false, err
	}
	return true, e.world.Do(func() error {
		for _, ref := range stuck {
			if e.progress.of(ref).summary.hasOperation { // Argo CD has been quicker
				continue
			}
			if err := e.world.ArgoCD.Sync(ref, byHand); err != nil {
				return err
			}
		}
		return nil
	})
}

// cameBeforeWebhook reports whether an app's cluster has webhooks, and now accepts an object that it refused.
func (e *Engine) cameBeforeWebhook(app *api.Application) bool {
	refused := refusedIn(app.Status.OperationState)
	if len(refused) == 0 || !e.hasWebhooks(e.reconciler().Destination(app.Spec.Destination)) {
		return false
	}
	answers, err := e.reconciler().DryRun(refTo(app), func(ref apiserver.Ref) bool {
		return slices.ContainsFunc(refused, func(r api.ResourceResult) bool { return r.Kind == ref.Kind && r.Name == ref.Name })
	})
	return err == nil && slices.ContainsFunc(answers, func(answer reconciler.DryRunResult) bool { return answer.Err == nil })
}

func (e *Engine) hasWebhooks(server string) bool {
	for _, cluster := range e.world.Clusters() {
		for _, kind := range []string{"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"} {
			if cluster.Server == server && len(cluster.API.List(schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: kind}, "")) > 0 {
				return true
			}
		}
	}
	return false
}

// refusedIn returns the results of the objects that a sync could not apply. The sync may be nil.
func refusedIn(state *api.OperationState) []api.ResourceResult {
	if state == nil || state.SyncResult == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(state.SyncResult.Resources), func(r api.ResourceResult) bool { return r.Status != api.ResultSyncFailed })
}

// renderAgain has the charts and kustomizations rendered anew, as happens at each commit, to find those that
// never give the same objects twice.
func (e *Engine) renderAgain(ctx context.Context) (moved bool, err error) {
	before := e.progress.lastChange
	err = e.world.Do(func() error {
		e.progress.rerendering = true
		for _, stored := range e.storedApplications(func(p *progress) bool { return p.summary.sync == string(api.Synced) && p.heals < enoughHeals }) {
			ref := apiserver.RefTo(stored)
			sourceType, _, _ := unstructured.NestedString(stored.(*unstructured.Unstructured).Object, "status", "sourceType")
			if api.SourceType(sourceType) == api.SourceDirectory || !e.reconciler().HardRefreshMayDiffer(ref) {
				continue
			}
			if err := e.world.ArgoCD.Refresh(ref, true); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = e.world.Advance(ctx, time.Second)
	}
	e.progress.rerendering = false
	return e.progress.lastChange.After(before), err
}
