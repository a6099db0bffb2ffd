package kustomization

import (
	"errors"
	"fmt"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/acl"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/dependency"
)

// These times decide what Kustomizations see of each other when one commit wakes them together. A dependent finds that
// its dependency still has the old revision, and waits for its own retry. A parent that checks health finds its child
// in progress.
const (
	// announceTime is when a pass first writes its status.
	announceTime = 10 * time.Millisecond
	// applyTime is when it applies its objects.
	applyTime = 100 * time.Millisecond
)

// originAnnotation names the git revision that an OCI artifact was made from.
const originAnnotation = "org.opencontainers.image.revision"

// checkPreconditions lets a pass go on if its source has an artifact and its dependencies are ready.
func (p *pass) checkPreconditions() controller.Result {
	k := p.Object
	if decryption := k.Spec.Decryption; decryption != nil && decryption.ServiceAccountName != "" && !p.flags.Gates[controller.ObjectLevelWorkloadIdentity] {
		err := fmt.Errorf("to use spec.decryption.serviceAccountName for decryption authentication please enable the %s feature gate in the controller", controller.ObjectLevelWorkloadIdentity)
		return p.stall(GetSource, meta.FeatureGateDisabledReason, &causeError{cause: ForbiddenByFlags, error: err})
	}
	source, err := p.controller.source(k)
	if err != nil {
		return p.awaitSource(err)
	}
	p.State.Revision, p.State.OriginRevision = source.Artifact.Revision, source.Artifact.Metadata[originAnnotation]
	if len(k.Spec.DependsOn) > 0 {
		options := dependency.Options{UpToDate: p.hasSameRevision, Skip: p.controller.skipWait(p.Ref), AdditiveExpr: p.flags.Gates[controller.AdditiveCELDependencyCheck]}
		if err := dependency.Check(p.Home.Reader, k, k.Spec.DependsOn, options); err != nil {
			return p.awaitDependency(err)
		}
		p.Info("All dependencies are ready, proceeding with reconciliation")
	}
	// Only a Ready condition from an older revision could mislead anyone until the apply.
	if p.State.Step = Fetch; controller.IsReady(k) && k.Status.LastAppliedRevision != p.State.Revision {
		p.State.Step = announce
		return controller.Wait(announceTime)
	}
	return controller.Wait(applyTime)
}

func (p *pass) markFetching() {
	p.State.Step = Fetch
	p.MarkUnknown(meta.ReadyCondition, meta.ProgressingReason, "Reconciliation in progress")
	p.startStep("Fetching manifests")
}

// source returns a Kustomization's source, if that has an artifact.
func (c *Controller) source(k *kustomizev1.Kustomization) (*controller.Source, error) {
	ref, flags := sourceOf(k), c.flags()
	if flags.NoCrossNamespaceRefs && ref.Namespace != k.Namespace {
		err := fmt.Errorf("can't access '%s/%s/%s', cross-namespace references have been blocked", ref.Kind, ref.Namespace, ref.Name)
		return nil, &causeError{cause: ForbiddenByFlags, object: ref, error: err}
	}
	source, err := c.env.Source(ref)
	switch {
	case err != nil:
		return nil, &causeError{cause: SourceNotFound, object: ref, error: err}
	case source.Artifact == nil:
		return nil, &causeError{cause: NoArtifact, object: ref, error: fmt.Errorf("Source artifact not found, retrying in %s", flags.RequeueDependency)}
	}
	return source, nil
}

func (p *pass) awaitSource(err error) controller.Result {
	cause := newFailure(GetSource, err).Cause
	if cause == ForbiddenByFlags {
		return p.stall(GetSource, acl.AccessDeniedReason, err)
	}
	p.markFailed(GetSource, failureReasons[GetSource], err)
	p.state.Waiting = waitingFor(GetSource, sourceOf(p.Object))
	if cause == NoArtifact {
		p.Info(err.Error())
		return controller.Retry(p.flags.RequeueDependency)
	}
	p.Info(fmt.Sprintf("Source '%s' not found", p.Object.Spec.SourceRef.String()))
	return controller.Retry(p.Object.GetRetryInterval())
}

// hasSameRevision reports whether a dependency that has the pass's source has applied the pass's revision.
func (p *pass) hasSameRevision(ref apiserver.Ref) bool {
	other, err := controller.Get[*kustomizev1.Kustomization](p.Env, ref)
	return err != nil || sourceOf(other) != sourceOf(p.Object) || other.Status.LastAppliedRevision == p.State.Revision
}

func (p *pass) awaitDependency(err error) controller.Result {
	unmet, _ := errors.AsType[*dependency.Error](err)
	if unmet.Problem == dependency.ExprInvalid {
		return p.stallOnExpression(CheckDependencies, err)
	}
	p.markFailed(CheckDependencies, failureReasons[CheckDependencies], err)
	p.state.Waiting = waitingFor(CheckDependencies, unmet.Dependency)
	message := fmt.Sprintf("Dependencies do not meet ready condition, retrying in %s", p.flags.RequeueDependency)
	p.Info(message)
	p.event(corev1.EventTypeNormal, message)
	return controller.Retry(p.flags.RequeueDependency)
}
