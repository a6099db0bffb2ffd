package admit

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/generic"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/request"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"
)

// webhooks runs the admission webhooks that match a write. It runs them one at a time, in order of
// configuration name, so that the same webhook always denies first.
type webhooks struct {
	Config
	matcher *matching.Matcher
	targets *targetCache
}

// webhookReview is a write, converted to the version that one webhook asked for.
type webhookReview struct {
	hook       hook
	invocation *generic.WebhookInvocation
	attributes *admission.VersionedAttributes
}

func newWebhooks(config Config) webhooks {
	return webhooks{config, newMatcher(config.Cluster), &targetCache{cluster: config.Cluster}}
}

func (w webhooks) Mutates(target Target) bool {
	return w.targets.hasRule(mutatingHooksKind, target, func() bool { return w.mayCall(mutatingHooks(w.Cluster), target) })
}

func (w webhooks) Validates(target Target) bool {
	return w.targets.hasRule(validatingHooksKind, target, func() bool { return w.mayCall(validatingHooks(w.Cluster), target) })
}

func (w webhooks) mayCall(hooks []hook, target Target) bool {
	return slices.ContainsFunc(hooks, func(h hook) bool { return slices.ContainsFunc(h.GetRules(), target.mayMatch) && w.isExternal(h) })
}

// isExternal reports whether a webhook is left to be called, because no engine in the process acts in its place.
func (w webhooks) isExternal(h hook) bool { return !w.InProcess.OwnsWebhook(h.GetName()) }

// WebhookMatcher reports whether a cluster has a webhook of the given name and, if so, whether the webhook's rules,
// selectors and conditions match a write.
type WebhookMatcher func(ctx context.Context, name string, a admission.Attributes, o admission.ObjectInterfaces) (matches, configured bool)

// NewWebhookMatcher returns the WebhookMatcher of a cluster.
func NewWebhookMatcher(cluster Cluster, authz authorizer.UnconditionalAuthorizer) WebhookMatcher {
	w := newWebhooks(Config{Cluster: cluster, Authorizer: authz})
	return func(ctx context.Context, name string, a admission.Attributes, o admission.ObjectInterfaces) (matches, configured bool) {
		for _, h := range slices.Concat(mutatingHooks(cluster), validatingHooks(cluster)) {
			if h.GetName() == name {
				review, _ := w.match(ctx, h, a, o) // a webhook whose conditions fail to evaluate is not called
				matches, configured = matches || review != nil, true
			}
		}
		return matches, configured
	}
}

// ExemptFromWebhooks reports whether no webhook sees a request: it is a review, or it configures admission itself.
func ExemptFromWebhooks(a admission.Attributes) bool {
	return isReview(a) || rules.IsExemptAdmissionConfigurationResource(a)
}

func (w webhooks) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	for _, h := range validatingHooks(w.Cluster) {
		if _, _, err := w.runHook(ctx, h, a, o); err != nil {
			return err
		}
	}
	return nil
}

func (w webhooks) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	seen := objectsAfterHookFor(a)
	for _, h := range mutatingHooks(w.Cluster) {
		if a.GetReinvocationContext().IsReinvoke() && !seen.changedSince(h, a.GetObject()) {
			continue
		}
		r, patch, err := w.runHook(ctx, h, a, o)
		if err != nil {
			return err
		}
		if len(patch) > 0 {
			if err := r.applyPatch(patch, o); err != nil {
				return apierrors.NewInternalError(err)
			}
		}
		if r != nil {
			seen.record(h, a.GetObject())
		}
	}
	return nil
}

// runHook runs one webhook, and returns the review and the webhook's patch. The review is nil if the webhook
// does not match the write. An error means that the write is denied.
func (w webhooks) runHook(ctx context.Context, h hook, a admission.Attributes, o admission.ObjectInterfaces) (*webhookReview, []byte, error) {
	if !w.isExternal(h) {
		return nil, nil, nil
	}
	r, err := w.match(ctx, h, a, o)
	if r == nil {
		return nil, nil, err
	}
	response, err := w.getResponse(ctx, r)
	switch {
	case err != nil && h.failsOpen():
		return r, nil, nil
	case err != nil:
		return r, nil, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.GetName(), err))
	}
	for _, text := range response.Warnings {
		warning.AddWarning(ctx, "", text)
	}
	if !response.Allowed {
		return r, nil, webhookerrors.ToStatusErr(h.GetName(), response.Result)
	}
	return r, response.Patch, nil
}

// match returns the review for a webhook, or nil if the webhook's rules, selectors or conditions exclude the
// write.
func (w webhooks) match(ctx context.Context, h hook, a admission.Attributes, o admission.ObjectInterfaces) (*webhookReview, error) {
	if len(h.GetRules()) == 0 || ExemptFromWebhooks(a) {
		return nil, nil
	}
	matches, resource, kind, err := w.matcher.Matches(a, o, h)
	if err != nil || !matches {
		return nil, err
	}
	versioned, err := admission.NewVersionedAttributes(a, kind, o)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if len(*h.conditions) > 0 {
		result := compileCached(h.conditions, compileConditions).Match(ctx, versioned, nil, w.Authorizer)
		if result.Error != nil && !h.failsOpen() {
			return nil, apierrors.NewForbidden(a.GetResource().GroupResource(), a.GetName(), result.Error)
		}
		if !result.Matches {
			return nil, nil
		}
	}
	invocation := &generic.WebhookInvocation{Webhook: h, Resource: resource, Subresource: a.GetSubresource(), Kind: kind}
	return &webhookReview{hook: h, invocation: invocation, attributes: versioned}, nil
}

// getResponse gets a webhook's response from the most realistic source available: a real call, then a
// WebhookStandIn, and otherwise "allowed" with a notice. An error means that the call failed.
func (w webhooks) getResponse(ctx context.Context, r *webhookReview) (*request.AdmissionResponse, error) {
	client := r.hook.GetClientConfig()
	if client.URL != nil && w.CallWebhooks && isLoopback(*client.URL) {
		return r.call(ctx, w.Cluster)
	}
	if client.Service != nil {
		if err := checkServiceReachable(w.Cluster, client.Service); err != nil {
			return nil, fmt.Errorf("failed to call webhook: Post %q: %w", r.hook.url(), err)
		}
	}
	if standIns := standInsFor(w.Cluster, r.hook.GetName()); len(standIns) > 0 {
		return w.evaluateStandIns(ctx, r, standIns)
	}
	w.notice(r.hook, "is not called, so it neither refuses nor changes anything; a WebhookStandIn can say what it denies")
	return &request.AdmissionResponse{Allowed: true}, nil
}

func (w webhooks) notice(h hook, text string) {
	w.Cluster.Notice(h.configuration, h.GetConfigurationName(), fmt.Sprintf("admission webhook %q %s", h.GetName(), text))
}
