package effects

import (
	"reflect"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
)

// diff compares two manifests, of which either may be nil.
func diff(before, after *survey.Object) string {
	if before != nil && after != nil && reflect.DeepEqual(before.Object, after.Object) {
		return ""
	}
	var sides [2]map[string]any
	for i, o := range []*survey.Object{before, after} {
		if o != nil {
			sides[i] = o.DeepCopy().Object
		}
	}
	hide(sides[0], sides[1])
	text, err := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(sides[0]), B: lines(sides[1]), Context: 2})
	if err != nil || text == "" {
		return "(what differs is hidden)\n"
	}
	return text
}

func lines(content map[string]any) []string {
	if content == nil {
		return nil
	}
	text, _ := yaml.Marshal(content) // it came from JSON
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}

// hide replaces all that a Secret holds, apart from its type and most of its metadata, so that only which values differ shows.
func hide(before, after map[string]any) {
	if !strings.EqualFold(kindOf(before), "Secret") && !strings.EqualFold(kindOf(after), "Secret") {
		return
	}
	for _, side := range []map[string]any{before, after} {
		unstructured.RemoveNestedField(side, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	}
	public := func(key string) bool {
		return key == "apiVersion" || key == "kind" || key == "metadata" || key == "type" || key == "immutable"
	}
	mask(before, after, public)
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
				before[key] = "(hidden)"
			}
			if has && had && !reflect.DeepEqual(old, now) {
				after[key] = "(hidden, changed)"
			} else if has {
				after[key] = "(hidden)"
			}
		}
	}
}
