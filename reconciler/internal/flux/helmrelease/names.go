package helmrelease

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

const (
	maxReleaseNameLength = 53
	shortHashLength      = 12
)

// releaseName returns the name under which Helm stores a release. A name that is too long for Helm ends in a hash.
func releaseName(hr *helmv2.HelmRelease) string {
	name := hr.GetReleaseName()
	if len(name) <= maxReleaseNameLength {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return name[:maxReleaseNameLength-shortHashLength-1] + "-" + hex.EncodeToString(sum[:])[:shortHashLength]
}

// postRenderDigests returns the digests of postRenderers and of commonMetadata. That of an absent field is empty.
func postRenderDigests(spec helmv2.HelmReleaseSpec) (postRenderers, commonMetadata string) {
	digest := func(field any) string {
		hash := sha256.New()
		_ = json.NewEncoder(hash).Encode(field) // it was decoded from JSON
		return fmt.Sprintf("sha256:%x", hash.Sum(nil))
	}
	if spec.PostRenderers != nil {
		postRenderers = digest(spec.PostRenderers)
	}
	if spec.CommonMetadata != nil {
		commonMetadata = digest(spec.CommonMetadata)
	}
	return postRenderers, commonMetadata
}

// describe returns a revision as in "shop/web.v2 with chart web@1.0.0".
func describe(revision *helmv2.Snapshot) string {
	return revision.FullReleaseName() + " with chart " + revision.VersionedChartName()
}
