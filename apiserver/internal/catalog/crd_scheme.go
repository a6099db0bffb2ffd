package catalog

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// prune removes the fields that are not in the object's schema, and returns their paths.
func (d *CompiledCRD) prune(u *unstructured.Unstructured) ([]string, error) {
	structure := d.structures[u.GroupVersionKind().Version]
	if structure == nil {
		return nil, fmt.Errorf("%s is not a version of %s", u.GetAPIVersion(), d.Source.Name)
	}
	unknown, err := pruneMetadata(u.Object)
	if err != nil {
		return nil, err
	}
	if version := d.Version(u.GroupVersionKind().Version); version != nil && canSkipSchema(version.simpleSchema, u.Object) {
		return unknown, nil
	}
	unknown = append(unknown, pruning.PruneWithOptions(u.Object, structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(u.Object, structure)
	fieldErr, embedded := objectmeta.CoerceWithOptions(nil, u.Object, structure, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if fieldErr != nil {
		return nil, fieldErr
	}
	return append(unknown, embedded...), nil
}

// pruneMetadata drops unknown metadata fields by converting to ObjectMeta and back. It skips managedFields,
// which are large.
func pruneMetadata(content map[string]any) ([]string, error) {
	metadata, _ := content["metadata"].(map[string]any)
	managed, isList := metadata["managedFields"].([]any)
	if isList {
		delete(metadata, "managedFields")
	}
	typed, found, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil || !found {
		return nil, err
	}
	if err := objectmeta.SetObjectMeta(content, typed); err != nil {
		return nil, err
	}
	if isList {
		content["metadata"].(map[string]any)["managedFields"] = managed
	}
	return unknown, nil
}

// convert changes the apiVersion, and prunes the fields that the new version's schema lacks.
func (d *CompiledCRD) convert(u *unstructured.Unstructured, to runtimeschema.GroupVersion) (Object, error) {
	if u.GroupVersionKind().GroupVersion() == to {
		return u, nil
	}
	converted := u.DeepCopy()
	converted.SetAPIVersion(to.String())
	_, err := d.prune(converted)
	return converted, err
}

// customScheme is the scheme for one CRD's custom resources. It delegates all other kinds, such as Scale, to
// Scheme.
type customScheme struct{ *CompiledCRD }

func (s customScheme) defines(kind runtimeschema.GroupVersionKind) bool {
	return kind.Group == s.Source.Spec.Group && kind.Kind == s.Source.Spec.Names.Kind
}

func (s customScheme) New(kind runtimeschema.GroupVersionKind) (runtime.Object, error) {
	if !s.defines(kind) {
		return Scheme.New(kind)
	}
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	return u, nil
}

func (s customScheme) Default(object runtime.Object) {
	if u, ok := object.(*unstructured.Unstructured); ok && s.hasDefaults {
		defaulting.Default(u.Object, s.structures[u.GroupVersionKind().Version])
	}
}

func (s customScheme) ObjectKinds(object runtime.Object) ([]runtimeschema.GroupVersionKind, bool, error) {
	return Scheme.ObjectKinds(object)
}

func (s customScheme) Recognizes(kind runtimeschema.GroupVersionKind) bool {
	return s.defines(kind) || Scheme.Recognizes(kind)
}

func (s customScheme) Convert(in, out, context any) error {
	from, ok := in.(*unstructured.Unstructured)
	to, alsoOK := out.(*unstructured.Unstructured)
	if !ok || !alsoOK {
		return Scheme.Convert(in, out, context)
	}
	converted, err := s.ConvertToVersion(from, to.GroupVersionKind().GroupVersion())
	if err != nil {
		return err
	}
	to.Object = converted.(*unstructured.Unstructured).Object
	_, err = s.prune(to) // admission returns its changes through Convert, and may have added unknown fields
	return err
}

func (s customScheme) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	u, ok := in.(*unstructured.Unstructured)
	if !ok {
		return Scheme.ConvertToVersion(in, target)
	}
	kind, ok := target.KindForGroupVersionKinds([]runtimeschema.GroupVersionKind{u.GroupVersionKind()})
	if !ok || s.structures[kind.Version] == nil {
		return nil, runtime.NewNotRegisteredGVKErrForTarget(s.Source.Name, u.GroupVersionKind(), target)
	}
	converted := u.DeepCopy()
	converted.SetGroupVersionKind(kind)
	return converted, nil
}

func (s customScheme) ConvertFieldLabel(kind runtimeschema.GroupVersionKind, label, value string) (string, string, error) {
	if label == "metadata.name" || (label == "metadata.namespace" && s.Storage.Namespaced) {
		return label, value, nil
	}
	for _, v := range s.Source.Spec.Versions {
		for _, field := range v.SelectableFields {
			if v.Name == kind.Version && field.JSONPath == "."+label {
				return label, value, nil
			}
		}
	}
	return "", "", fmt.Errorf("field label not supported: %s", label)
}
