// Package crds computes the status of a CustomResourceDefinition: which of its names are accepted, and
// whether it is established.
package crds

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// Status returns the status that a CRD should have. The siblings are the other CRDs in its API group.
func Status(crd *v1.CustomResourceDefinition, siblings []*v1.CustomResourceDefinition, now metav1.Time) v1.CustomResourceDefinitionStatus {
	next := *crd
	next.Status = *crd.Status.DeepCopy()
	set := func(kind v1.CustomResourceDefinitionConditionType, isTrue bool, reason, message string) {
		SetCondition(&next.Status, kind, isTrue, reason, message, now)
	}
	if apihelpers.IsProtectedCommunityGroup(crd.Spec.Group) {
		approval := crd.Annotations[v1.KubeAPIApprovedAnnotation]
		if state, why := apihelpers.GetAPIApprovalState(crd.Annotations); state == apihelpers.APIApproved {
			set(v1.KubernetesAPIApprovalPolicyConformant, true, "ApprovedAnnotation", "approved in "+approval)
		} else {
			set(v1.KubernetesAPIApprovalPolicyConformant, false, "UnapprovedAnnotation", why)
		}
	}
	if reason, name := acceptNames(&next.Status.AcceptedNames, crd, siblings); reason != "" {
		set(v1.NamesAccepted, false, reason, fmt.Sprintf("%q is already in use", name))
		if !apihelpers.IsCRDConditionTrue(crd, v1.Established) {
			set(v1.Established, false, "NotAccepted", "not all names are accepted")
		}
		return next.Status
	}
	set(v1.NamesAccepted, true, "NoConflicts", "no conflicts found")
	if _, err := catalog.Compile(&next); err != nil {
		set(v1.Established, false, "InvalidSchema", err.Error())
	} else {
		set(v1.Established, true, "InitialNamesAccepted", "the initial names have been accepted")
	}
	return next.Status
}

// acceptNames copies to accepted each name of a CRD that is not in use. It returns the reason and the name of
// the last conflict, if any.
func acceptNames(accepted *v1.CustomResourceDefinitionNames, crd *v1.CustomResourceDefinition, siblings []*v1.CustomResourceDefinition) (reason, name string) {
	var resources, kinds []string
	for _, sibling := range siblings {
		names := sibling.Status.AcceptedNames
		resources = append(append(resources, names.Plural, names.Singular), names.ShortNames...)
		kinds = append(kinds, names.Kind, names.ListKind)
	}
	for _, builtin := range catalog.Builtin().All {
		if builtin.Kind.Group == crd.Spec.Group {
			resources, kinds = append(resources, builtin.Plural), append(kinds, builtin.Kind.Kind)
		}
	}
	free := func(why string, taken []string, names ...string) bool {
		i := slices.IndexFunc(names, func(n string) bool { return slices.Contains(taken, n) })
		if i >= 0 {
			reason, name = why, names[i]
		}
		return i < 0
	}
	requested := crd.Spec.Names
	if free("PluralConflict", resources, requested.Plural) {
		accepted.Plural = requested.Plural
	}
	if free("SingularConflict", resources, requested.Singular) {
		accepted.Singular = requested.Singular
	}
	if free("ShortNamesConflict", resources, requested.ShortNames...) {
		accepted.ShortNames = requested.ShortNames
	}
	if free("KindConflict", kinds, requested.Kind) {
		accepted.Kind = requested.Kind
	}
	if free("ListKindConflict", kinds, requested.ListKind) {
		accepted.ListKind = requested.ListKind
	}
	accepted.Categories = requested.Categories
	return reason, name
}

// SetCondition adds or replaces a condition. The lastTransitionTime changes only when the condition's status
// does.
func SetCondition(status *v1.CustomResourceDefinitionStatus, kind v1.CustomResourceDefinitionConditionType, isTrue bool, reason, message string, now metav1.Time) {
	condition := v1.CustomResourceDefinitionCondition{Type: kind, Status: v1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: now}
	if isTrue {
		condition.Status = v1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c v1.CustomResourceDefinitionCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = condition
}

// SameStatus reports whether two statuses are semantically equal.
func SameStatus(a, b v1.CustomResourceDefinitionStatus) bool {
	return equality.Semantic.DeepEqual(a, b)
}
