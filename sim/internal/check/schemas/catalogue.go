// Package schemas finds the schemas of custom resources in catalogues of JSON schemas, such as those that are made
// for kubeconform, and turns them into the form that a CRD has.
package schemas

import (
	"fmt"
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/download"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

// Catalogues looks in several locations, in order. It is safe for concurrent use, and reads each schema once. A nil
// value has no schemas.
type Catalogues struct {
	Locations []Location
	// Files has the locations that are folders.
	Files *checkout.Revision
	// Download returns nothing for a file that does not exist.
	Download func(url string) ([]byte, error)

	found sync.Map // from a kind to the function that returns its Schema
}

// Schema is what the catalogues have for a kind in one version. The zero value means that they lack it.
type Schema struct {
	// Source is the file's path or URL.
	Source string
	// OpenAPI is a CRD's openAPIV3Schema. It is shared, so copy it before changing it.
	OpenAPI map[string]any
	// Err says why a file could not be read or used.
	Err error
}

// validKind keeps a manifest's apiVersion and kind from leading out of a catalogue.
var validKind = regexp.MustCompile(`^([a-z0-9-]+\.)+[a-z0-9-]+ [a-z0-9-]+ [A-Za-z0-9-]+$`)

// Find returns the first schema of a kind.
func (c *Catalogues) Find(kind schema.GroupVersionKind) Schema {
	if c == nil || !validKind.MatchString(kind.Group+" "+kind.Version+" "+kind.Kind) {
		return Schema{}
	}
	find, _ := c.found.LoadOrStore(kind, sync.OnceValue(func() Schema { return c.search(kind) }))
	return find.(func() Schema)()
}

func (c *Catalogues) search(kind schema.GroupVersionKind) Schema {
	for _, location := range c.Locations {
		name := location.fileOf(kind)
		found := Schema{Source: download.Redact(name)}
		var text []byte
		switch {
		case location.IsURL():
			if text, found.Err = c.Download(name); found.Err == nil && len(text) == 0 {
				continue
			}
		case c.Files.Has(name):
			text, found.Err = c.Files.Read(name)
		default:
			continue
		}
		if found.Err != nil {
			return found
		}
		if found.OpenAPI, found.Err = fromJSONSchema(text); found.Err != nil {
			found.Err = fmt.Errorf("%s: %w", found.Source, found.Err)
		}
		return found
	}
	return Schema{}
}
