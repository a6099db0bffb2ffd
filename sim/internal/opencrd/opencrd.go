// Package opencrd makes CRDs that accept any fields, for kinds whose real CRDs are not known.
package opencrd

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/sim/internal/workloads/rollout"
)

type fields = map[string]any

// New returns the CRD of a kind. The first version is stored.
func New(kind schema.GroupKind, versions []string, clusterScoped bool) *unstructured.Unstructured {
	plural, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(versions[0]))
	if stem, ok := strings.CutSuffix(singular.Resource, "way"); ok {
		plural.Resource = stem + "ways"
	}
	if kind.Group == "constraints.gatekeeper.sh" { // Gatekeeper forms no plural
		plural = singular
	}
	scope := "Namespaced"
	if clusterScoped {
		scope = "Cluster"
	}
	var served []any
	for i, version := range versions {
		served = append(served, Version(kind, version, i == 0))
	}
	return &unstructured.Unstructured{Object: fields{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": fields{"name": plural.Resource + "." + kind.Group, "annotations": fields{"api-approved.kubernetes.io": "unapproved, assumed by gitopsim"}},
		"spec": fields{
			"group": kind.Group, "scope": scope, "versions": served, "names": fields{"kind": kind.Kind, "plural": plural.Resource, "singular": singular.Resource},
		},
	}}
}

// Version returns one of the versions of a kind's CRD.
func Version(kind schema.GroupKind, name string, storage bool) map[string]any {
	subresources := fields{"status": fields{}}
	if kind == rollout.Kind {
		subresources["scale"] = fields{"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.HPAReplicas", "labelSelectorPath": ".status.selector"}
	}
	return fields{
		"name": name, "served": true, "storage": storage, "subresources": subresources,
		"schema": fields{"openAPIV3Schema": fields{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
	}
}
