package admit

import (
	"context"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
)

// Engine is a part of the chain that runs rules which users supply, and so may read or change any field of any
// write. Admission policies and webhooks are Engines, and so is the [InProcessEngine].
//
// The chain calls Admit only while Mutates is true, and Validate only while Validates is true. The server's fast
// paths decide by the same two methods, so they cannot hide a write from an Engine that would otherwise see it.
// All methods are called with the world lock held.
type Engine interface {
	// Mutates reports whether the engine may have a mutating rule for a target. It is called for every write, so it
	// must be cheap.
	Mutates(Target) bool
	// Validates is like Mutates, for validating rules.
	Validates(Target) bool

	// Admit may change the object or deny the write. To change the object, convert a changed copy into
	// a.GetObject() with o.GetObjectConvertor(), which prunes a custom resource, and then call
	// a.GetReinvocationContext().SetShouldReinvoke().
	Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error
	// Validate may deny the write. It must not change the object, which may share memory with stored objects.
	Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error
}

// InProcessEngine runs the policy engines, such as Gatekeeper, that a real cluster calls as webhooks.
type InProcessEngine interface {
	Engine
	// OwnsWebhook reports whether the engine acts in place of a webhook, which is then not called.
	OwnsWebhook(name string) bool
	// OwnsAdmissionPolicy reports whether the engine evaluates a policy itself. The chain then skips the policy.
	OwnsAdmissionPolicy(*registration.ValidatingAdmissionPolicy) bool
}

// Target is what a write addresses.
type Target struct {
	// Kind is the kind of the written object. For the scale subresource, that is Scale.
	Kind        schema.GroupKind
	Resource    schema.GroupResource
	Subresource string
}

// TargetOf returns the target of a write.
func TargetOf(a admission.Attributes) Target {
	return Target{Kind: a.GetKind().GroupKind(), Resource: a.GetResource().GroupResource(), Subresource: a.GetSubresource()}
}

type withoutEngines struct{}

// WithoutEngines returns a context whose writes no [Engine] sees.
func WithoutEngines(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutEngines{}, true)
}

// enginePlugin runs an Engine as an admission plugin, in the phases for which the Engine has rules.
type enginePlugin struct{ engine Engine }

func (enginePlugin) Handles(admission.Operation) bool { return true }

func (p enginePlugin) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if !p.engine.Mutates(TargetOf(a)) || ctx.Value(withoutEngines{}) != nil {
		return nil
	}
	return p.engine.Admit(ctx, a, o)
}

func (p enginePlugin) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if !p.engine.Validates(TargetOf(a)) || ctx.Value(withoutEngines{}) != nil {
		return nil
	}
	return p.engine.Validate(ctx, a, o)
}
