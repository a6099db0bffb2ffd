package compare

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Kinds is what a cluster serves. Make a new one after any change to a CRD:
// its address tells what was worked out from the old schemas that they have gone.
type Kinds struct {
	// APIVersions are as Helm's .Capabilities has them: "apps/v1" and "apps/v1/Deployment".
	APIVersions []string
	// Digest is the same for the same APIVersions.
	Digest string
}

// KindsOf lists what a cluster serves now.
func KindsOf(cluster apiserver.Reader) *Kinds {
	var versions []string
	for _, resource := range cluster.Resources() {
		version := resource.Kind.GroupVersion().String()
		versions = append(versions, version, version+"/"+resource.Kind.Kind)
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	sum := sha256.Sum256([]byte(strings.Join(versions, " ")))
	return &Kinds{APIVersions: versions, Digest: hex.EncodeToString(sum[:8])}
}
