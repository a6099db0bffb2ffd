package apiserver

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
)

// setManager names a request's writer: as it names itself, or else after its user agent.
func (q *request) setManager(given, userAgent string) {
	product, _, _ := strings.Cut(userAgent, "/")
	product = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, product)
	q.manager = cmp.Or(given, strings.ToValidUTF8(product[:min(len(product), validation.FieldManagerMaxLength)], ""), "unknown")
	q.actor = q.manager
}

func (c *call) setOptions(q *request, dryRun []string, manager, fieldValidation string) {
	q.dryRun, q.validation = len(dryRun) > 0, fieldValidation
	q.setManager(manager, c.r.UserAgent())
}

func (c *call) readCreateOptions(q *request) error {
	var options metav1.CreateOptions
	err := c.options(&options)
	c.setOptions(q, options.DryRun, options.FieldManager, options.FieldValidation)
	return cmp.Or(err, invalidOptions("CreateOptions", validation.ValidateCreateOptions(&options)))
}

// readObject decodes a body that is an object of the request's resource.
func (c *call) readObject(q *request) (Object, error) {
	decoder, err := wire.DecoderFor(c.r, q.resource.Definition == nil)
	if err != nil {
		return nil, err
	}
	body, err := wire.ReadBody(c.r)
	if err != nil {
		return nil, err
	}
	return q.accept(q.resource.Decode(decoder, body))
}

// readOther decodes a body of a built-in kind that is not stored.
func (c *call) readOther(q *request, kind schema.GroupVersionKind) (Object, error) {
	decoder, err := wire.DecoderFor(c.r, true)
	if err != nil {
		return nil, err
	}
	body, err := wire.ReadBody(c.r)
	if err != nil {
		return nil, err
	}
	object, err := catalog.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	dropped, err := catalog.DecodeInto(decoder, body, kind, object)
	if err = cmp.Or(err, q.judge(dropped)); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	catalog.Scheme.Default(object)
	return object.(Object), rest.EnsureObjectNamespaceMatchesRequestNamespace(q.namespace, object.(Object))
}

// write takes the turn for a request, whose resource may have changed since the call arrived.
func (c *call) write(q *request, work func() error) error {
	return c.withTurn(func() error {
		if q.resource = c.server.byResource(q.resource.GroupVersionResource()); q.resource == nil {
			return errNoRoute()
		}
		return work()
	})
}

// writeAndReply runs a write, and answers with what it stored.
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
	mediaType, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")) // an unreadable one is refused as unknown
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

// readDeleteOptions reads options from the body or, if there is none, from the query.
func (c *call) readDeleteOptions() (options metav1.DeleteOptions, err error) {
	body, err := wire.ReadBody(c.r)
	if err != nil {
		return options, err
	}
	if len(body) == 0 {
		err = c.options(&options)
		return options, err
	}
	if _, err := wire.DecoderFor(c.r, true); err != nil {
		return options, err
	}
	// Clients label the options with any group and version, and this decoder takes all.
	kind := metav1.SchemeGroupVersion.WithKind("DeleteOptions")
	decoded, _, err := metascheme.Codecs.UniversalDeserializer().Decode(body, &kind, &options)
	given, ok := decoded.(*metav1.DeleteOptions)
	if err != nil || !ok {
		return options, apierrors.NewBadRequest(fmt.Sprintf("the body is not a DeleteOptions: %v", err))
	}
	return *given, nil
}

func (c *call) serveDelete(q *request, shape wire.Shape) error {
	options, err := c.readDeleteOptions()
	if err != nil {
		return err
	}
	var last Object
	var gone bool
	if err := c.write(q, func() (err error) {
		last, gone, err = c.server.delete(q, options)
		return err
	}); err != nil {
		return err
	}
	if !gone || q.resource.ReturnsDeleted {
		return c.replyStored(http.StatusOK, q, shape, last)
	}
	return c.replyStatus(http.StatusOK, &metav1.Status{Status: metav1.StatusSuccess, Details: &metav1.StatusDetails{
		Name: q.name, Group: q.resource.Kind.Group, Kind: q.resource.Plural, UID: last.GetUID(),
	}}, shape.Format)
}

func (c *call) replyStatus(code int, status *metav1.Status, format wire.Format) error {
	status.APIVersion, status.Kind = "v1", "Status"
	return format.Write(c.w, code, status)
}

func (c *call) serveDeleteCollection(q *request, shape wire.Shape) error {
	selection, err := c.readSelection(q)
	if err != nil {
		return err
	}
	options, err := c.readDeleteOptions()
	if err != nil {
		return err
	}
	var doomed []Object
	if err := c.write(q, func() error {
		doomed = selection.filter(c.server.List(q.resource.Stored.GroupKind(), q.namespace))
		for _, object := range doomed {
			one := *q
			one.name = object.GetName()
			if _, _, err := c.server.delete(&one, options); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return shape.WriteList(c.w, doomed, metav1.ListMeta{ResourceVersion: formatRevision(c.view.Revision())}, c.now())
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
