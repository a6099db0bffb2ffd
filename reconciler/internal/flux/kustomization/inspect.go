package kustomization

import (
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/sops"
)

// Desired is what the next pass of a Kustomization would apply. It shares memory with caches, and must not be modified.
type Desired struct {
	// Source is the object whose artifact was built. Every path is relative to the root of that artifact.
	Source   apiserver.Ref
	Revision string
	// Objects are in the order in which they are applied.
	Objects []Object
	// Reads is what the build read, listed or looked for. After a failure, it is what had been read until then.
	Reads filetree.Paths
	// UnsetVariables have neither a value nor a default. They are also known if a source of variables is missing.
	UnsetVariables []string
	Notices        []string
	// Failure is why there are no Objects, or nil.
	Failure *Failure
}

// Object is one desired object.
type Object struct {
	// Unstructured is the object as it was built, decrypted and substituted.
	*unstructured.Unstructured
	// Sent is the object as it is applied: with Flux's labels and commonMetadata, and for a built-in kind without its
	// unknown fields.
	Sent *unstructured.Unstructured
	// File and Line are where the object most likely came from, if that is known.
	File string
	Line int
}

// HasCiphertext reports whether the object has values that SOPS has encrypted and that are not decrypted.
func (o Object) HasCiphertext() bool { return sops.HasCiphertext(o.Unstructured) }

// HasPlaceholders reports whether the object has placeholders for decrypted values, of its own or from variables.
func (o Object) HasPlaceholders() bool { return hasPlaceholder(ssa.NewManifest(o.Unstructured)) }

// Desired builds a Kustomization from its source's current artifact, even if it is suspended or waiting. It changes
// nothing, but may release the world lock.
func (c *Controller) Desired(ref apiserver.Ref) Desired {
	desired, built := c.desired(ref)
	for i, m := range built.objects {
		desired.Objects = append(desired.Objects, Object{m.Object, built.manifests[i].Object, m.File, m.Line})
	}
	return desired
}

func (c *Controller) desired(ref apiserver.Ref) (Desired, *built) {
	k, err := controller.Get[*kustomizev1.Kustomization](c.env, ref)
	if err != nil {
		return Desired{Failure: newFailure(GetSource, err)}, &built{}
	}
	source, err := c.source(k)
	if err != nil {
		return Desired{Source: sourceOf(k), Failure: newFailure(GetSource, err)}, &built{}
	}
	step, result := Fetch, &built{}
	dir, err := c.open(k, source)
	if err == nil {
		step = Build
		result, err = c.build(k, dir)
	} else if dir.Files != nil {
		result.reads = dir.Files.Log().Paths()
	}
	desired := Desired{Source: source.Ref, Revision: source.Artifact.Revision, Reads: result.reads, UnsetVariables: result.unset, Notices: result.notices}
	if err != nil {
		desired.Failure = newFailure(step, err)
		desired.Failure.Revision = desired.Revision
	}
	return desired, result
}

// DryRunResult is the API server's answer for one desired object.
type DryRunResult struct {
	Ref apiserver.Ref
	// Err and Failure are nil if the object is accepted. Err wraps the API server's error.
	Err     error
	Failure *Failure
}

// DryRun sends the wanted ones of a Kustomization's desired objects as a pass would, but only as dry runs. An object
// that has opted out of being applied has no result. Like a pass, DryRun may create a spoke and release the world lock.
func (c *Controller) DryRun(ref apiserver.Ref, wanted func(apiserver.Ref) bool) ([]DryRunResult, error) {
	_, built := c.desired(ref)
	k, err := controller.Get[*kustomizev1.Kustomization](c.env, ref)
	if err != nil {
		return nil, err
	}
	client, err := target.Connect(c.env.Home, c.env.Host, controller.KustomizeController.Name, c.targetOf(k))
	if err != nil {
		return nil, err
	}
	var results []DryRunResult
	for _, m := range built.manifests {
		result := DryRunResult{Ref: m.Ref}
		if resource, err := client.Find(m.Ref, ""); err == nil && !resource.Namespaced {
			result.Ref.Namespace = ""
		}
		if !wanted(result.Ref) || ssa.IsSkipped(m.Object, client.Get(result.Ref)) {
			continue
		}
		if _, result.Err = ssa.DryRun(client, m); result.Err != nil {
			result.Failure = newFailure(Apply, errorIn(m, newFailure(Apply, result.Err).Cause, result.Err))
		}
		results = append(results, result)
	}
	return results, nil
}

// Destination returns the address of the cluster that a Kustomization deploys to, or "" if that cannot be told.
func (c *Controller) Destination(ref apiserver.Ref) string {
	k, err := controller.Get[*kustomizev1.Kustomization](c.env, ref)
	if err != nil {
		return ""
	}
	server, _ := target.Server(c.env.Home.Reader, c.targetOf(k)) // it is empty after an error
	return server
}

// Health assesses an object in a Kustomization's cluster, by that Kustomization's healthCheckExprs.
func (c *Controller) Health(ref, object apiserver.Ref) health.Result {
	cluster := c.env.Host.FindCluster(c.Destination(ref))
	k, err := controller.Get[*kustomizev1.Kustomization](c.env, ref)
	if err != nil || cluster == nil {
		return health.Result{Ref: object, Status: health.NotFound}
	}
	checker, err := c.checkerFor(k)
	if err != nil {
		return health.Result{Ref: object, Status: health.Unknown, Error: err.Error()}
	}
	return checker.Check(target.Client{Client: cluster.Client(controller.KustomizeController.Name)}, object, c.env.Now())
}
