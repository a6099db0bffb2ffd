package kubectl

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/store"
)

// frozenHost is an API server host whose clock never advances.
type frozenHost struct{ calls uint64 }

func (*frozenHost) Now() time.Time                 { return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC) }
func (h *frozenHost) TimeAt(*store.View) time.Time { return h.Now() }
func (*frozenHost) Do(work func()) error           { work(); return nil }
func (*frozenHost) Unlocked(work func())           { work() }

func (h *frozenHost) Rand(string, string) uint64 {
	h.calls++
	return h.calls * 0x9e3779b97f4a7c15
}

// shell runs commands against a cluster, and remembers the manifest of the last command.
type shell struct {
	*testing.T
	client apiserver.Client
	last   *unstructured.Unstructured
}

func newShell(t *testing.T) *shell {
	server := apiserver.New(apiserver.Config{Store: store.New(), Host: &frozenHost{}})
	if err := server.Bootstrap(); err != nil {
		t.Fatal(err)
	}
	return &shell{T: t, client: server.Client(ClientSideManager)}
}

type command func(apiserver.Client, *unstructured.Unstructured) (Output, error)

func applying(options ApplyOptions) command {
	return func(c apiserver.Client, m *unstructured.Unstructured) (Output, error) { return Apply(c, m, options) }
}

func replacing(options ReplaceOptions) command {
	return func(c apiserver.Client, m *unstructured.Unstructured) (Output, error) { return Replace(c, m, options) }
}

func create(c apiserver.Client, m *unstructured.Unstructured) (Output, error) {
	return Create(c, m, Options{})
}

func authReconciling(options Options) command {
	return func(c apiserver.Client, m *unstructured.Unstructured) (Output, error) {
		return AuthReconcile(c, m, options)
	}
}

var (
	dryRun = Options{ClientDryRun: true}

	apply      = applying(ApplyOptions{Options: Options{CommandName: "kubectl"}})
	force      = applying(ApplyOptions{Force: true})
	serverSide = applying(ApplyOptions{ServerSide: true})
)

func (s *shell) parse(text string) (value any) {
	s.Helper()
	if err := yaml.Unmarshal([]byte("--- "+text), &value); err != nil {
		s.Fatal(err)
	}
	return value
}

// run runs a command and checks its output, or "error: " followed by its error. In want, "..." matches any text.
func (s *shell) run(do command, manifest, want string) error {
	s.Helper()
	s.last = &unstructured.Unstructured{Object: s.parse(manifest).(map[string]any)}
	before := s.last.DeepCopy()
	output, err := do(s.client, s.last)
	got := strings.TrimSpace(output.Stdout + output.Stderr)
	if err != nil {
		got = "error: " + err.Error()
	}
	if !regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + `$`).MatchString(got) {
		s.Fatalf("\n got %q\nwant %q", got, want)
	}
	if diff := cmp.Diff(before, s.last); diff != "" {
		s.Fatalf("the manifest was changed:\n%s", diff)
	}
	return err
}

func (s *shell) expect(run command, manifest, want string) {
	s.Helper()
	_ = s.run(run, manifest, want)
}

func (s *shell) field(path ...string) any {
	s.Helper()
	stored := s.client.Get(apiserver.RefTo(s.last))
	if stored == nil {
		return nil
	}
	live, err := s.client.Unstructured(stored, "")
	if err != nil {
		s.Fatal(err)
	}
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
	return value
}

func (s *shell) has(want string, path ...string) {
	s.Helper()
	if diff := cmp.Diff(s.parse(want), s.field(path...)); diff != "" {
		s.Fatalf("%v:\n%s", path, diff)
	}
}

func (s *shell) edit(manager, patch string) {
	s.Helper()
	editor := s.client
	editor.Manager = manager
	if _, err := editor.Patch(apiserver.RefTo(s.last), apiserver.Patch{Type: types.MergePatchType, Data: []byte(patch)}); err != nil {
		s.Fatal(err)
	}
}

func configMap(fields string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: default}, " + fields + "}"
}

func TestApplyMergesThreeWays(t *testing.T) {
	s := newShell(t)
	s.expect(apply, configMap("data: {a: '<', b: x, c: null}"), "configmap/web created")
	s.has("{a: '<', b: x}", "data")
	const annotation = `{"apiVersion":"v1","data":{"a":"\u003c","b":"x","c":null},"kind":"ConfigMap","metadata":{"annotations":{},"name":"web","namespace":"default"}}` + "\n"
	if got := s.field("metadata", "annotations", corev1.LastAppliedConfigAnnotation); got != annotation {
		t.Errorf("the annotation is %q", got)
	}
	s.edit("other", `{"data": {"theirs": "x"}}`)
	s.expect(applying(ApplyOptions{Options: dryRun}), configMap("data: {a: z}"), "configmap/web configured (dry run)")
	s.has("{a: '<', b: x, theirs: x}", "data")
	s.expect(apply, configMap("data: {a: z}"), "configmap/web configured")
	s.has("{a: z, theirs: x}", "data")
	s.expect(apply, configMap("data: {a: z}"), "configmap/web unchanged")
}

func TestApplyMergesACustomResourceAsJSON(t *testing.T) {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: default}, spec: "
	s := newShell(t)
	s.expect(apply, widget+"{}}", `error: resource mapping not found for name: "w" namespace: "default" from "STDIN": `+
		"no matches for kind \"Widget\" in version \"example.com/v1\"\nensure CRDs are installed first")
	s.expect(apply, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		"customresourcedefinition.apiextensions.k8s.io/widgets.example.com created")
	s.expect(apply, widget+"{old: 1, parts: [{name: a}]}}", "widget.example.com/w created")
	s.edit("other", `{"spec": {"theirs": 1, "parts": [{"name": "b"}]}}`)
	s.expect(apply, widget+"{parts: [{name: a}]}}", "widget.example.com/w configured")
	s.has("{theirs: 1, parts: [{name: a}]}", "spec")
}

func TestApplyErrors(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {ports: "
	s := newShell(t)
	s.expect(apply, "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: web-}}", "error: from web-: cannot use generate name with apply")
	s.expect(apply, "{apiVersion: v1, kind: ConfigMap}", "error: error when retrieving current configuration of:...resource name may not be empty")
	s.expect(apply, "{kind: ConfigMap}", "error: error validating data: apiVersion not set")
	s.expect(apply, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: absent}}", `error: namespaces "absent" not found`)
	s.expect(applying(ApplyOptions{ServerSide: true, Force: true}), configMap(""), "error: --force cannot be used with --server-side")
	s.expect(applying(ApplyOptions{Options: dryRun, ServerSide: true}), configMap(""), "error: --dry-run=client doesn't work with --server-side ...")
	s.expect(applying(ApplyOptions{Options: dryRun}), service+"[{port: 70000}]}}", "service/web created (dry run)")
	s.expect(apply, service+"[{port: 70000}]}}", `error: Service "web" is invalid: ...`)
	s.expect(apply, service+"[{port: 80}]}}", "service/web created")
	s.expect(applying(ApplyOptions{Options: dryRun}), service+"[{name: a}]}}", `error: creating patch with:...`)
	s.expect(apply, service+"[{port: {a: b}}, {port: {c: d}}]}}", `error: error when patching "...": ...`)
}

func TestForce(t *testing.T) {
	s := newShell(t)
	s.expect(apply, configMap("immutable: true, data: {a: x}"), "configmap/web created")
	err := s.run(apply, configMap("immutable: true, data: {a: z}"), `error: error when patching "...": ConfigMap "web" is invalid: data: Forbidden: ...`)
	if !apierrors.IsInvalid(err) {
		t.Errorf("%v no longer counts as invalid", err)
	}
	s.expect(force, configMap("data: {'bad key': z}"), `error: ConfigMap "web" is invalid: ...`)
	s.has("{a: x}", "data")
	s.expect(force, configMap("immutable: true, data: {a: z}"), "configmap/web configured")
	s.has("{a: z}", "data")

	s.edit("other", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	for _, forced := range []command{force, replacing(ReplaceOptions{Force: true})} {
		if err := s.run(forced, configMap("data: {a: w}"), "error: ..."); !errors.Is(err, ErrStillDeleting) {
			t.Fatal(err)
		}
	}
	s.expect(apply, configMap("immutable: true, data: {a: z}"),
		"configmap/web unchanged\nWarning: Detected changes to resource web which is currently being deleted.")
	s.edit("other", `{"metadata": {"finalizers": null}}`)
	s.expect(replacing(ReplaceOptions{Force: true}), configMap("data: {a: w}"), "configmap \"web\" deleted from default namespace\nconfigmap/web replaced")
	s.has("{a: w}", "data")
}

func TestCreateAndReplace(t *testing.T) {
	s := newShell(t)
	s.expect(replacing(ReplaceOptions{Options: Options{File: "web.yaml"}}), configMap(""), `error: error when replacing "web.yaml": configmaps "web" not found`)
	s.expect(create, configMap("data: {a: x}"), "configmap/web created")
	s.has("null", "metadata", "annotations")
	s.expect(create, configMap(""), `error: configmaps "web" already exists`)
	s.expect(replacing(ReplaceOptions{Options: dryRun, Force: true}), configMap(""), "configmap/web replaced (dry run)")
	s.has("{a: x}", "data")
	s.expect(replacing(ReplaceOptions{}), configMap("data: {b: x}"), "configmap/web replaced")
	s.has("{b: x}", "data")
	s.expect(apply, configMap("data: {c: x}"), "configmap/web configured\nWarning: resource configmaps/web is missing the ... required by kubectl apply. ... patched automatically.")
	s.has("{b: x, c: x}", "data")
}

func TestServerSideApplyTakesOverFromClientSide(t *testing.T) {
	s := newShell(t)
	s.expect(apply, configMap("data: {a: x, dropped: x}"), "configmap/web created")
	s.edit("editor", `{"data": {"a": "edited", "theirs": "x"}}`)
	s.client.Manager = "controller"

	predicted, err := Preview(s.client, s.last)
	if err != nil || !cmp.Equal(predicted.Object["data"], s.parse("{a: x, dropped: x, theirs: x}")) {
		t.Fatalf("the preview is %v, %v", predicted, err)
	}
	s.has("edited", "data", "a")

	s.expect(serverSide, configMap("data: {a: x}"), "configmap/web serverside-applied")
	s.has("{a: x, theirs: x}", "data")
	s.has("null", "metadata", "annotations")
	if owners := fmt.Sprint(s.field("metadata", "managedFields")); strings.Contains(owners, "dropped") {
		t.Errorf("a field that has gone is still owned: %s", owners)
	}
	if err := MigrateFieldManager(s.client, s.last, "editor"); err != nil {
		t.Fatal(err)
	}
	s.expect(serverSide, configMap("data: {a: x}"), "configmap/web serverside-applied")
	s.has("{a: x}", "data")
}

func TestAuthReconcile(t *testing.T) {
	rbac := func(kind, namespace, fields string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: " + kind + ", metadata: {name: web, namespace: " + namespace + "}, " + fields + "}"
	}
	binding := func(role string) string {
		return rbac("RoleBinding", "default", "subjects: [{kind: ServiceAccount, name: web}], roleRef: {kind: Role, name: "+role+"}")
	}
	const rule = "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"
	reconcile := authReconciling(Options{})
	s := newShell(t)
	s.expect(reconcile, rbac("Role", "absent", rule), `error: error getting namespace absent: namespaces "absent" not found`)
	s.expect(authReconciling(dryRun), rbac("Role", "default", rule), "role.rbac.authorization.k8s.io/web reconciled (dry run)\n...")
	s.has("null", "rules")
	s.expect(reconcile, rbac("Role", "default", rule), "role.rbac.authorization.k8s.io/web reconciled\n\treconciliation required create\n"+
		"\tmissing rules added:\n\t\t{Verbs:[get] APIGroups:[] Resources:[pods] ResourceNames:[] NonResourceURLs:[]}")
	s.expect(reconcile, rbac("Role", "default", "rules: []"), "role.rbac.authorization.k8s.io/web reconciled")
	s.has("[{apiGroups: [''], resources: [pods], verbs: [get]}]", "rules")

	s.expect(reconcile, binding("old"), "...reconciliation required create\n\tmissing subjects added:...")
	s.expect(apply, binding("new"), "error: ...roleRef...")
	s.expect(reconcile, binding("new"), "...reconciliation required recreate...")
	s.has("new", "roleRef", "name")
}
