package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/pattern"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/variables"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
)

// check is a compiled pattern, anyPattern, deny or foreach.
type check struct {
	api.Check
	// patterns is nil if the pattern or the anyPattern has variables, and so differs from write to write.
	patterns []pattern.Pattern
	loops    []check
}

func compileCheck(source api.Check) check {
	c := check{Check: source}
	if !variables.Has(source.Pattern) && !variables.Has(source.AnyPattern) {
		c.patterns = compilePatterns(source.Pattern, source.AnyPattern)
	}
	for _, loop := range source.ForEach {
		c.loops = append(c.loops, compileCheck(loop.Check))
	}
	return c
}

func compilePatterns(single, alternatives any) (patterns []pattern.Pattern) {
	if single != nil {
		return []pattern.Pattern{pattern.Compile(single)}
	}
	list, _ := alternatives.([]any)
	for _, alternative := range list {
		patterns = append(patterns, pattern.Compile(alternative))
	}
	return patterns
}

// check applies a check. Patterns are compared with the subject if it is a map with fields, and otherwise with the object.
func (e evaluation) check(c *check, subject element) verdict.Verdict {
	switch {
	case c.Deny != nil:
		return e.checkDeny(c.Deny.Conditions)
	case c.Pattern != nil || c.AnyPattern != nil:
		return e.checkPatterns(c, subject)
	case len(c.loops) == 0 && e.depth == 0:
		e.Budget.Stop("it has a kind of validation that is not modelled")
	}
	return e.checkLoops(c, subject)
}

func (e evaluation) checkDeny(conditions api.Conditions) verdict.Verdict {
	denied, messages, err := e.Holds(conditions)
	if err != nil {
		return verdict.Errored("failed to check deny conditions", err)
	}
	if !denied {
		return verdict.Passed
	}
	join := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
	}
	ofConditions := join(messages...)
	message, err := e.SubstituteText(cmp.Or(join(e.rule.Validate.Message, ofConditions), "validation error: rule "+e.rule.Name+" failed"))
	if err != nil {
		message = ofConditions
	}
	return verdict.Failed(message, "")
}

func (e evaluation) checkPatterns(c *check, subject element) verdict.Verdict {
	patterns := c.patterns
	if patterns == nil {
		single, singleErr := e.Substitute(c.Pattern)
		alternatives, err := e.Substitute(c.AnyPattern)
		if err = cmp.Or(singleErr, err); err != nil {
			return verdict.Errored("variable substitution failed", err)
		}
		patterns = compilePatterns(single, alternatives)
	}
	subject.source.ReadLength()
	if fields, _ := subject.value.(map[string]any); len(fields) == 0 {
		if e.write.GetOperation() == admission.Delete {
			return verdict.Verdict{}
		}
		subject = element{value: e.write.Current(), source: e.Reads.Request().Field("object")}
	}
	results := make([]pattern.Result, len(patterns))
	for i := range patterns {
		patterns[i].ListReads(subject.source)
		if results[i] = patterns[i].Match(subject.value, e.Budget); results[i].Outcome == pattern.Matched {
			return verdict.Passed
		}
	}
	if c.Pattern != nil && len(results) == 1 {
		return e.patternVerdict(results[0])
	}
	return e.anyPatternVerdict(results)
}

func (e evaluation) patternVerdict(result pattern.Result) verdict.Verdict {
	switch {
	case result.Outcome == pattern.Skipped:
		return verdict.Verdict{}
	case result.AnchorMissing:
		return verdict.Verdict{Status: verdict.Error, Message: e.validationError("rule " + e.rule.Name + " execution error: " + result.Detail), Field: result.Field()}
	}
	return verdict.Failed(e.validationError("rule "+e.rule.Name+" failed at path "+result.SlashPath()), result.Field())
}

func (e evaluation) anyPatternVerdict(results []pattern.Result) verdict.Verdict {
	var failures []string
	field := ""
	for i, result := range results {
		if result.Outcome == pattern.Mismatched {
			where := " at path " + result.SlashPath()
			if result.AnchorMissing {
				where = ": " + result.Detail
			}
			failures, field = append(failures, fmt.Sprintf("rule %s[%d] failed%s", e.rule.Name, i, where)), cmp.Or(field, result.Field())
		}
	}
	if len(failures) == 0 {
		return verdict.Verdict{}
	}
	return verdict.Failed(e.validationError(strings.Join(failures, " ")), field)
}

// validationError puts the rule's message before the description of a mismatch.
func (e evaluation) validationError(mismatch string) string {
	message, err := e.SubstituteText(e.rule.Validate.Message)
	switch {
	case err != nil:
		return "validation error: variables substitution error in rule " + e.rule.Name + " execution error: " + mismatch
	case message == "":
		return "validation error: " + mismatch
	}
	return "validation error: " + strings.TrimSuffix(message, ".") + ". " + mismatch
}

// checkLoops stops at the first element that fails. A list that the object lacks has no elements.
func (e evaluation) checkLoops(c *check, outer element) (result verdict.Verdict) {
	for i, loop := range c.ForEach {
		elements, err := e.elements(loop.List)
		if err != nil && !jmespath.IsUnknownKey(err) && result.Status == verdict.Skip {
			result = verdict.Errored("failed to evaluate list", err)
		}
		for _, item := range elements {
			switch v := e.checkElement(loop, &c.loops[i], item, outer); v.Status {
			case verdict.Pass:
				result = v
			case verdict.Fail, verdict.Error:
				v.Message = "validation failure: " + v.Message
				return v
			}
		}
	}
	return result
}

func (e evaluation) checkElement(loop api.ForEachValidation, c *check, item, subject element) verdict.Verdict {
	if item.value == nil {
		return verdict.Verdict{}
	}
	_, isScoped := item.value.(map[string]any)
	if loop.ElementScope != nil && *loop.ElementScope && !isScoped {
		return verdict.Errored("failed to process foreach", errors.New("cannot use elementScope=true foreach rules for elements that are not maps"))
	}
	if isScoped = isScoped && (loop.ElementScope == nil || *loop.ElementScope); isScoped {
		subject = item
	}
	e, applies, _ := e.withElement(item).enter(loop.Context, loop.Preconditions) // Kyverno skips an element whose preconditions fail to evaluate
	if !applies {
		return verdict.Verdict{}
	}
	v := e.check(c, subject)
	if v.Status != verdict.Fail || !isScoped && v.Field != "" {
		return v
	}
	if prefix := elementField(loop.List, item.index); prefix != "" {
		v.Field = strings.TrimSuffix(prefix+"."+v.Field, ".")
	} else {
		v.Field = ""
	}
	return v
}
