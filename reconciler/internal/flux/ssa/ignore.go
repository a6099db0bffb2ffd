package ssa

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// IgnoreRule names fields, by JSON pointer, whose changes are not drift. Without a Target it applies to every object.
type IgnoreRule struct {
	Paths  []string
	Target *kustomize.Selector
}

// IgnoreRules are compiled rules.
type IgnoreRules []compiledRule

type compiledRule struct {
	paths []string
	tests []func(*unstructured.Unstructured) bool
}

// CompileIgnoreRules compiles the rules' selectors.
func CompileIgnoreRules(rules []IgnoreRule) (IgnoreRules, error) {
	compiled := make(IgnoreRules, len(rules))
	for i, rule := range rules {
		if compiled[i].paths = rule.Paths; rule.Target == nil {
			continue
		}
		if err := compiled[i].compile(*rule.Target); err != nil {
			return nil, fmt.Errorf("failed to create ignore rule selector: %w", err)
		}
	}
	return compiled, nil
}

func (r *compiledRule) compile(target kustomize.Selector) error {
	type object = *unstructured.Unstructured
	for _, field := range []struct {
		name, pattern string
		of            func(object) string
	}{
		{"group", target.Group, func(o object) string { return o.GroupVersionKind().Group }},
		{"version", target.Version, func(o object) string { return o.GroupVersionKind().Version }},
		{"kind", target.Kind, object.GetKind},
		{"name", target.Name, object.GetName},
		{"namespace", target.Namespace, object.GetNamespace},
	} {
		pattern, err := regexp.Compile("^(?:" + field.pattern + ")$")
		if err != nil {
			return fmt.Errorf("invalid %s regex: %w", field.name, err)
		}
		r.tests = append(r.tests, func(o object) bool { return field.pattern == "" || pattern.MatchString(field.of(o)) })
	}
	byLabel, err := labels.Parse(target.LabelSelector)
	if err != nil {
		return fmt.Errorf("invalid label selector: %w", err)
	}
	byAnnotation, err := labels.Parse(target.AnnotationSelector)
	if err != nil {
		return fmt.Errorf("invalid annotation selector: %w", err)
	}
	r.tests = append(r.tests, func(o object) bool {
		return byLabel.Matches(labels.Set(o.GetLabels())) && byAnnotation.Matches(labels.Set(o.GetAnnotations()))
	})
	return nil
}

// Paths returns the pointers that are ignored in an object.
func (rules IgnoreRules) Paths(object *unstructured.Unstructured) []string {
	var paths []string
	for _, rule := range rules {
		if !slices.ContainsFunc(rule.tests, func(test func(*unstructured.Unstructured) bool) bool { return !test(object) }) {
			paths = append(paths, rule.paths...)
		}
	}
	return paths
}

// WithoutPaths returns an object without some fields, which need not exist. It does not modify its argument.
func WithoutPaths(object *unstructured.Unstructured, pointers []string) (*unstructured.Unstructured, error) {
	operations := make([]patchOperation, len(pointers))
	for i, pointer := range pointers {
		operations[i] = patchOperation{Op: "remove", Path: pointer}
	}
	return patched(object, operations)
}

func patched(object *unstructured.Unstructured, operations []patchOperation) (*unstructured.Unstructured, error) {
	if len(operations) == 0 {
		return object, nil
	}
	text, _ := json.Marshal(operations) // the values come from decoded JSON
	patch, err := jsonpatch.DecodePatch(text)
	if err == nil {
		text, err = patch.ApplyWithOptions(NewManifest(object).body, &jsonpatch.ApplyOptions{SupportNegativeIndices: true, AllowMissingPathOnRemove: true})
	}
	if err != nil {
		return nil, err
	}
	result := &unstructured.Unstructured{}
	return result, result.UnmarshalJSON(text)
}

// keepIgnored returns the manifest to apply so that the ignored fields keep their live values. A field that another
// manager has applied is left to that manager. Any other is sent with its live value, or the apply would remove it.
func keepIgnored(manifest, live, predicted *unstructured.Unstructured, pointers []string, manager string) (*unstructured.Unstructured, error) {
	var removals, replacements []patchOperation
	for _, pointer := range pointers {
		current, wanted := walk(live.Object, pointer), walk(predicted.Object, pointer)
		switch {
		case equality.Semantic.DeepEqual(current.value, wanted.value):
		case appliedByOther(live, current, manager):
			removals = append(removals, patchOperation{Op: "remove", Path: pointer})
		default:
			replacements = append(replacements, patchOperation{"replace", pointer, current.value})
		}
	}
	return patched(manifest, append(removals, replacements...))
}

// field is what a pointer leads to. Its value is nil if it does not exist.
type field struct {
	value any
	// steps recognise the path to it in managedFields.
	steps []func(fieldpath.PathElement) bool
}

func walk(object map[string]any, pointer string) field {
	found := field{value: object}
	for _, token := range strings.Split(pointer, "/")[1:] {
		token = strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
		switch parent := found.value.(type) {
		case map[string]any:
			found.value = parent[token]
			found.steps = append(found.steps, func(e fieldpath.PathElement) bool { return e.FieldName != nil && *e.FieldName == token })
		case []any:
			i, err := strconv.Atoi(token)
			if err != nil || i < 0 || i >= len(parent) {
				return field{}
			}
			found.value = parent[i]
			found.steps = append(found.steps, func(e fieldpath.PathElement) bool { return hasKey(parent[i], e.Key) })
		default:
			return field{}
		}
	}
	return found
}

func hasKey(item any, key *value.FieldList) bool {
	fields, _ := item.(map[string]any)
	return key != nil && !slices.ContainsFunc(*key, func(part value.Field) bool {
		return !value.Equals(part.Value, value.NewValueInterface(fields[part.Name]))
	})
}

func appliedByOther(live *unstructured.Unstructured, f field, manager string) bool {
	isWithin := func(path fieldpath.Path) bool {
		return len(f.steps) > 0 && len(path) >= len(f.steps) &&
			slices.EqualFunc(f.steps, path[:len(f.steps)], func(step func(fieldpath.PathElement) bool, e fieldpath.PathElement) bool { return step(e) })
	}
	owned := false
	for _, entry := range live.GetManagedFields() {
		if entry.Manager == manager || entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != "" {
			continue
		}
		if fields, err := fieldsOf(entry); err == nil {
			fields.Iterate(func(path fieldpath.Path) { owned = owned || isWithin(path) })
		}
	}
	return owned
}
