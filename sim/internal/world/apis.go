package world

import (
	"maps"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
)

func (o Origin) apisOf(id clusterID) apiserver.APIs {
	for _, key := range []string{id.Name, id.Server} {
		if apis, found := o.APIs[key]; found {
			return apis
		}
	}
	return o.APIs[""]
}

// sameCluster reports whether two origins have the same Kubernetes version and the same facts.
func (o Origin) sameCluster(other Origin) bool {
	return o.FactsDigest == other.FactsDigest && maps.EqualFunc(o.APIs, other.APIs, func(a, b apiserver.APIs) bool { return a.Version == b.Version && slices.Equal(a.Kinds, b.Kinds) })
}
