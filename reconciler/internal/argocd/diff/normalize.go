package diff

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/api/v1/endpoints"

	"github.com/gitopsim/gitopsim/internal/builtintype"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// canonicalize rewrites a manifest of a built-in kind as the API server would: a CPU quantity of 0.5 becomes
// 500m, and empty optional fields are dropped. If any field is unknown or has the wrong type, the whole
// manifest stays as written, which can cause false drift in other fields.
func canonicalize(manifest object) object {
	typed, isBuiltin := builtintype.New(kindOf(manifest))
	if !isBuiltin {
		return manifest
	}
	if shortcuts.Enabled() && survivesDecoding(manifest, typed.DeepCopyObject()) {
		return manifest
	}
	data, err := json.Marshal(manifest)
	if err != nil {
		return manifest
	}
	// Unlike the API server's decoder, this one is case-insensitive. So "imagepullpolicy" is not an unknown
	// field: it is dropped from both sides, and never shows as drift.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if decoder.Decode(typed) != nil {
		return manifest
	}
	normalized, err := jsonvalue.Encode(typed, nil)
	if err != nil {
		return manifest
	}
	return keepFieldsOf(normalized, manifest)
}

// survivesDecoding is the fast path of canonicalize. A manifest that comes back unchanged from its Go type has no unknown
// field, and is canonical already.
func survivesDecoding(manifest object, empty runtime.Object) bool {
	if jsonvalue.Decode(manifest, nil, empty) != nil {
		return false
	}
	encoded, err := jsonvalue.Encode(empty, manifest)
	return err == nil && jsonvalue.Equal(keepFieldsOf(encoded, manifest), manifest)
}

// normalize removes everything that must not count as a difference.
func (d *Differ) normalize(o object) object { return d.dropIgnored(d.normalizeBuiltIn(o)) }

// normalizeBuiltIn normalizes the fields that the API server itself sets or rewrites.
func (d *Differ) normalizeBuiltIn(o object) object {
	o = without(o, "metadata", "creationTimestamp")
	switch kindOf(o).GroupKind() {
	case schema.GroupKind{Kind: "Secret"}:
		return foldStringData(o)
	case schema.GroupKind{Kind: "Endpoints"}:
		return sortSubsets(o)
	case schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}, schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}:
		rules, listed := o["rules"].([]any)
		_, aggregated := o["aggregationRule"].(object)
		if listed && len(rules) == 0 || aggregated && d.options.Settings.Compare.IgnoreAggregatedRoles {
			return with(o, nil, "rules")
		}
	}
	return o
}

// foldStringData merges a Secret's stringData into its data, and re-encodes the values in canonical base64.
func foldStringData(secret object) object {
	old, _ := secret["data"].(object)
	plain, hasPlain := secret["stringData"].(object)
	if old == nil && !hasPlain {
		return secret
	}
	data := make(object, len(old)+len(plain))
	maps.Copy(data, old)
	for key, value := range plain {
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data[key] = value
	}
	for key, value := range data {
		if text, ok := value.(string); ok || value == nil {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				data[key] = base64.StdEncoding.EncodeToString(decoded)
			}
		}
	}
	if hasPlain {
		secret = without(secret, "stringData")
	}
	return with(secret, data, "data")
}

//nolint:staticcheck // Endpoints are deprecated, but still served and compared
func sortSubsets(o object) object {
	var typed corev1.Endpoints
	if runtime.DefaultUnstructuredConverter.FromUnstructured(o, &typed) != nil {
		return o
	}
	for _, subset := range typed.Subsets {
		for i, port := range subset.Ports {
			if port.Protocol == "" {
				subset.Ports[i].Protocol = corev1.ProtocolTCP
			}
		}
	}
	endpoints.SortSubsets(typed.Subsets)
	sorted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	if err != nil {
		return o
	}
	return sorted
}
