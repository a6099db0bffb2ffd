package sops

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// This file is for Flux, which decrypts objects of any kind, and whole files that a Secret holds.

// IsEncrypted reports whether a file has the metadata of sops, in any of its formats.
func IsEncrypted(content []byte) bool {
	return slices.ContainsFunc([]string{"mac: ENC[", `"mac": "ENC[`, "sops_mac=ENC[", "[sops]"}, func(marker string) bool {
		return bytes.Contains(content, []byte(marker))
	})
}

// HasCiphertext reports whether an object has an encrypted value, or is a Secret that holds an encrypted file.
func HasCiphertext(object *unstructured.Unstructured) bool {
	if containsCiphertext(object.Object) {
		return true
	}
	if !HoldsData(object) {
		return false
	}
	data, _ := Data(object) // the API server refuses data that cannot be decoded
	return slices.ContainsFunc(slices.Collect(maps.Values(data)), func(value []byte) bool { return bytes.Contains(value, []byte("ENC[AES256_GCM,")) })
}

// Decrypt returns a copy of an object with placeholders, or nil if the object is not encrypted. A name that has to be
// made up depends only on place.
func Decrypt(encrypted *unstructured.Unstructured, place string) *unstructured.Unstructured {
	if mac, _, _ := unstructured.NestedFieldNoCopy(encrypted.Object, "sops", "mac"); mac == nil {
		return decryptFiles(encrypted)
	}
	object := encrypted.DeepCopy()
	delete(object.Object, "sops")
	if containsCiphertext(object.Object["kind"]) {
		inferKind(object.Object)
	}
	replaceMetadata(object.Object, strings.Replace(placeholder(place), "placeholder", "encrypted", 1))
	if HoldsData(object) {
		replaceValuesFiles(object)
		replaceData(object)
	} else {
		replaceValues(object.Object)
	}
	return object
}

// replaceValuesFiles gives each key that is named as a YAML file a placeholder that can be parsed as one.
func replaceValuesFiles(object *unstructured.Unstructured) {
	for _, field := range dataFields {
		data, _ := object.Object[field].(map[string]any)
		for key, value := range data {
			if extension := path.Ext(key); extension != ".yaml" && extension != ".yml" || !containsCiphertext(value) {
				continue
			}
			text := "{} # " + placeholder(fmt.Sprint(value)) + "\n"
			if data[key] = text; isBase64(object, field) {
				data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			}
		}
	}
}

// decryptFiles replaces the encrypted files in a Secret's data. It returns nil if there are none.
func decryptFiles(object *unstructured.Unstructured) (decrypted *unstructured.Unstructured) {
	if object.GetKind() != "Secret" {
		return nil
	}
	data, _, _ := unstructured.NestedStringMap(object.Object, "data")
	for key, encoded := range data {
		content, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || !IsEncrypted(content) {
			continue
		}
		if decrypted == nil {
			decrypted = object.DeepCopy()
		}
		decrypted.Object["data"].(map[string]any)[key] = base64.StdEncoding.EncodeToString(File{key, content}.Plaintext())
	}
	return decrypted
}

// Plaintext returns a file with placeholders. A dotenv, YAML or JSON file keeps its structure, and any other becomes
// one placeholder.
func (f File) Plaintext() []byte {
	if variables, err := f.dotenv(); err == nil {
		var text []byte
		texts := Placeholders("", variables)
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			text = fmt.Appendf(text, "%s=%s\n", key, texts[key])
		}
		return text
	}
	if documents, err := f.documents(); err == nil && f.isStructured() {
		return f.encode(documents)
	}
	key := path.Base(f.Path)
	value, _ := f.Value() // only the text is needed
	return []byte(Placeholders("", map[string]Value{key: value})[key])
}

func (f File) encode(documents []map[string]any) []byte {
	marshal := yaml.Marshal
	if path.Ext(f.Path) == ".json" {
		marshal = json.Marshal
	}
	texts := make([][]byte, len(documents))
	for i, document := range documents {
		if object := (&unstructured.Unstructured{Object: document}); HoldsData(object) {
			replaceValuesFiles(object)
			replaceData(object)
		}
		texts[i], _ = marshal(replaceValues(document)) // it was decoded from JSON
	}
	return bytes.Join(texts, []byte("---\n"))
}

// replaceValues replaces each encrypted value with one of the type that sops has recorded. It modifies maps and lists.
func replaceValues(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			value[key] = replaceValues(value[key])
		}
	case []any:
		kept := slices.DeleteFunc(value, func(item any) bool { return hasType(item, "comment") })
		for i := range kept {
			kept[i] = replaceValues(kept[i])
		}
		return kept
	case string:
		switch {
		case hasType(value, "bool"):
			return plaintextLength(value) == len("true")
		case hasType(value, "int"), hasType(value, "float"):
			return int64(1)
		case containsCiphertext(value):
			return placeholder(value)
		}
	}
	return value
}

func hasType(value any, name string) bool {
	text, _ := value.(string)
	return strings.HasSuffix(text, ",type:"+name+"]") && containsCiphertext(text)
}
