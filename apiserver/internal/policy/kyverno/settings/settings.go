// Package settings reads how Kyverno is configured in a cluster. Where its chart is not installed, the settings are
// the chart's defaults, except that PolicyExceptions are on.
package settings

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// installedIn is the namespace in which an installation of Kyverno is looked for.
const installedIn = "kyverno"

// exemptions say which requests Kyverno does not look at.
type exemptions struct {
	filters       []resourceFilter
	groups, users []string
	// namespaces and objects select what the webhooks are sent.
	namespaces, objects labels.Selector
}

// resourceFilter is an entry [KIND,NAMESPACE,NAME] of resourceFilters. KIND may be KIND/SUBRESOURCE.
type resourceFilter struct{ kind, subresource, namespace, name string }

var defaults = sync.OnceValue(func() *exemptions {
	return parse(map[string]string{
		"excludeGroups": "system:nodes",
		"resourceFilters": `[*/*,kyverno,*] [*/*,kube-system,*] [*/*,kube-public,*] [*/*,kube-node-lease,*]
			[Event,*,*] [Node/*,*,*] [APIService/*,*,*] [Binding,*,*] [Pod/binding,*,*] [ReplicaSet/*,*,*]`,
	})
})

var parsed = lru.New[*corev1.ConfigMap, *exemptions](16)

func parse(data map[string]string) *exemptions {
	list := func(key string) []string { return strings.Fields(strings.ReplaceAll(data[key], ",", " ")) }
	x := &exemptions{groups: list("excludeGroups"), users: list("excludeUsernames")}
	for entry := range strings.SplitSeq(data["resourceFilters"], "]") {
		if _, entry, ok := strings.Cut(entry, "["); ok {
			parts := append(strings.Split(strings.ReplaceAll(entry, " ", ""), ","), "*", "*")
			kind, subresource, _ := strings.Cut(parts[0], "/")
			x.filters = append(x.filters, resourceFilter{kind, subresource, parts[1], parts[2]})
		}
	}
	var webhooks struct{ NamespaceSelector, ObjectSelector *metav1.LabelSelector }
	_ = json.Unmarshal([]byte(data["webhooks"]), &webhooks) // Kyverno ignores a value that does not parse
	x.namespaces, x.objects = selectorOrAll(webhooks.NamespaceSelector), selectorOrAll(webhooks.ObjectSelector)
	return x
}

func selectorOrAll(source *metav1.LabelSelector) labels.Selector {
	if selector, err := metav1.LabelSelectorAsSelector(source); source != nil && err == nil {
		return selector
	}
	return labels.Everything()
}

func exemptionsOf(cluster policy.Cluster) *exemptions {
	name := "kyverno"
	for _, variable := range admissionController(cluster).Env {
		if variable.Name == "INIT_CONFIG" {
			name = variable.Value
		}
	}
	config, ok := cluster.Get(policy.Ref{Kind: "ConfigMap", Namespace: installedIn, Name: name}).(*corev1.ConfigMap)
	if !ok {
		return defaults()
	}
	x, _ := parsed.Fill(config, func() (*exemptions, int, error) { return parse(config.Data), 1, nil })
	return x
}

// IsExempt reports whether no policy applies to a request. The kind is that of the resource, also for a subresource.
func IsExempt(r *policy.Request, kind schema.GroupVersionKind) bool {
	x, requester := exemptionsOf(r.Cluster), r.GetUserInfo()
	isFiltered := slices.ContainsFunc(x.filters, func(f resourceFilter) bool {
		return wildcard.Match(f.namespace, r.GetNamespace()) && wildcard.Match(f.kind, kind.Kind) &&
			wildcard.Match(f.subresource, r.GetSubresource()) && wildcard.Match(f.name, r.GetName())
	})
	return isFiltered || !IsSelected(r, x.namespaces, x.objects) || wildcard.MatchAny(x.users, requester.GetName()) ||
		slices.ContainsFunc(requester.GetGroups(), func(group string) bool { return wildcard.MatchAny(x.groups, group) })
}

// IsSelected applies a namespaceSelector and an objectSelector to a request, as Kubernetes does for a webhook.
func IsSelected(r *policy.Request, namespaces, objects labels.Selector) bool {
	selects := func(selector labels.Selector, object any) bool {
		metadata, ok := object.(metav1.Object)
		return ok && selector.Matches(labels.Set(metadata.GetLabels()))
	}
	if !objects.Empty() && !selects(objects, r.GetObject()) && !selects(objects, r.GetOldObject()) {
		return false
	}
	if namespaces.Empty() {
		return true
	}
	if r.GetKind().GroupKind() == policy.NamespaceKind {
		return selects(namespaces, r.Metadata())
	}
	return r.Namespace() == nil || selects(namespaces, r.Namespace())
}

// admissionController returns the container of Kyverno's admission controller, or an empty one.
func admissionController(cluster policy.Cluster) *corev1.Container {
	for _, object := range cluster.List(schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}, installedIn) {
		containers := object.(*appsv1.Deployment).Spec.Template.Spec.Containers
		for i := range containers {
			if containers[i].Name == "kyverno" {
				return &containers[i]
			}
		}
	}
	return &corev1.Container{}
}

// AllowsExceptionsIn reports whether the PolicyExceptions of a namespace count. They do unless the flags of Kyverno's
// admission controller say otherwise.
func AllowsExceptionsIn(cluster policy.Cluster, namespace string) bool {
	return !slices.ContainsFunc(admissionController(cluster).Args, func(flag string) bool {
		only, isLimited := strings.CutPrefix(flag, "--exceptionNamespace=")
		return flag == "--enablePolicyException=false" || isLimited && only != "" && !wildcard.Match(only, namespace)
	})
}
