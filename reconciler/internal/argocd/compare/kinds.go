package compare

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
)

// ServedKinds lists the API versions and kinds that a cluster serves. Make a new one after any change to a
// CRD: caches compare the pointer to detect that the schemas may have changed.
type ServedKinds struct {
	// KubeVersion is like "1.37.2".
	KubeVersion string
	// APIVersions has the format of Helm's .Capabilities.APIVersions: "apps/v1" and "apps/v1/Deployment".
	APIVersions []string
	// Hash is a hash of APIVersions.
	Hash string
}

// ListServedKinds returns the kinds that a cluster serves now.
func ListServedKinds(cluster apiserver.Reader) *ServedKinds {
	versions := cluster.APIVersions()
	sum := sha256.Sum256([]byte(strings.Join(versions, " ")))
	return &ServedKinds{KubeVersion: strings.TrimPrefix(cluster.Version(), "v"), APIVersions: versions, Hash: hex.EncodeToString(sum[:8])}
}
