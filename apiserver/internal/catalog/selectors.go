package catalog

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// Matcher returns a function that reports whether a stored object matches both selectors. Either selector may
// be nil.
func (r *Resource) Matcher(byLabel labels.Selector, byField fields.Selector) (func(Object) bool, error) {
	if byField == nil {
		byField = fields.Everything()
	}
	byField, err := byField.Transform(func(field, value string) (string, string, error) {
		return r.scheme.ConvertFieldLabel(r.Kind, field, value)
	})
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	beyondMetadata := r.attributes != nil && slices.ContainsFunc(byField.Requirements(), func(term fields.Requirement) bool {
		return term.Field != "metadata.name" && term.Field != "metadata.namespace"
	})
	return func(stored Object) bool {
		switch {
		case byLabel != nil && !byLabel.Empty() && !byLabel.Matches(labels.Set(stored.GetLabels())):
			return false
		case byField.Empty():
			return true
		case beyondMetadata:
			return byField.Matches(r.selectableFields(stored))
		}
		return byField.Matches(fields.Set{"metadata.name": stored.GetName(), "metadata.namespace": stored.GetNamespace()})
	}, nil
}

// selectableFields returns the fields that a field selector may use. It returns nil if the object cannot be
// converted.
func (r *Resource) selectableFields(stored Object) fields.Set {
	internal, err := r.ToInternal(stored)
	if err != nil {
		return nil
	}
	_, set, _ := r.attributes(internal)
	return set
}
