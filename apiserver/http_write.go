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
func (c *call) write(q *request, work func() error) error {
	return c.withTurn(func() error {
		if q.resource = c.server.byResource(q.resource.GroupVersionResource()); q.resource == nil {
			return errNoRoute()
		}
		return work()
	})
}

// writeAndReply runs a write, and sends the stored object to the client.
func (c *call) writeAndReply(q *request, shape wire.Shape, work func() (stored Object, isNew bool, err error)) error {
	var stored Object
	var isNew bool
	if err := c.write(q, func() (err error) {
		stored, isNew, err = work()
		return err
	}); err != nil {
		return err
	}
	if isNew {
		return c.replyStored(http.StatusCreated, q, shape, stored)
	}
	return c.replyStored(http.StatusOK, q, shape, stored)
}

func (c *call) serveCreate(q *request, shape wire.Shape) error {
	if err := c.readCreateOptions(q); err != nil {
		return err
	}
	object, err := c.readObject(q)
	if err != nil {
		return err
	}
	return c.writeAndReply(q, shape, func() (Object, bool, error) {
		stored, err := c.server.create(q, object)
		return stored, true, err
	})
}

func (c *call) serveUpdate(q *request, shape wire.Shape) error {
	var options metav1.UpdateOptions
	if err := c.options(&options); err != nil {
		return err
	}
	if err := invalidOptions("UpdateOptions", validation.ValidateUpdateOptions(&options)); err != nil {
		return err
	}
	c.setOptions(q, options.DryRun, options.FieldManager, options.FieldValidation)
	if q.subresource == "scale" {
		return c.serveUpdateScale(q, shape)
	}
	object, err := c.readObject(q)
	if err != nil {
		return err
	}
	fresh := func() Object { return catalog.Bare(object).DeepCopyObject().(Object) }
	return c.writeAndReply(q, shape, func() (Object, bool, error) { return c.server.replace(q, object, fresh) })
}

func (c *call) serveUpdateScale(q *request, shape wire.Shape) error {
	wanted, err := c.readOther(q, catalog.ScaleKind)
	if err != nil {
		return err
	}
	return c.writeAndReply(q, shape, func() (Object, bool, error) {
		stored, err := c.server.rescale(q, func(*autoscalingv1.Scale) (*autoscalingv1.Scale, error) { return wanted.(*autoscalingv1.Scale), nil })
		return stored, false, err
	})
}

func (c *call) servePatch(q *request, shape wire.Shape) error {
	mediaType, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")) // checkPatchType refuses a malformed media type as unknown
	patchType := types.PatchType(mediaType)
	var options metav1.PatchOptions
	if err := cmp.Or(checkPatchType(q, patchType), c.options(&options)); err != nil {
		return err
	}
	if err := invalidOptions("PatchOptions", validation.ValidatePatchOptions(&options, patchType)); err != nil {
		return err
	}
	c.setOptions(q, options.DryRun, options.FieldManager, options.FieldValidation)
	body, err := wire.ReadBody(c.r)
	if err != nil {
		return err
	}
	return c.writeAndReply(q, shape, func() (Object, bool, error) {
		return c.server.patch(q, Patch{Type: patchType, Data: body, Force: ptr.Deref(options.Force, false)})
	})
}

func (c *call) replyStatus(code int, status *metav1.Status, format wire.Format) error {
	status.APIVersion, status.Kind = "v1", "Status"
	return format.Write(c.w, code, status)
}

func (c *call) serveAction(q *request, a action) error {
	switch {
	case a.namespaced != (q.namespace != "") || (a.subresource == "" && q.name != ""):
		return errNoRoute()
	case q.verb != "create":
		return errNoMethod()
	}
	format, err := wire.Negotiate(c.r, wire.Offer{Protobuf: true})
	if err = cmp.Or(err, c.readCreateOptions(q)); err != nil {
		return err
	}
	body, err := c.readOther(q, a.kind)
	if err != nil {
		return err
	}
	var answer runtime.Object
	if err := c.withTurn(func() (err error) {
		answer, err = a.run(c.server, q, body)
		return err
	}); err != nil {
		return err
	}
	if status, ok := answer.(*metav1.Status); ok {
		return c.replyStatus(http.StatusCreated, status, format)
	}
	answer.GetObjectKind().SetGroupVersionKind(a.kind)
	return format.Write(c.w, http.StatusCreated, answer)
}
