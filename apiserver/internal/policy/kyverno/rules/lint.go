package rules

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/pattern"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/podsecurity"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/variables"
)

// userVariables are known only during admission.
var userVariables = []string{"serviceAccountName", "serviceAccountNamespace", "request.userInfo", "request.roles", "request.clusterRoles"}

// Lint checks a policy as Kyverno's webhook does before it is stored. An error refuses the policy.
func (p *Policy) Lint(cluster policy.Cluster) (warnings []string, err error) {
	if p.Err != nil {
		return nil, p.Err
	}
	if action := p.Spec.ValidationFailureAction; action == "enforce" || action == "audit" {
		warnings = append(warnings, "Validation failure actions enforce/audit are deprecated, use Enforce/Audit instead.")
	}
	if !p.inBackground() && p.Spec.Admission != nil && !*p.Spec.Admission {
		return warnings, errors.New("disabling both admission and background processing is not allowed")
	}
	if len(p.Spec.WebhookConfiguration.MatchConditions) > 0 && len(p.webhookConditions().compiler.Errors) > 0 {
		return warnings, fmt.Errorf("match conditions compilation errors: %w", p.webhookConditions().compiler.Errors.ToAggregate())
	}
	for i, rule := range p.Rules[:len(p.Spec.Rules)] {
		if slices.ContainsFunc(p.Rules[:i], func(earlier *Rule) bool { return earlier.Name == rule.Name }) {
			return warnings, fmt.Errorf("spec.rules[%d].name: Duplicate rule name: '%s'", i, rule.Name)
		}
		if err := rule.lintVariables(i); err != nil {
			return warnings, err
		}
		unknown, err := rule.lintKinds(cluster)
		if err = cmp.Or(rule.lintOperation(), rule.lintMatch(), err, rule.lintContext(), rule.lintValidation(), rule.lintOperators()); err != nil {
			return warnings, fmt.Errorf("path: spec.rules[%d]: %w", i, err)
		}
		warnings = append(warnings, unknown...)
	}
	return warnings, nil
}

func (p *Policy) inBackground() bool { return p.Spec.Background == nil || *p.Spec.Background }

func countTrue(facts ...bool) int {
	return len(slices.DeleteFunc(facts, func(fact bool) bool { return !fact }))
}

func (r *Rule) lintOperation() error {
	switch countTrue(r.Mutate != nil, r.Validate != nil, r.Generate != nil, len(r.VerifyImages) > 0) {
	case 0:
		return fmt.Errorf("No operation defined in the rule '%s'.(supported operations: mutate,validate,generate,verifyImages)", r.Name)
	case 1:
		return nil
	}
	return fmt.Errorf("Multiple operations defined in the rule '%s', only one operation (mutate,validate,generate,verifyImages) is allowed per rule", r.Name)
}

func (r *Rule) lintMatch() error {
	for _, match := range []api.Match{r.Match, r.Exclude} {
		if len(match.Any) > 0 && len(match.All) > 0 {
			return errors.New("Can't specify any and all together")
		}
		if len(match.Any)+len(match.All) > 0 && !reflect.ValueOf(match.Resources).IsZero() {
			return errors.New("can't specify any/all together with match resources")
		}
	}
	if !slices.ContainsFunc(r.match.filters, func(f filter) bool { return len(f.kinds) > 0 }) {
		return errors.New("at least one element must be specified in a kind block, the kind attribute is mandatory when working with the resources element")
	}
	for _, f := range allFilters(r.Rule) {
		switch kinds := f.Resources.Kinds; {
		case f.Resources.Name != "" && len(f.Resources.Names) > 0:
			return errors.New("Both name and names can not be specified together")
		case r.Policy.Ref.Namespace != "" && len(f.Resources.Namespaces) > 0:
			return errors.New("Filtering namespaces not allowed in namespaced policies")
		case slices.Contains(kinds, "*") && r.Policy.inBackground():
			return errors.New("wildcard policy not allowed in background mode. Set spec.background=false to disable background mode for this policy rule ")
		case slices.Contains(kinds, "*") && len(kinds) > 1:
			return errors.New("wildcard policy can not deal with more than one kind")
		}
	}
	return nil
}

// lintKinds warns of each kind that the cluster does not serve.
func (r *Rule) lintKinds(cluster policy.Cluster) (warnings []string, err error) {
	resources := cluster.Resources()
	for _, f := range r.match.filters {
		for i, selector := range f.kinds {
			entry := f.Resources.Kinds[i]
			hasSubresource := selector.subresource != ""
			selector.subresource = ""
			isSelected := func(resource policy.Resource) bool { return selector.selects(resource.Kind, "") }
			switch {
			case !slices.ContainsFunc(resources, isSelected):
				warnings = append(warnings, "the kind defined in the all match resource is invalid: unable to convert GVK to GVR for kinds "+entry)
			case hasSubresource && r.Validate != nil && r.Policy.inBackground():
				return nil, fmt.Errorf("background scan enabled with subresource %s", entry)
			case r.Policy.Ref.Namespace != "" && !slices.ContainsFunc(resources, func(resource policy.Resource) bool { return resource.Namespaced && isSelected(resource) }):
				return nil, fmt.Errorf("Cluster wide resource '%s' not allowed in namespaced policy", entry)
			}
		}
	}
	return warnings, nil
}

func (r *Rule) lintContext() error {
	if len(r.Context) > 0 && r.Validate != nil && r.Validate.CEL != nil {
		return errors.New("context variables are not supported for CEL expressions in validate rules")
	}
	for _, entry := range r.Context {
		root, _, _ := strings.Cut(entry.Name, ".")
		switch {
		case entry.Name == "":
			return errors.New("a name is required for context entries")
		case slices.Contains([]string{"images", "request", "serviceAccountName", "serviceAccountNamespace", "element", "elementIndex"}, root):
			return fmt.Errorf("entry name %s is invalid as it conflicts with a pre-defined variable %s", entry.Name, root)
		case countTrue(entry.Variable != nil, entry.ConfigMap != nil, entry.APICall != nil, entry.ImageRegistry != nil, entry.GlobalReference != nil) != 1:
			return errors.New("exactly one of configMap or apiCall or imageRegistry or variable is required for context entries")
		}
		expression := cmp.Or(cmp.Or(entry.Variable, &api.Variable{}).JMESPath, cmp.Or(entry.APICall, &api.APICall{}).JMESPath)
		if _, err := jmespath.Compile(expression); err != nil && expression != "" && !variables.Has(expression) {
			return fmt.Errorf("failed to parse JMESPath %s: %w", expression, err)
		}
	}
	return nil
}

func (r *Rule) lintValidation() error {
	v := r.Validate
	if v == nil {
		return nil
	}
	switch countTrue(v.Pattern != nil, v.AnyPattern != nil, v.Deny != nil, len(v.ForEach) > 0, v.PodSecurity != nil, v.CEL != nil, v.Manifests != nil, v.Assert != nil) {
	case 0:
		return errors.New("one of pattern, anyPattern, deny, foreach, cel must be specified")
	case 1:
	default:
		return errors.New("only one of pattern, anyPattern, deny, foreach, cel can be specified")
	}
	if _, isList := v.AnyPattern.([]any); v.AnyPattern != nil && !isList {
		return errors.New("failed to deserialize anyPattern, expect array")
	}
	if pattern.HasAnchor([]any{v.Pattern, v.AnyPattern}, func(a pattern.Anchor) bool { return a == pattern.AddIfAbsent }) {
		return errors.New("unsupported anchor +() in a validation pattern")
	}
	for _, exclusion := range cmp.Or(v.PodSecurity, &api.PodSecurity{}).Exclude {
		if !podsecurity.IsControl(exclusion.ControlName) {
			return fmt.Errorf("%q: Invalid control name defined at the given level", exclusion.ControlName)
		}
	}
	return nil
}

func (r *Rule) lintOperators() error {
	conditions := slices.Concat(r.Preconditions.Any, r.Preconditions.All)
	if r.Validate != nil && r.Validate.Deny != nil {
		conditions = slices.Concat(conditions, r.Validate.Deny.Conditions.Any, r.Validate.Deny.Conditions.All)
	}
	for _, condition := range conditions {
		if !slices.Contains(variables.Operators(), condition.Operator) {
			return fmt.Errorf("entered value of `operator` is invalid. valid values: %q", variables.Operators())
		}
	}
	return nil
}

func (r *Rule) lintVariables(index int) error {
	const onlySome = "only select variables are allowed in background mode. Set spec.background=false to disable background mode for this policy rule: %s "
	var document map[string]any
	if err := api.Decode(r.Rule, &document); err != nil {
		return err
	}
	for _, section := range []string{"match", "exclude"} {
		if len(variables.Expressions(document[section])) > 0 {
			return fmt.Errorf("policy contains invalid variables: rule %q should not have variables in %s section", r.Name, section)
		}
	}
	if r.Policy.inBackground() && slices.ContainsFunc(allFilters(r.Rule), namesUsers) {
		return fmt.Errorf(onlySome, fmt.Sprintf("invalid variable used at path: spec/rules[%d]: roles, clusterRoles and subjects", index))
	}
	delete(document, "verifyImages") // its variables come from attestations
	for _, text := range variables.Expressions(document) {
		expression, err := jmespath.Compile(text)
		switch {
		case err != nil:
			return fmt.Errorf("policy contains invalid variables: variable substitution failed for rule %s: invalid JMESPath query %s: %w", r.Name, text, err)
		case r.Policy.inBackground() && !r.Policy.mutatesExisting() && readsUser(text):
			return fmt.Errorf(onlySome, "variable {{"+text+"}} is not allowed")
		case !strings.Contains(text, "(") && len(expression.Roots) > 0 && !slices.ContainsFunc(expression.Roots, r.mayDefine):
			return fmt.Errorf("policy contains invalid variables: variable substitution failed for rule %s: variable %s is not defined by the rule's context", r.Name, text)
		}
	}
	return nil
}

func (p *Policy) mutatesExisting() bool {
	return slices.ContainsFunc(p.Rules, func(r *Rule) bool { return r.Mutate != nil && r.Phase == Background })
}

// readsUser reports whether a text has one of the userVariables, and not only a field of the same name.
func readsUser(text string) bool {
	return slices.ContainsFunc(userVariables, func(name string) bool {
		return strings.Count(text, name) > strings.Count(text, "."+name)+strings.Count(text, name+`":`)
	})
}

// mayDefine reports whether a variable is built in, or is named by a context entry anywhere in the rule.
func (r *Rule) mayDefine(name string) bool {
	isBuiltIn := slices.ContainsFunc([]string{"request", "serviceAccountName", "element", "image", "target"}, func(part string) bool { return strings.Contains(name, part) })
	return isBuiltIn || r.mentions(`"name":"`+name+`"`, `"name":"`+name+".")
}
