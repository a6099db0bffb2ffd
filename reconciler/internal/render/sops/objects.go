package sops

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The annotations with which a generated object asks Kustomize for a hash suffix, or to merge with another object.
const (
	NeedsHashAnnotation = "kustomize.config.k8s.io/needs-hash"
	BehaviorAnnotation  = "kustomize.config.k8s.io/behavior"
)

// dataFields are the fields in which Secrets and ConfigMaps hold their keys. A later field overrides an earlier one.
var dataFields = []string{"data", "binaryData", "stringData"}

// Object is a manifest with placeholders.
type Object struct {
	*unstructured.Unstructured
	// NameIsMadeUp is true if the name was encrypted. The made-up name depends only on where the object is.
	NameIsMadeUp bool
}

// Objects returns the manifests in a file. Only Secrets and ConfigMaps may have encrypted values: in other kinds, no
// placeholder is sure to be valid, so the error is a missing input.
func (f File) Objects() ([]Object, error) {
	if !f.isStructured() {
		return nil, f.encryptedWhole()
	}
	documents, err := f.documents()
	if err != nil {
		return nil, err
	}
	objects := make([]Object, len(documents))
	for i, document := range documents {
		object := Object{Unstructured: &unstructured.Unstructured{Object: document}}
		if containsCiphertext(document) {
			if inferKind(document); !HoldsData(object.Unstructured) {
				return nil, NeedsDecryption("an object that is not a Secret or a ConfigMap has encrypted fields")
			}
			place := sha256.Sum256(fmt.Appendf(nil, "%s %d", f.Path, i))
			object.NameIsMadeUp = replaceMetadata(document, fmt.Sprintf("encrypted-%x", place[:4]))
			replaceData(object.Unstructured)
		}
		objects[i] = object
	}
	return objects, nil
}

// HoldsData reports whether an object is a Secret or a ConfigMap.
func HoldsData(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && (object.GetKind() == "Secret" || object.GetKind() == "ConfigMap")
}

// inferKind replaces an encrypted kind and apiVersion, if the object's fields are those of a Secret or a ConfigMap.
func inferKind(object map[string]any) {
	hasData := slices.ContainsFunc(dataFields, func(field string) bool { return object[field] != nil })
	if length := plaintextLength(object["kind"]); length >= 0 && hasData && object["spec"] == nil {
		object["kind"] = "Secret"
		if length == len("ConfigMap") && object["stringData"] == nil && object["type"] == nil {
			object["kind"] = "ConfigMap"
		}
	}
	if containsCiphertext(object["apiVersion"]) {
		object["apiVersion"] = "v1"
	}
}

// replaceMetadata gives an encrypted name and encrypted labels a placeholder, and removes the other encrypted metadata.
// The object then gets its namespace from its kustomization or its app. It reports whether the name was encrypted.
func replaceMetadata(object map[string]any, madeUpName string) (nameWasEncrypted bool) {
	metadata, _ := object["metadata"].(map[string]any)
	labels, _ := metadata["labels"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	for key, value := range labels {
		if containsCiphertext(value) {
			labels[key] = placeholder(fmt.Sprint(value))
		}
	}
	// These annotations have so few values that the length tells them apart.
	for key, values := range map[string][]string{NeedsHashAnnotation: {"true"}, BehaviorAnnotation: {"merge", "replace"}} {
		if i := slices.IndexFunc(values, func(value string) bool { return len(value) == plaintextLength(annotations[key]) }); i >= 0 {
			annotations[key] = values[i]
		}
	}
	if nameWasEncrypted = containsCiphertext(metadata["name"]); nameWasEncrypted {
		metadata["name"] = madeUpName
		delete(annotations, BehaviorAnnotation) // there is no object of that name to merge with
	}
	removeEncrypted(annotations)
	removeEncrypted(metadata)
	return nameWasEncrypted
}

func removeEncrypted(fields map[string]any) {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return containsCiphertext(value) })
}

// replaceData replaces the encrypted values of a Secret or a ConfigMap, and removes its other encrypted fields. A Secret
// whose type is encrypted becomes Opaque, which accepts any keys.
func replaceData(object *unstructured.Unstructured) {
	values := map[string]Value{}
	for _, field := range dataFields {
		data, _ := object.Object[field].(map[string]any)
		for key, value := range data {
			if containsCiphertext(value) {
				values[key] = newValue(value)
			}
		}
	}
	secretType, _ := object.Object["type"].(string)
	texts := Placeholders(secretType, values)
	for _, field := range dataFields {
		data, _ := object.Object[field].(map[string]any)
		for key, value := range data {
			switch {
			case !containsCiphertext(value):
			case isBase64(object, field):
				data[key] = base64.StdEncoding.EncodeToString([]byte(texts[key]))
			default:
				data[key] = texts[key]
			}
		}
	}
	removeEncrypted(object.Object)
}

func isBase64(object *unstructured.Unstructured, field string) bool {
	return field == "binaryData" || field == "data" && object.GetKind() == "Secret"
}

// Data returns the decoded keys and values of a Secret or a ConfigMap.
func Data(object *unstructured.Unstructured) (map[string][]byte, error) {
	all := map[string][]byte{}
	for _, field := range dataFields {
		data, _, err := unstructured.NestedNullCoercingStringMap(object.Object, field)
		if err != nil {
			return nil, err
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if all[key] = []byte(data[key]); isBase64(object, field) {
				if all[key], err = base64.StdEncoding.DecodeString(data[key]); err != nil {
					return nil, fmt.Errorf("%s.%s: %w", field, key, err)
				}
			}
		}
	}
	return all, nil
}
