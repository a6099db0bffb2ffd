package flux

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/crd"
)

const (
	// Version is the release of Flux that is modelled.
	Version = crd.FluxVersion
	// Namespace is where Flux's controllers run.
	Namespace = crd.Namespace
)

// CRDs returns Flux's CRDs. They are shared, so copy a CRD before changing it.
func CRDs() []*apiextensionsv1.CustomResourceDefinition { return crd.All() }

// Labels returns the labels of the objects that belong to one of Flux's controllers. The flux command finds an
// installation by them.
func Labels(controller string) map[string]string { return crd.Labels(controller) }
