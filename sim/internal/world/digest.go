package world

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"

	"k8s.io/apimachinery/pkg/runtime/schema"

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
				data, _ := json.Marshal(object) // whatever is stored can be encoded
				sum.Write(resourceVersions.ReplaceAll(data, nil))
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
