package app

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/owners"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tracking"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tree"
)

// maxOwnerDepth limits a walk up the owner references, which may form a cycle.
const maxOwnerDepth = 16

// storedProject returns an Application's AppProject, or nil if that does not exist.
func (c *Controller) storedProject(app *unstructured.Unstructured) *unstructured.Unstructured {
	stored, _ := c.home.Get(apiserver.RefIn(api.AppProjectKind, api.Namespace, projectOf(app))).(*unstructured.Unstructured)
	return stored
}

// instanceRef returns the Application that an instance name refers to. The instance name is "name", or
// "namespace_name" for an Application outside Argo CD's namespace.
func instanceRef(instance string) apiserver.Ref {
	if namespace, name, qualified := strings.Cut(instance, "_"); qualified {
		return apiserver.RefIn(api.ApplicationKind, namespace, name)
	}
	return apiserver.RefIn(api.ApplicationKind, api.Namespace, instance)
}

// Observe schedules the refreshes that a change calls for. server is the URL of the cluster where the change
// happened.
func (c *Controller) Observe(server string, change apiserver.Change) {
	kind := change.Ref.GroupKind()
	if kind == (schema.GroupKind{Kind: "Event"}) {
		return
	}
	before, after := c.managingApp(change.Old), c.managingApp(change.New)
	c.changes.add(change, before, after)
	c.recentChanges.Add(change.Ref, after)
	c.forgetServerDiffs(server, change.Ref)
	switch {
	case kind == compare.CRDKind:
		delete(c.kinds, server)
	case kind == api.ApplicationKind && server == api.InClusterServer:
		c.observeApplication(change)
	case kind == api.AppProjectKind && server == api.InClusterServer && change.Latest().GetDeletionTimestamp() != nil:
		c.host.Schedule(projectTask+"/"+change.Ref.Name, reactionDelay)
	}
	if before == "" && after == "" {
		c.observeUnmanaged(server, change)
		return
	}
	if c.Settings().Excluded(change.Ref.GroupKind(), server) || before == after && c.ignorableUpdate(change) {
		return
	}
	level := levelRecent
	if c.onlyDependentChanged(server, change) {
		level = levelTree
	}
	for _, instance := range slices.Compact([]string{before, after}) {
		if app := instanceRef(instance); instance != "" && app != change.Ref {
			c.scheduleRefresh(app, level)
		}
	}
}

// onlyDependentChanged reports whether a changed object has an owner, such as the StatefulSet of a claim, both
// before and after the change. Argo CD then starts no comparison, even if the object is in git.
func (c *Controller) onlyDependentChanged(server string, change apiserver.Change) bool {
	cluster := c.host.FindCluster(server)
	isRoot := func(object apiserver.Object) bool {
		return object != nil && !owners.IsDependent(cluster.Reader, object)
	}
	return cluster != nil && !isRoot(change.Old) && !isRoot(change.New)
}

// managingApp returns the instance name of the Application that manages an object, or "". The object may be
// nil.
func (c *Controller) managingApp(object apiserver.Object) string {
	if object == nil || len(object.GetOwnerReferences()) > 0 {
		return ""
	}
	return tracking.Tracker(c.Settings().Tracking).AppOf(object)
}

// scheduleRefresh schedules a refresh in response to a change to another object. It does nothing if the
// Application's project is missing, because such an Application watches no objects.
func (c *Controller) scheduleRefresh(app apiserver.Ref, level refreshLevel) {
	if stored, ok := c.home.Get(app).(*unstructured.Unstructured); ok && c.storedProject(stored) != nil {
		c.requestRefresh(app, level)
		c.host.Schedule(taskFor(refreshTask, app), batchDelay)
	}
}

// ignorableUpdate reports whether Argo CD ignores an update: only ignored fields changed, and the health
// stayed the same.
func (c *Controller) ignorableUpdate(change apiserver.Change) bool {
	if !compare.IgnorableUpdate(c.Settings(), change) {
		return false
	}
	checks := compare.Scope{HealthChecker: c.Health(), Now: c.host.Now()}
	before, _ := checks.Health(change.Old)
	after, _ := checks.Health(change.New)
	return before.Status == after.Status
}

func (c *Controller) observeApplication(change apiserver.Change) {
	ref := change.Ref
	before, _ := change.Old.(*unstructured.Unstructured)
	after, _ := change.New.(*unstructured.Unstructured)
	if before != nil && (after == nil || projectOf(before) != projectOf(after)) {
		if p := c.storedProject(before); p != nil && p.GetDeletionTimestamp() != nil {
			c.host.Schedule(projectTask+"/"+p.GetName(), reactionDelay)
		}
	}
	if after != nil {
		c.queuePrefetch(before, after)
	}
	switch {
	case after == nil:
		c.internalStates.Delete(ref.Namespace, ref.Name)
		c.repos.Forget(ref.Namespace + "/" + ref.Name)
		delete(c.caches, ref)
		return
	case before == nil:
		c.schedulePoll(ref)
	case change.Actor == statusManager && !hasField(after, "operation") && !hasField(after, "metadata", "deletionTimestamp"):
		return // the controller's own status update needs no further refresh
	case automationLevel(after) > automationLevel(before):
		c.requestRefresh(ref, levelLatest)
	}
	c.host.Schedule(taskFor(refreshTask, ref), reactionDelay)
}

// automationLevel returns 0 for manual sync, 1 for automated sync, and 2 for automated sync with selfHeal.
func automationLevel(app *unstructured.Unstructured) int {
	field, _, _ := unstructured.NestedFieldNoCopy(app.Object, "spec", "syncPolicy", "automated")
	switch automated, _ := field.(map[string]any); {
	case automated == nil || automated["enabled"] == false:
		return 0
	case automated["selfHeal"] == true:
		return 2
	}
	return 1
}

// observeUnmanaged handles a change to an object that no Application manages directly. Only what the resource
// tree shows is of interest: which objects exist, and the images of pods.
func (c *Controller) observeUnmanaged(server string, change apiserver.Change) {
	pod, isPod := change.Latest().(*corev1.Pod)
	if change.Old != nil && change.New != nil {
		if change.Subresource != "" || !isPod || slices.Equal(tree.PodImages(change.Old.(*corev1.Pod)), tree.PodImages(pod)) {
			return
		}
	}
	if owners := change.Latest().GetOwnerReferences(); len(owners) > 0 && (isPod || change.Ref.Kind == "Ingress") {
		owner := ownerRef(owners[0], change.Ref.Namespace)
		c.host.Schedule(strings.Join([]string{ownerTask, owner.Group, owner.Kind, owner.Namespace, owner.Name, server}, "/"), batchDelay)
	}
	if namespace := change.Ref.Namespace; namespace != "" && len(c.home.Indexed(orphansTerm)) > 0 {
		c.host.Schedule(orphansTask+"/"+namespace, batchDelay)
	}
}

func ownerRef(owner metav1.OwnerReference, namespace string) apiserver.Ref {
	return apiserver.RefIn(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), namespace, owner.Name)
}

// dependentsChanged follows the owner references up from an object, and schedules a refresh of the resource
// tree that the object is in.
func (c *Controller) dependentsChanged(subject string) {
	parts := strings.SplitN(subject, "/", 5)
	ref := apiserver.Ref{Group: parts[0], Kind: parts[1], Namespace: parts[2], Name: parts[3]}
	cluster, ok := c.readerOf(parts[4])
	for depth := 0; ok && depth < maxOwnerDepth; depth++ {
		object := cluster.Get(ref)
		if object == nil {
			return
		}
		if owners := object.GetOwnerReferences(); len(owners) > 0 {
			ref = ownerRef(owners[0], ref.Namespace)
			continue
		}
		if instance := c.managingApp(object); instance != "" {
			c.scheduleRefresh(instanceRef(instance), levelTree)
		}
		return
	}
}

// readerOf returns a reader for the cluster at a server URL, if that cluster is registered and reachable.
func (c *Controller) readerOf(server string) (apiserver.Reader, bool) {
	if server == api.InClusterServer {
		return c.home.Reader, true
	}
	if cluster, err := clusters.Read(c.home.Reader, c.Settings()).Find(api.ApplicationDestination{Server: server}); err == nil && cluster.ConnectionError() == nil {
		if remote, err := c.host.Cluster(cluster.Server, cluster.Name); err == nil {
			return remote.Reader, true
		}
	}
	return apiserver.Reader{}, false
}

// orphansChanged makes the Applications that deploy to a namespace count its orphaned resources again.
func (c *Controller) orphansChanged(namespace string) {
	for _, object := range c.home.Indexed(destinationTerm + namespace) {
		if p := c.storedProject(object.(*unstructured.Unstructured)); p != nil && hasField(p, "spec", "orphanedResources") {
			c.scheduleRefresh(apiserver.RefTo(object), levelTree)
		}
	}
}
