// Package gatekeeper is Gatekeeper as a policy engine that runs in process: its validating and mutating webhooks, its
// controller and its audit.
package gatekeeper

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/mutation"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// Namespace is the namespace of a default installation.
const Namespace = "gatekeeper-system"

const (
	validationWebhook  = "validation.gatekeeper.sh"
	mutationWebhook    = "mutation.gatekeeper.sh"
	ignoreLabelWebhook = "check-ignore-label.gatekeeper.sh"

	serviceAccount = "system:serviceaccount:" + Namespace + ":gatekeeper-admin"
)

// Engine returns the description of Gatekeeper.
func Engine() policy.Engine {
	return policy.Engine{
		Name:        "gatekeeper",
		InstalledBy: append([]schema.GroupKind{api.TemplateKind}, api.MutatorKinds...),
		IsPolicy:    isPolicy,
		Load:        load,
		OwnsWebhook: func(name string) bool {
			return name == validationWebhook || name == mutationWebhook || name == ignoreLabelWebhook
		},
		OwnsAdmissionPolicy: isGeneratedAdmissionPolicy,
		Controller:          policy.ControllerSpec{Name: "gatekeeper", FieldManager: "gatekeeper", User: serviceAccount, New: newController},
	}
}

func isPolicy(kind schema.GroupKind) bool {
	return kind.Group == api.ConstraintsGroup || kind.Group == api.MutationsGroup ||
		kind == api.TemplateKind || kind == api.ConfigKind || kind == api.SyncSetKind || kind == api.ExpansionKind
}

// isOwnKind reports whether a kind is one of Gatekeeper's.
func isOwnKind(kind schema.GroupKind) bool { return strings.HasSuffix(kind.Group, api.GroupSuffix) }

// policies is everything that Gatekeeper has been told in one cluster.
type policies struct {
	constraints []boundConstraint // sorted by kind and name
	mutators    []*mutation.Mutator
	expansions  []*expansion
	config      api.ConfigSpec
	// synced lists the kinds in data.inventory.
	synced []api.GVK

	readKinds map[schema.GroupKind]bool // the answers of reads so far
	// evaluations serves admission and the audit alike.
	evaluations reuse.Cache[*constraint, evaluation]
}

// boundConstraint is a constraint with its template, which is nil if the cluster lacks it.
type boundConstraint struct {
	*constraint
	template *template
}

func load(cluster policy.Cluster) policy.Policies {
	p := &policies{readKinds: map[schema.GroupKind]bool{}}
	for _, object := range cluster.List(policy.CRDKind, "") {
		if crd := object.(*apiextensionsv1.CustomResourceDefinition); crd.Spec.Group == api.ConstraintsGroup {
			p.loadConstraints(cluster, crd)
		}
	}
	for _, kind := range api.MutatorKinds {
		for _, object := range cluster.List(kind, "") {
			p.mutators = append(p.mutators, policy.Compiled(object, mutation.Compile))
		}
	}
	for _, object := range cluster.List(api.ExpansionKind, "") {
		if e := policy.Compiled(object, compileExpansion); e.err == nil {
			p.expansions = append(p.expansions, e)
		}
	}
	p.config = loadConfig(cluster)
	p.synced = slices.Clone(p.config.Sync.SyncOnly)
	for _, object := range cluster.List(api.SyncSetKind, "") {
		p.synced = append(p.synced, policy.Compiled(object, specOf[api.SyncSetSpec]).GVKs...)
	}
	return p
}

func (p *policies) loadConstraints(cluster policy.Cluster, crd *apiextensionsv1.CustomResourceDefinition) {
	kind := schema.GroupKind{Group: api.ConstraintsGroup, Kind: crd.Spec.Names.Kind}
	t := templateOf(cluster, kind.Kind)
	if t == nil && len(crd.OwnerReferences) > 0 {
		return // the template has been deleted, and its CRD is about to be
	}
	for _, object := range cluster.List(kind, "") {
		p.constraints = append(p.constraints, boundConstraint{policy.Compiled(object, compileConstraint), t})
	}
}

// loadConfig returns the Config in Gatekeeper's namespace. The chart can be installed in any namespace, so if
// gatekeeper-system has no Config, another namespace's is taken.
func loadConfig(cluster policy.Cluster) api.ConfigSpec {
	for _, namespace := range []string{Namespace, ""} {
		for _, object := range cluster.List(api.ConfigKind, namespace) {
			if object.GetName() == configName {
				return policy.Compiled(object, specOf[api.ConfigSpec])
			}
		}
	}
	return api.ConfigSpec{}
}

// specOf decodes a spec. Admission refuses a spec that does not decode, so the error is dropped.
func specOf[Spec any](object *unstructured.Unstructured) (spec Spec) {
	_ = policy.DecodeSpec(object, &spec)
	return spec
}

// reads reports whether an object of a kind can have a violation, or affect another object's.
func (p *policies) reads(kind schema.GroupKind) bool {
	isRead, isKnown := p.readKinds[kind]
	if !isKnown {
		isRead = p.reviews(kind) || slices.ContainsFunc(p.synced, func(k api.GVK) bool { return k.Group == kind.Group && k.Kind == kind.Kind })
		p.readKinds[kind] = isRead
	}
	return isRead
}

// reviews reports whether an object of a kind can have a violation.
func (p *policies) reviews(kind schema.GroupKind) bool {
	return slices.ContainsFunc(p.constraints, func(c boundConstraint) bool { return c.matcher.MatchesKind(kind) }) ||
		slices.ContainsFunc(p.expansions, func(e *expansion) bool { return api.Applies(e.ApplyTo, kind.WithVersion(""), "") })
}
