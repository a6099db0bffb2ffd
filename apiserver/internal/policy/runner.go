package policy

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// CRDKind is the kind of a CustomResourceDefinition.
var CRDKind = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}

// Runner is an engine in one cluster. Apart from Waived, it holds only a cache of what the store says.
// Callers of its methods
// must hold the world lock.
type Runner struct {
	Engine
	// Waived lets in the writes that a rule denies. The results are still reported.
	Waived bool

	cluster Cluster
	// restores returns how often the store has been replaced by a snapshot, which no [Change] reports.
	restores func() int

	checked   bool // whether isOn is up to date
	checkedAt int  // the value of restores then
	isOn      bool
	policies  Policies // nil until they are needed
	phases    map[Target]phases
}

// phases says in which phases of admission an engine has rules for a target.
type phases struct{ mutates, validates bool }

// NewRunner returns the runner of an engine. It reads nothing yet.
func NewRunner(engine Engine, cluster Cluster, restores func() int) *Runner {
	return &Runner{Engine: engine, cluster: cluster, restores: restores}
}

// Invalidate must be called for each write to the cluster, before anything reacts to it.
func (r *Runner) Invalidate(kind schema.GroupKind, subresource string) {
	if kind == CRDKind || r.isOn && subresource != "status" && r.IsPolicy(kind) {
		r.checked = false
	}
}

// IsOn reports whether the cluster has the engine's CRDs.
func (r *Runner) IsOn() bool {
	if restores := r.restores(); !r.checked || r.checkedAt != restores {
		r.checked, r.checkedAt, r.policies, r.phases = true, restores, nil, nil
		r.isOn = slices.ContainsFunc(r.InstalledBy, func(kind schema.GroupKind) bool {
			_, served := r.cluster.Resource(kind.WithVersion(""))
			return served
		})
	}
	return r.isOn
}

// Policies returns the engine's current policies.
func (r *Runner) Policies() Policies {
	if r.IsOn(); r.policies == nil {
		r.policies, r.phases = r.Load(r.cluster), map[Target]phases{}
	}
	return r.policies
}

func (r *Runner) phasesFor(target Target) phases {
	if !r.IsOn() {
		return phases{}
	}
	policies := r.Policies()
	known, ok := r.phases[target]
	if !ok {
		known = phases{mutates: policies.MayMutate(target), validates: policies.MayValidate(target)}
		r.phases[target] = known
	}
	return known
}
