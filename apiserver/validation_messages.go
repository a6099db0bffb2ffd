package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

var (
	// mapEntry captures the map's path from the path of a map entry, such as "data" from "data[a b]".
	mapEntry = regexp.MustCompile(`^(.*?)\[[^\]]*[^\]0-9][^\]]*\]`)
	// mapField matches the maps whose validation errors do not include the key in the path.
	mapField = regexp.MustCompile(`(?i)(labels|annotations|selector|requests|limits|parameters|hard)$`)
)

// normalizeInvalid sorts the causes of an Invalid error and restores their Kubernetes 1.34 wording. Other
// errors are returned unchanged.
func normalizeInvalid(err error, resource *catalog.Resource) error {
	var invalid *apierrors.StatusError
	if !errors.As(err, &invalid) || !apierrors.IsInvalid(err) || len(invalid.ErrStatus.Details.Causes) == 0 {
		return err
	}
	details := invalid.ErrStatus.Details
	details.Causes = restoreOldWording(details.Causes, resource)
	sortCauses(details.Causes, resource.CRD != nil)
	errs := make([]error, len(details.Causes))
	for i, cause := range details.Causes {
		errs[i] = errors.New(cause.Field + ": " + cause.Message)
	}
	kind := schema.GroupKind{Group: details.Group, Kind: details.Kind}
	invalid.ErrStatus.Message = fmt.Sprintf("%s %q is invalid: %v", kind, details.Name, utilerrors.NewAggregate(errs))
	return invalid
}

// sortCauses sorts the causes that validation found by iterating over a map. For a custom resource, that is
// all of them. Messages end up in stored conditions and Events, so they must be the same on every run.
func sortCauses(causes []metav1.StatusCause, custom bool) {
	for len(causes) > 0 {
		run := 1
		for run < len(causes) && (custom || (mapPathOf(causes[0]) != "" && mapPathOf(causes[run]) == mapPathOf(causes[0]))) {
			run++
		}
		slices.SortStableFunc(causes[:run], func(a, b metav1.StatusCause) int {
			return cmp.Or(cmp.Compare(causeSortKey(a), causeSortKey(b)), cmp.Compare(quotedValue(a), quotedValue(b)))
		})
		causes = causes[run:]
	}
}

// mapPathOf returns the path of the map whose entry a cause is about, or "" if the cause is not about a map
// entry.
func mapPathOf(cause metav1.StatusCause) string {
	if match := mapEntry.FindStringSubmatch(cause.Field); match != nil {
		return match[1]
	}
	if mapField.MatchString(cause.Field) && quotedValue(cause) != "" {
		return cause.Field
	}
	return ""
}

// causeSortKey returns a cause's field path. Causes without a field sort last.
func causeSortKey(cause metav1.StatusCause) string {
	if cause.Field == "<nil>" {
		return "\xff"
	}
	return cause.Field
}

// quotedValue returns the invalid value that a cause quotes, if that value is a string.
func quotedValue(cause metav1.StatusCause) string {
	_, rest, _ := strings.Cut(cause.Message, ": ")
	quoted, _ := strconv.QuotedPrefix(rest)
	return quoted
}

// Kubernetes has reworded a few validation errors since 1.34, the release that gitopsim is tested against.
// The server keeps the older wording, because that is what people search for.

const (
	invalidValue    = "Invalid value: "
	immutableEnding = ": field is immutable"

	statefulSetImmutableMessage = "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', " +
		"'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"
)

// restoreOldWording rewrites the causes of an Invalid error in their Kubernetes 1.34 wording. All causes
// about a StatefulSet's immutable fields become a single cause.
func restoreOldWording(causes []metav1.StatusCause, resource *catalog.Resource) []metav1.StatusCause {
	var reworded []metav1.StatusCause
	for _, cause := range causes {
		if resource.CRD != nil {
			cause = rewordCELCause(cause, schemaAt(resource, cause.Field))
		} else if strings.HasSuffix(cause.Message, immutableEnding) && !strings.HasPrefix(cause.Field, "metadata") {
			cause = rewordImmutableCause(cause, resource.Kind.Kind)
		}
		if !strings.HasSuffix(cause.Message, statefulSetImmutableMessage) || !slices.Contains(reworded, cause) {
			reworded = append(reworded, cause)
		}
	}
	return reworded
}

func rewordImmutableCause(cause metav1.StatusCause, kind string) metav1.StatusCause {
	forbid := func(field, why string) metav1.StatusCause {
		return metav1.StatusCause{Type: metav1.CauseTypeForbidden, Field: field, Message: "Forbidden: " + why}
	}
	switch {
	case kind == "StatefulSet":
		return forbid("spec", statefulSetImmutableMessage)
	case kind == "StorageClass" && cause.Field != "volumeBindingMode":
		return forbid(cause.Field, "updates to "+cause.Field+" are forbidden.")
	case kind == "RoleBinding", kind == "ClusterRoleBinding":
		cause.Message = strings.TrimSuffix(cause.Message, immutableEnding) + ": cannot change roleRef"
	}
	return cause
}

// rewordCELCause makes the cause of a failed CEL rule quote the field's type. Newer releases quote a scalar's
// value, and nothing for an object or array.
func rewordCELCause(cause metav1.StatusCause, field *apiextensionsv1.JSONSchemaProps) metav1.StatusCause {
	detail, invalid := strings.CutPrefix(cause.Message, invalidValue)
	fromOpenAPI := strings.Contains(detail, " in body ")
	if !invalid || fromOpenAPI || field == nil || len(field.XValidations) == 0 || strings.HasPrefix(detail, "null: ") {
		return cause
	}
	if quoted, err := strconv.QuotedPrefix(detail); err == nil && strings.HasPrefix(detail, quoted+": ") {
		detail = strings.TrimPrefix(detail, quoted+": ")
	} else if field.Type != "object" && field.Type != "array" {
		_, detail, _ = strings.Cut(detail, ": ")
	}
	cause.Message = invalidValue + strconv.Quote(field.Type) + ": " + detail
	return cause
}

// schemaAt returns a custom resource's schema for a path such as "spec.parts[0].name", or nil.
func schemaAt(resource *catalog.Resource, path string) *apiextensionsv1.JSONSchemaProps {
	var schema *apiextensionsv1.JSONSchemaProps
	for _, version := range resource.CRD.Source.Spec.Versions {
		if version.Name == resource.Kind.Version && version.Schema != nil {
			schema = version.Schema.OpenAPIV3Schema
		}
	}
	const root = "<nil>"
	for step := range strings.FieldsFuncSeq(strings.TrimPrefix(path, root), func(r rune) bool { return r == '.' || r == '[' }) {
		if schema == nil {
			break
		}
		if property, ok := schema.Properties[step]; ok {
			schema = &property
		} else if schema.Items != nil {
			schema = schema.Items.Schema
		} else {
			schema = cmp.Or(schema.AdditionalProperties, &apiextensionsv1.JSONSchemaPropsOrBool{}).Schema
		}
	}
	return schema
}
