package apiserver

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func newKyvernoServer(t *testing.T) *testServer {
	b := newTestServer(t)
	for _, crd := range KyvernoCRDs() {
		b.must(b.client.Create(crd))
	}
	return b
}

// podPolicy returns an enforced ClusterPolicy p, with one rule r for pods that has the given fields.
func podPolicy(fields string) string {
	return `{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: p}, spec: {validationFailureAction: Enforce, background: false,
    rules: [{name: r, match: {any: [{resources: {kinds: [Pod]}}]}, ` + fields + `}]}}`
}

// celPodPolicy returns a policy p for pods, of a kind in the group policies.kyverno.io.
func celPodPolicy(kind, fields string) string {
	return `{apiVersion: policies.kyverno.io/v1, kind: ` + kind + `, metadata: {name: p, namespace: default}, spec: {
    matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}, ` + fields + `}}`
}

// withPolicy runs a test while a policy exists.
func (b *testServer) withPolicy(manifest string, test func()) {
	b.t.Helper()
	stored := b.create(manifest)
	test()
	b.check(b.client.Delete(RefTo(stored), metav1.DeleteOptions{}))
}

// policyResults describes what policies say about the creation of an object, in one line for each result.
func (b *testServer) policyResults(manifest string) string {
	var lines []string
	client := b.client
	client.DryRun = true
	client.OnPolicyResult = func(r PolicyResult) {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s", r.Outcome, r.Rule, r.Field)), " ")+": "+r.Message)
	}
	_, err := client.Create(b.parse(manifest))
	results := strings.Join(lines, "\n")
	if (err != nil) != strings.Contains(results, "deny") {
		b.t.Errorf("the results are %q, but the error is %v", results, err)
	}
	return results
}

func TestKyvernoValidation(t *testing.T) {
	b := newKyvernoServer(t)
	b.create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: allowed, namespace: default}, data: {apps: '["shop"]'}}`)
	const outside = "not-evaluated r: "
	for policy, want := range map[string]string{
		podPolicy(`validate: {pattern: {metadata: {labels: {app: "?*"}}}}`):                                                                                  "",
		podPolicy(`validate: {message: "Pin {{ request.name }}", pattern: {spec: {containers: [{image: "*@*"}]}}}`):                                          "deny r spec.containers[0].image: validation error: Pin web. rule r failed at path /spec/containers/0/image/",
		podPolicy(`validate: {failureAction: Audit, anyPattern: [{spec: {hostPID: true}}, {spec: {hostIPC: true}}]}`):                                        "audit r spec.hostPID: validation error: rule r[0] failed at path /spec/hostPID/ rule r[1] failed at path /spec/hostIPC/",
		podPolicy(`validate: {failureActionOverrides: [{action: Audit, namespaces: ["def*"]}], deny: {}}`):                                                   "audit r: validation error: rule r failed",
		podPolicy(`exclude: {any: [{subjects: [{kind: Group, name: "system:masters"}]}]}, validate: {deny: {}}`):                                             "",
		podPolicy(`exclude: {any: [{clusterRoles: [cluster-admin]}]}, validate: {deny: {}}`):                                                                 "",
		podPolicy(`preconditions: {all: [{key: "{{ request.operation }}", operator: Equals, value: UPDATE}]}, validate: {deny: {}}`):                         "",
		podPolicy(`validate: {message: "{{ images.containers.main.reference }}", deny: {conditions: [{key: 1, operator: Equals, value: 1, message: why}]}}`): "deny r: docker.io/web:1; why",
		podPolicy(`validate: {deny: {conditions: [{key: "{{ request.object.spec.hostPID }}", operator: Equals, value: true}]}}`): `deny r: failed to check deny conditions: failed to substitute variables in condition key: ` +
			`failed to resolve request.object.spec.hostPID at path : JMESPath query failed: Unknown key "hostPID" in path`,
		podPolicy(`validate: {message: "{{ element.name }}", foreach: [{list: request.object.spec.initContainers, deny: {}}, {list: request.object.spec.containers, pattern: {tty: true}}]}`): "deny r spec.containers[0].tty: validation failure: validation error: main. rule r failed at path /tty/",

		// A webhook sees the defaults.
		podPolicy(`validate: {pattern: {spec: {containers: [{imagePullPolicy: IfNotPresent}]}}}`): "",

		podPolicy(`context: [{name: c, configMap: {name: allowed, namespace: default}}], validate: {message: m, deny: {conditions: [{key: web, operator: AnyNotIn, value: "{{ c.data.apps }}"}]}}`):     "deny r: m",
		podPolicy(`context: [{name: c, apiCall: {urlPath: "/api/v1/namespaces/{{ request.namespace }}/configmaps", jmesPath: "items[].metadata.name"}}], validate: {message: "has {{ c }}", deny: {}}`): `deny r: has ["allowed"]`,
		podPolicy(`context: [{name: c, apiCall: {urlPath: /api/v1/namespaces/none, default: gone}}], validate: {message: "{{ c }}", deny: {}}`):                                                         "deny r: gone",

		podPolicy(`validate: {cel: {variables: [{name: c, expression: "object.spec.containers[0]"}], expressions: [{expression: "has(variables.c.tty)", messageExpression: "variables.c.name"}]}}`): "deny r: main",
		podPolicy(`validate: {cel: {paramKind: {apiVersion: v1, kind: ConfigMap}, paramRef: {name: allowed}, expressions: [{expression: "params.data.apps == ''"}]}}`):                              "deny r: failed expression: params.data.apps == ''",
		podPolicy(`validate: {cel: {expressions: [{expression: "false", messageExpression: "{'d': 1, 'b': 1, 'e': 1, 'a': 1, 'c': 1}.map(k, k).join()"}]}}`):                                        "deny r: abcde",

		podPolicy(`validate: {podSecurity: {level: baseline, version: latest}}`): "",
		podPolicy(`validate: {podSecurity: {level: restricted, version: latest, exclude: [{controlName: Capabilities, images: ["web*"]}, {controlName: Seccomp, images: ["*"]},
    {controlName: Running as Non-root, images: ["other*"]}, {controlName: Privilege Escalation, images: ["*"]}]}}`): `deny r spec.containers[0].securityContext.runAsNonRoot: Validation rule 'r' failed. It violates PodSecurity "restricted:latest": ` +
			`(Forbidden reason: runAsNonRoot != true, field error list: [spec.containers[0].securityContext.runAsNonRoot: Required value])`,

		// What needs the outside is reported, even where an error would be ignored, but only if the rule gets that far.
		podPolicy(`verifyImages: [{imageReferences: ["docker.io/*"]}]`):                                                                                                                          outside + "it verifies images, which needs a registry",
		podPolicy(`verifyImages: [{imageReferences: ["ghcr.io/*"]}]`):                                                                                                                            "",
		podPolicy(`context: [{name: c, imageRegistry: {reference: x}}, {name: d, variable: {jmesPath: c, default: x}}], validate: {pattern: {kind: "{{ d }}"}}`):                                 outside + "it reads an image's metadata from a registry",
		podPolicy(`context: [{name: c, apiCall: {service: {url: "http://127.0.0.1:1"}, default: x}}], validate: {pattern: {kind: "{{ c }}"}}`):                                                   outside + "it calls a service over HTTP",
		podPolicy(`context: [{name: c, imageRegistry: {reference: x}}], validate: {pattern: {kind: Pod}}`):                                                                                       "",
		podPolicy(`validate: {cel: {expressions: [{expression: "lists.range(999).all(a, lists.range(999).all(b, a + b >= 0))"}]}}`):                                                              outside + "it exceeds the limit on the work of one rule",
		podPolicy(`validate: {cel: {variables: [{name: v, expression: "lists.range(9999).map(i, 'text').join()"}], expressions: [{expression: "variables.v.replace('', variables.v) == ''"}]}}`): outside + "it exceeds the limit on the work of one rule",

		celPodPolicy("ValidatingPolicy", `validations: [{expression: "image(object.spec.containers[0].image).tag() == '2'", message: m}]`):                                      "deny: m",
		celPodPolicy("ValidatingPolicy", `validationActions: [Warn], validations: [{expression: "false", messageExpression: "string(time.now())"}]`):                            "warn: 2040-01-01T00:00:00Z",
		celPodPolicy("ValidatingPolicy", `matchConditions: [{name: c, expression: "request.object.metadata.name != 'web'"}], validations: [{expression: "false"}]`):             "",
		celPodPolicy("ValidatingPolicy", `validations: [{expression: "object.spec.hostPID"}]`):                                                                                  "deny: error: no such key: hostPID",
		celPodPolicy("ValidatingPolicy", `validations: [{expression: "resource.List('v1', 'configmaps', 'default').items.size() == 0"}]`):                                       "deny: CEL expression validation failed at index 0",
		celPodPolicy("NamespacedValidatingPolicy", `validations: [{expression: "false", messageExpression: "string(resource.Get('v1', 'configmaps', 'allowed').data.apps)"}]`):  `deny: ["shop"]`,
		celPodPolicy("ValidatingPolicy", `variables: [{name: v, expression: "http.Get('http://127.0.0.1:1')"}], validations: [{expression: "variables.v.ok == true || true"}]`): "not-evaluated: it calls a service over HTTP",
		celPodPolicy("GeneratingPolicy", `generate: [{expression: "generator.Apply('x', [])"}]`):                                                                                "not-evaluated: the kind GeneratingPolicy is not modelled",
	} {
		b.withPolicy(policy, func() {
			if got := b.policyResults(webPod); got != want {
				t.Errorf("%s\n got %s\nwant %s", policy, got, want)
			}
		})
	}
}

func TestKyvernoPodSecurityExcludesOnlyTheListedValues(t *testing.T) {
	b := newKyvernoServer(t)
	b.create(podPolicy(`validate: {podSecurity: {level: baseline, version: latest, exclude: [
    {controlName: HostPath Volumes, restrictedField: "spec.volumes[*].hostPath", values: ["/var/*"]},
    {controlName: Capabilities, images: ["*"], restrictedField: "spec.containers[*].securityContext.capabilities.add", values: [NET_ADMIN]}]}}`))
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: default}, spec: {volumes: [{name: v, hostPath: {path: %s}}],
    containers: [{name: main, image: "web:1", securityContext: {capabilities: {add: [CHOWN, %s]}}}]}}`
	b.equal(b.policyResults(fmt.Sprintf(pod, "/var/log", "NET_ADMIN")), "")
	_, got, _ := strings.Cut(b.policyResults(fmt.Sprintf(pod, "/etc", "SYS_ADMIN")), `"baseline:latest": `)
	b.equal(got, "(Forbidden reason: non-default capabilities, field error list: [spec.containers[0].securityContext.capabilities.add is forbidden, forbidden values found: [SYS_ADMIN]])"+
		"(Forbidden reason: hostPath volumes, field error list: [spec.volumes[0].hostPath is forbidden, forbidden values found: /etc])")
}

func TestKyvernoDenials(t *testing.T) {
	b := newKyvernoServer(t)
	for policy, want := range map[string]string{
		podPolicy(`validate: {message: "no: never", deny: {}}`): `admission webhook "validate.kyverno.svc-fail" denied the request: ` +
			"\n\nresource Pod/default/web was blocked due to the following policies \n\np:\n  r: 'no: never'\n",
		celPodPolicy("ValidatingPolicy", `failurePolicy: Ignore, validations: [{expression: "false", message: m}]`):                            `admission webhook "vpol.validate.kyverno.svc-ignore" denied the request: Policy p failed: m`,
		celPodPolicy("ValidatingPolicy", `matchConditions: [{name: c, expression: "true"}], validations: [{expression: "false", message: m}]`): `admission webhook "vpol.validate.kyverno.svc-fail-finegrained-p" denied the request: Policy p failed: m`,
		podPolicy(`mutate: {patchesJson6902: "[{op: replace, path: /spec/none, value: 1}]"}`): `admission webhook "mutate.kyverno.svc-fail" denied the request: ` +
			"mutation policy p error: failed to apply policy p rules [r: failed to patch resource: replace operation does not apply: doc is missing key: /spec/none: missing value]",
	} {
		b.withPolicy(policy, func() {
			_, err := b.client.Create(b.parse(webPod))
			b.equal(fmt.Sprint(err), want)
			b.equal(apierrors.IsBadRequest(err), true)
		})
	}
}

func TestKyvernoAutogen(t *testing.T) {
	b := newKyvernoServer(t)
	const cronJob = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: web, namespace: default}, spec: {schedule: "@daily",
    jobTemplate: {spec: {template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: [{name: main, image: "web:1"}]}}}}}}`
	tty := podPolicy(`validate: {message: "{{ request.object.metadata.labels.app }}", pattern: {spec: {containers: [{tty: true}]}}}`)
	named := celPodPolicy("ValidatingPolicy", `validations: [{expression: "false", messageExpression: "object.metadata.namespace + '/' + object.spec.containers[0].name"}]`)
	for _, c := range []struct{ policy, object, want string }{
		{tty, webDeployment, "deny autogen-r spec.template.spec.containers[0].tty: validation error: web. rule autogen-r failed at path /spec/template/spec/containers/0/tty/"},
		{tty, cronJob, "deny autogen-cronjob-r spec.jobTemplate.spec.template.spec.containers[0].tty: validation error: web. rule autogen-cronjob-r failed at path /spec/jobTemplate/spec/template/spec/containers/0/tty/"},
		{tty, strings.Replace(webDeployment, "Deployment", "ReplicaSet", 1), ""},
		{tty, strings.Replace(webDeployment, "default", "kube-system", 1), ""},
		{strings.Replace(tty, "{name: p}", "{name: p, annotations: {pod-policies.kyverno.io/autogen-controllers: CronJob}}", 1), webDeployment, ""},
		{strings.Replace(tty, "kinds: [Pod]", "kinds: [Pod], names: [web]", 1), webDeployment, ""},
		{named, cronJob, "deny: default/main"},
		{strings.Replace(named, "validations:", "autogen: {podControllers: {controllers: []}}, validations:", 1), cronJob, ""},
	} {
		b.withPolicy(c.policy, func() { b.equal(b.policyResults(c.object), c.want) })
	}
}

func TestKyvernoMutation(t *testing.T) {
	b := newKyvernoServer(t)
	for policy, want := range map[string]string{
		podPolicy(`mutate: {patchStrategicMerge: {spec: {containers: [{(name): "*", image: "mirror/{{ request.object.spec.containers[0].image }}"}]}}}`):                                     "mirror/web:1",
		podPolicy(`mutate: {foreach: [{list: request.object.spec.containers, patchesJson6902: "[{op: add, path: '/spec/containers/{{elementIndex}}/image', value: '{{element.name}}'}]"}]}`): "main",
		celPodPolicy("MutatingPolicy", `mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression:
    "Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, image: c.image + '0'})}}"}}]`): "web:10",
		celPodPolicy("MutatingPolicy", `mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'replace', path: '/spec/containers/0/image', value: 'x'}]"}}]`): "x",
	} {
		b.withPolicy(policy, func() {
			client := b.client
			client.DryRun = true
			b.equal(b.must(client.Create(b.parse(webPod))).(*corev1.Pod).Spec.Containers[0].Image, want)
		})
	}
}

func TestKyvernoLetsOldViolationsStay(t *testing.T) {
	b := newKyvernoServer(t)
	pod := b.create(webPod).(*corev1.Pod).DeepCopy()
	pod.ResourceVersion, pod.Labels["colour"] = "", "blue"
	b.withPolicy(podPolicy(`validate: {allowExistingViolations: false, pattern: {spec: {hostPID: true}}}`), func() {
		_, err := b.client.Update(pod)
		b.refused(err, "failed at path /spec/hostPID/")
	})
	b.withPolicy(podPolicy(`validate: {pattern: {metadata: {labels: {X(colour): "*"}}}}`), func() {
		_, err := b.client.Update(pod)
		b.refused(err, "failed at path /metadata/labels/colour/")
	})
	b.withPolicy(podPolicy(`validate: {pattern: {spec: {hostPID: true}}}`), func() {
		b.must(b.client.Update(pod))
		b.check(b.client.Delete(RefTo(pod), metav1.DeleteOptions{}))
	})
}

func TestKyvernoRefusesInvalidPolicies(t *testing.T) {
	b := newKyvernoServer(t)
	for policy, want := range map[string]string{
		podPolicy(`context: []`):                                                        "No operation defined in the rule 'r'",
		podPolicy(`validate: {deny: {}, pattern: {}}`):                                  "only one of pattern",
		podPolicy(`validate: {deny: {conditions: "no"}}`):                               "cannot unmarshal string",
		podPolicy(`validate: {deny: {conditions: [{key: a, operator: Is, value: a}]}}`): "`operator` is invalid",
		podPolicy(`validate: {pattern: {kind: "{{ reqest.kind }}"}}`):                   "variable reqest.kind is not defined",
		podPolicy(`validate: {pattern: {kind: "{{ request.[ }}"}}`):                     "invalid JMESPath query",
		strings.Replace(podPolicy(`validate: {message: "{{ request.userInfo }}", deny: {}}`), "background: false", "background: true", 1): "Set spec.background=false",
		celPodPolicy("ValidatingPolicy", `validations: [{expression: "variables.none"}]`):                                                 "undefined field 'none'",
		celPodPolicy("ValidatingPolicy", `validations: [{expression: "1"}]`):                                                              "output is expected to be of type bool",
	} {
		_, err := b.client.Create(b.parse(policy))
		b.refused(err, `admission webhook "validate-policy.kyverno.svc" denied the request: `)
		b.refused(err, want)
	}
}

func TestAKyvernoPolicyInCELMatchesEveryVersionOfItsResource(t *testing.T) {
	b := newKyvernoServer(t)
	const autoscaler = `{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: default},
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, targetCPUUtilizationPercentage: 70}}`
	forVersion2 := func(kind, matchPolicy, fields string) string {
		return `{apiVersion: policies.kyverno.io/v1, kind: ` + kind + `, metadata: {name: p}, spec: {matchConstraints: {matchPolicy: ` + matchPolicy + `,
      resourceRules: [{apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE], resources: [horizontalpodautoscalers]}]}, ` + fields + `}}`
	}
	const validation = `validations: [{expression: "false", messageExpression: "string(object.spec.metrics[0].resource.target.averageUtilization)"}]`
	for policy, want := range map[string]string{
		forVersion2("ValidatingPolicy", "Equivalent", validation): "deny: 70",
		forVersion2("ValidatingPolicy", "Exact", validation):      "",
		forVersion2("MutatingPolicy", "Equivalent", `mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[]"}}]`): "not-evaluated: " +
			"it mutates another version of the API than that of the write, which is not modelled",
	} {
		b.withPolicy(policy, func() { b.equal(b.policyResults(autoscaler), want) })
	}
}
