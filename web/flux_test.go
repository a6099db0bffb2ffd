package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

const fluxAppRoute = "/api/flux/kustomization/flux-system/"

const shopRelease = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: cart, namespace: default},
  spec: {interval: 10m, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: shop, namespace: flux-system}}}}}`

// newFluxShop returns a site on which Flux has deployed "infra", and "apps" after it. "typo" has a wrong path, and
// "late" waits for it and for a Kustomization that does not exist.
func newFluxShop(t *testing.T) site {
	t.Helper()
	s := siteWith(t, sim.Options{With: []string{"flux"}})
	_, err := s.Commit(shopRepo, sim.Files{
		"infra/settings.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: settings}, stringData: {password: sesame}}",
		"apps/web.yaml":       inWave(0, "web", "fine"), "apps/cart.yaml": shopRelease,
		"chart/Chart.yaml": "{apiVersion: v2, name: cart, version: 1.0.0}", "chart/templates/cart.yaml": inWave(0, "cart", "fine"),
	})
	must(t, err)
	must(t, s.Apply(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: shop, namespace: flux-system},
  spec: {interval: 10m, url: %q, ref: {branch: main}}}`, shopRepo)))
	for _, app := range [][2]string{{"infra", ""}, {"apps", "{name: infra}"}, {"typo", "{name: infra}"}, {"late", "{name: typo}, {name: absent}"}} {
		must(t, s.Apply(fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system},
  spec: {interval: 10m, path: ./%[1]s, prune: true, targetNamespace: default, sourceRef: {kind: GitRepository, name: shop}, dependsOn: [%s]}}`, app[0], app[1])))
	}
	must(t, s.Advance(t.Context(), 2*time.Minute))
	return s
}

func TestFluxRoutes(t *testing.T) {
	s := newFluxShop(t)
	var rows []string
	for _, row := range requestJSON[[]appRow](s, "/api/fleet", "") {
		rows = append(rows, fmt.Sprint(row.Kind, " ", row.Name, " ", row.Health, " ", len(row.DependsOn)))
	}
	want := []string{"Kustomization apps Ready 1", "Kustomization infra Ready 0", "Kustomization late NotReady 2", "Kustomization typo NotReady 1", "HelmRelease cart Ready 0"}
	if !slices.Equal(rows, want) {
		t.Errorf("the list has %q, want %q", rows, want)
	}

	release := requestJSON[fluxApp](s, "/api/flux/helmrelease/default/cart", "")
	if pod := release.Tree[0].Children[0].Children[0]; pod.Ref.Kind != "Pod" || pod.Health.Status != "Current" {
		t.Errorf("the release's tree is %+v", release.Tree)
	}
	if sources := release.Sources; len(sources) != 2 || sources[0].Object.GetName() != "default-cart" || sources[1].Object.GetKind() != "GitRepository" {
		t.Errorf("the release's sources are %+v", sources)
	}
	desired := requestJSON[[]desiredObject](s, fluxAppRoute+"infra/desired", "")
	if text := fmt.Sprint(desired[0].Object); desired[0].File != "infra/settings.yaml" || strings.Contains(text, "sesame") || strings.Contains(text, "c2VzYW1l") {
		t.Errorf("the desired Secret is %s from %q", text, desired[0].File)
	}

	requestJSON[struct{}](s, fluxAppRoute+"apps/suspend", "{}")
	if health := requestJSON[fluxApp](s, fluxAppRoute+"apps", "").Summary.Health; health != "Suspended" {
		t.Errorf("the suspended app is %s", health)
	}
	for _, route := range []string{fluxAppRoute + "absent", "/api/flux/deployment/default/web"} {
		if code := s.request(route, "").Code; code != http.StatusNotFound {
			t.Errorf("%s: status %d", route, code)
		}
	}
}
