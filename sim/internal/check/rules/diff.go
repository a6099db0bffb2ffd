package rules

import (
	"reflect"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// diff compares two manifests, of which either may be empty. It masks them before it encodes them as YAML.
func diff(before, after state.Object, masker *secrets.Masker) string {
	if before.Same(after) {
		return ""
	}
	var sides [2]map[string]any
	for i, o := range []state.Object{before, after} {
		if o.Unstructured != nil {
			sides[i] = o.DeepCopy().Object
		}
	}
	hideSecret(sides[0], sides[1])
	sides[0], sides[1] = masker.Manifests(sides[0], sides[1])
	text, err := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: yamlLines(sides[0]), B: yamlLines(sides[1]), Context: 2})
	if err != nil || text == "" {
		return "(what differs is hidden)\n"
	}
	return text
}

func yamlLines(content map[string]any) []string {
	if content == nil {
		return nil
	}
	text, _ := yaml.Marshal(content) // it came from JSON
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}

// hideSecret replaces all that a Secret holds, apart from its type and most of its metadata, so that only which values differ shows.
func hideSecret(before, after map[string]any) {
	if !strings.EqualFold(kindOf(before), "Secret") && !strings.EqualFold(kindOf(after), "Secret") {
		return
	}
	for _, side := range []map[string]any{before, after} {
		unstructured.RemoveNestedField(side, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	}
	mask(before, after, secrets.IsPublicField)
}

func kindOf(content map[string]any) string {
	return (&unstructured.Unstructured{Object: content}).GetKind()
}

func mask(before, after map[string]any, public func(key string) bool) {
	done := map[string]bool{}
	for _, side := range []map[string]any{after, before} {
		for key := range side {
			if done[key] || public != nil && public(key) {
				continue
			}
			done[key] = true
			old, had := before[key]
			now, has := after[key]
			oldFields, wasMap := old.(map[string]any)
			newFields, isMap := now.(map[string]any)
			if public != nil && wasMap == had && isMap == has {
				mask(oldFields, newFields, nil)
				continue
			}
			if had {
				before[key] = secrets.Hidden
			}
			if has && had && !reflect.DeepEqual(old, now) {
				after[key] = secrets.Changed
			} else if has {
				after[key] = secrets.Hidden
			}
		}
	}
}
