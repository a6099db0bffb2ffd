package apiserver

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
)

// readDeleteOptions reads options from the body or, if there is none, from the query.
func (c *httpCall) readDeleteOptions() (options metav1.DeleteOptions, err error) {
	body, err := wire.ReadBody(c.r)
	if err != nil {
		return options, err
	}
	if len(body) == 0 {
		err = c.decodeQuery(&options)
		return options, err
	}
	if _, err := wire.DecoderFor(c.r, true); err != nil {
		return options, err
	}
	// Clients send DeleteOptions with any group and version, and this decoder accepts them all.
	kind := metav1.SchemeGroupVersion.WithKind("DeleteOptions")
	decoded, _, err := metascheme.Codecs.UniversalDeserializer().Decode(body, &kind, &options)
	given, ok := decoded.(*metav1.DeleteOptions)
	if err != nil || !ok {
		return options, apierrors.NewBadRequest(fmt.Sprintf("the body is not a DeleteOptions: %v", err))
	}
	return *given, nil
}

func (c *httpCall) serveDelete(req *request, transformer wire.Transformer) error {
	options, err := c.readDeleteOptions()
	if err != nil {
		return err
	}
	var last Object
	var gone bool
	if err := c.write(req, func() (err error) {
		last, gone, err = c.server.delete(req, options)
		return err
	}); err != nil {
		return err
	}
	if !gone || req.resource.ReturnsDeleted {
		return c.replyStored(http.StatusOK, req, transformer, last)
	}
	return c.replyStatus(http.StatusOK, &metav1.Status{Status: metav1.StatusSuccess, Details: &metav1.StatusDetails{
		Name: req.name, Group: req.resource.Kind.Group, Kind: req.resource.Plural, UID: last.GetUID(),
	}}, transformer.Format)
}

func (c *httpCall) serveDeleteCollection(req *request, transformer wire.Transformer) error {
	selection, err := c.readSelection(req)
	if err != nil {
		return err
	}
	options, err := c.readDeleteOptions()
	if err != nil {
		return err
	}
	var selected []Object
	if err := c.write(req, func() error {
		selected = selection.filter(c.server.List(req.resource.StorageKind.GroupKind(), req.namespace))
		for _, object := range selected {
			one := *req
			one.name = object.GetName()
			if _, _, err := c.server.delete(&one, options); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return transformer.WriteList(c.w, selected, metav1.ListMeta{ResourceVersion: formatRevision(c.view.Revision())}, c.now())
}
