package assume

import (
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
)

// MayServe reports whether only a guess says that a cluster lacks an API, written as for .Capabilities:
// "monitoring.coreos.com/v1", perhaps followed by a kind.
func (a *Assumer) MayServe(server string, cluster apiserver.Reader, api string) bool {
	parts := strings.Split(api, "/")
	if a.Empty || len(parts) < 2 || !a.isCustom(parts[0]) {
		return false
	}
	if a.Facts(server).KnowsAPI(parts[0] + "/" + parts[1]) {
		return false
	}
	// A chart that finds the group in another version, or the kind, is only choosing between versions.
	return !slices.ContainsFunc(cluster.Resources(), func(r apiserver.Resource) bool {
		return r.Kind.Group == parts[0] && (len(parts) == 2 || r.Kind.Kind == parts[2])
	})
}
