package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/warning"

	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
)

// serveResource serves every URL below a group and version.
func (c *call) serveResource() error {
	at := schema.GroupVersionResource{Group: c.info.APIGroup, Version: c.info.APIVersion, Resource: c.info.Resource}
	q := &request{
		ctx: warning.WithWarningRecorder(c.r.Context(), c), verb: c.info.Verb, resource: c.byResource(at),
		subresource: c.info.Subresource, namespace: c.info.Namespace, user: c.user, external: true,
	}
	if len(c.info.Parts) > 1 {
		q.name = c.info.Parts[1]
	}
	if at.GroupResource() == (schema.GroupResource{Resource: "namespaces"}) {
		q.namespace = ""
	}
	if faults := content.IsPathSegmentName(q.name); len(faults) > 0 {
		return apierrors.NewBadRequest(fmt.Sprintf("Name parameter invalid: %q: %s", q.name, strings.Join(faults, ";")))
	}
	q.setManager("", c.r.UserAgent())
	if at.GroupVersion() == metricsVersion {
		return c.serveMetrics(q)
	}
	if i := slices.IndexFunc(actions(), func(a action) bool { return a.resource == at && a.subresource == q.subresource }); i >= 0 {
		return c.serveAction(q, actions()[i])
	}
	if q.resource == nil || (!q.resource.Namespaced && q.namespace != "") || (q.resource.Namespaced && q.namespace == "" && q.name != "") {
		return errNoRoute()
	}
	if q.resource.Warning != "" {
		q.warn(q.resource.Warning)
	}
	if at.Group == "" && slices.ContainsFunc(containerResources(), func(r metav1.APIResource) bool { return r.Name == at.Resource+"/"+q.subresource }) {
		return c.serveContainer(q)
	}
	return c.serveStored(q)
}

// serveStored dispatches on the verb, for a resource whose objects are in the store.
func (c *call) serveStored(q *request) error {
	scaling := q.subresource == "scale" && q.resource.Scale != nil
	if len(c.info.Parts) > 3 || (q.subresource != "" && !scaling && q.resource.Subresources[q.subresource] == nil) {
		if q.resource.Definition != nil {
			return notFound(q) // kube-apiserver uses this message for custom resources
		}
		return errNoRoute()
	}
	shape, err := wire.ShapeFor(c.r, q.resource)
	if err != nil {
		return err
	}
	named, placed := q.name != "", q.namespace != "" || !q.resource.Namespaced
	switch {
	case q.verb == "list":
		return c.serveList(q, shape)
	case q.verb == "watch" && q.subresource == "":
		return c.serveWatch(q, shape)
	case q.verb == "create" && !named && placed:
		return c.serveCreate(q, shape)
	case q.verb == "deletecollection" && placed && q.resource.Kind.GroupKind() != namespaceKind:
		return c.serveDeleteCollection(q, shape)
	case q.verb == "update" && named:
		return c.serveUpdate(q, shape)
	case q.subresource == "finalize":
	case q.verb == "get":
		return c.serveGet(q, shape)
	case q.verb == "patch" && named:
		return c.servePatch(q, shape)
	case q.verb == "delete" && q.subresource == "":
		return c.serveDelete(q, shape)
	}
	return errNoMethod()
}

func (c *call) serveGet(q *request, shape wire.Shape) error {
	if _, err := c.revision(c.r.URL.Query().Get("resourceVersion")); err != nil {
		return err
	}
	stored := c.Get(q.ref())
	if stored == nil {
		return notFound(q)
	}
	return c.replyStored(http.StatusOK, q, shape, stored)
}

// replyStored sends a stored object or, for a request to the scale subresource, its Scale.
func (c *call) replyStored(code int, q *request, shape wire.Shape, stored Object) error {
	if q.subresource == "scale" {
		scale, err := scaleOf(q.resource, stored)
		if err != nil {
			return err
		}
		return c.reply(code, scale, true)
	}
	shaped, err := shape.Object(stored, c.now())
	if err != nil {
		return err
	}
	return shape.Write(c.w, code, shaped)
}
