package api

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/internal/crdschema"
)

// MaxNameLength limits the name of every object of Gatekeeper's.
const MaxNameLength = 63

// ConstraintCRD returns the CRD that a template makes, with its defaults set.
func ConstraintCRD(template TemplateSpec) (*CRD, error) {
	parameters, err := parametersSchema(template.CRD.Spec.Validation)
	if err != nil {
		return nil, err
	}
	crd := constraintCRD(template.Kind(), parameters)
	crd.Spec.Names.ShortNames = template.CRD.Spec.Names.ShortNames

	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		return nil, err
	}
	if errs := validation.ValidateCustomResourceDefinition(context.Background(), &internal); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return crd, nil
}

// OpenConstraintCRD returns a CRD for constraints whose template is not known. It accepts any parameters.
func OpenConstraintCRD(kind string) *CRD { return constraintCRD(kind, new(crdschema.AnyObject())) }

func constraintCRD(kind string, parameters *crdschema.Props) *CRD {
	spec := schemaOf[ConstraintSpec]()
	setDefault(spec.Properties, "enforcementAction", `"deny"`)
	delete(spec.Properties, "parameters")
	if parameters != nil {
		spec.Properties["parameters"] = *parameters
	}
	crd := newCRD(schema.GroupKind{Group: ConstraintsGroup, Kind: kind}, strings.ToLower(kind), spec, "v1beta1", "v1alpha1")
	crd.Labels = map[string]string{"gatekeeper.sh/constraint": "yes"}
	crd.Spec.Names.Categories = []string{"constraint", "constraints"}
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		version.Schema.OpenAPIV3Schema.Properties["metadata"] = crdschema.Props{Type: "object", Properties: map[string]crdschema.Props{
			"name": {Type: "string", MaxLength: new(int64(MaxNameLength))},
		}}
		version.AdditionalPrinterColumns = []apiextensionsv1.CustomResourceColumnDefinition{
			{Name: "enforcement-action", Type: "string", JSONPath: ".spec.enforcementAction"},
			{Name: "total-violations", Type: "integer", JSONPath: ".status.totalViolations"},
		}
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	return crd
}

// parametersSchema returns the schema of spec.parameters, or nil if the constraints take none.
func parametersSchema(v Validation) (*crdschema.Props, error) {
	isLegacy, props := ptr.Deref(v.LegacySchema, true), &crdschema.Props{}
	if len(v.OpenAPIV3Schema.Raw) == 0 && !isLegacy {
		return nil, nil
	}
	if len(v.OpenAPIV3Schema.Raw) > 0 {
		if err := json.Unmarshal(v.OpenAPIV3Schema.Raw, props); err != nil {
			return nil, fmt.Errorf("spec.crd.spec.validation.openAPIV3Schema: %w", err)
		}
	}
	if isLegacy {
		keepUnknownFields(props)
	}
	return props, nil
}

// keepUnknownFields makes a legacy schema structural: what it does not describe is kept, and may have any type.
func keepUnknownFields(props *crdschema.Props) {
	if props.Type == "" || props.Type == "object" && props.AdditionalProperties == nil {
		props.XPreserveUnknownFields = new(true)
	}
	for name, field := range props.Properties {
		keepUnknownFields(&field)
		props.Properties[name] = field
	}
	if props.Type == "array" && (props.Items == nil || props.Items.Schema == nil) {
		props.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &crdschema.Props{}}
	}
	if props.Items != nil && props.Items.Schema != nil {
		keepUnknownFields(props.Items.Schema)
	}
	if props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil {
		keepUnknownFields(props.AdditionalProperties.Schema)
	}
}
