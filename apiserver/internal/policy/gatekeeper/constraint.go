package gatekeeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/rego"
)

// action is an enforcementAction.
type action string

const (
	actionDeny   action = "deny"
	actionDryRun action = "dryrun"
	actionWarn   action = "warn"
	// actionScoped takes the actions for each enforcement point from scopedEnforcementActions.
	actionScoped action = "scoped"
)

// point is an enforcement point: a place where constraints are evaluated.
type point string

const (
	webhookPoint         point = validationWebhook
	auditPoint           point = "audit.gatekeeper.sh"
	gatorPoint           point = "gator.gatekeeper.sh"
	admissionPolicyPoint point = "vap.k8s.io"
)

var (
	allPoints     = []point{webhookPoint, auditPoint, gatorPoint, admissionPolicyPoint}
	scopedActions = []action{actionDeny, actionDryRun, actionWarn}
)

// constraint is a compiled constraint.
type constraint struct {
	ref     policy.Ref
	source  *unstructured.Unstructured // params, in CEL
	matcher api.Matcher
	// parameters is input.parameters, in Rego.
	parameters rego.Value
	action     action
	actionsAt  map[point][]action

	// invalid and invalidAction are why admission refuses the constraint.
	invalid, invalidAction error
}

func compileConstraint(object *unstructured.Unstructured) *constraint {
	c := &constraint{ref: policy.RefTo(object), source: object, actionsAt: map[point][]action{}}
	var spec api.ConstraintSpec
	decodeErr := policy.DecodeSpec(object, &spec)
	c.matcher, c.invalid = api.NewMatcher(spec.Match)
	c.invalid = cmp.Or(decodeErr, c.invalid)

	parameters, found, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "parameters")
	if !found {
		parameters = map[string]any{}
	}
	c.parameters = rego.ValueOf(parameters)

	switch c.action = cmp.Or(action(spec.EnforcementAction), actionDeny); c.action {
	case actionScoped:
		c.invalidAction = c.scopeActions(spec)
	case actionDeny, actionDryRun, actionWarn:
		for _, p := range allPoints {
			c.actionsAt[p] = []action{c.action}
		}
	default:
		c.invalidAction = fmt.Errorf("unrecognized enforcementAction: %q is not within the supported list [deny dryrun warn scoped]", c.action)
	}
	return c
}

func (c *constraint) scopeActions(spec api.ConstraintSpec) error {
	if spec.ScopedEnforcementActions == nil {
		return errors.New("error fetching scopedEnforcementActions: scopedEnforcementActions is required")
	}
	for _, scoped := range spec.ScopedEnforcementActions {
		a := action(scoped.Action)
		if !slices.Contains(scopedActions, a) {
			return fmt.Errorf("unrecognized enforcementAction: [%s] is not within the supported list %v", a, scopedActions)
		}
		if len(scoped.EnforcementPoints) == 0 {
			return unknownPoint("")
		}
		for _, named := range scoped.EnforcementPoints {
			points := []point{point(named.Name)}
			if named.Name == "*" {
				points = allPoints
			} else if !slices.Contains(allPoints, points[0]) {
				return unknownPoint(named.Name)
			}
			for _, p := range points {
				if !slices.Contains(c.actionsAt[p], a) {
					c.actionsAt[p] = append(c.actionsAt[p], a)
				}
			}
		}
	}
	return nil
}

func unknownPoint(name string) error {
	return fmt.Errorf("unrecognized enforcement points: constraint will not be enforced for enforcement points [%s], supported enforcement points are %v", name, allPoints)
}
