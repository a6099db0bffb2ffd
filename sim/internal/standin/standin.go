// Package standin simulates operators. A stand-in is a declarative description of what an operator would do
// with its custom resources: the status that it would report, and the objects that it would create.
package standin

import (
	_ "embed" // for the definition and the built-in stand-ins
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const defaultDelay = 2 * time.Second

// Kind is the kind OperatorStandIn, with which users define their own stand-ins.
var Kind = schema.GroupKind{Group: "gitopsim.dev", Kind: "OperatorStandIn"}

var (
	//go:embed crd.yaml
	crdYAML []byte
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

// Catalog is a list of stand-ins. If several cover the same kind, the last one wins.
type Catalog []Spec

// Builtin returns the stand-ins that gitopsim ships. The result is shared and must not be modified.
var Builtin = sync.OnceValue(func() Catalog {
	var catalog Catalog
	if err := yaml.Unmarshal(builtinSpecs, &catalog); err != nil {
		panic("builtin.yaml: " + err.Error())
	}
	return slices.Clip(catalog)
})

// With returns the catalog with an OperatorStandIn added. A malformed one is ignored; in a cluster, the CRD's
// schema rejects it earlier.
func (c Catalog) With(standIn *unstructured.Unstructured) Catalog {
	var parsed struct {
		Spec Spec `json:"spec"`
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(standIn.Object, &parsed) != nil {
		return c
	}
	return append(slices.Clip(c), parsed.Spec)
}

// WithThoseIn returns the catalog with a cluster's OperatorStandIns added.
func (c Catalog) WithThoseIn(cluster apiserver.Reader) Catalog {
	for _, standIn := range kube.OfType[*unstructured.Unstructured](cluster.List(Kind, "")) {
		c = c.With(standIn)
	}
	return c
}

// For returns the stand-in for a kind, or nil.
func (c Catalog) For(kind schema.GroupKind) *Spec {
	for i := len(c) - 1; i >= 0; i-- {
		if c[i].covers(kind) {
			return &c[i]
		}
	}
	return nil
}

// covers allows for wildcards: the group "*.crossplane.io", and the kind "*".
func (s *Spec) covers(kind schema.GroupKind) bool {
	suffix, wildcard := strings.CutPrefix(s.Group, "*.")
	return (s.Group == kind.Group || wildcard && strings.HasSuffix(kind.Group, "."+suffix)) &&
		(slices.Contains(s.Kinds, kind.Kind) || slices.Contains(s.Kinds, "*"))
}

// Names reports whether the stand-in names a kind without a wildcard.
func (s *Spec) Names(kind schema.GroupKind) bool {
	return s.Group == kind.Group && slices.Contains(s.Kinds, kind.Kind)
}

// HasEffect reports whether the stand-in writes a status or creates objects. The receiver may be nil.
func (s *Spec) HasEffect() bool { return s != nil && (s.Status != nil || len(s.Creates) > 0) }

// readsAnnotations reports whether the stand-in's templates refer to an annotation. The receiver may be nil.
func (s *Spec) readsAnnotations() bool {
	return s != nil && strings.Contains(fmt.Sprint(s.Status, s.Creates), "metadata.annotations")
}

func (s *Spec) delay() time.Duration {
	if s.After == nil {
		return defaultDelay
	}
	return s.After.Duration
}

// GeneratedObjects returns the objects that the stand-in creates for a custom resource. A manifest whose name
// expands to nothing is omitted.
func (s *Spec) GeneratedObjects(object *unstructured.Unstructured, now time.Time) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, template := range s.Creates {
		fields, _ := newExpander(object, now).expand(template).(map[string]any)
		generated := &unstructured.Unstructured{Object: fields}
		if generated.GetName() == "" {
			continue
		}
		if generated.GetNamespace() == "" {
			generated.SetNamespace(object.GetNamespace())
		}
		objects = append(objects, generated)
	}
	return objects
}

// Bootstrap creates the OperatorStandIn CRD.
func Bootstrap(client apiserver.Client) error {
	crd := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(crdYAML, crd); err != nil {
		return err
	}
	_, err := client.Create(crd)
	return err
}
