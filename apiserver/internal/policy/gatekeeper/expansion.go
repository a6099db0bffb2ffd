package gatekeeper

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/mutation"
)

// maxGenerated limits the objects that one object expands to, directly and through others.
const maxGenerated = 30

// expansion is a compiled ExpansionTemplate. It has a workload judged by the object that the workload would make.
type expansion struct {
	api.ExpansionSpec
	name string
	err  error
}

func compileExpansion(object *unstructured.Unstructured) *expansion {
	e := &expansion{name: object.GetName()}
	switch e.err = policy.DecodeSpec(object, &e.ExpansionSpec); {
	case e.err != nil:
	case e.TemplateSource == "":
		e.err = fmt.Errorf("ExpansionTemplate %s has empty source field", e.name)
	case e.GeneratedGVK == api.GVK{}:
		e.err = fmt.Errorf("ExpansionTemplate %s has empty generatedGVK field", e.name)
	case len(e.ApplyTo) == 0:
		e.err = fmt.Errorf("ExpansionTemplate %s must specify ApplyTo", e.name)
	case api.Applies(e.ApplyTo, schema.GroupVersionKind(e.GeneratedGVK), ""):
		e.err = fmt.Errorf("ExpansionTemplate %s generates GVK %v, but also applies to that same GVK", e.name, schema.GroupVersionKind(e.GeneratedGVK))
	}
	return e
}

// expand returns the reviews of the objects that an object expands to, and that those expand to in turn.
func (p *policies) expand(r review) ([]review, error) {
	reviews := []review{r}
	for i := 0; i < len(reviews); i++ {
		for _, e := range p.expansions {
			if !api.Applies(e.ApplyTo, reviews[i].GetKind(), "") || reviews[i].GetOperation() == admission.Delete {
				continue
			}
			if len(reviews) > maxGenerated {
				return nil, fmt.Errorf("unable to expand object: it expands to more than %d objects", maxGenerated)
			}
			child, err := p.generate(e, reviews[i])
			if err != nil {
				return nil, fmt.Errorf("unable to expand object: %w", err)
			}
			reviews = append(reviews, child)
		}
	}
	return reviews[1:], nil
}

// generate returns the review of the object that a template makes of a parent. The mutators apply to that object, but
// the API server's defaults do not.
func (p *policies) generate(e *expansion, parent review) (review, error) {
	content, found, _ := unstructured.NestedMap(parent.Object(), strings.Split(e.TemplateSource, ".")...)
	if !found {
		return review{}, fmt.Errorf("could not find source field %q in resource %s", e.TemplateSource, parent.GetName())
	}
	kind, object := schema.GroupVersionKind(e.GeneratedGVK), &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(parent.Metadata().GetNamespace())
	object.SetName(strings.ToLower(parent.GetName() + "-" + kind.Kind))
	object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: parent.GetKind().GroupVersion().String(), Kind: parent.GetKind().Kind, Name: parent.GetName()}})

	mutated, _, err := mutation.Apply(p.mutatorsFor(kind, ""), content, api.Subject{Kind: kind.GroupKind(), Namespace: parent.Namespace(), Generated: true})
	if mutated.Object != nil {
		content = mutated.Object
	}
	request := policy.NewRequest(parent.Cluster, parent.GetOperation(), &unstructured.Unstructured{Object: content}, nil)
	return review{Request: request, isAudit: parent.isAudit, expansion: e, inventory: parent.inventory}, err
}
