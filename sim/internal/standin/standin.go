// Package standin does, from a description in data, what an operator would do:
// it gives a custom resource a status, and creates the objects that follow from it.
package standin

import (
	_ "embed" // for the definition and the built-in stand-ins
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
)

const defaultDelay = 2 * time.Second

// Kind is that of the objects by which users add stand-ins of their own.
var Kind = schema.GroupKind{Group: "gitopsim.dev", Kind: "OperatorStandIn"}

var (
	//go:embed crd.yaml
	definition []byte
	//go:embed builtin.yaml
	builtinSpecs []byte
)

// Spec is an OperatorStandIn's spec; crd.yaml describes its fields.
type Spec struct {
	Group         string           `json:"group"`
	Kinds         []string         `json:"kinds"`
	ClusterScoped bool             `json:"clusterScoped"`
	After         *metav1.Duration `json:"after"`
	Status        map[string]any   `json:"status"`
	Creates       []map[string]any `json:"creates"`
	Keep          bool             `json:"keep"`
}

// Catalog is a list of stand-ins, of which the last for a kind wins.
type Catalog []Spec

// Builtin returns the stand-ins that gitopsim ships. They are shared: never change one.
var Builtin = sync.OnceValue(func() Catalog {
	var catalog Catalog
	if err := yaml.Unmarshal(builtinSpecs, &catalog); err != nil {
		panic("builtin.yaml: " + err.Error())
	}
	return slices.Clip(catalog)
})

// With returns the catalog with one more OperatorStandIn, unless that is malformed, which its schema prevents in a cluster.
func (c Catalog) With(standIn *unstructured.Unstructured) Catalog {
	var parsed struct {
		Spec Spec `json:"spec"`
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(standIn.Object, &parsed) != nil {
		return c
	}
	return append(slices.Clip(c), parsed.Spec)
}

// For returns the stand-in for a kind, or nil.
func (c Catalog) For(kind schema.GroupKind) *Spec {
	for i := len(c) - 1; i >= 0; i-- {
		if c[i].Group == kind.Group && slices.Contains(c[i].Kinds, kind.Kind) {
			return &c[i]
		}
	}
	return nil
}

// Acts reports whether the stand-in, which may be nil, does anything.
func (s *Spec) Acts() bool { return s != nil && (s.Status != nil || len(s.Creates) > 0) }

func (s *Spec) delay() time.Duration {
	if s.After == nil {
		return defaultDelay
	}
	return s.After.Duration
}

// Products returns what is created for an object. A manifest that gets no name is left out.
func (s *Spec) Products(object *unstructured.Unstructured, now time.Time) []*unstructured.Unstructured {
	var products []*unstructured.Unstructured
	for _, template := range s.Creates {
		fields, _ := newFiller(object, now).fill(template).(map[string]any)
		product := &unstructured.Unstructured{Object: fields}
		if product.GetName() == "" {
			continue
		}
		if product.GetNamespace() == "" {
			product.SetNamespace(object.GetNamespace())
		}
		products = append(products, product)
	}
	return products
}

// Bootstrap creates the OperatorStandIn CRD.
func Bootstrap(client apiserver.Client) error {
	crd := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(definition, crd); err != nil {
		return err
	}
	_, err := client.Create(crd)
	return err
}
