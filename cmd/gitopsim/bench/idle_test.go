//go:build unix

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

// idleFleet is the fleet of the benchmarks in this file.
const idleFleet = fleet(100)

// The webhooks and policies are for a kind of which there is no object.
const (
	idleRule = `{apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [cronjobs]}`

	// anyWrite has a rule for every resource, as a policy engine's webhook does, and a selector that no object meets.
	anyWrite = `{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"]}`

	idleWebhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: injector}
webhooks:
- name: injector.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: default, name: injector}}
  rules: [%s]
  %s`

	idleAdmissionPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nothing}
spec:
  matchConstraints: {resourceRules: [` + idleRule + `]}
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: nothing}
spec: {policyName: nothing, validationActions: [Deny]}`

	luaChecks = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  resource.customizations.health.apps_Deployment: |
    return {status = obj.status.readyReplicas == obj.spec.replicas and "Healthy" or "Progressing"}`

	syncWindow = `
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
  syncWindows: [{kind: deny, schedule: "0 3 * * *", duration: 1h, applications: ["*"]}]`
)

// BenchmarkIdleDayWith compares an idle day of 100 apps beside something else with the same day without it.
func BenchmarkIdleDayWith(b *testing.B) {
	var plain *sim.Cluster
	compare := func(name string, prepare func(b *testing.B) *sim.Cluster) {
		b.Run(name, func(b *testing.B) {
			if plain == nil {
				plain = converged(b, idleFleet)
			}
			measureRatio(b, idleDay(b, plain), idleDay(b, prepare(b)))
		})
	}
	for _, each := range []struct {
		name      string
		with      []string
		documents []string
	}{
		{"webhook", nil, []string{fmt.Sprintf(idleWebhook, idleRule, "")}},
		{"webhook-with-selector", nil, []string{fmt.Sprintf(idleWebhook, anyWrite, "namespaceSelector: {matchLabels: {inject: enabled}}")}},
		{"admission-policy", nil, []string{idleAdmissionPolicy}},
		{"gatekeeper", []string{"gatekeeper"}, []string{fmt.Sprintf(gatekeeperTemplate, 0, "true"), fmt.Sprintf(gatekeeperConstraint, 0, "CronJob")}},
		{"kyverno", []string{"kyverno"}, []string{fmt.Sprintf(kyvernoPolicy, 0, "CronJob", "{spec: {suspend: true}}")}},
		{"lua-checks", nil, []string{luaChecks}},
		{"sync-window", nil, []string{syncWindow}},
	} {
		compare(each.name, func(b *testing.B) *sim.Cluster {
			c, err := sim.New(sim.Options{Profile: sim.Stock, With: each.with})
			check(b, err)
			for _, document := range each.documents {
				check(b, c.Apply(document))
				check(b, c.Advance(b.Context(), time.Second))
			}
			return deploy(b, c, idleFleet)
		})
	}
	compare("parent-app", appOfApps)
	compare("flux", func(b *testing.B) *sim.Cluster { return convergedFlux(b, idleFleet, "10m") })
}

// idleDay lets the Events of a cluster's deployment expire, and returns the work of advancing it by a day.
func idleDay(b *testing.B, c *sim.Cluster) func() {
	check(b, c.Advance(b.Context(), 2*time.Hour))
	return func() { check(b, c.Advance(b.Context(), 24*time.Hour)) }
}

// appOfApps returns a cluster in which another Application manages the Applications of a converged fleet.
func appOfApps(b *testing.B) *sim.Cluster {
	c := converged(b, idleFleet)
	_, err := c.Commit(fleetURL, sim.Files{"parent/apps.yaml": "---\n" + strings.Join(idleFleet.applications(), "\n---\n")})
	check(b, err)
	check(b, c.Apply(fmt.Sprintf(application, "parent", fleetURL)))
	check(b, c.ArgoCD().Refresh("parent", true))
	converge(b, idleFleet+1, advanceAndList(b, c))
	return c
}
