package resourceops

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

func newClient(t *testing.T) apiserver.Client {
	server := apiserver.New(apiserver.Config{Store: store.New(), Host: &frozenHost{}})
	if err := server.Bootstrap(); err != nil {
		t.Fatal(err)
	}
	return server.Client("argocd-controller")
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("--- "+text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

// expectApply checks the message of an apply, or "error: " followed by its error. In want, "..." matches any text.
func expectApply(t *testing.T, client apiserver.Client, options ApplyOptions, manifest, want string) {
	t.Helper()
	got, err := Apply(client, parse(t, manifest), options)
	if err != nil {
		got = "error: " + err.Error()
	}
	if !regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + `$`).MatchString(got) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestApplyReconcilesRBACFirst(t *testing.T) {
	rbac := func(kind, namespace, fields string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: " + kind + ", metadata: {name: web, namespace: " + namespace + "}, " + fields + "}"
	}
	binding := func(role string) string {
		return rbac("RoleBinding", "default", "subjects: [{kind: ServiceAccount, name: web}], roleRef: {kind: Role, name: "+role+"}")
	}
	const role, rules = "role.rbac.authorization.k8s.io/web", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"
	client, plain := newClient(t), ApplyOptions{}
	expectApply(t, client, plain, rbac("Role", "absent", rules),
		`error: error running kubectl auth reconcile: error getting namespace absent: namespaces "absent" not found`)
	expectApply(t, client, ApplyOptions{ClientDryRun: true}, rbac("Role", "default", rules), "... reconciled (dry run)... created (dry run)")
	expectApply(t, client, plain, rbac("Role", "default", rules), role+" reconciled. reconciliation required create\n"+
		"\tmissing rules added:\n\t\t{Verbs:[get] APIGroups:[] Resources:[pods] ResourceNames:[] NonResourceURLs:[]}"+
		role+" configured. Warning: resource roles/web is missing ... required by  apply.  apply should ... either  create --save-config or  apply. ...")
	expectApply(t, client, plain, rbac("Role", "default", "rules: []"), role+" reconciled"+role+" configured")
	expectApply(t, client, ApplyOptions{ServerSide: true}, rbac("Role", "default", rules), role+" serverside-applied")
	expectApply(t, client, plain, binding("old"), "...reconciliation required create\n\tmissing subjects added:...")
	expectApply(t, client, plain, binding("new"), "...reconciliation required recreate...")
}

func TestServerSideApply(t *testing.T) {
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: default}, data: "
	client := newClient(t)
	expectApply(t, client, ApplyOptions{ServerSide: true, Force: true}, configMap+"{}}",
		"error: error validating options: --force cannot be used with --server-side")
	expectApply(t, client, ApplyOptions{ServerSide: true, ClientDryRun: true}, configMap+"{}}", "configmap/web created (dry run)")

	editor, edited := client, parse(t, configMap+"{a: x, b: x}}")
	editor.Manager = "editor"
	if _, err := Create(editor, edited, false); err != nil {
		t.Fatal(err)
	}
	expectApply(t, client, ApplyOptions{ServerSide: true, MigrateFrom: "editor"}, configMap+"{a: x}}", "configmap/web serverside-applied")
	live, err := client.Unstructured(client.Get(apiserver.RefTo(edited)), "")
	if err != nil {
		t.Fatal(err)
	}
	if data, _, _ := unstructured.NestedStringMap(live.Object, "data"); len(data) != 1 || data["a"] != "x" {
		t.Errorf("data is %v, want only the key a", data)
	}
}

func TestErrorsNameTheTempFileAndOmitMaps(t *testing.T) {
	const service = "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {ports: "
	client := newClient(t)
	expectApply(t, client, ApplyOptions{}, service+"[{port: 80}]}}", "service/web created")
	expectApply(t, client, ApplyOptions{}, service+"[{name: a}]}}",
		`error: error when patching "/dev/shm/...": creating patch with:...map:  does not contain declared merge key: port`)

	_, err := Preview(client, parse(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}"))
	if err == nil || !strings.Contains(err.Error(), `from "/dev/shm/`) {
		t.Errorf("the error of a preview is %v, which does not name the temporary file", err)
	}
}
