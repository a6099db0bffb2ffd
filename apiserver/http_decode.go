package apiserver

import (
	"cmp"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
)

// setManager sets a request's field manager and actor to the given name or, if that is empty, to the product
// name in the user agent.
func (req *request) setManager(given, userAgent string) {
	product, _, _ := strings.Cut(userAgent, "/")
	product = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, product)
	req.manager = cmp.Or(given, strings.ToValidUTF8(product[:min(len(product), validation.FieldManagerMaxLength)], ""), "unknown")
	req.actor = req.manager
}

func (c *httpCall) setOptions(req *request, dryRun []string, manager, fieldValidation string) {
	req.dryRun, req.fieldValidation = len(dryRun) > 0, fieldValidation
	req.setManager(manager, c.r.UserAgent())
}

func (c *httpCall) readCreateOptions(req *request) error {
	var options metav1.CreateOptions
	err := c.decodeQuery(&options)
	c.setOptions(req, options.DryRun, options.FieldManager, options.FieldValidation)
	return cmp.Or(err, invalidOptions("CreateOptions", validation.ValidateCreateOptions(&options)))
}

// readObject decodes a body that is an object of the request's resource.
func (c *httpCall) readObject(req *request) (Object, error) {
	decoder, err := wire.DecoderFor(c.r, req.resource.CRD == nil)
	if err != nil {
		return nil, err
	}
	body, err := wire.ReadBody(c.r)
	if err != nil {
		return nil, err
	}
	return req.checkDecoded(req.resource.Decode(decoder, body))
}

// readUnstored decodes a body of a built-in kind that is never stored, such as a Scale or an Eviction.
func (c *httpCall) readUnstored(req *request, kind schema.GroupVersionKind) (Object, error) {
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
	if err = cmp.Or(err, req.checkDroppedFields(dropped)); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	catalog.Scheme.Default(object)
	return object.(Object), rest.EnsureObjectNamespaceMatchesRequestNamespace(req.namespace, object.(Object))
}
