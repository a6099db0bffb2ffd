package apiserver

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse/reusetest"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// answers returns what the engines say to the creation of an object, which need not be valid.
func answers(s *Server, object map[string]any) (text string) {
	for _, runner := range s.policies {
		if runner.IsOn() {
			request := policy.NewRequest(policyCluster{s}, admission.Create, &unstructured.Unstructured{Object: object}, nil)
			text += fmt.Sprintln(runner.Policies().Mutate(request), runner.Policies().Validate(request))
		}
	}
	return text
}

// checkReuse requires that the answers to an object and to its variations are the same with and without shortcuts.
func checkReuse(t *testing.T, s *Server, object map[string]any) {
	t.Helper()
	for _, variation := range reusetest.Variations(object) {
		answers(s, object)
		got := answers(s, variation)
		restore := shortcuts.Disable()
		want := answers(s, variation)
		if restore(); got != want {
			t.Errorf("for %v\n got %s\nwant %s", variation, got, want)
			return
		}
	}
}

var celExpressions = []string{
	`object.spec.containers.all(c, !c.image.endsWith(':latest') || c.name == 'proxy')`,
	`(object.spec.containers + object.spec.?initContainers.orValue([])).all(c, !has(c.tty))`,
	`variables.plain.size() == 1 && variables.plain[0].name == 'proxy'`,
	`object.spec.containers.map(c, [c]).exists_one(l, l[0][?'ports'].hasValue())`,
	`(object.spec.hostPID ? object.spec.initContainers : object.spec.containers)[0].name == 'main'`,
	`object.metadata.labels.all(k, k.size() < 5) && object.metadata.labels.all(k, v, v != '') && object.spec.volumes != null`,
	`object.spec.containers[0].volumeMounts == object.spec.containers[1].volumeMounts`,
	`object.spec.containers.all(object, object.name != '') && request.name.startsWith('web') && namespaceObject.metadata.name == 'default'`,
}

const celVariables = `variables: [{name: plain, expression: "object.spec.containers.filter(c, !has(c.securityContext))"}]`

func TestKyvernoReusesOnlyTheSameResults(t *testing.T) {
	denyIf := func(key, operator, value string) string {
		return fmt.Sprintf(`deny: {conditions: [{key: "{{ %s }}", operator: %s, value: %s}]}`, key, operator, value)
	}
	policies := []string{
		podPolicy(`validate: {message: "{{ request.name }}", pattern: {spec: {containers: [{(name): main, image: "!*:latest"}], =(volumes): [{X(hostPath): "null"}]}}}`),
		podPolicy(`validate: {anyPattern: [{metadata: {labels: {"t*r": front}}}, {spec: {^(containers): [{tty: true}], priority: "*"}}]}`),
		podPolicy(`validate: {pattern: {spec: {containers: [{name: "{{ request.object.spec.containers[0].name }} | proxy"}]}}}`),
		podPolicy(`validate: {foreach: [{list: "request.object.spec.[initContainers, containers][]", pattern: {image: "*:*"}}]}`),
		podPolicy(`validate: {foreach: [{list: request.object.spec.containers, foreach: [{list: element.ports, ` + denyIf("element1.containerPort", "GreaterThan", "100") + `}]}]}`),
		podPolicy(`validate: {foreach: [{list: "images.containers.*", ` + denyIf("element.tag", "Equals", "''") + `}]}`),
		podPolicy(`validate: {` + denyIf("request.object.spec.containers[?securityContext].name | length(@)", "NotEquals", "1") + `}`),
		podPolicy(`validate: {` + denyIf("request.object.spec.containers[1:][].ports || request.object.metadata.labels.*", "AnyNotIn", "[web, front]") + `}`),
		podPolicy(`validate: {` + denyIf("sort_by(request.object.spec.containers, &image)[0].{n: name}.n", "Equals", "main") + `}`),
		podPolicy(`context: [{name: app, variable: {jmesPath: request.object.metadata.labels.app, default: none}}], validate: {` + denyIf("app", "NotEquals", "web") + `}`),
		podPolicy(`validate: {podSecurity: {level: baseline, version: latest}}`),
		podPolicy(`mutate: {patchStrategicMerge: {metadata: {labels: {+(app): x}}, spec: {+(priority): 1}}}`),
		podPolicy(`mutate: {foreach: [{list: request.object.spec.initContainers, patchStrategicMerge: {spec: {initContainers: [{(image): "*:latest", tty: true}]}}}]}`),
		celPodPolicy("MutatingPolicy", `matchConditions: [{name: c, expression: "object.spec.hostPID"}],
      mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/x', value: 1}]"}}]`),
	}
	for _, expression := range celExpressions {
		policies = append(policies, celPodPolicy("ValidatingPolicy", fmt.Sprintf(`%s, validations: [{expression: %q, messageExpression: request.name}]`, celVariables, expression)))
	}
	b := newKyvernoServer(t)
	for _, manifest := range policies {
		b.withPolicy(manifest, func() {
			t.Run(manifest, func(t *testing.T) { checkReuse(t, b.Server, reusetest.Pod("aaaaa")) })
		})
	}
}

func TestGatekeeperReusesOnlyTheSameResults(t *testing.T) {
	b := newTestServer(t)
	for _, crd := range append(GatekeeperCRDs(), OpenConstraintCRD("Rule")) {
		b.must(b.client.Create(crd))
	}
	b.create(`{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Rule, metadata: {name: pods}, spec: {match: {kinds: [{kinds: [Pod]}]}}}`)
	codes := []string{`{engine: Rego, source: {rego: "package rule\nviolation[{\"msg\": input.review.name}] { input.review.object.spec.hostPID }"}}`}
	for _, expression := range celExpressions {
		codes = append(codes, fmt.Sprintf(`{engine: K8sNativeValidation, source: {%s, validations: [{expression: %q}]}}`, celVariables, expression))
	}
	for _, code := range codes {
		b.withPolicy(`{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: rule},
      spec: {crd: {spec: {names: {kind: Rule}}}, targets: [{target: admission.k8s.gatekeeper.sh, code: [`+code+`]}]}}`, func() {
			t.Run(code, func(t *testing.T) { checkReuse(t, b.Server, reusetest.Pod("aaaaa")) })
		})
	}
}

func TestAResultThatDependsOnOtherObjectsIsNotReused(t *testing.T) {
	const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}`
	b := newKyvernoServer(t)
	for _, manifest := range []string{
		podPolicy(`context: [{name: count, apiCall: {urlPath: /api/v1/namespaces/default/configmaps, jmesPath: "length(items)"}}],
      validate: {deny: {conditions: [{key: "{{ count }}", operator: Equals, value: 1}]}}`),
		podPolicy(`validate: {cel: {paramKind: {apiVersion: v1, kind: ConfigMap}, paramRef: {name: settings}, expressions: [{expression: "false"}]}}`),
		celPodPolicy("ValidatingPolicy", `validations: [{expression: "resource.List('v1', 'configmaps', 'default').items.size() == 0"}]`),
	} {
		b.withPolicy(manifest, func() {
			before := b.policyResults(webPod)
			stored := b.create(settings)
			if after := b.policyResults(webPod); before != "" || after == "" {
				t.Errorf("%s\ngot %q without the ConfigMap, and %q with it", manifest, before, after)
			}
			b.check(b.client.Delete(RefTo(stored), metav1.DeleteOptions{}))
		})
	}
}
