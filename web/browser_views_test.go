//go:build conformance

package web

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

func TestConformancePrunedResourceKeepsItsTimeline(t *testing.T) {
	s := newSite(t)
	s.commit("old.yaml", inWave(0, "legacy", "fine"))
	s.commit("other/other.yaml", inWave(0, "neighbour", "fine"))
	must(t, s.Apply(strings.Replace(shopApplication, "automated: {}", "automated: {prune: true}", 1)))
	must(t, s.Apply(strings.NewReplacer("name: shop,", "name: other,", "path: .", "path: other").Replace(shopApplication)))
	s.wait()
	s.commit("old.yaml", "")
	s.wait()
	b := visit(s, "/applications/shop?tab=timeline")
	b.enter("[type=search]", "legacy")
	b.await(".changes", "created Deployment default/legacy")
	b.await(".changes", "deleted Deployment default/legacy")
	b.await(".changes", "deleted Pod default/legacy-")
	b.replace("[type=search]", "legacy", "neighbour")
	b.await(".empty", "No changes here")
	b.click("[data-tab=operation]")
	b.await(`[data-wave="Sync"]`, "Deployment legacy")
}

func TestConformanceSearchByLabel(t *testing.T) {
	s := newSite(t)
	for name, label := range map[string]string{"exact": "team: a", "longer-value": "team: ab", "longer-key": "subteam: a"} {
		must(t, s.Apply(strings.Replace(shopApplication, "name: shop,", "name: "+name+", labels: {"+label+"},", 1)))
	}
	b := signIn(s)
	const names = "[...document.querySelectorAll('.fleet a')].map((link) => link.textContent).join()"
	b.enter("[type=search]", "team=")
	b.until(names + " === 'exact,longer-value'")
	b.enter("[type=search]", "a")
	b.until(names + " === 'exact'")
}

func TestConformanceRewindListsWhatItDiscards(t *testing.T) {
	s := newShop(t)
	must(t, s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: first}}`))
	must(t, s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: second}}`))
	b := visit(s, "/timeline")
	b.click(".changes button")
	b.await(".change h2", "second")
	b.press(".change button", "Rewind")
	b.await(".offer", "including 2 made by hand")
	b.await(".offer .causes", "ConfigMap default/first")
	b.await(".offer .causes", "ConfigMap default/second")
	b.await(".scrubber > span", "−1ms")

	s.commit("README", "hello")
	b.await(".offer .causes", "git.example.com/shop")
}

func TestConformanceRewindAfterTheClockHasMoved(t *testing.T) {
	s := newShop(t)
	b := signIn(s)
	b.await(".clock time", "12:00:30")
	b.enter(".scrubber input", kb.ArrowLeft)
	b.await(".offer", "Go back 1s?")
	must(t, s.Advance(t.Context(), 5*time.Minute))
	b.await(".offer", "Go back 5m 1s?")
	b.await(".scrubber > span", "−5m 1s")
	b.click(".offer .primary")
	b.await("#toasts", "Rewound to 12:00:29, which is 5m 1s back")

	b.awaitNone(".offer")
	b.enter(".scrubber input", kb.ArrowLeft)
	b.await(".offer", "Go back 1s?")
	must(t, s.Rewind(t.Context(), 10*time.Second))
	b.await(".offer", "The clock has already gone back to 12:00:19")
	b.awaitNone(".offer .primary")
}

func TestConformanceNothingIsCutOff(t *testing.T) {
	s := newShop(t)
	must(t, s.SetSpeed("real")) // its label is the longest
	b := visit(s, "/applications/shop")
	b.await(`[data-object^="Pod/"]`, "")
	for _, width := range []int64{1280, 900, 390, 320} {
		b.resize(width, 800)
		b.until(`[document.documentElement, document.querySelector('.canvas')].every((box) => box.scrollWidth <= box.clientWidth)`)
		b.until(`[...document.querySelectorAll('.node, .clock select, .clock button, .top a, .top button')].every((element) => {
			const {left, right, bottom} = element.getBoundingClientRect();
			return left >= 0 && right <= innerWidth && (!element.closest('.clock') || bottom <= innerHeight);
		})`)
		b.until(`(() => {
			const picker = document.querySelector('.clock select');
			const unconstrained = document.body.appendChild(picker.cloneNode(true));
			unconstrained.style.fontSize = getComputedStyle(picker).fontSize;
			const fits = picker.offsetWidth >= unconstrained.offsetWidth;
			unconstrained.remove();
			return fits;
		})()`)
	}
}

func TestConformanceTimesGetDates(t *testing.T) {
	s := newShop(t)
	b := visit(s, "/timeline")
	b.until(`document.querySelector('.changes time')?.textContent.startsWith('12:00:')`)
	must(t, s.Advance(t.Context(), 72*time.Hour))
	s.play(`- scale: {resource: deployment/web, replicas: 2}`)
	b.await(".changes time", "4 Jan 12:00:30")
	b.await(".changes time", "1 Jan 12:00:")
	b.await(".scrubber > span", "1 Jan 12:00:")
	b.goTo("/applications/shop?tab=operation")
	b.await(".overview", "Started at 1 Jan 12:00:00")
	b.click("[data-tab=history]")
	b.await(".history time", "1 Jan 12:00:")
	b.click(`[data-tab=""]`)
	b.click(`[data-object^="Pod/"]`)
	b.press(".panel .segments button", "Logs")
	b.await(".panel .code", "1 Jan 12:00:")
}
