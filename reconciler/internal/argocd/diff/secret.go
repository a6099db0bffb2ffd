package diff

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// MaskSecret hides the values in two versions of a Secret, so that they can be displayed. The data, the named
// annotations and their copies in the last-applied annotation become strings of plus signs, whose lengths
// differ where the values differ. Either version may be nil. Objects of other kinds are returned unchanged.
func MaskSecret(target, live *unstructured.Unstructured, annotations []string) (maskedTarget, maskedLive *unstructured.Unstructured) {
	m := masker{annotations: annotations, seen: map[string][]any{}}
	versions := []*unstructured.Unstructured{target, live}
	originals := make([]object, len(versions))
	for i, version := range versions {
		if version == nil {
			continue
		}
		if version.GroupVersionKind().GroupKind() != (schema.GroupKind{Kind: "Secret"}) {
			return target, live
		}
		originals[i], versions[i] = lastApplied(version.Object), asUnstructured(m.mask(version.Object))
	}
	for i, version := range versions {
		if version == nil || annotation(version.Object, corev1.LastAppliedConfigAnnotation) == "" {
			continue
		}
		shown := plusSigns(0)
		if originals[i] != nil && !slices.Contains(annotations, corev1.LastAppliedConfigAnnotation) {
			if data, err := json.Marshal(m.mask(originals[i])); err == nil {
				shown = string(data)
			}
		}
		version.Object = with(version.Object, shown, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	return versions[0], versions[1]
}

// Masked returns the result with [MaskSecret] applied to both sides.
func (r Result) Masked(annotations []string) Result {
	r.Predicted, r.Live = MaskSecret(r.Predicted, r.Live, annotations)
	return r
}

type masker struct {
	annotations []string
	seen        map[string][]any // each field's distinct values, in order of appearance
}

func (m masker) mask(secret object) object {
	secret = foldStringData(secret)
	hide := func(path ...string) {
		value := lookup(secret, path...)
		if value == nil {
			return
		}
		field := strings.Join(path, "/")
		rank := slices.IndexFunc(m.seen[field], func(other any) bool { return equal(other, value) })
		if rank < 0 {
			rank, m.seen[field] = len(m.seen[field]), append(m.seen[field], value)
		}
		secret = with(secret, plusSigns(rank), path...)
	}
	data, wellFormed := secret["data"].(object)
	for key := range data {
		hide("data", key)
	}
	if !wellFormed {
		hide("data")
	}
	hide("stringData") // foldStringData leaves this field only if it is not a map
	for _, key := range m.annotations {
		hide("metadata", "annotations", key)
	}
	return secret
}

func plusSigns(rank int) string { return strings.Repeat("+", 8+4*rank) }
