package assume

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// FromSpecs returns an object of the group gitopsim.dev for each of the configuration's specs.
func FromSpecs(kind, namespace string, specs []config.Spec) (objects []*unstructured.Unstructured) {
	for i, spec := range specs {
		// YAML's numbers and times become those of JSON. A spec that cannot is left empty, for its schema to refuse.
		var content fields
		if text, err := json.Marshal(spec); err == nil {
			_ = json.Unmarshal(text, &content)
		}
		ref := apiserver.Ref{Group: "gitopsim.dev", Kind: kind, Namespace: namespace, Name: fmt.Sprintf("configured-%03d", i+1)}
		objects = append(objects, NewObject("v1alpha1", ref, fields{"spec": content}))
	}
	return objects
}

// Configured returns the objects that the configuration puts into every cluster before anything is synced.
func (a *Assumer) Configured() []*unstructured.Unstructured {
	c := a.Config
	objects := slices.Concat(FromSpecs("PodBehavior", "", c.Behaviors), FromSpecs("OperatorStandIn", "", c.Operators), FromSpecs("WebhookStandIn", "", c.Webhooks))
	var kinds []schema.GroupKind
	versions := map[schema.GroupKind][]string{}
	for _, text := range c.Assume.CRDs {
		kind := config.ParseKind(text)
		if versions[kind.GroupKind()] == nil {
			kinds = append(kinds, kind.GroupKind())
		}
		if !slices.Contains(versions[kind.GroupKind()], kind.Version) {
			versions[kind.GroupKind()] = append(versions[kind.GroupKind()], kind.Version)
		}
	}
	for _, kind := range kinds {
		objects = append(objects, a.cataloguedCRD(kind, versions[kind], a.seemsClusterScoped(state.Object{Ref: apiserver.RefIn(kind, "", "")})))
	}
	for _, pool := range c.Assume.Nodes {
		objects = append(objects, nodesWith(pool, func(key string) bool {
			_, notNumber := strconv.ParseUint(pool[key], 10, 32)
			return strings.Contains(key, "/") && !strings.Contains(key, "kubernetes.io/") && notNumber == nil
		})...)
	}
	return objects
}

// isConfigured reports whether the configuration says that the target of a need exists.
func (a *Assumer) isConfigured(need Need) bool {
	switch ref, listed := need.Target.Ref, a.Config.Assume; need.Type() {
	case Namespace:
		return slices.Contains(listed.Namespaces, ref.Name)
	case Project:
		return slices.Contains(listed.Projects, ref.Name)
	default:
		return slices.Contains(listed.Objects, ref.String())
	}
}
