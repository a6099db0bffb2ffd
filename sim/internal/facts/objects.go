package facts

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// This file turns facts into the objects that a simulated cluster is given.

// ValuesUnknown is an annotation on a Secret or a ConfigMap from the facts. It has the real keys, with empty values.
const ValuesUnknown = "gitopsim.dev/values-unknown"

const (
	simulatedProvisioner = "gitopsim.dev/volumes"
	// webhookAddress is never called, so a webhook allows everything unless it has a stand-in.
	webhookAddress = "https://webhook.invalid/"
)

type fields = map[string]any

func isCustom(kind schema.GroupKind) bool { return !apiserver.IsBuiltinGroup(kind.Group) }

// newObject returns an object of the core group, with some strings under one field if there are any.
func newObject(ref apiserver.Ref, field string, data map[string]string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(ref.GroupKind().WithVersion("v1"))
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	if len(data) > 0 {
		_ = unstructured.SetNestedStringMap(object.Object, data, field) // a field at the top has no parent to be wrong
	}
	return object
}

// ObjectsFor returns what makes a simulated cluster have an object that the facts have. For a claim, that is also a
// volume. It returns nothing for a PersistentVolume, of which only the name is known.
func (f *Facts) ObjectsFor(ref apiserver.Ref) []*unstructured.Unstructured {
	if manifest := f.byRef[ref]; manifest != nil {
		return []*unstructured.Unstructured{simulated(manifest)}
	}
	keys, _ := f.keysOf(ref)
	data := map[string]string{}
	for _, key := range keys {
		data[key] = ""
	}
	object := newObject(ref, "data", data)
	switch ref.GroupKind() {
	case volumeKind:
		return nil
	case claimKind:
		return boundClaim(object)
	case secretKind, configMapKind:
		object.SetAnnotations(map[string]string{ValuesUnknown: "true"})
	}
	return []*unstructured.Unstructured{object}
}

// boundClaim gives a claim a volume of its own, so that it needs no StorageClass.
func boundClaim(claim *unstructured.Unstructured) []*unstructured.Unstructured {
	name := fmt.Sprintf("facts-%.8x", sha256.Sum256([]byte(apiserver.RefTo(claim).String())))
	volume := newObject(apiserver.RefIn(volumeKind, "", name), "", nil)
	volume.Object["spec"] = fields{
		"accessModes": []any{"ReadWriteMany"}, "capacity": fields{"storage": "1Gi"}, "csi": fields{"driver": "volumes.gitopsim.dev", "volumeHandle": name},
	}
	claim.Object["spec"] = fields{
		"accessModes": []any{"ReadWriteMany"}, "resources": fields{"requests": fields{"storage": "1Gi"}}, "storageClassName": "", "volumeName": name,
	}
	return []*unstructured.Unstructured{volume, claim}
}

// simulated completes a recorded manifest, so that it works in a simulated cluster.
func simulated(manifest Manifest) *unstructured.Unstructured {
	object := manifest.Object()
	switch kind := object.GroupVersionKind().GroupKind(); {
	case kind == crdKind:
		object.SetAnnotations(map[string]string{"api-approved.kubernetes.io": "unapproved, taken from a cluster's facts"})
	case kind == storageClassKind && object.Object["provisioner"] == "kubernetes.io/no-provisioner":
		object.Object["provisioner"] = simulatedProvisioner // the facts do not say which of its volumes are free
	case kind.Group == admissionGroup:
		for _, webhook := range mapsAt(object.Object, "webhooks") {
			webhook["clientConfig"] = fields{"url": webhookAddress}
		}
	}
	return object
}

// parameterKinds returns the kinds that Kubernetes' own admission policies take their parameters from.
func (f *Facts) parameterKinds() (kinds []schema.GroupKind) {
	for _, policyKind := range []string{"MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"} {
		for _, policy := range f.Objects[policyKind+"."+admissionGroup] {
			if kind, has := parameterKindOf(policy); has && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

func parameterKindOf(policy Manifest) (schema.GroupKind, bool) {
	kind, has, _ := unstructured.NestedStringMap(policy, "spec", "paramKind")
	return schema.FromAPIVersionAndKind(kind["apiVersion"], kind["kind"]).GroupKind(), has
}

// whyNotEvaluated says why a policy would give wrong answers in a simulated cluster, or returns "".
func (f *Facts) whyNotEvaluated(policy Manifest) string {
	if kind, has := parameterKindOf(policy); has {
		parameters, recorded := f.Objects[kind.String()]
		if !recorded || slices.ContainsFunc(parameters, func(m Manifest) bool { return hasHiddenText(fields(m)) }) {
			return fmt.Sprintf("its parameters are in a %s, whose content the facts do not have", kind.Kind)
		}
	}
	switch {
	case hasHiddenText(fields(policy)):
		return "a part of it looked like a credential, and is hidden in the facts"
	case anyField(fields(policy), func(key string, value any) bool {
		return key == "context" && slices.ContainsFunc(mapsAt(fields{key: value}, key), func(entry fields) bool { return entry["configMap"] != nil })
	}):
		return "it reads a ConfigMap, whose values the facts do not have"
	}
	return ""
}

func hasHiddenText(content any) bool {
	return anyField(content, func(_ string, value any) bool {
		text, _ := value.(string)
		return strings.Contains(text, secrets.Hidden)
	})
}

// anyField reports whether test is true of a field or a list's item, at any depth.
func anyField(content any, test func(key string, value any) bool) bool {
	switch content := content.(type) {
	case []any:
		return slices.ContainsFunc(content, func(item any) bool { return test("", item) || anyField(item, test) })
	case fields:
		for key, value := range content {
			if test(key, value) || anyField(value, test) {
				return true
			}
		}
	}
	return false
}

// recorded returns the manifests of one row of [recordedKinds].
func (f *Facts) recorded(row recordedKind) (manifests []Manifest) {
	for _, kind := range slices.Sorted(maps.Keys(f.Objects)) {
		if row.covers(schema.ParseGroupKind(kind)) {
			manifests = append(manifests, f.Objects[kind]...)
		}
	}
	return manifests
}

// named returns the objects of which the facts have only names and keys, in order.
func (f *Facts) named() (refs []apiserver.Ref) {
	for _, kind := range namedKinds {
		byNamespace := f.Names[kind.String()]
		for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
			for _, name := range slices.Sorted(maps.Keys(byNamespace[namespace])) {
				refs = append(refs, apiserver.RefIn(kind, strings.TrimPrefix(namespace, noNamespace), name))
			}
		}
	}
	return refs
}
