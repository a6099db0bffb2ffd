package admit

import (
	"context"

	"k8s.io/apiserver/pkg/admission"
)

// Engine is a part of the chain that runs rules which users supply, and so may read or change any field of any
// write. Admission policies and webhooks are Engines. A policy engine that runs in process, such as Gatekeeper or
// Kyverno, joins the chain through [Config.Engines].
//
// The chain calls Admit only while Mutates is true, and Validate only while Validates is true. The server's fast
// paths decide by the same two methods, so they cannot hide a write from an Engine that would otherwise see it.
// All methods are called with the world lock held.
type Engine interface {
	// Mutates reports whether the engine has any mutating rules now. It is called for every write, so it must be cheap.
	Mutates() bool
	// Validates reports whether the engine has any validating rules now. It must be cheap too.
	Validates() bool

	// Admit may change the object or deny the write. To change the object, convert a changed copy into
	// a.GetObject() with o.GetObjectConvertor(), which prunes a custom resource, and then call
	// a.GetReinvocationContext().SetShouldReinvoke().
	Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error
	// Validate may deny the write. It must not change the object, which may share memory with stored objects.
	Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error
}

// enginePlugin runs an Engine as an admission plugin, in the phases for which the Engine has rules.
type enginePlugin struct{ engine Engine }

func (enginePlugin) Handles(admission.Operation) bool { return true }

func (p enginePlugin) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if !p.engine.Mutates() {
		return nil
	}
	return p.engine.Admit(ctx, a, o)
}

func (p enginePlugin) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if !p.engine.Validates() {
		return nil
	}
	return p.engine.Validate(ctx, a, o)
}
