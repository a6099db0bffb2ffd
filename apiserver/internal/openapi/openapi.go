// Package openapi builds the OpenAPI v2 and v3 documents on first use, and shares them between clusters that
// serve the same resources.
package openapi

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// Document is an OpenAPI document in its two encodings.
type Document struct {
	JSON     func() ([]byte, error)
	Protobuf func() ([]byte, error)
}

// documents caches documents by the hash of the resources that they describe.
var documents = lru.New[string, *Document](64)

// Hash identifies the document for a list of resources. It changes whenever the document would.
func Hash(release string, resources []*catalog.Resource) string {
	sum := sha256.New()
	fmt.Fprintln(sum, release)
	for _, r := range resources {
		fmt.Fprintln(sum, r.Kind)
		if r.CRD != nil {
			sum.Write(r.CRD.Hash[:])
		}
	}
	return fmt.Sprintf("%X", sum.Sum(nil))
}

func cached(key string, build func() (json.Marshaler, error), toProtobuf func([]byte) ([]byte, error)) *Document {
	if found, ok := documents.Get(key); ok {
		return found
	}
	d := &Document{}
	d.JSON = sync.OnceValues(func() ([]byte, error) {
		document, err := build()
		if err != nil {
			return nil, err
		}
		return document.MarshalJSON()
	})
	d.Protobuf = sync.OnceValues(func() ([]byte, error) {
		data, err := d.JSON()
		if err != nil {
			return nil, err
		}
		return toProtobuf(data)
	})
	documents.Put(key, d, 1)
	return d
}

func info(release string) *spec.Info {
	return &spec.Info{InfoProps: spec.InfoProps{Title: "Kubernetes", Version: release}}
}

// Path returns the URL path of a group version, without the leading slash.
func Path(version schema.GroupVersion) string {
	if version.Group == "" {
		return "api/" + version.Version
	}
	return "apis/" + version.String()
}
