package source

import (
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// reconcileBucket stalls a Bucket, so that whatever waits for its artifact says why.
func reconcileBucket(p *pass[*sourcev1.Bucket]) (success, *failure) {
	p.Notice("a Bucket is not modelled, so it never has an artifact")
	err := fetch.Missingf(fetch.NotModelled, p.Object.Spec.BucketName, "gitopsim does not fetch buckets")
	return success{}, fetchFailed(sourcev1.BucketOperationFailedReason, "%w", err).then(stall)
}
