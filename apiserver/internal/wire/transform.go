package wire

import (
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1beta1 "k8s.io/apimachinery/pkg/apis/meta/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// The kinds that any object or list can be converted to.
const (
	table        = "Table"
	metadata     = "PartialObjectMetadata"
	metadataList = "PartialObjectMetadataList"
)

// Transformer converts a resource's objects to the form that a client asked for: the objects themselves, only
// their metadata, or the rows of a Table.
type Transformer struct {
	Format
	resource *catalog.Resource
	include  metav1.IncludeObjectPolicy
}

// TransformerFor negotiates the response format of a request for a resource.
func TransformerFor(r *http.Request, resource *catalog.Resource) (Transformer, error) {
	offer := Offer{Protobuf: resource.CRD == nil}
	for _, kind := range []string{table, metadata, metadataList} {
		offer.As = append(offer.As, metav1.SchemeGroupVersion.WithKind(kind), metav1beta1.SchemeGroupVersion.WithKind(kind))
	}
	format, err := Negotiate(r, offer)
	transformer := Transformer{Format: format, resource: resource, include: metav1.IncludeObjectPolicy(r.URL.Query().Get("includeObject"))}
	switch transformer.include {
	case "", metav1.IncludeMetadata, metav1.IncludeObject, metav1.IncludeNone:
		return transformer, err
	}
	return transformer, apierrors.NewBadRequest(fmt.Sprintf("unrecognized includeObject value: %q", transformer.include))
}

// Object transforms one stored object. Ages in a Table are relative to now.
func (s Transformer) Object(stored catalog.Object, now time.Time) (runtime.Object, error) {
	served, err := s.resource.ToServed(stored)
	if err != nil {
		return nil, err
	}
	switch s.As.Kind {
	case table:
		return s.table([]catalog.Object{served}, metav1.ListMeta{ResourceVersion: served.GetResourceVersion()}, now)
	case metadata:
		return s.metadata(served), nil
	case metadataList:
		return nil, notAcceptable("you requested PartialObjectMetadataList, but the requested object is not a list")
	}
	return served, nil
}

// Bookmark returns the object of a bookmark event, which has only a resourceVersion and annotations.
func (s Transformer) Bookmark(version string, annotations map[string]string) runtime.Object {
	object := s.resource.Empty()
	object.SetResourceVersion(version)
	object.SetAnnotations(annotations)
	switch s.As.Kind {
	case table:
		empty := &metav1.Table{ListMeta: metav1.ListMeta{ResourceVersion: version}}
		if annotations != nil {
			empty.Rows = []metav1.TableRow{{Cells: []any{}, Object: runtime.RawExtension{Object: s.metadata(object)}}}
		}
		empty.SetGroupVersionKind(s.As)
		return empty
	case metadata:
		return s.metadata(object)
	}
	return object
}

// WriteList sends a list of stored objects as the response.
func (s Transformer) WriteList(w http.ResponseWriter, stored []catalog.Object, listMeta metav1.ListMeta, now time.Time) error {
	served := make([]catalog.Object, len(stored))
	for i, object := range stored {
		var err error
		if served[i], err = s.resource.ToServed(object); err != nil {
			return err
		}
	}
	isSlow := len(served) > batchLength || len(served) > 0 && s.resource.CRD != nil
	if shortcuts.Enabled() && isSlow && s.As.Empty() && s.isPlainJSON() {
		return s.writeListFast(w, served, listMeta)
	}
	list, err := s.transformList(served, listMeta, now)
	if err != nil {
		return err
	}
	return s.Write(w, http.StatusOK, list)
}

func (s Transformer) transformList(served []catalog.Object, listMeta metav1.ListMeta, now time.Time) (runtime.Object, error) {
	switch s.As.Kind {
	case table:
		if s.include == metav1.IncludeObject { // kubectl asks for whole objects when it is going to sort them
			sortEventsByOccurrence(served)
		}
		return s.table(served, listMeta, now)
	case metadata:
		return nil, notAcceptable("you requested PartialObjectMetadata, but the requested object is a list")
	case metadataList:
		list := &metav1.PartialObjectMetadataList{ListMeta: listMeta}
		list.SetGroupVersionKind(s.As)
		for _, object := range served {
			list.Items = append(list.Items, *s.metadata(object))
		}
		return list, nil
	}
	return s.list(served, listMeta)
}

func (s Transformer) list(served []catalog.Object, listMeta metav1.ListMeta) (runtime.Object, error) {
	kind := s.resource.Kind.GroupVersion().WithKind(s.resource.ListKind)
	var list runtime.Object = &unstructured.UnstructuredList{}
	if s.resource.CRD == nil {
		var err error
		if list, err = catalog.Scheme.New(kind); err != nil {
			return nil, err
		}
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	header := list.(metav1.ListInterface)
	header.SetResourceVersion(listMeta.ResourceVersion)
	header.SetContinue(listMeta.Continue)
	header.SetRemainingItemCount(listMeta.RemainingItemCount)
	items := make([]runtime.Object, len(served))
	for i, object := range served {
		items[i] = object
	}
	if err := meta.SetList(list, items); err != nil || s.resource.CRD != nil {
		return list, err
	}
	// Items of a built-in list do not repeat their kind. The list holds copies, so the kind can be cleared.
	return list, meta.EachListItem(list, func(item runtime.Object) error {
		item.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		return nil
	})
}

func (s Transformer) metadata(object catalog.Object) *metav1.PartialObjectMetadata {
	partial := *meta.AsPartialObjectMetadata(object)
	partial.SetGroupVersionKind(s.As.GroupVersion().WithKind(metadata))
	return &partial
}

func (s Transformer) table(served []catalog.Object, listMeta metav1.ListMeta, now time.Time) (runtime.Object, error) {
	result, err := s.resource.Table(served, now)
	if err != nil {
		return nil, err
	}
	result.ListMeta = listMeta
	result.SetGroupVersionKind(s.As)
	for i := range result.Rows {
		switch row := &result.Rows[i]; s.include {
		case metav1.IncludeNone:
			row.Object = runtime.RawExtension{}
		case metav1.IncludeObject:
		default:
			row.Object.Object = s.metadata(row.Object.Object.(catalog.Object))
		}
	}
	return result, nil
}

func notAcceptable(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotAcceptable, Reason: metav1.StatusReasonNotAcceptable, Message: message,
	}}
}
