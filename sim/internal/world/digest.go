package world

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

var resourceVersions = regexp.MustCompile(`"resourceVersion":"\d*"`)

// Digest returns a hash of the whole journal and of every object, apart from resourceVersions, as last published.
// It does not need the world lock.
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
				sum.Write(cachedDigestInput(object))
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// digestInputs caches the encoded form of recent CRDs, ClusterRoles and ClusterRoleBindings. They are most of
// a small world, and worlds that were copied from one template share the same pointers to them.
var digestInputs = lru.New[apiserver.Object, []byte](256)

func cachedDigestInput(object apiserver.Object) []byte {
	kind := apiserver.RefTo(object).Kind
	cacheable := kind == "CustomResourceDefinition" || strings.HasPrefix(kind, "ClusterRole")
	if !cacheable || !shortcuts.Enabled() {
		return digestInput(object)
	}
	data, ok := digestInputs.Get(object)
	if !ok {
		data = digestInput(object)
		digestInputs.Put(object, data, 1)
	}
	return data
}

func digestInput(object apiserver.Object) []byte {
	data, _ := json.Marshal(object) // every stored object can be encoded
	return resourceVersions.ReplaceAll(data, nil)
}
