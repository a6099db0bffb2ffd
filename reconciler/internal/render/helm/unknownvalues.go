package helm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// keyPath is the keys that lead to a value: {"image", "tag"}.
type keyPath []string

func (p keyPath) hasPrefix(prefix keyPath) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// KnownValues is the keys that a chart knows. Where it is in doubt, a key counts as known.
type KnownValues struct {
	defaults map[string]any
	schema   any
	uses     []valueUse
	// subcharts are listed by the key of their values, which is the alias if there is one.
	subcharts map[string]*KnownValues
}

// KnownValues examines a chart that has not been rendered. It needs the release's values, because a value that is
// passed to tpl can refer to other values.
func (c *Chart) KnownValues(values Values) *KnownValues {
	return knownValuesOf(c.root, indexTemplates(c.root, values))
}

func knownValuesOf(loaded *chart.Chart, templates *templateIndex) *KnownValues {
	known := &KnownValues{defaults: loaded.Values, uses: templates.usesOf(loaded), subcharts: map[string]*KnownValues{}}
	_ = json.Unmarshal(loaded.Schema, &known.schema) // a chart may have no schema
	known.uses = append(known.uses, valueUse{path: keyPath{"global"}, whole: true}, valueUse{path: keyPath{"tags"}, whole: true})
	for _, subchart := range loaded.Dependencies() {
		keys := []string{}
		for _, dependency := range loaded.Metadata.Dependencies {
			if dependency.Name == subchart.Name() {
				keys = append(keys, cmp.Or(dependency.Alias, dependency.Name))
			}
		}
		if len(keys) == 0 {
			keys = append(keys, subchart.Name())
		}
		knownToSubchart := knownValuesOf(subchart, templates)
		for _, key := range keys {
			known.subcharts[key] = knownToSubchart
		}
	}
	for _, dependency := range loaded.Metadata.Dependencies {
		for condition := range strings.SplitSeq(dependency.Condition, ",") {
			known.uses = append(known.uses, valueUse{path: strings.Split(strings.TrimSpace(condition), ".")})
		}
	}
	return known
}

// UnknownKeys returns the outermost unknown keys of a values file, as dotted paths. It leaves out a key that holds a
// YAML anchor.
func (k *KnownValues) UnknownKeys(valuesFile []byte) []string {
	var values Values
	if values.Merge("", valuesFile) != nil {
		return nil // the render reports it
	}
	anchors := anchoredKeys(valuesFile)
	var unknown []string
	var visit func(parent keyPath, fields map[string]any)
	visit = func(parent keyPath, fields map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			path := append(slices.Clip(parent), key)
			holdsAnchor := func(anchored keyPath) bool { return anchored.hasPrefix(path) || path.hasPrefix(anchored) }
			if inner, _ := fields[key].(map[string]any); k.knows(path) {
				visit(path, inner)
			} else if !slices.ContainsFunc(anchors, holdsAnchor) {
				unknown = append(unknown, strings.Join(path, "."))
			}
		}
	}
	visit(nil, values)
	return unknown
}

func (k *KnownValues) knows(path keyPath) bool {
	usesPath := func(use valueUse) bool { return use.path.hasPrefix(path) || use.whole && path.hasPrefix(use.path) }
	if slices.ContainsFunc(k.uses, usesPath) {
		return true
	}
	subchart := k.subcharts[path[0]]
	if subchart != nil && (len(path) == 1 || subchart.knows(path[1:])) {
		return true
	}
	return defaultsKnow(k.defaults, path) || schemaWalk{k.schema}.knows(k.schema, path, 0)
}

// defaultsKnow reports whether the defaults have a key, or leave a key above it free-form: empty, or not a map.
func defaultsKnow(defaults map[string]any, path keyPath) bool {
	value, found := defaults[path[0]]
	inner, _ := value.(map[string]any)
	return found && (len(path) == 1 || len(inner) == 0 || defaultsKnow(inner, path[1:]))
}

// schemaWalk looks for keys in a JSON schema.
type schemaWalk struct{ root any }

// maxSchemaDepth ends the search in a schema that refers to itself.
const maxSchemaDepth = 32

// knows reports whether a schema describes a key, or leaves a key above it free-form.
func (w schemaWalk) knows(schema any, path keyPath, depth int) bool {
	if len(path) == 0 || depth > maxSchemaDepth {
		return true
	}
	fields, _ := schema.(map[string]any)
	properties, _ := fields["properties"].(map[string]any)
	if property, found := properties[path[0]]; found && w.knows(property, path[1:], depth+1) {
		return true
	}
	_, describesOthers := fields["additionalProperties"].(map[string]any)
	if describesOthers || fields["patternProperties"] != nil {
		return true
	}
	parts := []any{fields["if"], fields["then"], fields["else"]}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		list, _ := fields[keyword].([]any)
		parts = append(parts, list...)
	}
	if reference, ok := fields["$ref"].(string); ok {
		target := w.resolve(reference)
		if target == nil {
			return true
		}
		parts = append(parts, target)
	}
	parts = slices.DeleteFunc(parts, func(part any) bool { return part == nil })
	isFreeForm := fields["additionalProperties"] == true || fields["type"] == "object" && len(properties) == 0 && len(parts) == 0
	return depth > 0 && isFreeForm || slices.ContainsFunc(parts, func(part any) bool { return w.knows(part, path, depth+1) })
}

// resolve returns the target of a reference such as "#/$defs/image", or nil if it is not in the same file.
func (w schemaWalk) resolve(reference string) any {
	pointer, local := strings.CutPrefix(reference, "#/")
	if !local {
		return nil
	}
	target := w.root
	for key := range strings.SplitSeq(pointer, "/") {
		fields, _ := target.(map[string]any)
		target = fields[key]
	}
	return target
}

// anchoredKeys returns the keys of a YAML file whose values have anchors. A list stands for its items.
func anchoredKeys(text []byte) []keyPath {
	var anchored []keyPath
	var visit func(path keyPath, node *yaml.Node)
	visit = func(path keyPath, node *yaml.Node) {
		if node.Anchor != "" {
			anchored = append(anchored, path)
		}
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode {
				visit(path, child)
			} else if i%2 == 1 {
				visit(append(slices.Clip(path), node.Content[i-1].Value), child)
			}
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return anchored
		}
		visit(nil, &document)
	}
}
