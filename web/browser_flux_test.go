//go:build conformance

package web

import "testing"

func TestConformanceFluxListAndDependencies(t *testing.T) {
	b := signIn(newFluxShop(t))
	b.await(".heading p", "5 applications, 2 not ready.")
	b.await(".fleet tbody tr:first-child", "ArtifactFailed")
	b.press(".segments button", "Dependencies")
	b.await(`.node.absent[data-object="Kustomization/absent"]`, "NotFound")
	b.click(`[data-object="Kustomization/typo"]`)
	b.await(".conditions", "kustomization path not found")
	b.click("[data-tab=dependencies]")
	b.await(`[data-object="Kustomization/late"]`, "DependencyNotReady")
	b.awaitNone(`[data-object="Kustomization/apps"]`)
}

func TestConformanceFluxApp(t *testing.T) {
	s := newFluxShop(t)
	b := visit(s, "/flux/kustomization/flux-system/apps")
	b.click(`[data-object="Deployment/web"]`)
	b.await(".panel", "apps/web.yaml")
	b.await("#edit-in-git", "Edit in git")
	b.click(`.panel [aria-label^="Close"]`)

	b.click("#suspend")
	b.await(".conditions", "Suspended.")
	b.click("#resume")
	b.settle()
	_, err := s.Commit(shopRepo, map[string]string{"apps/new.yaml": inWave(0, "new", "fine")})
	must(t, err)
	b.click("#reconcile")
	b.await("#toasts", "Reconciliation requested.")
	s.wait()
	s.wait()
	b.await(`[data-object="Deployment/new"]`, "new")

	b.click(`[data-object="HelmRelease/cart"]`)
	b.press(".panel a", "Open HelmRelease")
	b.click("#retry")
	b.click("dialog [value=force]")
	b.submit()
	s.wait()
	b.click("[data-tab=history]")
	b.await(".history", "cart.v2")
	b.click("[data-tab=details]")
	b.await(".details", "packaged 'cart' chart with version '1.0.0'")
}
