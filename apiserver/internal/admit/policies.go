package admit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/kubernetes/pkg/kubeapiserver/admission/exclusion"
)

// policies runs the stored MutatingAdmissionPolicies and ValidatingAdmissionPolicies through Kubernetes' own
// dispatchers.
type policies struct {
	cluster    Cluster
	inProcess  InProcessEngine
	targets    *targetCache
	mutating   generic.Dispatcher[mutating.PolicyHook]
	validating generic.Dispatcher[validating.PolicyHook]
}

func newPolicies(config Config) policies {
	matcher := newMatcher(config.Cluster)
	return policies{
		cluster:    config.Cluster,
		inProcess:  config.InProcess,
		targets:    &targetCache{cluster: config.Cluster},
		mutating:   mutating.NewDispatcher(config.Authorizer, matcher, typeConverters{config.Cluster}),
		validating: validating.NewDispatcher(config.Authorizer, generic.NewPolicyMatcher(matcher)),
	}
}

// newMatcher returns a matcher that checks requests against resource rules and selectors.
func newMatcher(objects Objects) *matching.Matcher {
	return matching.NewMatcher(corelisters.NewNamespaceLister(storedIndex{objects: objects, kind: namespaceKind}), fallbackClient{})
}

func (p policies) Mutates(target Target) bool {
	return p.targets.hasRule(mutatingPolicyKind, target, func() bool {
		return slices.ContainsFunc(list[mutating.Policy](p.cluster, mutatingPolicyKind, ""),
			func(policy *mutating.Policy) bool { return target.mayMatchPolicy(policy.Spec.MatchConstraints) })
	})
}

func (p policies) Validates(target Target) bool {
	return p.targets.hasRule(validatingPolicyKind, target, func() bool {
		return slices.ContainsFunc(p.validatingPolicies(),
			func(policy *validating.Policy) bool { return target.mayMatchPolicy(policy.Spec.MatchConstraints) })
	})
}

func (p policies) validatingPolicies() []*validating.Policy {
	return slices.DeleteFunc(list[validating.Policy](p.cluster, validatingPolicyKind, ""), p.inProcess.OwnsAdmissionPolicy)
}

func (p policies) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if a.GetOperation() == admission.Delete || exemptFromPolicies(a) {
		return nil
	}
	bindings := map[string][]*mutating.PolicyBinding{}
	for _, binding := range list[mutating.PolicyBinding](p.cluster, mutatingBindingKind, "") {
		bindings[binding.Spec.PolicyName] = append(bindings[binding.Spec.PolicyName], binding)
	}
	var hooks []mutating.PolicyHook
	for _, policy := range list[mutating.Policy](p.cluster, mutatingPolicyKind, "") {
		if bound := bindings[policy.Name]; len(bound) > 0 {
			hook := mutating.PolicyHook{Policy: policy, Bindings: bound, Evaluator: compileCached(&policy.Spec, compileMutating)}
			hooks = append(hooks, withParams(hook, policy.Spec.ParamKind, p.cluster))
		}
	}
	return p.mutating.Dispatch(ctx, a, o, hooks)
}

func (p policies) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if exemptFromPolicies(a) {
		return nil
	}
	bindings := map[string][]*validating.PolicyBinding{}
	for _, binding := range list[validating.PolicyBinding](p.cluster, validatingBindingKind, "") {
		bindings[binding.Spec.PolicyName] = append(bindings[binding.Spec.PolicyName], binding)
	}
	var hooks []validating.PolicyHook
	for _, policy := range p.validatingPolicies() {
		if bound := bindings[policy.Name]; len(bound) > 0 {
			hook := validating.PolicyHook{Policy: policy, Bindings: bound, Evaluator: compileCached(&policy.Spec, compileValidating)}
			hooks = append(hooks, withParams(hook, policy.Spec.ParamKind, p.cluster))
		}
	}
	return p.validating.Dispatch(ctx, a, o, hooks)
}

// exemptFromPolicies reports whether policies ignore a request. They ignore reviews, and also policies and
// their bindings, so that a bad policy can always be removed.
func exemptFromPolicies(a admission.Attributes) bool {
	kind := a.GetKind()
	return isReview(a) || kind.Group == registrationGroup && strings.Contains(kind.Kind, "AdmissionPolicy")
}

// isReview reports whether a request is a query that stores nothing, such as a SelfSubjectReview.
func isReview(a admission.Attributes) bool {
	return slices.Contains(exclusion.Excluded(), a.GetResource().GroupResource())
}

// withParams returns the hook with an informer for its policy's paramKind.
func withParams[P, B runtime.Object, E any](hook generic.PolicyHook[P, B, E], params *registration.ParamKind, cluster Cluster) generic.PolicyHook[P, B, E] {
	if params == nil {
		return hook
	}
	kind := schema.FromAPIVersionAndKind(params.APIVersion, params.Kind)
	namespaced, served := cluster.Scope(kind)
	if !served {
		hook.ConfigurationError = fmt.Errorf("failed to find resource referenced by paramKind: '%v'", kind)
		return hook
	}
	hook.ParamInformer = kindInformer{storedIndex{objects: cluster, kind: kind.GroupKind()}}
	hook.ParamScope = meta.RESTScopeRoot
	if namespaced {
		hook.ParamScope = meta.RESTScopeNamespace
	}
	return hook
}

// typeConverters gives ApplyConfiguration mutations the server-side apply schema of each kind.
type typeConverters struct{ cluster Cluster }

func (s typeConverters) GetTypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter {
	return s.cluster.TypeConverter(kind)
}

// Run does nothing, because there is no cache to refresh.
func (typeConverters) Run(context.Context) {}
