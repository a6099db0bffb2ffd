package openapi

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

const kindExtension = "x-kubernetes-group-version-kind"

// operation is one method on one path of a built-in resource.
type operation struct {
	path, method, action string
	kind                 schema.GroupVersionKind
	query                []string
	consumes             []string
	body, response       string // model names
}

func (o operation) extensions() spec.VendorExtensible {
	return spec.VendorExtensible{Extensions: spec.Extensions{"x-kubernetes-action": o.action, kindExtension: kindValue(o.kind)}}
}

func kindValue(kind schema.GroupVersionKind) map[string]any {
	return map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}
}

// description holds what the v2 and v3 documents both say about built-in resources.
type description struct {
	operations []operation
	kinds      map[string][]any // the group, version and kind of each model, by model name
}

func describe(resources []*catalog.Resource) *description {
	d := &description{kinds: map[string][]any{}}
	for _, r := range resources {
		if r.CRD == nil {
			d.add(r)
		}
	}
	return d
}

func (d *description) models() []string {
	return append(slices.Collect(maps.Keys(d.kinds)), metav1.Patch{}.OpenAPIModelName(), metav1.Status{}.OpenAPIModelName(), metav1.DeleteOptions{}.OpenAPIModelName())
}

// definitionName is the builders' GetDefinitionName callback. It adds the group-version-kind extension to the
// models that are kinds.
func (d *description) definitionName(model string) (string, spec.Extensions) {
	if kinds := d.kinds[model]; kinds != nil {
		return model, spec.Extensions{kindExtension: kinds}
	}
	return model, nil
}

func (d *description) model(kind schema.GroupVersionKind) string {
	name, _ := catalog.Scheme.ToOpenAPIDefinitionName(kind) // every built-in kind has a model
	d.kinds[name] = []any{kindValue(kind)}
	return name
}

func (d *description) add(r *catalog.Resource) {
	model, list := d.model(r.Kind), d.model(r.Kind.GroupVersion().WithKind(r.ListKind))
	selecting := []string{"continue", "fieldSelector", "labelSelector", "limit", "resourceVersion", "resourceVersionMatch", "timeoutSeconds"}
	watching := append([]string{"allowWatchBookmarks", "sendInitialEvents", "watch"}, selecting...)
	deleting := []string{"dryRun", "gracePeriodSeconds", "propagationPolicy"}
	collection := "/" + Path(r.Kind.GroupVersion()) + "/" + r.Plural
	if r.Namespaced {
		d.operations = append(d.operations, operation{path: collection, method: http.MethodGet, action: "list", kind: r.Kind, query: watching, response: list})
		collection = "/" + Path(r.Kind.GroupVersion()) + "/namespaces/{namespace}/" + r.Plural
	}
	item, status, options := collection+"/{name}", metav1.Status{}.OpenAPIModelName(), metav1.DeleteOptions{}.OpenAPIModelName()
	d.operations = append(d.operations,
		operation{path: collection, method: http.MethodGet, action: "list", kind: r.Kind, query: watching, response: list},
		operation{path: collection, method: http.MethodPost, action: "post", kind: r.Kind, query: writeParameters(), consumes: anyMediaType(), body: model, response: model},
		operation{path: item, method: http.MethodDelete, action: "delete", kind: r.Kind, query: deleting, consumes: anyMediaType(), body: options, response: status},
	)
	d.addEditable(item, r.Kind)
	for name := range r.Subresources {
		d.addEditable(item+"/"+name, r.Kind)
	}
	if r.Scale != nil {
		d.addEditable(item+"/scale", catalog.ScaleKind)
	}
}

func (d *description) addEditable(path string, kind schema.GroupVersionKind) {
	model := d.model(kind)
	patches := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.StrategicMergePatchType), string(types.ApplyYAMLPatchType)}
	d.operations = append(d.operations,
		operation{path: path, method: http.MethodGet, action: "get", kind: kind, response: model},
		operation{path: path, method: http.MethodPut, action: "put", kind: kind, query: writeParameters(), consumes: anyMediaType(), body: model, response: model},
		operation{path: path, method: http.MethodPatch, action: "patch", kind: kind, query: append(writeParameters(), "force"), consumes: patches,
			body: metav1.Patch{}.OpenAPIModelName(), response: model},
	)
}

func writeParameters() []string { return []string{"dryRun", "fieldManager", "fieldValidation"} }
func anyMediaType() []string    { return []string{"*/*"} }

// parameter is a path or query parameter.
type parameter struct{ name, in, kind string }

func (o operation) parameters() []parameter {
	var parameters []parameter
	for _, name := range []string{"namespace", "name"} {
		if strings.Contains(o.path, "{"+name+"}") {
			parameters = append(parameters, parameter{name, "path", "string"})
		}
	}
	for _, name := range o.query {
		kind := "string"
		switch name {
		case "force", "watch", "allowWatchBookmarks", "sendInitialEvents":
			kind = "boolean"
		case "limit", "timeoutSeconds", "gracePeriodSeconds":
			kind = "integer"
		}
		parameters = append(parameters, parameter{name, "query", kind})
	}
	return parameters
}
