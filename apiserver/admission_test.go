package apiserver

import (
	"errors"
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
)

var (
	gadgetKind    = schema.GroupKind{Group: "example.com", Kind: "Gadget"}
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
)

// testPolicies has at most one rule for each phase, for one kind.
type testPolicies struct {
	kind             schema.GroupKind
	mutate, validate func(*policy.Request) policy.Response
}

func (p testPolicies) MayMutate(t policy.Target) bool   { return p.mutate != nil && t.Kind == p.kind }
func (p testPolicies) MayValidate(t policy.Target) bool { return p.validate != nil && t.Kind == p.kind }

func (p testPolicies) Mutate(r *policy.Request) policy.Response   { return p.mutate(r) }
func (p testPolicies) Validate(r *policy.Request) policy.Response { return p.validate(r) }

const policySwitch = `{apiVersion: v1, kind: ConfigMap, metadata: {name: rules, namespace: default}}`

// newServerWithEngine returns a server that has one Gadget, and an engine that has the given policies while the
// cluster has a ConfigMap. The Gadget's CRD turns the engine on.
func newServerWithEngine(t *testing.T, policies testPolicies) (*testServer, Ref) {
	engine := policy.Engine{
		Name: "test", InstalledBy: []schema.GroupKind{gadgetKind},
		IsPolicy:    func(kind schema.GroupKind) bool { return kind == configMapKind },
		OwnsWebhook: func(name string) bool { return name == "test.example.com" },
		Load: func(cluster policy.Cluster) policy.Policies {
			if len(cluster.List(configMapKind, "")) == 0 {
				return testPolicies{}
			}
			return policies
		},
	}
	b := newTestServer(t, func(c *Config) { c.policyEngines = []policy.Engine{engine} })
	b.create(gadgetCRD)
	gadget := RefTo(b.create(smallGadget))
	b.create(policySwitch)
	return b, gadget
}

// setStatusText makes an update that is simple enough for the fast path.
func (b *testServer) setStatusText(gadget Ref, text string) (Object, error) {
	object := b.Get(gadget).(*unstructured.Unstructured).DeepCopy()
	b.check(unstructured.SetNestedField(object.Object, text, "status", "text"))
	return b.client.Update(object)
}

func textOf(gadget Object, part string) string {
	text, _, _ := unstructured.NestedString(gadget.(*unstructured.Unstructured).Object, part, "text")
	return text
}

func denyAll(*policy.Request) policy.Response {
	return policy.Response{
		Denial:  policy.Denied("test.example.com", http.StatusForbidden, metav1.StatusReasonForbidden, "no"),
		Results: []policy.Result{{Rule: "all", Outcome: policy.Deny, Message: "no"}},
	}
}

func TestRulesForOtherKindsKeepTheFastPaths(t *testing.T) {
	b, gadget := newServerWithEngine(t, testPolicies{kind: podKind, mutate: denyAll, validate: denyAll})
	if updated := b.must(b.setStatusText(gadget, "ready")); updated != Object(b.schemaChecked[gadget].Object) {
		t.Error("the update did not take the fast path")
	}
	b.equal([]bool{b.WritesObserved(gadgetKind), b.WritesObserved(podKind)}, []bool{false, true})
}

func TestFastPathsDoNotBypassAMutatingEngine(t *testing.T) {
	b, gadget := newServerWithEngine(t, testPolicies{kind: gadgetKind, mutate: func(r *policy.Request) policy.Response {
		object := runtime.DeepCopyJSON(r.Object())
		return policy.Response{Object: object, Denial: unstructured.SetNestedField(object, "mutated", "spec", "text")}
	}})
	before := b.Get(gadget)
	after := b.must(b.setStatusText(gadget, "ready"))
	// On the fast path, both versions would share one spec, and the engine would have changed the old version too.
	b.equal([]string{textOf(before, "spec"), textOf(after, "spec")}, []string{"a", "mutated"})
	b.equal(b.WritesObserved(gadgetKind), true)
}

func TestFastPathsDoNotBypassAValidatingEngine(t *testing.T) {
	b, gadget := newServerWithEngine(t, testPolicies{kind: gadgetKind, validate: func(r *policy.Request) policy.Response {
		if text, _, _ := unstructured.NestedString(r.Object(), "status", "text"); text == "bad" {
			return policy.Response{Denial: errors.New("the engine denies this status")}
		}
		return policy.Response{}
	}})
	b.must(b.setStatusText(gadget, "good"))
	_, err := b.setStatusText(gadget, "bad")
	b.refused(err, "the engine denies this status")
	b.equal(textOf(b.Get(gadget), "status"), "good")
	b.equal(b.WritesObserved(gadgetKind), true)
}

func TestAnEngineSeesTheSchemaOfACRDThatIsBeingEstablished(t *testing.T) {
	sawSchema := false
	rule := func(r *policy.Request) policy.Response {
		if versions, _, _ := unstructured.NestedSlice(r.Object(), "spec", "versions"); r.GetSubresource() == "status" {
			sawSchema = versions[0].(map[string]any)["schema"] != nil
		}
		return policy.Response{}
	}
	for _, policies := range []testPolicies{{kind: crdKind, mutate: rule}, {kind: crdKind, validate: rule}} {
		sawSchema = false
		b, _ := newServerWithEngine(t, policies)
		b.create(widgetCRD)
		b.equal(sawSchema, true)
	}
}

func TestADryRunReportsPolicyResults(t *testing.T) {
	b, _ := newServerWithEngine(t, testPolicies{kind: podKind, validate: denyAll})
	var results []PolicyResult
	client := b.client
	client.DryRun, client.OnPolicyResult = true, func(r PolicyResult) { results = append(results, r) }
	_, err := client.Create(b.parse(webPod))
	b.refused(err, `admission webhook "test.example.com" denied the request: no`)
	b.equal(results, []PolicyResult{{Engine: "test", Rule: "all", Outcome: PolicyDeny, Message: "no"}})
}

func TestAnEngineFollowsARestoredStore(t *testing.T) {
	b, _ := newServerWithEngine(t, testPolicies{kind: podKind, validate: denyAll})
	withPolicy := b.store.Snapshot()
	b.check(b.client.Delete(RefIn(configMapKind, "default", "rules"), metav1.DeleteOptions{}))
	b.create(webPod)
	b.store.Restore(withPolicy, func(object any, _ int64) any { return object })
	_, err := b.client.Create(b.parse(webPod))
	b.refused(err, "denied the request")
}

func TestAnEnginesOwnWebhookIsNotCalled(t *testing.T) {
	b, _ := newServerWithEngine(t, testPolicies{})
	b.create(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: test}
webhooks:
- name: test.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig: {service: {namespace: default, name: missing}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]`)
	b.create(webPod)
	b.equal(b.WritesObserved(podKind), false)
	b.check(b.client.Delete(RefTo(b.crdFor(gadgetKind)), metav1.DeleteOptions{}))
	_, err := b.client.Create(b.parse(`{apiVersion: v1, kind: Pod, metadata: {name: second, namespace: default}, spec: {containers: [{name: a, image: a}]}}`))
	b.refused(err, `failed calling webhook "test.example.com"`)
}
