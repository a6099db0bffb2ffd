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

// readUnstored decodes a body of a built-in kind that is never stored, such as a Scale or an Eviction.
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
