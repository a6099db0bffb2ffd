package admit

import "k8s.io/apimachinery/pkg/runtime/schema"

const registrationGroup = "admissionregistration.k8s.io"

// The kinds that admission reads.
var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	limitRangeKind = schema.GroupKind{Kind: "LimitRange"}
	quotaKind      = schema.GroupKind{Kind: "ResourceQuota"}
	serviceKind    = schema.GroupKind{Kind: "Service"}
	podKind        = schema.GroupKind{Kind: "Pod"}

	mutatingPolicyKind    = schema.GroupKind{Group: registrationGroup, Kind: "MutatingAdmissionPolicy"}
	mutatingBindingKind   = schema.GroupKind{Group: registrationGroup, Kind: "MutatingAdmissionPolicyBinding"}
	validatingPolicyKind  = schema.GroupKind{Group: registrationGroup, Kind: "ValidatingAdmissionPolicy"}
	validatingBindingKind = schema.GroupKind{Group: registrationGroup, Kind: "ValidatingAdmissionPolicyBinding"}
	mutatingHooksKind     = schema.GroupKind{Group: registrationGroup, Kind: "MutatingWebhookConfiguration"}
	validatingHooksKind   = schema.GroupKind{Group: registrationGroup, Kind: "ValidatingWebhookConfiguration"}

	standInKind = schema.GroupKind{Group: "gitopsim.dev", Kind: "WebhookStandIn"}
)
