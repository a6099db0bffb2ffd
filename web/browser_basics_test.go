//go:build conformance

package web

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/gitopsim/gitopsim/sim"
)

func TestConformanceCreateSyncAndHeal(t *testing.T) {
	s := newSite(t)
	b := signIn(s)
	b.await(".empty", "No applications yet")

	b.click("#new-app")
	b.enter("[name=name]", "shop")
	b.enter("[name=repoURL]", shopRepo)
	b.submit()
	s.wait()
	b.await(".standing", "OutOfSync")

	b.click("#sync")
	b.submit()
	s.wait()
	b.await(".standing", "Succeeded")
	b.await(".node", "3/3 ready")

	b.click("#trouble")
	b.submit()
	s.wait()
	b.await(".node", "1/1 ready")
	b.click("[data-tab=diff]")
	b.await(".diff .removed", "replicas: 1")
	b.await(".diff .added", "replicas: 3")

	must(t, s.Play(t.Context(), `- patch: {resource: application/shop, namespace: argocd, merge: {spec: {syncPolicy: {automated: {selfHeal: true}}}}}`))
	b.click(`[title="Let 5m pass"]`)
	b.await(".empty", "No differences")
	b.click("[data-tab=timeline]")
	b.await(".changes", "spec.replicas 1 → 3")

	b.click(`[title="Delete the application"]`)
	b.submit()
	s.wait()
	b.await(".empty", "No applications yet")
}

func TestConformanceMarkupStaysText(t *testing.T) {
	const markup = `<img id=injected src=x onerror=alert(1)>`
	s := newShop(t)
	must(t, s.Play(t.Context(), `
- patch:
    resource: application/shop
    namespace: argocd
    merge:
      metadata: {annotations: {note: "`+markup+`"}}
      spec: {info: [{name: Runbook, value: "https://wiki.example.com/shop"}, {name: Trap, value: "javascript:alert(1)"}]}`))
	b := signIn(s)
	b.open(b.address + "/applications/shop?tab=details")
	b.await(".facts dd", markup)
	b.await(".facts dd", "javascript:alert(1)")
	b.await(".facts a", "https://wiki.example.com/shop")
	b.until(`!document.querySelector('#injected, a[href^=javascript]')`)

	must(t, s.Play(t.Context(), `
- commit: {repo: "`+shopRepo+`", message: "`+markup+`", files: {README: hello}}
- sync: {app: shop}`))
	s.wait()
	b.click("[data-tab=history]")
	b.await(".history", markup)
	b.until(`!document.querySelector('#injected')`)
}

func TestConformanceScrubberRewinds(t *testing.T) {
	s := newShop(t)
	b := signIn(s)
	b.await(".fleet", "Healthy")
	b.enter(".scrubber input", kb.Home)
	b.click(".offer .primary")
	b.await("#toasts", "Rewound to 12:00:00")
	b.await(".fleet", "Never")
	if deployment, err := s.Get("default", "deployment/web"); err == nil {
		t.Errorf("%s is still there at %s", deployment.GetName(), s.Now())
	}
}

func TestConformanceTimelineFile(t *testing.T) {
	s := newShop(t)
	for range 2 {
		must(t, s.Play(t.Context(), `
- patch: {resource: deployment/web, manager: alice, merge: {spec: {replicas: 1}}}
- advance: 10s
- patch: {resource: deployment/web, manager: bob, merge: {spec: {replicas: 3}}}
- advance: 10s`))
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "timeline.html"))
	must(t, err)
	must(t, WriteTimeline(file, "shop", s.Timeline(sim.Filter{})))
	must(t, file.Close())

	b := newBrowser(t)
	b.open("file://" + file.Name())
	b.await(".lane", "deployment-controller")
	b.await(".banner", "alice and bob have undone each other's scaling 3 times")
	b.until(`getComputedStyle(document.querySelector('.lane')).display === 'grid'`)
}
