package facts

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// This file says what is recorded of which kind. Whatever it does not name is left out, so that a field which may
// hold a secret never reaches the file by default.

const admissionGroup = "admissionregistration.k8s.io"

var (
	secretKind       = schema.GroupKind{Kind: "Secret"}
	configMapKind    = schema.GroupKind{Kind: "ConfigMap"}
	accountKind      = schema.GroupKind{Kind: "ServiceAccount"}
	claimKind        = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind       = schema.GroupKind{Kind: "PersistentVolume"}
	namespaceKind    = schema.GroupKind{Kind: "Namespace"}
	nodeKind         = schema.GroupKind{Kind: "Node"}
	storageClassKind = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	crdKind          = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// namedKinds are those of which only the names and the keys are recorded.
var namedKinds = []schema.GroupKind{secretKind, configMapKind, accountKind, claimKind, volumeKind}

// recordedKind is a row of [recordedKinds].
type recordedKind struct {
	// kind may be "*", for all the kinds of the group.
	group, kind string
	// fields has the dotted paths that are kept, besides the name and the namespace.
	fields string
	// trim removes more from the manifest. It may be nil.
	trim func(Manifest)
	// policy is true for what takes part in admission, and has text that its author was free to choose.
	policy bool
}

// recordedKinds is in the order in which the objects are created.
var recordedKinds = []recordedKind{
	{group: crdKind.Group, kind: crdKind.Kind, fields: "spec.group spec.names spec.scope spec.versions", trim: trimCRD},
	{kind: "Namespace", fields: "metadata.labels"},
	{kind: "Node", fields: "metadata.labels spec.taints status.capacity status.allocatable", trim: trimNode},
	{group: storageClassKind.Group, kind: storageClassKind.Kind, fields: "provisioner reclaimPolicy volumeBindingMode allowVolumeExpansion allowedTopologies"},
	{group: "scheduling.k8s.io", kind: "PriorityClass", fields: "value globalDefault preemptionPolicy"},
	{group: "node.k8s.io", kind: "RuntimeClass", fields: "handler overhead scheduling"},
	{group: "networking.k8s.io", kind: "IngressClass", fields: "spec.controller"},
	{group: "gateway.networking.k8s.io", kind: "GatewayClass", fields: "spec.controllerName"},
	{kind: "LimitRange", fields: "spec"},
	{kind: "ResourceQuota", fields: "spec"},

	{group: "config.gatekeeper.sh", kind: "Config", fields: "spec", policy: true},
	{group: "syncset.gatekeeper.sh", kind: "SyncSet", fields: "spec", policy: true},
	{group: "expansion.gatekeeper.sh", kind: "ExpansionTemplate", fields: "spec", policy: true},
	{group: "templates.gatekeeper.sh", kind: "ConstraintTemplate", fields: "spec", policy: true},
	{group: "constraints.gatekeeper.sh", kind: "*", fields: "spec", policy: true},
	{group: "mutations.gatekeeper.sh", kind: "*", fields: "spec", policy: true},
	{group: "kyverno.io", kind: "PolicyException", fields: "spec", policy: true},
	{group: "kyverno.io", kind: "ClusterPolicy", fields: "spec", policy: true},
	{group: "kyverno.io", kind: "Policy", fields: "spec", policy: true},
	{group: "policies.kyverno.io", kind: "*", fields: "spec", policy: true},
	{group: admissionGroup, kind: "MutatingWebhookConfiguration", fields: "webhooks", trim: trimWebhooks, policy: true},
	{group: admissionGroup, kind: "ValidatingWebhookConfiguration", fields: "webhooks", trim: trimWebhooks, policy: true},
	{group: admissionGroup, kind: "MutatingAdmissionPolicy", fields: "spec", policy: true},
	{group: admissionGroup, kind: "MutatingAdmissionPolicyBinding", fields: "spec", policy: true},
	{group: admissionGroup, kind: "ValidatingAdmissionPolicy", fields: "spec", policy: true},
	{group: admissionGroup, kind: "ValidatingAdmissionPolicyBinding", fields: "spec", policy: true},
}

func (r recordedKind) covers(kind schema.GroupKind) bool {
	return r.group == kind.Group && (r.kind == kind.Kind || r.kind == "*")
}

func isRecorded(kind schema.GroupKind) bool {
	return slices.ContainsFunc(recordedKinds, func(row recordedKind) bool { return row.covers(kind) })
}

// mayHaveObjects also allows for the custom resources that are a policy's parameters.
func mayHaveObjects(kind schema.GroupKind) bool {
	return isRecorded(kind) || isCustom(kind) && strings.Contains(kind.Group, ".")
}

// keptAnnotations change how an object works, and hold no free text.
var keptAnnotations = []string{
	"storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class",
	"ingressclass.kubernetes.io/is-default-class", "pod-policies.kyverno.io/autogen-controllers",
}

// reduce returns what is recorded of an object.
func (r recordedKind) reduce(object *unstructured.Unstructured) Manifest {
	manifest := Manifest{}
	for path := range strings.FieldsSeq("apiVersion kind metadata.name metadata.namespace " + r.fields) {
		keys := strings.Split(path, ".")
		if value, found, _ := unstructured.NestedFieldNoCopy(object.Object, keys...); found {
			_ = unstructured.SetNestedField(manifest, value, keys...) // the parents are maps in the object, and so here
		}
	}
	for key, value := range object.GetAnnotations() {
		if slices.Contains(keptAnnotations, key) {
			_ = unstructured.SetNestedField(manifest, value, "metadata", "annotations", key)
		}
	}
	if r.trim != nil {
		r.trim(manifest)
	}
	return manifest
}

// isNoise reports whether an object says nothing about what a change can rely on. Every cluster has it, or it comes
// and goes by itself.
func isNoise(object *unstructured.Unstructured) bool {
	if object.GetDeletionTimestamp() != nil {
		return true
	}
	switch name := object.GetName(); object.GroupVersionKind().GroupKind() {
	case secretKind:
		return object.Object["type"] == "helm.sh/release.v1" || object.Object["type"] == string(corev1.SecretTypeBootstrapToken)
	case configMapKind:
		return name == "kube-root-ca.crt"
	case accountKind:
		return name == "default"
	}
	// The simulated policy engines need neither their webhooks nor the policies that they generate.
	if object.GroupVersionKind().Group != admissionGroup {
		return false
	}
	for _, owner := range object.GetOwnerReferences() {
		if strings.Contains(owner.APIVersion, "gatekeeper.sh/") || strings.Contains(owner.APIVersion, "kyverno.io/") {
			return true
		}
	}
	return object.GetLabels()["gatekeeper.sh/system"] == "yes" || object.GetLabels()["webhook.kyverno.io/managed-by"] != ""
}

// passingTaints are the beginnings of taints that a node has only while it starts, is in trouble or is replaced.
var passingTaints = []string{
	"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/disrupt", "karpenter.sh/unregistered",
	"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler",
}

func trimNode(node Manifest) {
	var kept []any
	for _, taint := range mapsAt(node, "spec", "taints") {
		key, _ := taint["key"].(string)
		if delete(taint, "timeAdded"); !slices.ContainsFunc(passingTaints, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			kept = append(kept, taint)
		}
	}
	if delete(node, "spec"); kept != nil {
		node["spec"] = map[string]any{"taints": kept}
	}
}

// trimWebhooks removes the addresses and certificates of webhooks. A URL may hold a token.
func trimWebhooks(configuration Manifest) {
	for _, webhook := range mapsAt(configuration, "webhooks") {
		delete(webhook, "clientConfig")
	}
}

func trimCRD(crd Manifest) {
	for _, version := range mapsAt(crd, "spec", "versions") {
		if root, _, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema"); root != nil {
			trimSchema("", root)
		}
	}
}

// trimSchema removes the documentation, which is most of a CRD, from the schema of a property. It also removes a
// default that looks like a credential.
func trimSchema(property string, schema any) {
	if list, isList := schema.([]any); isList {
		for _, item := range list {
			trimSchema(property, item)
		}
		return
	}
	keywords, _ := schema.(map[string]any)
	for keyword, value := range keywords {
		switch keyword {
		case "description", "title", "example", "externalDocs":
			delete(keywords, keyword)
		case "default":
			if text, isText := value.(string); isText && keywords["enum"] == nil && (isCredential(property, text) || withoutLogins(text) != text) {
				delete(keywords, keyword)
			}
		case "items", "additionalProperties", "not", "allOf", "anyOf", "oneOf":
			trimSchema(property, value)
		case "properties":
			properties, _ := value.(map[string]any)
			for name, inner := range properties {
				trimSchema(name, inner)
			}
		}
	}
}

// mapsAt returns the maps in a list, without copying them.
func mapsAt(content map[string]any, path ...string) (found []map[string]any) {
	field, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	items, _ := field.([]any)
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}
