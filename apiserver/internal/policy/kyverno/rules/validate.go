package rules

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/podsecurity"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

func (r *Rule) validate(w *Write) Finding {
	finding := Finding{Rule: r, Verdict: r.run(w, evaluation.validate)}
	if finding.Status == verdict.Fail || finding.Status == verdict.Error {
		finding.Enforced = r.action(w).Enforces()
		finding.Tolerated = finding.Enforced && finding.Status == verdict.Fail && r.toleratesOldViolation(w)
	}
	return finding
}

// action returns the rule's action in the namespace of a write.
func (r *Rule) action(w *Write) api.Action {
	spec, own := &r.Policy.Spec, cmp.Or(r.Validate, &api.Validation{})
	overrides := own.FailureActionOverrides
	if len(overrides) == 0 {
		overrides = spec.ValidationFailureActionOverrides
	}
	for _, override := range overrides {
		if (len(override.Namespaces) == 0 || wildcard.MatchAny(override.Namespaces, w.metadata.GetNamespace())) &&
			compileSelector(override.NamespaceSelector).matches(w.namespaceLabels()) {
			return override.Action
		}
	}
	return cmp.Or(own.FailureAction, spec.ValidationFailureAction)
}

// toleratesOldViolation reports whether an update passes because its old object fails the rule too.
func (r *Rule) toleratesOldViolation(w *Write) bool {
	if allow := r.Validate.AllowExistingViolations; w.GetOperation() != admission.Update || r.Validate.CEL != nil || allow != nil && !*allow {
		return false
	}
	old := w.asOldCreation()
	return r.Matches(old) && r.run(old, evaluation.validate).Status == verdict.Fail
}

func (e evaluation) validate() verdict.Verdict {
	v := e.rule.Validate
	switch {
	case v == nil:
		return e.verifyImages()
	case v.Manifests != nil:
		e.Budget.Stop("it verifies the signatures of manifests")
	case v.Assert != nil:
		e.Budget.Stop("it has an assertion tree, which is not modelled")
	case v.PodSecurity != nil:
		return e.checkPodSecurity(*v.PodSecurity)
	case v.CEL != nil:
		return e.checkCEL()
	}
	return e.check(&e.rule.check, element{})
}

// verifyImages stops the rule if the object has an image that the rule is for.
func (e evaluation) verifyImages() verdict.Verdict {
	const reason = "it verifies images, which needs a registry"
	if e.write.GetOperation() == admission.Delete {
		return verdict.Verdict{}
	}
	images, err := e.Query("images.*.*.reference[]")
	if err != nil || e.rule.ImageExtractors != nil || len(e.rule.VerifyImages) == 0 {
		e.Budget.Stop(reason)
	}
	references, _ := images.([]any)
	for _, verification := range e.rule.VerifyImages {
		for _, reference := range references {
			if image := reference.(string); wildcard.MatchAny(append([]string{verification.Image}, verification.ImageReferences...), image) &&
				!wildcard.MatchAny(verification.SkipImageReferences, image) {
				e.Budget.Stop(reason)
			}
		}
	}
	return verdict.Verdict{}
}

func (e evaluation) checkPodSecurity(rule api.PodSecurity) verdict.Verdict {
	if e.write.GetOperation() == admission.Delete {
		return verdict.Verdict{}
	}
	for _, exception := range e.exceptions() {
		rule.Exclude = slices.Concat(rule.Exclude, exception.spec.PodSecurity)
	}
	e.Reads.MarkNotReusable()
	// A pod that passes needs no conversion: only the search for the fields at fault works on JSON.
	if pod, ok := e.write.Versioned().VersionedObject.Object().(*corev1.Pod); ok && shortcuts.Enabled() && podsecurity.Allows(rule, pod) {
		return verdict.Passed
	}
	pod, path := e.write.pod()
	if pod == nil {
		return verdict.Verdict{Status: verdict.Error, Message: "Error while getting new resource: could not find correct resource type"}
	}
	violations, err := podsecurity.Evaluate(rule, pod, e.Budget)
	if err != nil {
		return verdict.Errored("Error while getting new resource", err)
	}
	if len(violations) == 0 {
		return verdict.Passed
	}
	field := ""
	if fields := violations[0].Fields; len(fields) > 0 {
		field = path + fields[0].Path
	}
	return verdict.Failed(fmt.Sprintf(`Validation rule '%s' failed. It violates PodSecurity "%s:%s": %s`,
		e.rule.Name, rule.Level, rule.Version, podsecurity.Describe(violations, path)), field)
}
