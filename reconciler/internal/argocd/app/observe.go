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
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tracking"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tree"
)

// maxOwnerDepth ends a walk up owner references that go round in a circle.
const maxOwnerDepth = 16

// storedProject returns an Application's project, or nil.
func (c *Controller) storedProject(app *unstructured.Unstructured) *unstructured.Unstructured {
	stored, _ := c.home.Get(apiserver.RefIn(api.AppProjectKind, api.Namespace, projectOf(app))).(*unstructured.Unstructured)
	return stored
}

// instanceRef finds the Application that tracks its objects by a name.
func instanceRef(instance string) apiserver.Ref {
	if namespace, name, elsewhere := strings.Cut(instance, "_"); elsewhere {
		return apiserver.RefIn(api.ApplicationKind, namespace, name)
	}
	return apiserver.RefIn(api.ApplicationKind, api.Namespace, instance)
}

// Observe turns a change in the cluster at an address into requests for refreshes.
func (c *Controller) Observe(server string, change apiserver.Change) {
	kind := change.Ref.GroupKind()
	if kind == (schema.GroupKind{Kind: "Event"}) {
		return
	}
	if !onlyPolled(change) {
		c.changes++
	}
	c.forgetServerDiffs(server, change.Ref)
	switch {
	case kind == compare.CRDKind:
		delete(c.kinds, server)
	case kind == api.ApplicationKind && server == api.InClusterServer:
		c.observeApplication(change)
	case kind == api.AppProjectKind && server == api.InClusterServer && change.Latest().GetDeletionTimestamp() != nil:
		c.host.Wake(projectTask+"/"+change.Ref.Name, reaction)
	}
	before, after := c.manager(change.Old), c.manager(change.New)
	if before == "" && after == "" {
		c.observeUnmanaged(server, change)
		return
	}
	if c.Settings().Excluded(change.Ref.GroupKind(), server) || before == after && c.uneventful(change) {
		return
	}
	for _, instance := range slices.Compact([]string{before, after}) {
		if app := instanceRef(instance); instance != "" && app != change.Ref {
			c.nudge(app, levelRecent)
		}
	}
}

// manager returns the instance name of the Application that manages an object, which may be nil.
func (c *Controller) manager(object apiserver.Object) string {
	if object == nil || len(object.GetOwnerReferences()) > 0 {
		return ""
	}
	return tracking.Tracker(c.Settings().Tracking).Owner(object)
}

// nudge asks for a refresh because of another object. An Application without a project watches none.
func (c *Controller) nudge(app apiserver.Ref, wanted level) {
	if stored, ok := c.home.Get(app).(*unstructured.Unstructured); ok && c.storedProject(stored) != nil {
		c.request(app, wanted)
		c.host.Wake(taskFor(refreshTask, app), batching)
	}
}

// uneventful reports whether an update is one that Argo CD drops: of ignored fields only, with health unchanged.
func (c *Controller) uneventful(change apiserver.Change) bool {
	if !compare.IgnorableUpdate(c.Settings(), change) {
		return false
	}
	checks := compare.Scope{Checker: c.Health(), Now: c.host.Now()}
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
			c.host.Wake(projectTask+"/"+p.GetName(), reaction)
		}
	}
	switch {
	case after == nil:
		c.notes.Delete(ref.Namespace, ref.Name)
		c.repos.Forget(ref.Namespace + "/" + ref.Name)
		delete(c.memos, ref)
		return
	case before == nil:
		c.schedulePoll(ref)
	case change.Actor == statusManager && !has(after, "operation") && !has(after, "metadata", "deletionTimestamp"):
		return // its own refresh leaves nothing to do
	case automation(after) > automation(before):
		c.request(ref, levelLatest)
	}
	c.host.Wake(taskFor(refreshTask, ref), reaction)
}

// automation is 0 for an Application that is synced by hand, 1 for one that is automated, and 2 with selfHeal.
func automation(app *unstructured.Unstructured) int {
	field, _, _ := unstructured.NestedFieldNoCopy(app.Object, "spec", "syncPolicy", "automated")
	switch automated, _ := field.(map[string]any); {
	case automated == nil || automated["enabled"] == false:
		return 0
	case automated["selfHeal"] == true:
		return 2
	}
	return 1
}

// observeUnmanaged looks only at what the resource tree would show: which objects there are, and pods' images.
func (c *Controller) observeUnmanaged(server string, change apiserver.Change) {
	pod, isPod := change.Latest().(*corev1.Pod)
	if change.Old != nil && change.New != nil {
		if change.Subresource != "" || !isPod || slices.Equal(tree.PodImages(change.Old.(*corev1.Pod)), tree.PodImages(pod)) {
			return
		}
	}
	if owners := change.Latest().GetOwnerReferences(); len(owners) > 0 && (isPod || change.Ref.Kind == "Ingress") {
		owner := ownerRef(owners[0], change.Ref.Namespace)
		c.host.Wake(strings.Join([]string{ownerTask, owner.Group, owner.Kind, owner.Namespace, owner.Name, server}, "/"), batching)
	}
	if namespace := change.Ref.Namespace; namespace != "" && len(c.home.Indexed(orphansTerm)) > 0 {
		c.host.Wake(orphansTask+"/"+namespace, batching)
	}
}

func ownerRef(owner metav1.OwnerReference, namespace string) apiserver.Ref {
	return apiserver.RefIn(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), namespace, owner.Name)
}

// dependentsChanged climbs from an owner to the Application whose tree it is in.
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
		if instance := c.manager(object); instance != "" {
			c.nudge(instanceRef(instance), levelTree)
		}
		return
	}
}

func (c *Controller) readerOf(server string) (apiserver.Reader, bool) {
	if server == api.InClusterServer {
		return c.home.Reader, true
	}
	if cluster, err := clusters.Read(c.home.Reader, c.Settings()).Find(api.ApplicationDestination{Server: server}); err == nil && cluster.Reach() == nil {
		if remote, err := c.host.Cluster(cluster.Server, cluster.Name); err == nil {
			return remote.Reader, true
		}
	}
	return apiserver.Reader{}, false
}

// orphansChanged has the Applications that deploy to a namespace count its orphans again.
func (c *Controller) orphansChanged(namespace string) {
	for _, object := range c.home.Indexed(destinationTerm + namespace) {
		if p := c.storedProject(object.(*unstructured.Unstructured)); p != nil && has(p, "spec", "orphanedResources") {
			c.nudge(apiserver.RefTo(object), levelTree)
		}
	}
}
