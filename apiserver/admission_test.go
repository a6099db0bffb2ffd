package apiserver

import (
	"context"
	"errors"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
)

// testEngine is a policy engine with at most one rule for each phase.
type testEngine struct {
	mutate, validate func(admission.Attributes) error
}

func (e *testEngine) Mutates() bool   { return e.mutate != nil }
func (e *testEngine) Validates() bool { return e.validate != nil }

func (e *testEngine) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	return e.mutate(a)
}

func (e *testEngine) Validate(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	return e.validate(a)
}

// newServerWithEngine returns a server that has one Gadget, and its engine, which has no rules yet.
func newServerWithEngine(t *testing.T) (*testServer, *testEngine, Ref) {
	engine := &testEngine{}
	b := newTestServer(t, func(c *Config) {
		c.policyEngines = append(c.policyEngines, func(admit.Cluster) admit.Engine { return engine })
	})
	b.create(gadgetCRD)
	return b, engine, RefTo(b.create(smallGadget))
}

// setStatusText makes an update that is simple enough for the fast path.
func (b *testServer) setStatusText(gadget Ref, text string) (Object, error) {
	object := b.Get(gadget).(*unstructured.Unstructured).DeepCopy()
	b.check(unstructured.SetNestedField(object.Object, text, "status", "text"))
	return b.client.Update(object)
}

func textOf(gadget any, part string) string {
	text, _, _ := unstructured.NestedString(gadget.(*unstructured.Unstructured).Object, part, "text")
	return text
}

func TestAnEngineWithoutRulesKeepsTheFastPaths(t *testing.T) {
	b, _, gadget := newServerWithEngine(t)
	if updated := b.must(b.setStatusText(gadget, "ready")); updated != Object(b.schemaChecked[gadget].Object) {
		t.Error("the update did not take the fast path")
	}
	b.equal(b.canSetCRDStatusFast(b.crdFor(gadget.GroupKind())), true)
	b.equal(b.WritesObserved(), false)
}

func TestFastPathsDoNotBypassAMutatingEngine(t *testing.T) {
	b, engine, gadget := newServerWithEngine(t)
	engine.mutate = func(a admission.Attributes) error {
		return unstructured.SetNestedField(a.GetObject().(*unstructured.Unstructured).Object, "mutated", "spec", "text")
	}
	before := b.Get(gadget)
	after := b.must(b.setStatusText(gadget, "ready"))
	// On the fast path, both versions would share one spec, and the engine would have changed the old version too.
	b.equal([]string{textOf(before, "spec"), textOf(after, "spec")}, []string{"a", "mutated"})
	b.equal(b.WritesObserved(), true)
}

func TestFastPathsDoNotBypassAValidatingEngine(t *testing.T) {
	b, engine, gadget := newServerWithEngine(t)
	engine.validate = func(a admission.Attributes) error {
		if textOf(a.GetObject(), "status") == "bad" {
			return admission.NewForbidden(a, errors.New("the engine denies this status"))
		}
		return nil
	}
	b.must(b.setStatusText(gadget, "good"))
	_, err := b.setStatusText(gadget, "bad")
	b.refused(err, "the engine denies this status")
	b.equal(textOf(b.Get(gadget), "status"), "good")
	b.equal(b.WritesObserved(), true)
}

func TestAnEngineSeesTheSchemaOfACRDThatIsBeingEstablished(t *testing.T) {
	for _, phase := range []string{"mutating", "validating"} {
		t.Run(phase, func(t *testing.T) {
			b, engine, _ := newServerWithEngine(t)
			sawSchema := false
			rule := func(a admission.Attributes) error {
				if a.GetSubresource() == "status" {
					sawSchema = a.GetObject().(*apiextensions.CustomResourceDefinition).Spec.Validation != nil
				}
				return nil
			}
			if phase == "mutating" {
				engine.mutate = rule
			} else {
				engine.validate = rule
			}
			b.create(widgetCRD)
			b.equal(sawSchema, true)
		})
	}
}
