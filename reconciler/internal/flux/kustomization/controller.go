// Package kustomization behaves as Flux's kustomize-controller does. A pass of a Kustomization builds a directory of its
// source, applies the objects, prunes those that have left it, and waits for them to become healthy.
package kustomization

import (
	"cmp"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/dependency"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

const workers = 4

// Controller reconciles Kustomizations. The caller of its methods must hold the world lock.
type Controller struct{ env *controller.Env }

// New registers the controller with an installation of Flux. It writes nothing.
func New(env *controller.Env) *Controller {
	c := &Controller{env}
	controller.Register(env, controller.Kind[*kustomizev1.Kustomization, progress]{
		GroupKind: controller.Kustomization, Component: controller.KustomizeController, Workers: workers,
		Reconcile:  func(p *runtimePass) controller.Result { return newPass(c, p).run((*pass).reconcile) },
		Finalize:   func(p *runtimePass) controller.Result { return newPass(c, p).run((*pass).finalize) },
		Finish:     func(p *runtimePass, result controller.Result) { newPass(c, p).finish(result) },
		References: references, UpToDate: hasAttempted,
		DependsOn: func(k *kustomizev1.Kustomization) []apiserver.Ref { return dependency.Refs(refTo(k), k.Spec.DependsOn) },
	})
	return c
}

func refTo(k *kustomizev1.Kustomization) apiserver.Ref {
	return apiserver.RefIn(controller.Kustomization, k.Namespace, k.Name)
}

func sourceOf(k *kustomizev1.Kustomization) apiserver.Ref {
	ref := k.Spec.SourceRef
	return controller.SourceRef(ref.Kind, cmp.Or(ref.Namespace, k.Namespace), ref.Name)
}

// references lists the source, and the ConfigMaps and Secrets, that a Kustomization refers to.
func references(k *kustomizev1.Kustomization) []apiserver.Ref {
	refs := []apiserver.Ref{sourceOf(k)}
	add := func(kind, name string) {
		refs = append(refs, apiserver.Ref{Kind: kind, Namespace: k.Namespace, Name: name})
	}
	if decryption := k.Spec.Decryption; decryption != nil && decryption.SecretRef != nil {
		add("Secret", decryption.SecretRef.Name)
	}
	if config := k.Spec.KubeConfig; config != nil && config.SecretRef != nil {
		add("Secret", config.SecretRef.Name)
	} else if config != nil && config.ConfigMapRef != nil {
		add("ConfigMap", config.ConfigMapRef.Name)
	}
	if k.Spec.PostBuild != nil {
		for _, from := range k.Spec.PostBuild.SubstituteFrom {
			add(from.Kind, from.Name)
		}
	}
	return refs
}

// hasAttempted reports whether a Kustomization has applied an artifact's revision, or is still trying to.
func hasAttempted(k *kustomizev1.Kustomization, artifact *meta.Artifact) bool {
	return (controller.IsReady(k) || controller.IsTrue(k, meta.ReconcilingCondition)) && artifact.HasRevision(k.Status.LastAttemptedRevision)
}

func (c *Controller) flags() controller.Flags { return c.env.Flags(controller.KustomizeController) }

func (c *Controller) targetOf(k *kustomizev1.Kustomization) target.Spec {
	account := cmp.Or(k.Spec.ServiceAccountName, c.flags().DefaultServiceAccount)
	return target.Spec{Namespace: k.Namespace, ServiceAccountName: account, KubeConfig: k.Spec.KubeConfig}
}

// skipWait returns the test of whether a Kustomization need not wait for an object, or nil.
func (c *Controller) skipWait(waiter apiserver.Ref) func(apiserver.Ref) bool {
	if c.env.SkipWait == nil {
		return nil
	}
	return func(awaited apiserver.Ref) bool { return c.env.SkipWait(waiter, awaited) }
}

func (c *Controller) checkerFor(k *kustomizev1.Kustomization) (health.Checker, error) {
	checker, err := health.NewChecker(k.Spec.HealthCheckExprs)
	checker.Skip = c.skipWait(refTo(k))
	return checker, err
}
