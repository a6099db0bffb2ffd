package admit

import (
	"fmt"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/utils/ptr"
)

// hook is one webhook of a mutating or validating configuration.
type hook struct {
	webhook.WebhookAccessor
	configuration schema.GroupKind
	conditions    *[]registration.MatchCondition // points into the stored object, so that compileCached can look it up by address
	reinvocable   bool
}

func mutatingHooks(objects Objects) []hook {
	var hooks []hook
	for _, configuration := range list[registration.MutatingWebhookConfiguration](objects, mutatingHooksKind, "") {
		for i := range configuration.Webhooks {
			h := &configuration.Webhooks[i]
			hooks = append(hooks, hook{
				WebhookAccessor: webhook.NewMutatingWebhookAccessor(fmt.Sprint(configuration.Name, "/", i), configuration.Name, h),
				configuration:   mutatingHooksKind,
				conditions:      &h.MatchConditions,
				reinvocable:     ptr.Deref(h.ReinvocationPolicy, "") == registration.IfNeededReinvocationPolicy,
			})
		}
	}
	return hooks
}

func validatingHooks(objects Objects) []hook {
	var hooks []hook
	for _, configuration := range list[registration.ValidatingWebhookConfiguration](objects, validatingHooksKind, "") {
		for i := range configuration.Webhooks {
			h := &configuration.Webhooks[i]
			hooks = append(hooks, hook{
				WebhookAccessor: webhook.NewValidatingWebhookAccessor(fmt.Sprint(configuration.Name, "/", i), configuration.Name, h),
				configuration:   validatingHooksKind,
				conditions:      &h.MatchConditions,
			})
		}
	}
	return hooks
}

// GetMatchResources returns the hook's rules in the form that policies use. Both are matched in the same way.
func (h hook) GetMatchResources() registration.MatchResources {
	resources := registration.MatchResources{MatchPolicy: h.GetMatchPolicy()}
	for _, rule := range h.GetRules() {
		resources.ResourceRules = append(resources.ResourceRules, registration.NamedRuleWithOperations{RuleWithOperations: rule})
	}
	return resources
}

// compileConditions returns a matcher that always reports evaluation errors, regardless of the hook's
// failurePolicy.
func compileConditions(conditions *[]registration.MatchCondition) matchconditions.Matcher {
	return newCELScope(false, nil).matcher(*conditions, ptr.To(registration.Fail))
}

func (h hook) mutates() bool { return h.configuration == mutatingHooksKind }

func (h hook) failsOpen() bool { return ptr.Deref(h.GetFailurePolicy(), "") == registration.Ignore }

func (h hook) timeoutSeconds() int32 { return ptr.Deref(h.GetTimeoutSeconds(), 10) }

// url returns the URL to which kube-apiserver would post the hook's AdmissionReviews.
func (h hook) url() string {
	client := h.GetClientConfig()
	address := ptr.Deref(client.URL, "")
	if s := client.Service; s != nil {
		address = fmt.Sprintf("https://%s.%s.svc:%d%s", s.Name, s.Namespace, ptr.Deref(s.Port, 443), ptr.Deref(s.Path, "/"))
	}
	return fmt.Sprintf("%s?timeout=%ds", address, h.timeoutSeconds())
}
