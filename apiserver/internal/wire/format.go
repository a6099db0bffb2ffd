package wire

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

var codecs = sync.OnceValue(func() serializer.CodecFactory {
	return serializer.NewCodecFactory(catalog.Scheme, serializer.WithStreamingCollectionEncodingToJSON())
})

// mediaTypes lists the supported encodings, with or without protobuf.
type mediaTypes struct {
	runtime.NegotiatedSerializer
	protobuf bool
}

func offered(protobuf bool) mediaTypes { return mediaTypes{codecs(), protobuf} }

func (m mediaTypes) SupportedMediaTypes() []runtime.SerializerInfo {
	return slices.DeleteFunc(slices.Clone(m.NegotiatedSerializer.SupportedMediaTypes()), func(info runtime.SerializerInfo) bool {
		return !m.protobuf && !info.EncodesAsText
	})
}

// Offer lists the formats that a route supports in addition to plain JSON and YAML.
type Offer struct {
	Protobuf bool
	// As lists the kinds that the response can be converted to, such as Table.
	As []schema.GroupVersionKind
}

// restrictions adapts an Offer to negotiation.EndpointRestrictions.
type restrictions struct{ Offer }

func (r restrictions) AllowsMediaTypeTransform(_, subtype string, as *schema.GroupVersionKind) bool {
	text := subtype == "json" || subtype == "yaml"
	if as == nil {
		return text || r.Protobuf
	}
	return slices.Contains(r.As, *as) && (text || as.Kind != "Table")
}

func (restrictions) AllowsServerVersion(string) bool  { return false }
func (restrictions) AllowsStreamSchema(s string) bool { return s == "watch" }

// Format is the response format that was negotiated with a client.
type Format struct {
	// As is the kind that the response must be converted to, or empty.
	As     schema.GroupVersionKind
	info   runtime.SerializerInfo
	pretty bool
}

// Negotiate picks the first format in a request's Accept header that the route supports.
func Negotiate(r *http.Request, offer Offer) (Format, error) {
	options, info, err := negotiation.NegotiateOutputMediaType(r, offered(true), restrictions{offer})
	if err != nil {
		return Format{}, asStatus(err)
	}
	format := Format{info: info, pretty: info.Serializer == info.PrettySerializer}
	if options.Convert != nil {
		format.As = *options.Convert
	}
	return format, nil
}

// Write sends an object as the response. The object's kind must be set.
func (f Format) Write(w http.ResponseWriter, code int, object runtime.Object) error {
	var body bytes.Buffer
	if err := f.encode(f.info.Serializer, object, &body); err != nil {
		return err
	}
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", f.info.MediaType)
	}
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	w.WriteHeader(code)
	_, _ = body.WriteTo(w) // there is no way to report an error to a disconnected client
	return nil
}

// MediaType returns the format's media type, such as "application/json".
func (f Format) MediaType() string { return f.info.MediaType }

// Status returns the Status that the API sends for an error.
func Status(err error) *metav1.Status { return responsewriters.ErrorToAPIStatus(asStatus(err)) }

// Stream writes the events of a watch.
type Stream struct {
	frames io.Writer
	format Format
	buffer bytes.Buffer
}

// Stream starts the response to a watch.
func (f Format) Stream(w http.ResponseWriter) (*Stream, error) {
	if f.info.StreamSerializer == nil {
		_, streams := negotiation.MediaTypesForSerializer(codecs())
		return nil, asStatus(negotiation.NewNotAcceptableError(streams))
	}
	contentType := f.info.MediaType
	if !f.info.EncodesAsText {
		contentType += ";stream=watch"
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(http.StatusOK)
	return &Stream{frames: f.info.StreamSerializer.NewFrameWriter(w), format: f}, nil
}

// Send writes one event.
func (s *Stream) Send(kind watch.EventType, object runtime.Object) error {
	s.buffer.Reset()
	info := s.format.info
	if !info.EncodesAsText {
		if err := info.Serializer.Encode(object, &s.buffer); err != nil {
			return err
		}
		return info.StreamSerializer.Encode(&metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: s.buffer.Bytes()}}, s.frames)
	}
	// The event's envelope is written directly, because an encoder would scan the object's JSON a second time.
	s.buffer.WriteString(`{"type":"` + string(kind) + `","object":`)
	if err := s.format.encode(info.StreamSerializer, object, &s.buffer); err != nil {
		return err
	}
	_, err := s.frames.Write(append(bytes.TrimSpace(s.buffer.Bytes()), "}\n"...))
	return err
}
