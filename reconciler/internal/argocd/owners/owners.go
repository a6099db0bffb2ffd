// Package owners finds the owners that Argo CD infers for objects that have no reference to them. Like any other
// dependent, such an object is never pruned, never deleted with its Application and never an orphan.
package owners

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
)

var (
	claimKind          = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	statefulSetKind    = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	endpointsKind      = schema.GroupKind{Kind: "Endpoints"}
	serviceKind        = schema.GroupKind{Kind: "Service"}
	secretKind         = schema.GroupKind{Kind: "Secret"}
	serviceAccountKind = schema.GroupKind{Kind: "ServiceAccount"}
	// The kinds of the Operator Lifecycle Manager.
	serviceVersionKind = schema.GroupKind{Group: "operators.coreos.com", Kind: "ClusterServiceVersion"}
	operatorGroupKind  = schema.GroupKind{Group: "operators.coreos.com", Kind: "OperatorGroup"}
)

// dependentKinds maps the kind of an inferred owner to the kind of its dependents.
var dependentKinds = map[schema.GroupKind]schema.GroupKind{
	statefulSetKind: claimKind, serviceKind: endpointsKind, serviceAccountKind: secretKind, operatorGroupKind: serviceVersionKind,
}

// InfersFor reports whether an object of a kind can be an inferred owner, or have one.
func InfersFor(kind schema.GroupKind) bool {
	for owner, dependent := range dependentKinds {
		if kind == owner || kind == dependent {
			return true
		}
	}
	return false
}

// IsDependent reports whether an object has an owner, either referenced or inferred.
func IsDependent(cluster apiserver.Reader, object apiserver.Object) bool {
	return len(object.GetOwnerReferences()) > 0 || len(Inferred(cluster, object)) > 0
}

// Inferred returns the owners that Argo CD infers for an object. A claim's StatefulSet counts only while it
// exists. The other owners need not exist.
func Inferred(cluster apiserver.Reader, object apiserver.Object) (refs []apiserver.Ref) {
	ref := apiserver.RefTo(object)
	owner := func(kind schema.GroupKind, name string) {
		if name != "" {
			refs = append(refs, apiserver.RefIn(kind, ref.Namespace, name))
		}
	}
	switch ref.GroupKind() {
	case claimKind:
		for _, set := range cluster.List(statefulSetKind, ref.Namespace) {
			if namesClaim(set.(*appsv1.StatefulSet), ref.Name) {
				owner(statefulSetKind, set.GetName())
			}
		}
	case endpointsKind:
		if len(object.GetOwnerReferences()) == 0 {
			owner(serviceKind, ref.Name)
		}
	case secretKind:
		if secret := object.(*corev1.Secret); secret.Type == corev1.SecretTypeServiceAccountToken && secret.Annotations[corev1.ServiceAccountUIDKey] != "" {
			owner(serviceAccountKind, secret.Annotations[corev1.ServiceAccountNameKey])
		}
	case serviceVersionKind:
		owner(operatorGroupKind, object.GetAnnotations()["olm.operatorGroup"])
	}
	return refs
}

// InferredDependents returns the objects for which [Inferred] gives an owner.
func InferredDependents(cluster apiserver.Reader, owner apiserver.Object) []apiserver.Object {
	ref := apiserver.RefTo(owner)
	kind, found := dependentKinds[ref.GroupKind()]
	if !found {
		return nil
	}
	if set, ok := owner.(*appsv1.StatefulSet); ok { // this spares a list of the StatefulSets for each claim
		return slices.DeleteFunc(cluster.List(kind, ref.Namespace), func(claim apiserver.Object) bool { return !namesClaim(set, claim.GetName()) })
	}
	return slices.DeleteFunc(cluster.List(kind, ref.Namespace), func(object apiserver.Object) bool {
		return !slices.Contains(Inferred(cluster, object), ref)
	})
}

// namesClaim reports whether a claim's name ends in TEMPLATE-SET-NUMBER. Argo CD allows any text before that, so
// old-data-db-0 also belongs to a StatefulSet db that has the claim template data.
func namesClaim(set *appsv1.StatefulSet, claim string) bool {
	stem := strings.TrimRight(claim, "0123456789")
	return stem != claim && slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
		return strings.HasSuffix(stem, template.Name+"-"+set.Name+"-")
	})
}
