package openapi

import (
	"encoding/json"
	"net/http"

	crdbuilder "k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/schemas"
)

// V3 describes the resources of one version of a group.
func V3(release string, resources []*catalog.Resource) *Document {
	return cached("v3 "+Hash(release, resources), func() (json.Marshaler, error) {
		builtin, err := describe(resources).v3(release)
		if err != nil {
			return nil, err
		}
		parts := []*spec3.OpenAPI{builtin}
		for _, r := range resources {
			if r.CRD == nil {
				continue
			}
			part, err := r.CRD.OpenAPI(r.Kind.Version)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
		return crdbuilder.MergeSpecsV3(parts...)
	}, handler3.ToV3ProtoBinary)
}

func (d *description) v3(release string) (*spec3.OpenAPI, error) {
	config := &common.OpenAPIV3Config{Definitions: schemas.Definitions(d.models()...), GetDefinitionName: d.definitionName}
	models, err := builder3.BuildOpenAPIDefinitionsForResources(config, d.models()...)
	if err != nil {
		return nil, err
	}
	paths := map[string]*spec3.Path{}
	for _, o := range d.operations {
		if paths[o.path] == nil {
			paths[o.path] = &spec3.Path{}
		}
		p := paths[o.path]
		*map[string]**spec3.Operation{
			http.MethodGet: &p.Get, http.MethodPost: &p.Post, http.MethodPut: &p.Put, http.MethodPatch: &p.Patch, http.MethodDelete: &p.Delete,
		}[o.method] = o.v3()
	}
	return &spec3.OpenAPI{Version: "3.0.0", Info: info(release), Paths: &spec3.Paths{Paths: paths}, Components: &spec3.Components{Schemas: models}}, nil
}

func (o operation) v3() *spec3.Operation {
	content := func(model string, mediaTypes ...string) map[string]*spec3.MediaType {
		byType := map[string]*spec3.MediaType{}
		for _, mediaType := range mediaTypes {
			byType[mediaType] = &spec3.MediaType{MediaTypeProps: spec3.MediaTypeProps{Schema: spec.RefSchema("#/components/schemas/" + model)}}
		}
		return byType
	}
	result := &spec3.Operation{VendorExtensible: o.extensions()}
	result.Responses = &spec3.Responses{ResponsesProps: spec3.ResponsesProps{StatusCodeResponses: map[int]*spec3.Response{
		http.StatusOK: {ResponseProps: spec3.ResponseProps{Description: "OK", Content: content(o.response, "application/json", "application/yaml")}},
	}}}
	if o.body != "" {
		result.RequestBody = &spec3.RequestBody{RequestBodyProps: spec3.RequestBodyProps{Content: content(o.body, o.consumes...)}}
	}
	for _, p := range o.parameters() {
		result.Parameters = append(result.Parameters, &spec3.Parameter{ParameterProps: spec3.ParameterProps{
			Name: p.name, In: p.in, Required: p.in == "path", Schema: new(spec.Schema).Typed(p.kind, ""),
		}})
	}
	return result
}
