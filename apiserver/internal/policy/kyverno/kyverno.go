// Package kyverno runs Kyverno 1.19 in process. This package has its webhooks and the status of its policies.
//
//	api          the types of the policies, and their CRDs
//	rules        ClusterPolicy and Policy: match, validate, mutate, generate and autogen
//	celpolicy    ValidatingPolicy and MutatingPolicy
//	background   writes what generate rules make, and what mutate rules do to existing objects
//	settings     what Kyverno's configuration exempts
//
// The other packages are the languages that rules are written in, and what those share.
package kyverno

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celpolicy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/rules"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// The kinds of policies, by what the engine does with them.
var (
	ruleKinds = []schema.GroupKind{api.ClusterPolicy, api.Policy}
	celKinds  = withNamespaced(api.MutatingPolicy, api.ValidatingPolicy, api.ImagePolicy, api.GeneratingPolicy)
	// deletingKinds act on a schedule, and are not modelled.
	deletingKinds = append(withNamespaced(api.DeletingPolicy), api.ClusterCleanup, api.CleanupPolicy)
	policyKinds   = slices.Concat(ruleKinds, celKinds, deletingKinds)
)

func withNamespaced(kinds ...schema.GroupKind) (all []schema.GroupKind) {
	for _, kind := range kinds {
		all = append(all, kind, api.Namespaced(kind))
	}
	return all
}

// backgroundUser is the user who writes what Kyverno generates, and its changes to existing objects.
const backgroundUser = "system:serviceaccount:kyverno:kyverno-background-controller"

// Engine describes Kyverno to the API server.
func Engine() policy.Engine {
	return policy.Engine{
		Name:        "kyverno",
		InstalledBy: policyKinds,
		IsPolicy:    isPolicy,
		Load:        load,
		OwnsWebhook: func(name string) bool { return strings.Contains(name, ".kyverno.svc") },
		Reinvoke:    true,
		Controller: policy.ControllerSpec{
			Name:         controllerName,
			FieldManager: "background-controller",
			User:         backgroundUser,
			New:          newController,
		},
	}
}

func isPolicy(kind schema.GroupKind) bool {
	return slices.Contains(ruleKinds, kind) || slices.Contains(celKinds, kind) || kind == api.Exception || kind == api.CELException
}

// policies is the compiled set of Kyverno's policies in one cluster.
type policies struct {
	cluster       policy.Cluster
	rules         []*rules.Policy
	exceptions    []*rules.Exception
	cel           []*celpolicy.Policy
	celExceptions []*celpolicy.Exception

	background  []*rules.Rule
	byTarget    map[policy.Target]*candidates
	celVerdicts celpolicy.Verdicts
}

func load(cluster policy.Cluster) policy.Policies {
	p := &policies{
		cluster:       cluster,
		rules:         compileAll(cluster, rules.Compile, ruleKinds...),
		exceptions:    compileAll(cluster, rules.CompileException, api.Exception),
		cel:           compileAll(cluster, celpolicy.Compile, celKinds...),
		celExceptions: compileAll(cluster, celpolicy.CompileException, api.CELException),
		byTarget:      map[policy.Target]*candidates{},
	}
	for _, compiled := range p.rules {
		for _, rule := range compiled.Rules {
			if rule.Phase == rules.Background {
				p.background = append(p.background, rule)
			}
		}
	}
	return p
}

func compileAll[P any](cluster policy.Cluster, compile func(*unstructured.Unstructured) P, kinds ...schema.GroupKind) (compiled []P) {
	for _, kind := range kinds {
		for _, object := range cluster.List(kind, "") {
			compiled = append(compiled, policy.Compiled(object, compile))
		}
	}
	return compiled
}

// candidates has the rules and the policies that could match a write to one target.
type candidates struct {
	// kind is the kind of the target's resource, also for a subresource.
	kind                       schema.GroupKind
	mutating, validating       []*rules.Rule
	mutatingCEL, validatingCEL []*celpolicy.Policy
	verdicts                   map[action]*reuse.Cache[*rules.Rule, verdict.Verdict]
}

// action is what a write does to a target.
type action struct {
	operation admission.Operation
	version   string
}

func (c *candidates) verdictsFor(a action) *reuse.Cache[*rules.Rule, verdict.Verdict] {
	if c.verdicts[a] == nil {
		c.verdicts[a] = &reuse.Cache[*rules.Rule, verdict.Verdict]{}
	}
	return c.verdicts[a]
}

func (p *policies) candidatesFor(target policy.Target) *candidates {
	if c := p.byTarget[target]; c != nil {
		return c
	}
	c := &candidates{kind: p.parentKind(target), verdicts: map[action]*reuse.Cache[*rules.Rule, verdict.Verdict]{}}
	for _, compiled := range p.rules {
		c.mutating = append(c.mutating, compiled.RulesFor(c.kind, target.Subresource, rules.Mutating)...)
		c.validating = append(c.validating, compiled.RulesFor(c.kind, target.Subresource, rules.Validating, rules.Background)...)
	}
	for _, compiled := range p.cel {
		switch {
		case !compiled.MayMatch(target):
		case compiled.Mutates():
			c.mutatingCEL = append(c.mutatingCEL, compiled)
		default:
			c.validatingCEL = append(c.validatingCEL, compiled)
		}
	}
	p.byTarget[target] = c
	return c
}

func (p *policies) parentKind(target policy.Target) schema.GroupKind {
	if target.Subresource != "" && target.Subresource != "status" {
		for _, resource := range p.cluster.Resources() {
			if resource.Plural == target.Resource.Resource && resource.Kind.Group == target.Resource.Group {
				return resource.Kind.GroupKind()
			}
		}
	}
	return target.Kind
}

func (p *policies) MayMutate(target policy.Target) bool {
	c := p.candidatesFor(target)
	return len(c.mutating)+len(c.mutatingCEL) > 0
}

func (p *policies) MayValidate(target policy.Target) bool {
	c := p.candidatesFor(target)
	return len(c.validating)+len(c.validatingCEL) > 0 || isPolicy(target.Kind) && target.Subresource == ""
}
