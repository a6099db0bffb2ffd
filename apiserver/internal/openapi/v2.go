package openapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"sync"

	crdbuilder "k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/kube-openapi/pkg/builder"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/schemamutation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	generated "k8s.io/kubernetes/pkg/generated/openapi"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// V2 describes all of a cluster's resources.
func V2(release string, resources []*catalog.Resource) *Document {
	return cached("v2 "+Hash(release, resources), func() (json.Marshaler, error) {
		builtin, err := builtinV2()
		if err != nil {
			return nil, err
		}
		document := &spec.Swagger{SwaggerProps: spec.SwaggerProps{
			Swagger: builtin.Swagger, Info: info(release), Paths: &spec.Paths{Paths: map[string]spec.PathItem{}},
			Definitions: spec.Definitions{}, Parameters: map[string]spec.Parameter{},
		}}
		add := func(part *spec.Swagger) {
			maps.Copy(document.Paths.Paths, part.Paths.Paths)
			maps.Copy(document.Definitions, part.Definitions)
			maps.Copy(document.Parameters, part.Parameters)
		}
		for _, r := range resources {
			if r.CRD == nil {
				continue
			}
			part, err := crdbuilder.BuildOpenAPIV2(r.CRD.Source, r.Kind.Version, crdbuilder.Options{V2: true, IncludeSelectableFields: true})
			if err != nil {
				return nil, err
			}
			add(part)
		}
		add(builtin) // added last, so that a built-in model wins over a CRD's model of the same name
		return withoutDefaults(document), nil
	}, handler.ToProtoBinary)
}

// withoutDefaults removes default values, which Kubernetes publishes only in v3.
func withoutDefaults(document *spec.Swagger) *spec.Swagger {
	walker := schemamutation.Walker{RefCallback: schemamutation.RefCallbackNoop, SchemaCallback: func(s *spec.Schema) *spec.Schema {
		if s.Default == nil {
			return s
		}
		clone := *s
		clone.Default = nil
		return &clone
	}}
	return walker.WalkRoot(document)
}

var builtinV2 = sync.OnceValues(func() (*spec.Swagger, error) {
	d := describe(catalog.Builtin().All)
	document, err := builder.BuildOpenAPIDefinitionsForResources(
		&common.Config{GetDefinitions: generated.GetOpenAPIDefinitions, GetDefinitionName: d.definitionName}, d.models()...)
	if err != nil {
		return nil, err
	}
	document.Paths = &spec.Paths{Paths: map[string]spec.PathItem{}}
	for _, o := range d.operations {
		p := document.Paths.Paths[o.path]
		*map[string]**spec.Operation{
			http.MethodGet: &p.Get, http.MethodPost: &p.Post, http.MethodPut: &p.Put, http.MethodPatch: &p.Patch, http.MethodDelete: &p.Delete,
		}[o.method] = o.v2()
		document.Paths.Paths[o.path] = p
	}
	return document, nil
})

func (o operation) v2() *spec.Operation {
	result := &spec.Operation{VendorExtensible: o.extensions()}
	result.Consumes, result.Produces = o.consumes, []string{"application/json", "application/yaml"}
	result.Responses = &spec.Responses{ResponsesProps: spec.ResponsesProps{StatusCodeResponses: map[int]spec.Response{
		http.StatusOK: {ResponseProps: spec.ResponseProps{Description: "OK", Schema: spec.RefSchema("#/definitions/" + o.response)}},
	}}}
	if o.body != "" {
		result.Parameters = []spec.Parameter{{ParamProps: spec.ParamProps{Name: "body", In: "body", Schema: spec.RefSchema("#/definitions/" + o.body)}}}
	}
	for _, p := range o.parameters() {
		result.Parameters = append(result.Parameters, spec.Parameter{
			ParamProps: spec.ParamProps{Name: p.name, In: p.in, Required: p.in == "path"}, SimpleSchema: spec.SimpleSchema{Type: p.kind},
		})
	}
	return result
}
