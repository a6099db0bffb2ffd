// Package dependency decides whether the objects in the dependsOn of a Kustomization or a HelmRelease are ready.
package dependency

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/celexpr"
)

// Problem is why a dependency is not ready.
type Problem string

// The problems.
const (
	NotFound Problem = "NotFound"
	NotReady Problem = "NotReady"
	// Outdated is a dependency that is ready, but fails [Options.UpToDate].
	Outdated   Problem = "Outdated"
	ExprFalse  Problem = "ExprFalse"
	ExprFailed Problem = "ExprFailed"
	// ExprInvalid is a readyExpr that does not compile. Flux does not try again.
	ExprInvalid Problem = "ExprInvalid"
)

// Error names the first dependency that is not ready. Its text is kustomize-controller's.
type Error struct {
	Dependency apiserver.Ref
	Problem    Problem
	Cause      error // set for NotFound, ExprFailed and ExprInvalid
}

func (e *Error) Error() string {
	subject := fmt.Sprintf("dependency '%s/%s'", e.Dependency.Namespace, e.Dependency.Name)
	switch e.Problem {
	case NotFound:
		return fmt.Sprintf("%s not found: %v", subject, e.Cause)
	case Outdated:
		return subject + " revision is not up to date"
	case ExprFalse:
		return subject + " is not ready according to readyExpr eval"
	case ExprFailed:
		return e.Cause.Error()
	case ExprInvalid:
		return fmt.Sprintf("terminal error: failed to evaluate dependency %s: %v", e.Dependency.Name, e.Cause)
	}
	return subject + " is not ready"
}

func (e *Error) Unwrap() error { return e.Cause }

// Options are the optional parts of a check.
type Options struct {
	// UpToDate is a further test of a dependency that is ready. A readyExpr replaces it too.
	UpToDate func(dependency apiserver.Ref) bool
	// Skip is asked about a dependency that is not ready. If it returns true, the dependency counts as ready.
	Skip func(dependency apiserver.Ref) bool
	// AdditiveExpr makes a readyExpr add to the built-in tests, and not replace them.
	AdditiveExpr bool
}

// Refs returns the objects that a dependent names. They have its kind and, by default, its namespace.
func Refs(dependent apiserver.Ref, dependsOn []meta.DependencyReference) []apiserver.Ref {
	refs := make([]apiserver.Ref, len(dependsOn))
	for i, named := range dependsOn {
		refs[i] = apiserver.RefIn(dependent.GroupKind(), cmp.Or(named.Namespace, dependent.Namespace), named.Name)
	}
	return refs
}

// Check returns an [*Error] unless all dependencies of self are ready. The kind of self must be set.
func Check(home apiserver.Reader, self apiserver.Object, dependsOn []meta.DependencyReference, options Options) error {
	for i, ref := range Refs(apiserver.RefTo(self), dependsOn) {
		problem, cause := options.check(home, self, ref, dependsOn[i].ReadyExpr)
		if problem == ExprInvalid || problem != "" && (options.Skip == nil || !options.Skip(ref)) {
			return &Error{ref, problem, cause}
		}
	}
	return nil
}

func (o Options) check(home apiserver.Reader, self apiserver.Object, ref apiserver.Ref, readyExpr string) (Problem, error) {
	dependency, ok := home.Get(ref).(*unstructured.Unstructured)
	if !ok {
		return NotFound, apierrors.NewNotFound(schema.GroupResource{Group: ref.Group, Resource: strings.ToLower(ref.Kind) + "s"}, ref.Name)
	}
	if readyExpr != "" {
		if problem, cause := evaluate(readyExpr, self, dependency); problem != "" || !o.AdditiveExpr {
			return problem, cause
		}
	}
	switch {
	case !isReady(dependency):
		return NotReady, nil
	case o.UpToDate != nil && !o.UpToDate(ref):
		return Outdated, nil
	}
	return "", nil
}

func evaluate(readyExpr string, self apiserver.Object, dependency *unstructured.Unstructured) (Problem, error) {
	condition, err := celexpr.CompileReadyExpr(readyExpr)
	if err != nil {
		return ExprInvalid, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(self)
	if err != nil {
		return ExprFailed, err
	}
	switch holds, err := condition.Holds(map[string]any{"self": fields, "dep": dependency.Object}); {
	case err != nil:
		return ExprFailed, err
	case !holds:
		return ExprFalse, nil
	}
	return "", nil
}

func isReady(dependency *unstructured.Unstructured) bool {
	status, _ := dependency.Object["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	return status["observedGeneration"] == dependency.GetGeneration() && slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == meta.ReadyCondition && condition["status"] == "True"
	})
}
