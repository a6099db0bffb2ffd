package world

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

var resourceVersions = regexp.MustCompile(`"resourceVersion":"\d*"`)

// Digest sums up the whole journal and every object, apart from their
// resourceVersions, as last published. It needs no turn.
func (w *World) Digest() string {
	view := w.Store.Published()
	head := journal.At(view).Head()
	sum := sha256.New()
	sum.Write(head.Digest[:])
	for _, c := range w.Clusters() {
		reader, seen := c.API.At(view), map[schema.GroupKind]bool{}
		for _, resource := range reader.Resources() {
			kind := resource.Kind.GroupKind()
			if seen[kind] {
				continue
			}
			seen[kind] = true
			for _, object := range reader.List(kind, "") {
				sum.Write(digestible(object))
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// encodings has recent definitions and cluster roles as a digest takes them. Those
// are the bulk of a small world, and worlds of one origin share the very objects.
var encodings = lru.New(256)

func digestible(object apiserver.Object) []byte {
	if known, ok := encodings.Get(object); ok {
		return known.([]byte)
	}
	data, _ := json.Marshal(object) // whatever is stored can be encoded
	data = resourceVersions.ReplaceAll(data, nil)
	if kind := apiserver.RefTo(object).Kind; kind == "CustomResourceDefinition" || strings.HasPrefix(kind, "ClusterRole") {
		encodings.Add(object, data)
	}
	return data
}
