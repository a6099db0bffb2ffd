package apiserver

import (
	"cmp"
	"mime"
	"net/http"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
)

// write runs work with the world lock held. It first looks up the request's resource again, because its CRD
// may have changed since the request arrived.
func (c *httpCall) write(req *request, work func() error) error {
	return c.withLock(func() error {
		if req.resource = c.server.byResource(req.resource.GroupVersionResource()); req.resource == nil {
			return errNoRoute()
		}
		return work()
	})
}

// writeAndReply runs a write, and sends the stored object to the client.
func (c *httpCall) writeAndReply(req *request, transformer wire.Transformer, work func() (stored Object, isNew bool, err error)) error {
	var stored Object
	var isNew bool
	if err := c.write(req, func() (err error) {
		stored, isNew, err = work()
		return err
	}); err != nil {
		return err
	}
	if isNew {
		return c.replyStored(http.StatusCreated, req, transformer, stored)
	}
	return c.replyStored(http.StatusOK, req, transformer, stored)
}

func (c *httpCall) serveCreate(req *request, transformer wire.Transformer) error {
	if err := c.readCreateOptions(req); err != nil {
		return err
	}
	object, err := c.readObject(req)
	if err != nil {
		return err
	}
	return c.writeAndReply(req, transformer, func() (Object, bool, error) {
		stored, err := c.server.create(req, object)
		return stored, true, err
	})
}

func (c *httpCall) serveUpdate(req *request, transformer wire.Transformer) error {
	var options metav1.UpdateOptions
	if err := c.decodeQuery(&options); err != nil {
		return err
	}
	if err := invalidOptions("UpdateOptions", validation.ValidateUpdateOptions(&options)); err != nil {
		return err
	}
	c.setOptions(req, options.DryRun, options.FieldManager, options.FieldValidation)
	if req.subresource == "scale" {
		return c.serveUpdateScale(req, transformer)
	}
	object, err := c.readObject(req)
	if err != nil {
		return err
	}
	newCopy := func() Object { return catalog.WithoutManagedFields(object).DeepCopyObject().(Object) }
	return c.writeAndReply(req, transformer, func() (Object, bool, error) { return c.server.replace(req, object, newCopy) })
}

func (c *httpCall) serveUpdateScale(req *request, transformer wire.Transformer) error {
	desired, err := c.readUnstored(req, catalog.ScaleKind)
	if err != nil {
		return err
	}
	return c.writeAndReply(req, transformer, func() (Object, bool, error) {
		stored, err := c.server.setScale(req, func(*autoscalingv1.Scale) (*autoscalingv1.Scale, error) { return desired.(*autoscalingv1.Scale), nil })
		return stored, false, err
	})
}

func (c *httpCall) servePatch(req *request, transformer wire.Transformer) error {
	mediaType, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")) // checkPatchType refuses a malformed media type as unknown
	patchType := types.PatchType(mediaType)
	var options metav1.PatchOptions
	if err := cmp.Or(checkPatchType(req, patchType), c.decodeQuery(&options)); err != nil {
		return err
	}
	if err := invalidOptions("PatchOptions", validation.ValidatePatchOptions(&options, patchType)); err != nil {
		return err
	}
	c.setOptions(req, options.DryRun, options.FieldManager, options.FieldValidation)
	body, err := wire.ReadBody(c.r)
	if err != nil {
		return err
	}
	return c.writeAndReply(req, transformer, func() (Object, bool, error) {
		return c.server.patch(req, Patch{Type: patchType, Data: body, Force: ptr.Deref(options.Force, false)})
	})
}

func (c *httpCall) replyStatus(code int, status *metav1.Status, format wire.Format) error {
	status.APIVersion, status.Kind = "v1", "Status"
	return format.Write(c.w, code, status)
}

func (c *httpCall) serveVirtual(req *request, a virtualResource) error {
	switch {
	case a.namespaced != (req.namespace != "") || (a.subresource == "" && req.name != ""):
		return errNoRoute()
	case req.verb != "create":
		return errNoMethod()
	}
	format, err := wire.Negotiate(c.r, wire.Offer{Protobuf: true})
	if err = cmp.Or(err, c.readCreateOptions(req)); err != nil {
		return err
	}
	body, err := c.readUnstored(req, a.kind)
	if err != nil {
		return err
	}
	var result runtime.Object
	if err := c.withLock(func() (err error) {
		result, err = a.run(c.server, req, body)
		return err
	}); err != nil {
		return err
	}
	if status, ok := result.(*metav1.Status); ok {
		return c.replyStatus(http.StatusCreated, status, format)
	}
	result.GetObjectKind().SetGroupVersionKind(a.kind)
	return format.Write(c.w, http.StatusCreated, result)
}
