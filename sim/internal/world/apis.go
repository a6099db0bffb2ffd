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

func (o Origin) sameAPIs(other Origin) bool {
	return maps.EqualFunc(o.APIs, other.APIs, func(a, b apiserver.APIs) bool { return a.Version == b.Version && slices.Equal(a.Kinds, b.Kinds) })
}
