//go:build conformance

package web

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

const neverReady = `{apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: stuck}, spec: {image: stuck, neverReady: true}}`

// refusedManifests change the Secret, and the Deployment's immutable selector, so that a sync applies only half.
var refusedManifests = strings.NewReplacer("app: web", "app: store", "hunter2", "swordfish").Replace(shopManifests)

// newManualShop returns a site on which the shop has been deployed, and is no longer automated.
func newManualShop(t *testing.T) site {
	s := newShop(t)
	s.play(`- patch: {resource: application/shop, namespace: argocd, merge: {spec: {syncPolicy: null}}}`)
	return s
}

func (s site) sync(request sim.SyncRequest) {
	s.t.Helper()
	must(s.t, s.ArgoCD().Sync("shop", request))
	s.wait()
}

// newHalfSyncedShop returns a site on which the last sync applied the Secret, and was refused the Deployment.
func newHalfSyncedShop(t *testing.T) site {
	s := newManualShop(t)
	s.commit("shop.yaml", refusedManifests)
	s.sync(sim.SyncRequest{})
	return s
}

func (b browser) awaitWave(wave, status string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[data-wave=%q] .wave-label [title=%q]`, wave, status), "")
}

func TestConformanceTerminatedSyncShowsItsWaves(t *testing.T) {
	s := newManualShop(t)
	must(t, s.Apply(neverReady))
	s.commit("waves.yaml", inWave(1, "cache", "stuck")+inWave(2, "api", "fine"))
	s.sync(sim.SyncRequest{})
	b := visit(s, "/applications/shop?tab=operation")
	b.awaitWave("Sync 1", "Running")
	b.click("#terminate")
	b.await("#terminate", "Terminating")
	s.wait()
	s.commit("waves.yaml", "") // the waves are those of the terminated sync, whatever git has now
	s.wait()
	b.await(".overview", "Operation terminated")
	b.awaitWave("Sync 0", "Succeeded")
	b.awaitWave("Sync 1", "Unfinished")
	b.awaitWave("Sync 2", "Not run")
}

func TestConformanceDryRunIsNoSync(t *testing.T) {
	s := newHalfSyncedShop(t)
	b := visit(s, "/applications/shop")
	b.click("#sync")
	b.await("dialog", "cannot catch an invalid value, a change to an immutable field")
	b.click("[name=dryRun]")
	b.submit()
	s.wait()
	b.await(".standing", "Dry run passed")
	b.await(".standing", "nothing was applied")
	b.await(`[data-object="Deployment/web"]`, "refused")
	b.click("[data-tab=operation]")
	b.awaitWave("Sync 0", "Dry run")
	b.click(`nav [href="/"]`)
	b.await(".fleet", "Dry run passed")
}

func TestConformanceRollBackAHalfAppliedSync(t *testing.T) {
	s := newHalfSyncedShop(t)
	b := visit(s, "/applications/shop?tab=history")
	b.press(".history button", "Roll back")
	b.submit()
	s.wait()
	s.play(`- expect: [{apiVersion: v1, kind: Secret, metadata: {name: database}, data: {password: aHVudGVyMg==}}]`)
	b.await(".history tbody tr:first-child", "latest")
}

func TestConformanceRefusedObjectIsMarked(t *testing.T) {
	s := newHalfSyncedShop(t)
	b := visit(s, "/applications/shop")
	b.click(`.node.bad[data-object="Deployment/web"]`)
	b.await(".panel .banner", "field is immutable")
	b.awaitNone(`[data-object="Deployment/web"] .icon-heart, [data-object="Secret/database"].bad`)

	s.commit("shop.yaml", shopManifests)
	s.wait()
	b.awaitNone(`[data-object="Deployment/web"].bad, .panel .banner`)
}

func TestConformancePendingRetry(t *testing.T) {
	s := newShop(t)
	s.play(`- patch: {resource: application/shop, namespace: argocd, merge: {spec: {syncPolicy: {retry: {limit: 3, backoff: {duration: 2m}}}}}}`)
	s.commit("shop.yaml", refusedManifests+inWave(1, "api", "fine"))
	s.wait()
	b := visit(s, "/applications/shop")
	b.await(".standing", "Waiting to retry")
	b.await(".standing", "Next attempt in 1m 3")
	b.click("[data-tab=operation]")
	b.await(".overview", "Retry 1 of 3 starts in 1m 3")
	b.await(".overview", "Running for")
	b.awaitWave("Sync 0", "Failed")
	b.awaitWave("Sync 1", "Pending")
	b.await(`[data-wave="Sync 1"]`, "Waits for the retry")
}

func TestConformanceParentHoldsUpACommit(t *testing.T) {
	s := newSite(t)
	must(t, s.Apply(neverReady))
	child := func(path string) string {
		return strings.NewReplacer("name: shop,", "name: child,", "path: .", "path: "+path).Replace(shopApplication) + "---\n" +
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: last, annotations: {argocd.argoproj.io/sync-wave: "1"}}}`
	}
	s.commit("stuck/api.yaml", inWave(0, "api", "stuck"))
	s.commit("fine/api.yaml", inWave(0, "api", "fine"))
	s.commit("apps/child.yaml", child("stuck"))
	must(t, s.Apply(strings.Replace(shopApplication, "path: .", "path: apps", 1)))
	s.wait()
	b := visit(s, "/applications/child")
	b.await(".standing", "Progressing")
	b.awaitNone(".conditions .banner")

	s.commit("apps/child.yaml", child("fine"))
	s.wait()
	b.await(".conditions", "The running sync of the parent shop holds up the newer commit")
	b.click(".conditions a")
	b.await(".conditions", "Terminate frees the application")
	b.click("#terminate")
	b.await("#terminate", "Terminating")
	s.wait()
	b.await(".standing", "Succeeded")
	b.awaitNone(".conditions .banner")
}

func TestConformanceHookWithGenerateName(t *testing.T) {
	s := newManualShop(t)
	must(t, s.Apply(`{apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: migrate}, spec: {image: migrate, logs: [tables are ready]}}`))
	s.commit("hook.yaml", `
apiVersion: batch/v1
kind: Job
metadata: {generateName: migrate-, annotations: {argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/sync-wave: "3"}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: migrate}]}}}`)
	s.wait()
	b := visit(s, "/applications/shop")
	b.click(`[data-object="Job/migrate-…"]`)
	b.await(".panel h2", "migrate-…")
	b.await(".panel .code", "generateName: migrate-")
	b.click(".panel [title^=Close]")

	s.sync(sim.SyncRequest{})
	b.click(`[data-object^="Job/migrate-"][data-object*=presync]`)
	b.awaitNone(`[data-object="Job/migrate-…"], [data-object="Job/"]`)
	b.press(".panel .segments button", "Logs")
	b.await(".panel .code", "tables are ready")
	b.click(".panel [title^=Close]")
	b.awaitNone(".panel")

	b.click("[data-tab=operation]")
	b.await(`[data-wave="PreSync 3"]`, "Job migrate-")
	b.click(`[data-wave="PreSync 3"] .log`)
	b.await(".panel .code", "tables are ready")
}

func TestConformanceTerminateIsQuiet(t *testing.T) {
	s := newManualShop(t)
	s.commit("api.yaml", inWave(0, "api", "fine"))
	b := visit(s, "/applications/shop")
	b.click("#sync")
	b.submit()
	b.use("#terminate", "element.click(); element.click(); window.terminateAgain = element.onclick")
	b.await("#terminate:disabled", "Terminating")
	b.await(".toast:not(.failed)", "Terminating the operation.")
	must(t, s.Advance(t.Context(), time.Second))
	b.await(".standing", "Failed")
	s.play(`- absent: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: api}}]`)

	// This is a click that arrives just after the operation has ended.
	b.until("(document.getElementById('toasts').replaceChildren(), terminateAgain(), true)")
	b.await(".toast:not(.failed)", "Terminating the operation.")
}
