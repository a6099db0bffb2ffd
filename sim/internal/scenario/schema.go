package scenario

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
)

var (
	healthStatuses    = []string{"Healthy", "Progressing", "Degraded", "Suspended", "Missing", "Unknown"}
	syncStatuses      = []string{"Synced", "OutOfSync", "Unknown"}
	conditionStatuses = []string{"True", "False", "Unknown"}
)

// allowedValues lists the values of the status fields that assertions use most. The schemas do not have them.
var allowedValues = map[string]map[string][]string{
	"Application.argoproj.io": {
		"status.health.status": healthStatuses, "status.resources.health.status": healthStatuses,
		"status.sync.status": syncStatuses, "status.resources.status": syncStatuses,
		"status.operationState.phase": {"Running", "Terminating", "Succeeded", "Failed", "Error"},
	},
	"Deployment.apps":                           {"status.conditions.status": conditionStatuses},
	"GitRepository.source.toolkit.fluxcd.io":    {"status.conditions.status": conditionStatuses},
	"HelmChart.source.toolkit.fluxcd.io":        {"status.conditions.status": conditionStatuses},
	"HelmRelease.helm.toolkit.fluxcd.io":        {"status.conditions.status": conditionStatuses},
	"HelmRepository.source.toolkit.fluxcd.io":   {"status.conditions.status": conditionStatuses},
	"Kustomization.kustomize.toolkit.fluxcd.io": {"status.conditions.status": conditionStatuses},
	"OCIRepository.source.toolkit.fluxcd.io":    {"status.conditions.status": conditionStatuses},
	"Job.batch":                                 {"status.conditions.status": conditionStatuses},
	"Namespace":                                 {"status.phase": {"Active", "Terminating"}},
	"Node":                                      {"status.conditions.status": conditionStatuses},
	"PersistentVolume":                          {"status.phase": {"Pending", "Available", "Bound", "Released", "Failed"}},
	"PersistentVolumeClaim":                     {"status.phase": {"Pending", "Bound", "Lost"}},
	"Pod": {
		"status.phase": {"Pending", "Running", "Succeeded", "Failed", "Unknown"}, "status.conditions.status": conditionStatuses,
	},
}

// checkSchema checks a partial object's kind and fields against the cluster's schemas. It returns the
// [target.fields], even if there is an error, with quoted numbers and booleans converted to their fields' types.
func (env stepEnv) checkSchema(reader apiserver.Reader, t target) (object, error) {
	resource, served := reader.Resource(t.kind)
	if !served {
		return t.fields(), env.checkUnservedKind(reader, t)
	}
	c := schemaCheck{env: env, target: t}
	fields := c.run(reader, resource)
	return fields, c.first
}

// declaredFields returns the paths of the partial object's fields that its kind's schema has by name.
func (env stepEnv) declaredFields(t target) []string {
	c, reader := schemaCheck{env: env, target: t}, env.reader()
	if resource, served := reader.Resource(t.kind); served {
		c.run(reader, resource)
	}
	return c.declared
}

// checkUnservedKind returns an error unless the kind may belong to a CRD that is not installed.
func (env stepEnv) checkUnservedKind(reader apiserver.Reader, t target) error {
	// The group of a CRD has a dot, and is not a built-in group.
	mayBeCustom := strings.Contains(t.kind.Group, ".")
	var best schema.GroupVersionKind
	fewest := 0
	for _, resource := range reader.Resources() {
		kind := resource.Kind
		mayBeCustom = mayBeCustom && (resource.Custom || kind.Group != t.kind.Group)
		edits, groupEdits := editDistance(t.kind.Kind, kind.Kind), editDistance(t.kind.Group, kind.Group)
		near := edits <= min(len(kind.Kind)/3, 2) && (groupEdits <= 2 || !strings.Contains(t.kind.Group, "."))
		if edits = 2*edits + min(groupEdits, 1); near && (best.Empty() || edits < fewest) {
			best, fewest = kind, edits
		}
	}
	text := fmt.Sprintf("the cluster has no kind %s in %s", t.kind.Kind, t.kind.GroupVersion())
	line := t.lineOf([]any{"kind"})
	if hint := addOnHint(reader, t.kind.Group); hint != "" && !givenTo(env.world).hasWord(t.kind.Group) {
		return mistakeAt(line, "%s%s", text, hint)
	}
	if best.Empty() {
		if mayBeCustom {
			return nil
		}
		return mistakeAt(line, "%s", text)
	}
	// A kind that is served in another version has its CRD. Any other may be waiting for one, if a manifest uses it.
	if mayBeCustom && best.GroupKind() != t.kind.GroupKind() {
		if given := givenTo(env.world); given.hasWord(t.kind.Kind) && given.hasWord(t.kind.Group) {
			return nil
		}
	}
	return mistakeAt(line, "%s; did you mean %s in %s?", text, best.Kind, best.GroupVersion())
}

// addOnHint returns the end of a message about an API group, if that group belongs to an add-on that is off.
func addOnHint(reader apiserver.Reader, group string) string {
	if a, known := addon.ForGroup(group); known && !a.IsOn(reader) {
		return fmt.Sprintf("; add \"with: [%s]\" to the scenario", a.Name)
	}
	return ""
}

// schemaCheck walks a partial object and its schema together.
type schemaCheck struct {
	env    stepEnv
	target target
	schema *smd.Schema
	// declared lists the fields that were found in the schema, and first is the first mistake.
	declared []string
	first    error
}

func (c *schemaCheck) run(reader apiserver.Reader, resource apiserver.Resource) object {
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(c.target.kind)
	var value *typed.TypedValue
	converter, err := reader.TypeConverter(resource)
	if err == nil {
		value, err = converter.ObjectToTyped(blank)
	}
	if err != nil {
		c.first = &Error{Line: c.target.Line, Err: err}
		return c.target.fields()
	}
	c.schema = value.Schema()
	return c.value(nil, c.target.fields(), value.TypeRef()).(object)
}

// fieldPath holds the keys and the list indexes that lead to a field.
type fieldPath []any

func (p fieldPath) with(part any) fieldPath { return append(slices.Clip(p), part) }

// String joins the keys with dots, and leaves out the list indexes and matchers.
func (p fieldPath) String() (path string) {
	for _, part := range p {
		if key, ok := part.(string); ok && key != containsKey {
			path = joinPath(path, key)
		}
	}
	return path
}

func (c *schemaCheck) fail(path fieldPath, format string, args ...any) {
	if c.first == nil {
		c.first = mistakeAt(c.target.lineOf(path), format, args...)
	}
}

// value checks a partial value against a type, and returns it converted to that type.
func (c *schemaCheck) value(path fieldPath, want any, ref smd.TypeRef) any {
	atom, known := c.schema.Resolve(ref)
	if !known || want == nil || atom.Scalar == nil && atom.List == nil && atom.Map == nil {
		return want
	}
	if items, ok := containedItems(want, nil); ok && atom.List != nil {
		if len(items) == 0 || items[0] == nil {
			c.fail(path, "%s: contains needs at least one item", path)
		}
		if atom.Map != nil {
			return want // the field has no schema, so "contains" may be one of its keys
		}
		return object{containsKey: c.items(path.with(containsKey), items, atom.List)}
	}
	switch want := want.(type) {
	case object:
		if atom.Map != nil {
			return c.fields(path, want, atom.Map)
		}
	case []any:
		if atom.List != nil {
			return c.items(path, want, atom.List)
		}
	default:
		if want == anyText {
			return want
		}
		if atom.Scalar != nil {
			return c.scalar(path, want, *atom.Scalar)
		}
	}
	c.fail(path, "%s is %s, so it cannot match %s", path, describeType(atom), showValue(want))
	return want
}

func (c *schemaCheck) items(path fieldPath, want []any, list *smd.List) []any {
	converted := make([]any, len(want))
	for i, item := range want {
		converted[i] = c.value(path.with(i), item, list.ElementType)
	}
	return converted
}

func (c *schemaCheck) fields(path fieldPath, want object, m *smd.Map) object {
	converted := maps.Clone(want)
	for _, key := range slices.Sorted(maps.Keys(want)) {
		path := path.with(key)
		field, declared := m.FindField(key)
		switch {
		case c.isSecret() && path.String() == "stringData" && want[key] != nil:
			c.fail(path, "a Secret's stringData is never stored; match its data, in base64")
		case declared:
			c.declared = append(c.declared, path.String())
			converted[key] = c.value(path, want[key], field.Type)
		case m.ElementType != smd.TypeRef{}:
			converted[key] = c.value(path, want[key], m.ElementType)
		case want[key] == nil && givenTo(c.env.world).hasWord(key):
			// The step checks that the API server dropped a field that a manifest has.
		default:
			var names []string
			for _, field := range m.Fields {
				names = append(names, field.Name)
			}
			c.fail(path, "%s has no field %s%s", c.target.kind.Kind, path, didYouMean(key, names))
		}
	}
	return converted
}

func (c *schemaCheck) scalar(path fieldPath, want any, scalar smd.Scalar) any {
	text, isText := want.(string)
	compared, isComparison := parseComparison(text)
	_, isBool := want.(bool)
	switch scalar {
	case smd.Numeric:
		if n, ok := amount(want); ok && isText {
			return n
		} else if !ok && !compared.isNumeric() {
			c.fail(path, "%s is a number, so it cannot match %s; write a number, or a comparison such as '>=2'", path, showValue(want))
		}
	case smd.Boolean:
		if b, err := strconv.ParseBool(text); err == nil {
			return b
		} else if !isBool && (!isComparison || compared.operand != "true" && compared.operand != "false") {
			c.fail(path, "%s is true or false, so it cannot match %s", path, showValue(want))
		}
	case smd.String:
		switch {
		case !isText:
			c.fail(path, "%s is text; put its value in quotes", path)
		case isComparison:
			c.text(path, compared.operand)
		default:
			c.text(path, text)
		}
	}
	return want
}

// text checks a string against the values that its field can have.
func (c *schemaCheck) text(path fieldPath, want string) {
	allowed := allowedValues[c.target.kind.GroupKind().String()][path.String()]
	if allowed != nil && want != "" && !slices.ContainsFunc(allowed, func(value string) bool { return matchText(want, value) }) {
		c.fail(path, "%s is never %q, only one of %s", path, want, strings.Join(allowed, ", "))
	}
	if c.isSecret() && path[0] == "data" && !strings.Contains(want, anyText) {
		if _, err := base64.StdEncoding.DecodeString(want); err != nil {
			c.fail(path, "%s is stored in base64; write its value in base64", path)
		}
	}
}

func (c *schemaCheck) isSecret() bool {
	return c.target.kind.GroupKind() == schema.GroupKind{Kind: "Secret"}
}

func describeType(atom smd.Atom) string {
	switch {
	case atom.List != nil:
		return "a list"
	case atom.Map != nil:
		return "a map"
	case *atom.Scalar == smd.Numeric:
		return "a number"
	case *atom.Scalar == smd.Boolean:
		return "true or false"
	}
	return "text"
}
