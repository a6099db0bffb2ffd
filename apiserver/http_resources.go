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
func (c *httpCall) serveResource() error {
	at := schema.GroupVersionResource{Group: c.info.APIGroup, Version: c.info.APIVersion, Resource: c.info.Resource}
	req := &request{
		ctx: warning.WithWarningRecorder(c.r.Context(), c), verb: c.info.Verb, resource: c.byResource(at),
		subresource: c.info.Subresource, namespace: c.info.Namespace, user: c.user, external: true, checkAccess: true,
	}
	if len(c.info.Parts) > 1 {
		req.name = c.info.Parts[1]
	}
	if at.GroupResource() == (schema.GroupResource{Resource: "namespaces"}) {
		req.namespace = ""
	}
	if errs := content.IsPathSegmentName(req.name); len(errs) > 0 {
		return apierrors.NewBadRequest(fmt.Sprintf("Name parameter invalid: %q: %s", req.name, strings.Join(errs, ";")))
	}
	req.setManager("", c.r.UserAgent())
	if at.GroupVersion() == metricsVersion {
		return c.serveMetrics(req)
	}
	if i := slices.IndexFunc(virtualResources(), func(a virtualResource) bool { return a.resource == at && a.subresource == req.subresource }); i >= 0 {
		return c.serveVirtual(req, virtualResources()[i])
	}
	if req.resource == nil || (!req.resource.Namespaced && req.namespace != "") || (req.resource.Namespaced && req.namespace == "" && req.name != "") {
		return errNoRoute()
	}
	if req.resource.DeprecationWarning != "" {
		req.warn(req.resource.DeprecationWarning)
	}
	if at.Group == "" && req.subresource != "" && slices.ContainsFunc(containerResources(), func(r metav1.APIResource) bool { return r.Name == at.Resource+"/"+req.subresource }) {
		return c.serveContainer(req)
	}
	return c.serveStored(req)
}

// serveStored dispatches on the verb, for a resource whose objects are in the store.
func (c *httpCall) serveStored(req *request) error {
	scaling := req.subresource == "scale" && req.resource.Scale != nil
	if len(c.info.Parts) > 3 || (req.subresource != "" && !scaling && req.resource.Subresources[req.subresource] == nil) {
		if req.resource.CRD != nil {
			return notFound(req) // kube-apiserver uses this message for custom resources
		}
		return errNoRoute()
	}
	transformer, err := wire.TransformerFor(c.r, req.resource)
	if err != nil {
		return err
	}
	named, scoped := req.name != "", req.namespace != "" || !req.resource.Namespaced
	switch {
	case req.verb == "list":
		return c.serveList(req, transformer)
	case req.verb == "watch" && req.subresource == "":
		return c.serveWatch(req, transformer)
	case req.verb == "create" && !named && scoped:
		return c.serveCreate(req, transformer)
	case req.verb == "deletecollection" && scoped && req.resource.Kind.GroupKind() != namespaceKind:
		return c.serveDeleteCollection(req, transformer)
	case req.verb == "update" && named:
		return c.serveUpdate(req, transformer)
	case req.subresource == "finalize":
	case req.verb == "get":
		return c.serveGet(req, transformer)
	case req.verb == "patch" && named:
		return c.servePatch(req, transformer)
	case req.verb == "delete" && req.subresource == "":
		return c.serveDelete(req, transformer)
	}
	return errNoMethod()
}

func (c *httpCall) serveGet(req *request, transformer wire.Transformer) error {
	if _, err := c.reachedRevision(c.r.URL.Query().Get("resourceVersion")); err != nil {
		return err
	}
	stored := c.Get(req.ref())
	if stored == nil {
		return notFound(req)
	}
	return c.replyStored(http.StatusOK, req, transformer, stored)
}

// replyStored sends a stored object or, for a request to the scale subresource, its Scale.
func (c *httpCall) replyStored(code int, req *request, transformer wire.Transformer, stored Object) error {
	if req.subresource == "scale" {
		scale, err := scaleOf(req.resource, stored)
		if err != nil {
			return err
		}
		return c.reply(code, scale, true)
	}
	transformed, err := transformer.Object(stored, c.now())
	if err != nil {
		return err
	}
	return transformer.Write(c.w, code, transformed)
}
