//go:build conformance

package web

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gitopsim/gitopsim/sim"
)

// waitTimeout makes a test fail, and not hang, if a page never shows what it should.
const waitTimeout = time.Minute

// browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	must(t, err)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1400, 1000), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // the sandbox does not start as root
	)...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	must(t, chromedp.Do(tab))
	return browser{t, tab}
}

// signIn serves a site, and opens it with the link that "gitopsim up" prints.
func signIn(s site) (b browser, address string) {
	server := httptest.NewServer(s.handler)
	s.t.Cleanup(server.Close) // runs after the browser has closed its event stream
	b = newBrowser(s.t)
	b.open(server.URL + "/login?token=" + testToken)
	b.await(".clock time", "12:")
	return b, server.URL
}

func (b browser) do(what string, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, waitTimeout)
	defer cancel()
	if err := chromedp.Do(ctx, action); err != nil {
		text, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%s: %v; the page says:\n%s", what, err, text)
	}
}

func (b browser) open(url string) { b.t.Helper(); b.do("opening "+url, chromedp.Navigate(url)) }

func (b browser) click(selector string) {
	b.t.Helper()
	b.do("clicking "+selector, chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) enter(selector, keys string) {
	b.t.Helper()
	b.do("typing in "+selector, chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// until waits for a JavaScript expression to hold.
func (b browser) until(condition string) {
	b.t.Helper()
	b.do("waiting until "+condition, chromedp.Poll[chromedp.Void](condition, chromedp.WithPollingTimeout(0)))
}

// await waits for some element that matches the selector to hold the text.
func (b browser) await(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((element) => element.textContent.includes(%q))", selector, text))
}

func (b browser) submit() {
	b.t.Helper()
	b.click("dialog [type=submit]")
	b.until("!document.querySelector('dialog')")
}

func TestConformanceCreateSyncAndHeal(t *testing.T) {
	s := newSite(t)
	b, _ := signIn(s)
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
	b, address := signIn(s)
	b.open(address + "/applications/shop?tab=details")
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
	b, _ := signIn(s)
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
