package addon

import (
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// completionDelay is how long a real installation has, after its first CRD, to create its own workloads.
const completionDelay = 3 * time.Second

// Controllers returns the controllers of the add-ons for the home cluster or for a spoke.
func Controllers(c *kube.Cluster, isHome bool) []kube.ControllerSpec {
	specs := []kube.ControllerSpec{{
		Name: installer, Watches: []schema.GroupKind{crdKind},
		New: func(env *kube.Env) kube.Controller { return completer{env: env, cluster: c.Server, isHome: isHome} },
	}}
	for _, a := range table {
		if a.Controllers != nil && (isHome || !a.HomeOnly) {
			specs = append(specs, a.Controllers()...)
		}
	}
	return specs
}

// completer installs the rest of an add-on of which a user has applied only CRDs.
type completer struct {
	env     *kube.Env
	cluster *apiserver.Server
	isHome  bool
}

func (c completer) Observe(change apiserver.Change) {
	crd, _ := change.New.(*apiextensionsv1.CustomResourceDefinition)
	if crd == nil || change.Old != nil || change.Actor == installer {
		return
	}
	switch a, known := ForGroup(crd.Spec.Group); {
	case !known || a.countCRDs(c.env.API.Reader) > 1:
	case a.HomeOnly && !c.isHome:
		c.env.Notice(change.Ref, a.Title+" is modelled only in the home cluster, so nothing reconciles its objects here")
	default:
		c.env.EnqueueAfter(apiserver.Ref{Kind: "AddOn", Name: a.Name}, completionDelay)
	}
}

func (c completer) Reconcile(ref apiserver.Ref) error {
	a, err := Find(ref.Name)
	if err != nil || !a.IsOn(c.env.API.Reader) || a.isDeployed(c.env.API.Reader) {
		return err
	}
	return a.Install(c.cluster)
}
