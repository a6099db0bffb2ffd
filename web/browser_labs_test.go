//go:build conformance

package web

import (
	"testing"

	"github.com/gitopsim/gitopsim/sim"
)

// startLab opens the dashboard of a lab, and checks that the lab is not solved at the start.
func startLab(t *testing.T, name string) browser {
	t.Helper()
	lab, err := sim.LoadLab(name)
	must(t, err)
	s := newEmptySite(t)
	must(t, s.SetScene(t.Context(), lab))
	b := signIn(s)
	b.await(".lab .task", "Your task:")
	b.click("#lab-verify")
	b.await(".lab-failure", "Not solved yet.")
	b.click(".lab-failure [title=Dismiss]")
	return b
}

func (b browser) finishLab() {
	b.t.Helper()
	b.settle()
	b.click("#lab-verify")
	b.await(".lab [role=status]", "Solved")
}

func (b browser) commit() {
	b.t.Helper()
	b.click("#commit")
	b.await("#toasts", "Committed")
}

func TestConformanceLabGuestbook(t *testing.T) {
	b := startLab(t, "guestbook")
	b.click("#new-app")
	b.enter("[name=name]", "guestbook")
	b.enter("[name=repoURL]", "https://github.com/argoproj/argocd-example-apps.git")
	b.enter("[name=path]", "guestbook")
	b.submit()
	b.click("#lab-hint")
	b.await(".lab-hint", "Without an automated sync policy")
	b.click("#sync")
	b.submit()
	b.finishLab()
}

func TestConformanceLabSelfHeal(t *testing.T) {
	b := startLab(t, "self-heal")
	b.click(`nav [href="/repositories"]`)
	b.click(`.files [title="hpa.yaml"]`)
	b.click("#delete-file")
	b.submit()
	b.await(".commits", "Delete hpa.yaml")
	b.finishLab()
}

func TestConformanceLabBadManifest(t *testing.T) {
	b := startLab(t, "bad-manifest")
	b.click(".fleet a")
	b.click(`[data-object="Deployment/guestbook"]`)
	b.await(".panel .banner", `unknown field "spec.replcas"`)
	b.click("#edit-in-git")
	b.replace("textarea", "replcas", "replicas")
	b.commit()
	b.finishLab()
}

func TestConformanceLabAppOfApps(t *testing.T) {
	b := startLab(t, "app-of-apps")
	b.click(`.fleet [href$=shop-frontend]`)
	b.await(".conditions", "unknown revision")
	b.click("#edit")
	b.replace("[name=revision]", "stable", "HEAD")
	b.submit()
	b.finishLab()
}

func TestConformanceLabWavesAndHooks(t *testing.T) {
	b := startLab(t, "waves-and-hooks")
	b.click(".fleet a")
	b.click("[data-tab=operation]")
	b.click(`[data-wave="PreSync 0"] .log`)
	b.await(".panel .code", "fixed in 2.0.1")
	b.click("#edit-in-git")
	b.replace("textarea", "migrate:2.0", "migrate:2.0.1")
	b.commit()
	b.finishLab()
}

func TestConformanceLabHelmRollback(t *testing.T) {
	b := startLab(t, "helm-rollback")
	b.click(`nav [href="/repositories"]`)
	b.editFile("chart/values.yaml", "sever", "server")
	b.editFile("chart/Chart.yaml", "2.0.0", "2.0.1")
	b.finishLab()
}

func TestConformanceLabMissingSource(t *testing.T) {
	b := startLab(t, "missing-source")
	b.click(`nav [href="/repositories"]`)
	b.editFile("clusters/demo/shop.yaml", "sourceRef:", "sourceRef:\r    namespace: flux-system")
	b.editFile("clusters/demo/shop-source.yaml", "interval: 1m", "interval: 1m\r  ref: {branch: main}")
	b.finishLab()
}

// editFile changes one file in the repository that the editor shows, and waits for the commit.
func (b browser) editFile(path, old, text string) {
	b.t.Helper()
	b.click(`.files [title="` + path + `"]`)
	b.replace(`textarea[aria-label="`+path+`"]`, old, text)
	b.commit()
	b.awaitNone(".editor .count") // the label "edited"
}
