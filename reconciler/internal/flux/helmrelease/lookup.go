package helmrelease

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

const (
	// maxLookups limits the different calls of the template function lookup in one chart.
	maxLookups = 250
	// maxLookupRounds limits a chain of calls in which each depends on what the one before has found.
	maxLookupRounds = 10
)

// lookUpAll answers a chart's calls of lookup, and reports whether any of them has found an object or an error.
func lookUpAll(cluster target.Client, queries []helm.LookupQuery) (answers []helm.Lookup, found bool) {
	for _, query := range queries {
		object, err := lookUp(cluster, query)
		answer := helm.Lookup{Query: query, Object: object}
		if err != nil && !apierrors.IsNotFound(err) {
			answer.Error = err.Error()
		}
		answers, found = append(answers, answer), found || answer.Object != nil || answer.Error != ""
	}
	return answers, found
}

// lookUp reads with the permissions of the release. An unknown kind is an error only if its whole API version is unknown.
func lookUp(cluster target.Client, query helm.LookupQuery) (map[string]any, error) {
	kind := schema.FromAPIVersionAndKind(query.APIVersion, query.Kind)
	if !slices.Contains(cluster.APIVersions(), query.APIVersion) {
		return nil, fmt.Errorf("unable to get apiresource from unstructured: %s: the server could not find the requested resource", kind)
	}
	resource, served := cluster.Resource(kind)
	if !served {
		return nil, nil
	}
	ref := apiserver.RefIn(kind.GroupKind(), query.Namespace, query.Name)
	if !resource.Namespaced {
		ref.Namespace = ""
	}
	if query.Name == "" {
		return list(cluster, ref, query.APIVersion)
	}
	object, err := cluster.Read(ref, query.APIVersion)
	if err != nil {
		return nil, err
	}
	return object.Object, nil
}

func list(cluster target.Client, all apiserver.Ref, apiVersion string) (map[string]any, error) {
	if err := cluster.Check("list", all); err != nil {
		return nil, err
	}
	items := []any{}
	for _, stored := range cluster.List(all.GroupKind(), all.Namespace) {
		object, err := cluster.Unstructured(stored, apiVersion)
		if err != nil {
			return nil, err
		}
		items = append(items, object.Object)
	}
	return map[string]any{"apiVersion": apiVersion, "kind": all.Kind + "List", "metadata": map[string]any{}, "items": items}, nil
}
