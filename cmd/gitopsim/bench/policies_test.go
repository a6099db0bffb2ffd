//go:build unix

package bench

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

// policyRules has one requirement in the language of each engine. Every object of a fleet meets them all.
var policyRules = []struct{ kind, rego, pattern string }{
	{"Pod", `endswith(object.spec.containers[_].image, ":latest")`, `{spec: {containers: [{image: "!*:latest"}]}}`},
	{"Pod", `object.spec.containers[_].securityContext.privileged`, `{spec: {containers: [{=(securityContext): {=(privileged): false}}]}}`},
	{"Pod", `object.spec.volumes[_].hostPath`, `{spec: {=(volumes): [{X(hostPath): "null"}]}}`},
	{"Pod", `not object.metadata.labels.app`, `{metadata: {labels: {app: "?*"}}}`},
	{"Deployment", `object.spec.replicas > 20`, `{spec: {replicas: "<=20"}}`},
	{"Service", `object.spec.type == "LoadBalancer"`, `{spec: {type: "!LoadBalancer"}}`},
}

const gatekeeperTemplate = `
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: rule%[1]d}
spec:
  crd: {spec: {names: {kind: Rule%[1]d}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package rule%[1]d
      violation[{"msg": sprintf("%%s breaks rule %[1]d", [object.metadata.name])}] {
        object := input.review.object
        %[2]s
      }`

const gatekeeperConstraint = `
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Rule%[1]d
metadata: {name: apps}
spec: {match: {kinds: [{kinds: [%[2]s]}], namespaces: [app-*]}}`

const kyvernoPolicy = `
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: rule%[1]d}
spec:
  rules:
  - name: rule
    match: {any: [{resources: {kinds: [%[2]s], namespaces: [app-*]}}]}
    validate: {failureAction: Enforce, message: it breaks rule %[1]d, pattern: %[3]s}`

// BenchmarkPolicies deploys 100 apps under 30 policies, of which 20 are for pods, and goes on past the first audit. The
// time includes installing the engine and its policies. The policies of both engines together are in testdata, and are
// of every kind: they also use CEL, JMESPath, podSecurity and a mutation.
//
// Each iteration runs the fleet without the add-ons and then with them. It reports the ratios of their elapsed times and
// of their CPU times.
func BenchmarkPolicies(b *testing.B) {
	var templates, constraints, policies []string
	for i := range 30 {
		rule := policyRules[i%len(policyRules)]
		templates = append(templates, fmt.Sprintf(gatekeeperTemplate, i, rule.rego))
		constraints = append(constraints, fmt.Sprintf(gatekeeperConstraint, i, rule.kind))
		policies = append(policies, fmt.Sprintf(kyvernoPolicy, i, rule.kind, rule.pattern))
	}
	for _, engine := range []struct {
		name     string
		with     []string
		policies [][]string
	}{
		{"gatekeeper", []string{"gatekeeper"}, [][]string{templates, constraints}},
		{"kyverno", []string{"kyverno"}, [][]string{policies}},
		{"both", []string{"gatekeeper", "kyverno"}, [][]string{{read(b, "templates")}, {read(b, "constraints"), read(b, "kyverno")}}},
	} {
		b.Run("engine="+engine.name, func(b *testing.B) {
			var without, with times
			for b.Loop() {
				without.add(b, func() { deployUnderPolicies(b, nil, nil) })
				with.add(b, func() { deployUnderPolicies(b, engine.with, engine.policies) })
			}
			report(b, with.elapsed, time.Second, "")
			report(b, with.cpu, time.Second, "cpu-")
			b.ReportMetric(float64(with.elapsed)/float64(without.elapsed), "ratio")
			b.ReportMetric(float64(with.cpu)/float64(without.cpu), "cpu-ratio")
		})
	}
}

// times sums the elapsed time and the CPU time of some work.
type times struct{ elapsed, cpu time.Duration }

func (t *times) add(b *testing.B, work func()) {
	runtime.GC()
	before := times{b.Elapsed(), cpuTime(b)}
	work()
	t.elapsed += b.Elapsed() - before.elapsed
	t.cpu += cpuTime(b) - before.cpu
}

// deployUnderPolicies applies each batch of policies in turn, deploys the fleet, and checks that the policies are in force.
func deployUnderPolicies(b *testing.B, addOns []string, batches [][]string) {
	c, err := sim.New(sim.Options{Profile: sim.Stock, With: addOns})
	check(b, err)
	for _, documents := range batches {
		check(b, c.Apply(strings.Join(documents, "\n---")))
		check(b, c.Advance(b.Context(), time.Second))
	}
	check(b, deploy(b, c, 100).Advance(b.Context(), time.Minute))
	err = c.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: bad, namespace: app-0}, spec: {containers: [{name: a, image: "a:latest"}]}}`)
	if denied := err != nil && strings.Contains(err.Error(), "denied the request"); denied != (addOns != nil) {
		b.Fatalf("a pod that breaks the rules got the answer %v", err)
	}
}

func read(b *testing.B, name string) string {
	text, err := os.ReadFile("testdata/" + name + ".yaml")
	check(b, err)
	return "\n" + string(text)
}
