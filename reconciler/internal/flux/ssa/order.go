package ssa

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
)

// otherKinds is the place in kindOrder of every kind that is not listed.
const otherKinds = "*"

var kindOrder = strings.Fields(`
	CustomResourceDefinition Namespace ClusterRole
	ClusterClass RuntimeClass PriorityClass StorageClass VolumeSnapshotClass IngressClass GatewayClass
	ClusterRoleBinding ResourceQuota ServiceAccount Role RoleBinding ConfigMap Secret Service LimitRange
	Deployment StatefulSet CronJob PodDisruptionBudget
	* MutatingWebhookConfiguration ValidatingWebhookConfiguration`)

func rank(kind string) int {
	if i := slices.Index(kindOrder, kind); i >= 0 {
		return i
	}
	return slices.Index(kindOrder, otherKinds)
}

// Compare orders the objects within a stage. Objects are deleted in the reverse of this order.
func Compare(a, b apiserver.Ref) int {
	return cmp.Or(cmp.Compare(rank(a.Kind), rank(b.Kind)),
		cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// stage is a group of objects that are all dry-run before any of them is applied.
type stage int

const (
	definitions stage = iota
	classes
	resources
)

var crdKind = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}

func stageOf(ref apiserver.Ref) stage {
	switch ref.GroupKind() {
	case crdKind, schema.GroupKind{Kind: "Namespace"}, schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}:
		return definitions
	}
	if strings.HasSuffix(ref.Kind, "Class") {
		return classes
	}
	return resources
}

// CompareStaged orders objects as they are applied: by stage, and then as [Compare] does.
func CompareStaged(a, b apiserver.Ref) int {
	return cmp.Or(cmp.Compare(stageOf(a), stageOf(b)), Compare(a, b))
}
