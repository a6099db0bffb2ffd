package health

import (
	"errors"
	"fmt"

	"github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/celexpr"
)

// expressions is one entry of healthCheckExprs. Only Current is required.
type expressions map[Status]*celexpr.Condition

// NewChecker returns a checker that uses healthCheckExprs for the kinds that they name.
func NewChecker(checks []kustomize.CustomHealthCheck) (Checker, error) {
	custom := map[schema.GroupKind]expressions{}
	for i, check := range checks {
		kind := schema.FromAPIVersionAndKind(check.APIVersion, check.Kind).GroupKind()
		if custom[kind] != nil {
			return Checker{}, fmt.Errorf("duplicate custom health check for GroupKind %s at healthchecks[%d]", kind, i)
		}
		var err error
		if custom[kind], err = parseExpressions(check.HealthCheckExpressions); err != nil {
			return Checker{}, fmt.Errorf("failed to create custom status evaluator for healthchecks[%d]: %w", i, err)
		}
	}
	return Checker{custom: custom}, nil
}

func parseExpressions(given kustomize.HealthCheckExpressions) (expressions, error) {
	if given.Current == "" {
		return nil, errors.New("expression Current not specified")
	}
	texts := map[Status]string{Current: given.Current, Failed: given.Failed, InProgress: given.InProgress}
	parsed := expressions{}
	for _, status := range []Status{Current, Failed, InProgress} {
		if texts[status] == "" {
			continue
		}
		var err error
		if parsed[status], err = celexpr.Parse(texts[status]); err != nil {
			return nil, fmt.Errorf("failed to parse the expression %s: %w", status, err)
		}
	}
	return parsed, nil
}

func (c Checker) expressionsFor(ref apiserver.Ref) (expressions, bool) {
	if found, ok := c.custom[ref.GroupKind()]; ok {
		return found, true
	}
	found, ok := c.custom[schema.GroupKind{Group: ref.Group}]
	return found, ok
}

func (e expressions) assess(object *unstructured.Unstructured) (Result, error) {
	observed, reported, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	if generation := object.GetGeneration(); reported && generation != 0 && observed != generation {
		return Result{Status: InProgress, Message: fmt.Sprintf("generation is %d, but latest observed generation is %d", generation, observed)}, nil
	}
	for _, status := range []Status{InProgress, Failed, Current} {
		if e[status] == nil {
			continue
		}
		if holds, err := e[status].Holds(object.Object); holds || err != nil {
			return Result{Status: status, Message: fmt.Sprintf("the %s expression of healthCheckExprs is true", status)}, err
		}
	}
	return Result{Status: InProgress, Message: "no expression of healthCheckExprs is true"}, nil
}
