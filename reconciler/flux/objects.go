package flux

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/sops"
)

// Health assesses an object in a cluster by Flux's built-in rules.
func (f *Flux) Health(cluster *apiserver.Server, object apiserver.Ref) Health {
	return health.Checker{}.Check(target.Client{Client: cluster.Client("")}, object, f.env.Now())
}

// Decrypt returns a copy of a manifest with a placeholder for each value that SOPS has encrypted, or nil if the manifest
// is not encrypted. A name that has to be made up depends only on place.
func Decrypt(manifest *unstructured.Unstructured, place string) *unstructured.Unstructured {
	return sops.Decrypt(manifest, place)
}
