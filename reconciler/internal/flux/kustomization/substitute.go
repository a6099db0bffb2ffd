package kustomization

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/guard"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/substitute"
)

// substitution is a Kustomization's postBuild, with its variables read.
type substitution struct {
	// Variables are bytes, because a Secret's values need not be text.
	Variables map[string][]byte
	// Missing is the first ConfigMap or Secret that is needed and does not exist.
	Missing        apiserver.Ref
	Always, Strict bool
}

func (c *Controller) substitutionOf(k *kustomizev1.Kustomization) *substitution {
	if k.Spec.PostBuild == nil {
		return nil
	}
	s := &substitution{
		Variables: map[string][]byte{},
		Always:    k.GetSubstituteStrategy() == kustomizev1.SubstituteStrategyAlways, Strict: c.flags().Gates[controller.StrictPostBuildSubstitutions],
	}
	for _, from := range k.Spec.PostBuild.SubstituteFrom {
		ref := apiserver.Ref{Kind: from.Kind, Namespace: k.Namespace, Name: from.Name}
		switch object := c.env.Home.Get(ref).(type) {
		case *corev1.ConfigMap:
			setVariables(s, object.Data)
		case *corev1.Secret:
			setVariables(s, object.Data)
		default:
			if !from.Optional && s.Missing.Kind == "" {
				s.Missing = ref
			}
		}
	}
	setVariables(s, k.Spec.PostBuild.Substitute)
	return s
}

func setVariables[Value string | []byte](s *substitution, values map[string]Value) {
	for name, value := range values {
		s.Variables[name] = []byte(strings.ReplaceAll(string(value), "\n", ""))
	}
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

// apply replaces objects with their substituted versions. It returns the variables that have neither a value nor a
// default, also if there is an error.
func (s *substitution) apply(dir guard.Source, objects []ssa.Manifest) (unset []string, err error) {
	first := slices.IndexFunc(objects, isSubstituted)
	if first < 0 || len(s.Variables) == 0 && !s.Always && s.Missing.Kind == "" {
		return nil, nil
	}
	results, err := s.evaluate(dir, objects)
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		unset = append(unset, result.Unset...)
	}
	unset = slices.Compact(slices.Sorted(slices.Values(unset)))
	if cause, err := s.validate(); err != nil {
		return unset, postBuildError(objects[first], cause, unset, err)
	}
	seen := map[string]bool{}
	for i, m := range objects {
		if result, substituted := results[i]; substituted {
			if objects[i], err = s.decode(m, result, unset); err != nil {
				return unset, err
			}
		}
		// Kustomize has refused duplicates, but two names may have become equal since.
		id := objects[i].Object.GetAPIVersion() + " " + objects[i].Ref.String()
		if seen[id] {
			return unset, errorIn(m, Invalid, errors.New("in Replace: id matched 2 resources"))
		}
		seen[id] = true
	}
	return unset, nil
}

func isSubstituted(m ssa.Manifest) bool {
	const key = keyPrefix + "substitute"
	return m.Object.GetLabels()[key] != kustomizev1.DisabledValue && m.Object.GetAnnotations()[key] != kustomizev1.DisabledValue
}

// evaluate returns the results by the index of their object. As a shortcut, it leaves out objects with no dollar sign.
func (s *substitution) evaluate(dir guard.Source, objects []ssa.Manifest) (map[int]substitute.Result, error) {
	options := substitute.Options{Variables: map[string]string{}, Strict: s.Strict}
	for name, value := range s.Variables {
		options.Variables[name] = string(value)
	}
	var indexes []int
	for i, m := range objects {
		if isSubstituted(m) && (bytes.Contains(m.JSON(), []byte("$")) || !shortcuts.Enabled()) {
			indexes, options.Objects = append(indexes, i), append(options.Objects, m.JSON())
		}
	}
	if len(indexes) == 0 {
		return nil, nil
	}
	list, err := dir.Substitute(options)
	results := map[int]substitute.Result{}
	for i, result := range list {
		results[indexes[i]] = result
	}
	return results, err
}

// validate returns the error that the variables themselves give.
func (s *substitution) validate() (Cause, error) {
	if s.Missing.Kind != "" {
		return MissingObject, fmt.Errorf("substitute from '%s/%s' error: %w", s.Missing.Kind, s.Missing.Name, controller.NotFound(s.Missing))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		if !variableName.MatchString(name) {
			return Invalid, fmt.Errorf("envsubst error: '%s' var name is invalid, must match '%s'", name, variableName)
		}
	}
	return "", nil
}

func (s *substitution) decode(m ssa.Manifest, result substitute.Result, unset []string) (ssa.Manifest, error) {
	switch {
	case result.Error != "" && s.Strict && len(result.Unset) > 0:
		return m, postBuildError(m, UnsetVariable, unset, errors.New(result.Error))
	case result.Error != "":
		return m, postBuildError(m, Invalid, unset, errors.New(result.Error))
	}
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(result.Object) != nil { // the error would quote the whole object, which may be a Secret
		return m, postBuildError(m, Invalid, unset, errors.New("Object 'Kind' is missing"))
	}
	return m.With(object), nil
}

func postBuildError(m ssa.Manifest, cause Cause, unset []string, err error) error {
	kind := m.Object.GroupVersionKind()
	id := resid.Gvk{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}
	failed := errorIn(m, cause, fmt.Errorf("post build failed for '%s/%s': %w", id, m.Ref.Name, err))
	failed.unset = unset
	return failed
}
