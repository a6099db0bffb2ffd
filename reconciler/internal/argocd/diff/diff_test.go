package diff

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

func parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte("--- "+text), &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

// A template builds a manifest around the fields that a test is about.
type template func(fields string) string

func newTemplate(apiVersion, kind, body string) template {
	return func(fields string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, "+body+"}", apiVersion, kind, fields)
	}
}

const named = "metadata: {name: web, namespace: shop}, "

var (
	container   = newTemplate("apps/v1", "Deployment", named+"spec: {template: {spec: {containers: [{name: main, image: 'web:1', %s}]}}}")
	deployment  = newTemplate("apps/v1", "Deployment", named+"spec: {%s}")
	statefulSet = newTemplate("apps/v1", "StatefulSet", named+"spec: {volumeClaimTemplates: [{%s}]}")
	service     = newTemplate("v1", "Service", named+"spec: {ports: [{%s}]}")
	configMap   = newTemplate("v1", "ConfigMap", named+"%s")
	metadata    = newTemplate("v1", "ConfigMap", "metadata: {name: web, %s}")
	secret      = newTemplate("v1", "Secret", named+"%s")
	endpointSet = newTemplate("v1", "Endpoints", named+"subsets: [{%s}]")
	role        = newTemplate("rbac.authorization.k8s.io/v1", "ClusterRole", named+"%s")
	webhook     = newTemplate("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", named+"webhooks: [{name: a, clientConfig: {%s}}]")
	widget      = newTemplate("example.com/v1", "Widget", named+"%s")
	rollout     = newTemplate("argoproj.io/v1alpha1", "Rollout", named+"spec: {template: {spec: {containers: [{name: main, %s}]}}}")
)

const inContainer = "/spec/template/spec/containers/0"

// comparison is a test case: the fields in git, the fields in the cluster before defaults are applied, and
// the options of the diff.
type comparison struct {
	template     template
	git, cluster string
	applied      string // the last-applied fields; "" means the same as git, and "none" means no annotation
	owners       map[string]string
	ignore       string
	config       map[string]string
	options      Options
	want         string // the paths that differ, or the error
}

func (c comparison) objects(t testing.TB) (target, live *unstructured.Unstructured) {
	t.Helper()
	stored := parse[object](t, c.template(c.cluster))
	if typed, unknown := scheme.Scheme.New(kindOf(stored)); unknown == nil {
		decoding := convertViaJSON(stored, typed)
		defaulter().Default(typed)
		stored = nil
		if err := errors.Join(decoding, convertViaJSON(typed, &stored)); err != nil {
			t.Fatal(err)
		}
	}
	if c.applied == "" {
		c.applied = c.git
	}
	if c.applied != "none" {
		text, _ := marshalAll(parse[object](t, c.template(c.applied)))
		stored = with(stored, string(text[0]), "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	for manager, fields := range c.owners {
		entries, _ := lookup(stored, "metadata", "managedFields").([]any)
		entry := object{"manager": manager, "operation": "Apply", "fieldsType": "FieldsV1", "fieldsV1": parse[object](t, fields)}
		stored = with(stored, append(entries, entry), "metadata", "managedFields")
	}
	return asUnstructured(parse[object](t, c.template(c.git))), asUnstructured(stored)
}

var builtInTypes = applyconfigurations.NewTypeConverter(scheme.Scheme)

func (c comparison) differ(t testing.TB) (*Differ, error) {
	t.Helper()
	options := c.options
	options.Ignore = parse[[]api.ResourceIgnoreDifferences](t, "["+c.ignore+"]")
	options.Settings, _ = settings.Parse(settings.Stock, c.config, nil)
	options.Types = func(kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
		if scheme.Scheme.Recognizes(kind) {
			return builtInTypes, nil
		}
		return managedfields.NewDeducedTypeConverter(), nil
	}
	return New(options)
}

func compareAll(t *testing.T, tests map[string]comparison) {
	for name, c := range tests {
		t.Run(name, func(t *testing.T) {
			target, live := c.objects(t)
			inputs := []*unstructured.Unstructured{target.DeepCopy(), live.DeepCopy()}
			var result Result
			differ, err := c.differ(t)
			if err == nil {
				result, err = differ.Compare(target, live)
			}
			if err != nil {
				if !strings.HasPrefix(c.want, "failed") || !strings.HasPrefix(err.Error(), c.want) {
					t.Fatalf("got the error %q, want %q", err, c.want)
				}
				return
			}
			if got := strings.Join(result.Paths(), " "); got != c.want || result.Modified != (got != "") {
				t.Errorf("modified is %v at %q, want %q", result.Modified, got, c.want)
			}
			if diff := cmp.Diff(inputs, []*unstructured.Unstructured{target, live}); diff != "" {
				t.Errorf("the inputs were changed:\n%s", diff)
			}
		})
	}
}

func TestThreeWay(t *testing.T) {
	const claim = "metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}"
	compareAll(t, map[string]comparison{
		"defaults":                       {template: container, git: "ports: [{containerPort: 80}]", cluster: "ports: [{containerPort: 80}]"},
		"an edited field":                {template: deployment, git: "replicas: 2", cluster: "replicas: 5", want: "/spec/replicas"},
		"an undeclared field":            {template: deployment, git: "paused: true", cluster: "paused: true, replicas: 5"},
		"an undeclared item":             {template: container, git: "env: [{name: A}]", cluster: "env: [{name: A}, {name: B}]"},
		"reordered items":                {template: container, git: "env: [{name: A}, {name: B}]", cluster: "env: [{name: B}, {name: A}]", want: inContainer + "/env/0/name " + inContainer + "/env/1/name"},
		"an item of plain list":          {template: container, git: "args: [a]", cluster: "args: [a, b]", want: inContainer + "/args/1"},
		"a field that left git":          {template: configMap, git: "data: {a: x}", applied: "data: {a: x, b: x}", cluster: "data: {a: x, b: x}", want: "/data/b"},
		"a field that left git, two-way": {template: configMap, git: "data: {a: x}", applied: "none", cluster: "data: {a: x, b: x}"},
		"an edit, two-way":               {template: configMap, git: "data: {a: x}", applied: "none", cluster: "data: {a: z}", want: "/data/a"},
		"replicas that left git":         {template: deployment, git: "paused: true", applied: "paused: true, replicas: 3", cluster: "paused: true, replicas: 3", want: "/spec/replicas"},
		"a default that left":            {template: deployment, git: "paused: true", applied: "paused: true, replicas: 1", cluster: "paused: true, replicas: 1"},
		"a defaulted strategy":           {template: deployment, git: "strategy: {type: RollingUpdate}", cluster: "strategy: {type: RollingUpdate}"},
		"a tuned strategy": {
			template: deployment, git: "strategy: {type: RollingUpdate}", cluster: "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}}",
			want: "/spec/strategy/rollingUpdate/maxSurge",
		},
		"quantities":            {template: container, git: "resources: {limits: {cpu: 0.5, memory: 1024Mi}}", cluster: "resources: {limits: {cpu: 500m, memory: 1Gi}}"},
		"empty values":          {template: container, git: "env: [{name: A, value: ''}], args: [], stdin: false, command: null", cluster: "env: [{name: A}]"},
		"status and creation":   {template: widget, git: "status: {ready: false}", cluster: "status: {ready: true}"},
		"status when it counts": {template: widget, git: "status: {ready: false}", cluster: "status: {ready: true}", config: map[string]string{"resource.compareoptions": "ignoreResourceStatusField: crd"}, want: "/status/ready"},
		"a null creation time":  {template: metadata, git: "creationTimestamp: null, annotations: {}", cluster: "creationTimestamp: '2030-01-01T00:00:00Z'"},
		"an unknown field":      {template: container, git: "imagePullPolcy: Always", want: inContainer + "/imagePullPolcy"},
		"an unknown field prevents canonical quantities": {template: container, git: "bogus: 1, resources: {limits: {cpu: 0.5}}", cluster: "resources: {limits: {cpu: 500m}}", want: inContainer + "/bogus " + inContainer + "/resources/limits/cpu"},
		"a field in wrong case":                          {template: container, git: "imagepullpolicy: Always"},
		"an unknown block":                               {template: container, git: "resource: {cpu: 1}", want: inContainer + "/resource"},
		"an item without a key":                          {template: container, git: "env: [{value: a}]", cluster: "env: [{name: A}]", want: "failed to calculate diff"},
		"a map for a key":                                {template: container, git: "env: [{name: {a: b}}, {name: {c: d}}]", cluster: "env: [{name: A}]", want: "failed to calculate diff"},
		"a null that is allocated":                       {template: service, git: "port: 80, nodePort: null", cluster: "port: 80, nodePort: 30000", want: "/spec/ports/0/nodePort"},
		"claim templates":                                {template: statefulSet, git: claim, cluster: claim + ", apiVersion: v1, kind: PersistentVolumeClaim"},
		"an injected CA bundle":                          {template: webhook, git: "caBundle: Cg==", cluster: "caBundle: Y2E=", want: "/webhooks/0/clientConfig/caBundle"},

		"stringData":                {template: secret, git: "stringData: {a: new}, data: {a: b2xk}", cluster: "data: {a: bmV3}"},
		"changed stringData":        {template: secret, git: "stringData: {a: newer}", cluster: "data: {a: bmV3}", want: "/data/a"},
		"folded base64":             {template: secret, git: `data: {a: "bm\nV3", b: null}`, cluster: "data: {a: bmV3, b: ''}"},
		"unsorted addresses":        {template: endpointSet, git: "addresses: [{ip: 10.0.0.2}, {ip: 10.0.0.1}], ports: [{port: 80}]", cluster: "addresses: [{ip: 10.0.0.1}, {ip: 10.0.0.2}], ports: [{port: 80}]"},
		"no rules":                  {template: role, git: "rules: []", cluster: "rules: null"},
		"aggregated rules":          {template: role, git: "aggregationRule: {}, rules: []", cluster: "aggregationRule: {}, rules: [{verbs: [get]}]", want: "/rules"},
		"aggregated rules, ignored": {template: role, git: "aggregationRule: {}, rules: []", cluster: "aggregationRule: {}, rules: [{verbs: [get]}]", config: map[string]string{"resource.compareoptions": "ignoreAggregatedRoles: true"}},

		"a move from label to annotation": {template: metadata, git: "annotations: {" + api.AnnotationTrackingID + ": a}", applied: "labels: {" + api.LabelInstance + ": a}", cluster: "labels: {" + api.LabelInstance + ": a}"},
		"another Application's id": {
			template: metadata, git: "annotations: {" + api.AnnotationTrackingID + ": a}", cluster: "labels: {" + api.LabelInstance + ": a}, annotations: {" + api.AnnotationTrackingID + ": b}",
			want: "/metadata/annotations/argocd.argoproj.io~1tracking-id",
		},
	})
}

func TestCustomResources(t *testing.T) {
	typed := map[string]string{"resource.customizations.knownTypeFields.example.com_Widget": "[{field: spec.parts.size, type: core/Quantity}]"}
	compareAll(t, map[string]comparison{
		"a default inside a list":         {template: widget, git: "spec: {parts: [{a: 1}]}", cluster: "spec: {parts: [{a: 1, b: 2}], c: 3}"},
		"a list is replaced":              {template: widget, git: "spec: {parts: [{a: 1}]}", cluster: "spec: {parts: [{a: 2, b: 2}]}", want: "/spec/parts/0/a /spec/parts/0/b"},
		"an added item":                   {template: widget, git: "spec: {parts: [a]}", cluster: "spec: {parts: [a, b]}", want: "/spec/parts/1"},
		"a pruned field":                  {template: widget, git: "spec: {a: 1, typo: 2}", cluster: "spec: {a: 1}", want: "/spec/typo"},
		"an emptied value":                {template: widget, git: "spec: {a: 1, b: false}", cluster: "spec: {a: 1}", want: "/spec/b"},
		"a null":                          {template: widget, git: "spec: {a: 1, b: null}", cluster: "spec: {a: 1}"},
		"a quantity in another unit":      {template: widget, git: "spec: {parts: [{size: 1024Mi}]}", cluster: "spec: {parts: [{size: 1Gi}]}", want: "/spec/parts/0/size"},
		"a quantity with knownTypeFields": {template: widget, git: "spec: {parts: [{size: 1024Mi}]}", cluster: "spec: {parts: [{size: 1Gi}]}", config: typed},
		"a Rollout's pod":                 {template: rollout, git: "resources: {limits: {cpu: 0.5}}", cluster: "resources: {limits: {cpu: 500m}}"},
	})
}

func TestIgnoreDifferences(t *testing.T) {
	scaled := func(ignore, want string) comparison {
		return comparison{
			template: deployment, git: "replicas: 2", cluster: "replicas: 5", ignore: ignore, want: want,
			owners: map[string]string{"hpa": "{'f:spec': {'f:replicas': {}}}"},
		}
	}
	systemWide := func(key, value, want string) comparison {
		c := scaled("", want)
		c.config = map[string]string{"resource.customizations.ignoreDifferences." + key: value}
		return c
	}
	const pointer, drift = "jsonPointers: [/spec/absent, /spec/replicas]", "/spec/replicas"
	compareAll(t, map[string]comparison{
		"a pointer":               scaled("{group: apps, kind: Deployment, "+pointer+"}", ""),
		"globs":                   scaled("{group: '*', kind: 'Dep*', name: web, namespace: shop, "+pointer+"}", ""),
		"no group means core":     scaled("{kind: Deployment, "+pointer+"}", drift),
		"another name":            scaled("{group: apps, kind: Deployment, name: 'w*', "+pointer+"}", drift),
		"another namespace":       scaled("{group: apps, kind: Deployment, namespace: bank, "+pointer+"}", drift),
		"no leading slash":        scaled("{group: apps, kind: Deployment, jsonPointers: [spec/replicas, '']}", drift),
		"jq":                      scaled("{group: apps, kind: Deployment, jqPathExpressions: ['.spec.replicas | select(. > 1)']}", ""),
		"jq that fails":           scaled("{group: apps, kind: Deployment, jqPathExpressions: ['.spec.replicas, .spec.absent[]']}", drift),
		"jq that never ends":      scaled("{group: apps, kind: Deployment, jqPathExpressions: ['.spec.replicas | until(false; .)']}", drift),
		"jq that is malformed":    scaled("{kind: Other, jqPathExpressions: ['.spec[']}", "failed to create diff normalizer"),
		"a manager":               scaled("{group: apps, kind: Deployment, managedFieldsManagers: [hpa]}", ""),
		"another manager":         scaled("{group: apps, kind: Deployment, managedFieldsManagers: [vpa]}", drift),
		"system-wide":             systemWide("apps_Deployment", pointer, ""),
		"system-wide for all":     systemWide("all", "managedFieldsManagers: [hpa]", ""),
		"system-wide for another": systemWide("Service", pointer, drift),
		"an escaped pointer":      {template: metadata, git: "labels: {a/b: x}", cluster: "labels: {a/b: z}", ignore: "{kind: ConfigMap, jsonPointers: [/metadata/labels/a~1b]}"},
		"a pointer into a list":   {template: container, git: "workingDir: /a", cluster: "workingDir: /b", ignore: "{group: apps, kind: '*', jsonPointers: [" + inContainer + "/workingDir]}"},
	})
}

func TestStructuredMerge(t *testing.T) {
	const a, both = "{'f:data': {'f:a': {}}}", "{'f:data': {'f:a': {}, 'f:b': {}}}"
	const claim = "metadata: {name: data}"
	applied := func(c comparison) comparison {
		c.applied, c.options.ServerSideApply = "none", true
		return c
	}
	compareAll(t, map[string]comparison{
		"an edit":                 applied(comparison{template: configMap, git: "data: {a: x}", cluster: "data: {a: z}", want: "/data/a"}),
		"a field that left git":   applied(comparison{template: configMap, git: "data: {a: x}", cluster: "data: {a: x, b: x}", owners: map[string]string{applyManager: both}, want: "/data/b"}),
		"another manager's field": applied(comparison{template: configMap, git: "data: {a: x}", cluster: "data: {a: x, b: x}", owners: map[string]string{applyManager: a}}),
		"a shared field":          applied(comparison{template: configMap, git: "data: {a: x}", cluster: "data: {a: x, b: x}", owners: map[string]string{applyManager: both, "other": both}}),
		"defaults":                applied(comparison{template: container, git: "ports: [{containerPort: 80}]", cluster: "ports: [{containerPort: 80}]"}),
		"a default in a list":     applied(comparison{template: widget, git: "spec: {parts: [{a: 1}]}", cluster: "spec: {parts: [{a: 1, b: 2}]}", want: "/spec/parts/0/b"}),
		"claim templates": applied(comparison{
			template: statefulSet, git: claim, cluster: claim + ", apiVersion: v1, kind: PersistentVolumeClaim",
			want: "/spec/volumeClaimTemplates/0/apiVersion /spec/volumeClaimTemplates/0/kind",
		}),
		"an unknown field": applied(comparison{
			template: configMap, git: "dta: {}",
			want: "failed to calculate diff: error calculating structured merge diff: error building typed value from config resource: .dta: field not declared in schema",
		}),
		"by annotation": {
			template: metadata, git: "annotations: {" + api.AnnotationSyncOptions + ": 'Prune=false, ServerSideApply=true'}", applied: "none",
			cluster: "annotations: {" + api.AnnotationSyncOptions + ": 'Prune=false, ServerSideApply=true'}, labels: {a: x}",
			owners:  map[string]string{applyManager: "{'f:metadata': {'f:labels': {'f:a': {}}}}"}, want: "/metadata/labels",
		},
	})
}

func TestServerSideDiff(t *testing.T) {
	answering := func(response string, includeWebhooks bool, want string) comparison {
		owners := map[string]string{applyManager: "{'f:data': {'f:a': {}}}"}
		_, predicted := comparison{template: configMap, cluster: response, applied: "none", owners: owners}.objects(t)
		dryRun := func(*unstructured.Unstructured) (*unstructured.Unstructured, error) { return predicted, nil }
		return comparison{
			template: configMap, git: "data: {a: x}", cluster: "data: {a: x, b: x}", applied: "none", want: want,
			options: Options{DryRun: dryRun, IncludeMutationWebhook: includeWebhooks},
		}
	}
	// Argo CD owns the second container's image and its port 80, if it has one.
	inList := func(response, want string) comparison {
		pod := newTemplate("v1", "Pod", named+"spec: {containers: [{name: first, image: a}, %s]}")
		owners := map[string]string{applyManager: `{'f:spec': {'f:containers': {'k:{"name":"main"}': {.: {}, 'f:name': {}, 'f:image': {},
			'f:ports': {'k:{"containerPort":80,"protocol":"TCP"}': {.: {}, 'f:containerPort': {}}}}}}}`}
		_, predicted := comparison{template: pod, cluster: response, applied: "none", owners: owners}.objects(t)
		dryRun := func(*unstructured.Unstructured) (*unstructured.Unstructured, error) { return predicted, nil }
		return comparison{template: pod, cluster: "{name: main, image: a, workingDir: /a}", applied: "none", want: want, options: Options{DryRun: dryRun}}
	}
	refuse := func(*unstructured.Unstructured) (*unstructured.Unstructured, error) { return nil, errors.New("denied") }
	compareAll(t, map[string]comparison{
		"no change":                            answering("data: {a: x, b: x}", false, ""),
		"a change":                             answering("data: {a: z, b: x}", false, "/data/a"),
		"a removal":                            answering("data: {a: x}", false, "/data/b"),
		"a mutation":                           answering("data: {a: x, b: z, c: z}", false, ""),
		"a mutation, included":                 answering("data: {a: x, b: z, c: z}", true, "/data/b /data/c"),
		"a mutated item":                       inList("{name: main, image: a, workingDir: /z}", ""),
		"an injected item":                     inList("{name: main, image: a, workingDir: /a}, {name: proxy, image: z}", ""),
		"a change beside a mutation":           inList("{name: main, image: z, workingDir: /z}", "/spec/containers/1/image"),
		"a new item with a default in its key": inList("{name: main, image: a, workingDir: /a, ports: [{containerPort: 80}]}", "/spec/containers/1/ports"),
		"a refusal": {template: configMap, options: Options{DryRun: refuse}, want: "failed to calculate diff: error calculating server side diff: " +
			"serverSideDiff error: error running server side apply in dryrun mode for resource ConfigMap/web: denied"},
	})
}

func TestAbsentAndExtra(t *testing.T) {
	c := comparison{template: configMap}
	target, live := c.objects(t)
	differ, _ := c.differ(t)
	if r, err := differ.Compare(target, nil); err != nil || !r.Modified || r.Live != nil || r.Predicted.GetName() != "web" {
		t.Errorf("an absent object gave %+v, %v", r, err)
	}
	if r, err := differ.Compare(nil, live); err != nil || r.Modified || r.Predicted != nil || r.Live.GetName() != "web" {
		t.Errorf("an extra object gave %+v, %v", r, err)
	}
}

func TestRespectIgnored(t *testing.T) {
	budget := newTemplate("policy/v1", "PodDisruptionBudget", named+"spec: {selector: {matchLabels: {%s}}}")
	ignoring := func(fields string) string { return "{group: '*', kind: '*', " + fields + "}" }
	tests := map[string]comparison{
		"a scalar": {template: deployment, git: "replicas: 2, paused: true", cluster: "replicas: 5", ignore: ignoring("jsonPointers: [/spec/replicas]"), want: "replicas: 5, paused: true"},
		"a manager's field": {
			template: deployment, git: "replicas: 2", cluster: "replicas: 5", ignore: ignoring("managedFieldsManagers: [hpa]"),
			owners: map[string]string{"hpa": "{'f:spec': {'f:replicas': {}}}"}, want: "replicas: 5",
		},
		"inside a merged list": {
			template: container, git: "workingDir: /git, args: [new]", cluster: "workingDir: /live, args: [old]",
			ignore: ignoring("jqPathExpressions: ['.spec.template.spec.containers[].workingDir']"), want: "workingDir: /live, args: [new]",
		},
		"an item of a merged list": {
			template: container, git: "env: [{name: A, value: git}, {name: B, value: git}]", cluster: "env: [{name: A, value: live}, {name: B, value: live}, {name: C, value: live}]",
			ignore: ignoring(`jqPathExpressions: ['.spec.template.spec.containers[].env[] | select(.name != "A")']`),
			want:   "env: [{name: A, value: git}, {name: B, value: live}, {name: C, value: live}]",
		},
		"a field that is not live": {template: deployment, git: "replicas: 2, paused: true", cluster: "replicas: 5", ignore: ignoring("jsonPointers: [/spec/paused]"), want: "replicas: 2"},
		"inside a replaced map":    {template: budget, git: "a: git, b: git", cluster: "a: live, b: live, c: live", ignore: ignoring("jsonPointers: [/spec/selector/matchLabels/a]"), want: "a: live, b: git"},
		"a custom resource's list comes whole": {
			template: widget, git: "spec: {parts: [{a: 1, b: 1}], c: 1}", cluster: "spec: {parts: [{a: 2, b: 2}], c: 2}",
			ignore: ignoring("jsonPointers: [/spec/parts/0/a]"), want: "spec: {parts: [{a: 2, b: 2}], c: 1}",
		},
		"never status": {template: widget, git: "spec: {a: 1}", cluster: "spec: {a: 2}, status: {b: 3}", want: "spec: {a: 1}"},
	}
	for name, c := range tests {
		differ, _ := c.differ(t)
		got, err := differ.RespectIgnored(c.objects(t))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(parse[object](t, c.template(c.want)), got.Object); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestMaskSecret(t *testing.T) {
	target, live := comparison{
		template: secret, git: "stringData: {same: hush, other: hush}", applied: "stringData: {other: hushed}", cluster: "data: {same: aHVzaA==, other: b2xk}",
	}.objects(t)
	live.Object = with(live.Object, "hush", "metadata", "annotations", "token")
	before := runtime.DeepCopyJSON(live.Object)
	maskedTarget, maskedLive := MaskSecret(target, live, []string{"token"})
	got := []any{maskedTarget.Object["data"], maskedLive.Object["data"], lastApplied(maskedLive.Object)["data"]}
	want := parse[[]any](t, "[{same: ++++++++, other: ++++++++}, {same: ++++++++, other: ++++++++++++}, {other: ++++++++++++++++}]")
	if diff := cmp.Diff(want, got) + cmp.Diff(before, live.Object); diff != "" {
		t.Error(diff)
	}
	if shown := fmt.Sprint(maskedTarget, maskedLive); strings.Contains(shown, "hush") {
		t.Errorf("a value shows in %s", shown)
	}
}

func TestUpdateNeedsRefresh(t *testing.T) {
	tests := []struct {
		key, value, after string
		want              bool
	}{
		{"", "", "spec: {a: 1}, status: {b: 2}", false},
		{"", "", "spec: {a: 2}", true},
		{"resource.ignoreResourceUpdatesEnabled", "false", "spec: {a: 1}, status: {b: 2}", true},
		{"resource.customizations.ignoreResourceUpdates.example.com_Widget", "jqPathExpressions: [.spec.a]", "spec: {a: 2}", false},
		{"resource.customizations.ignoreDifferences.all", "jsonPointers: [/spec/a]", "spec: {a: 2}", false},
	}
	for _, test := range tests {
		s, _ := settings.Parse(settings.Stock, map[string]string{test.key: test.value}, nil)
		before, after := asUnstructured(parse[object](t, widget("spec: {a: 1}"))), asUnstructured(parse[object](t, widget(test.after)))
		after.SetResourceVersion("2")
		if got := UpdateNeedsRefresh(s, before, after); got != test.want {
			t.Errorf("a change to {%s} with %s: UpdateNeedsRefresh is %v", test.after, test.key, got)
		}
	}
}

func BenchmarkCompareInSync(b *testing.B) {
	const fields = "ports: [{containerPort: 80}], env: [{name: A, value: a}], resources: {limits: {cpu: 500m}}"
	c := comparison{template: container, git: fields, cluster: fields}
	target, live := c.objects(b)
	differ, _ := c.differ(b)
	for b.Loop() {
		if r, err := differ.Compare(target, live); err != nil || r.Modified {
			b.Fatal(r.Paths(), err)
		}
	}
}
