package kustomization

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// termination is the wait of the deletion policy WaitForTermination.
type termination struct {
	// Server is the target cluster. The kubeConfig's Secret may be among the deleted objects.
	Server   string          `json:"server"`
	Objects  []apiserver.Ref `json:"objects"`
	Deadline time.Time       `json:"deadline"`
}

// deletesObjects reports whether deleting a Kustomization deletes its inventory.
func deletesObjects(k *kustomizev1.Kustomization) bool {
	switch k.GetDeletionPolicy() {
	case kustomizev1.DeletionPolicyMirrorPrune:
		return k.Spec.Prune && !k.Spec.Suspend
	case kustomizev1.DeletionPolicyDelete, kustomizev1.DeletionPolicyWaitForTermination:
		return !k.Spec.Suspend
	}
	return false
}

// finalize runs or continues the pass of a Kustomization that is being deleted.
func (p *pass) finalize() controller.Result {
	k := p.Object
	p.State.Revision, p.State.OriginRevision = k.Status.LastAppliedRevision, k.Status.LastAppliedOriginRevision
	if p.State.Termination != nil {
		return p.pollTermination()
	}
	entries := staleEntries(k.Status.Inventory, nil)
	if len(entries) == 0 || !deletesObjects(k) {
		return controller.Done()
	}
	if !target.AccountExists(p.Home.Reader, p.controller.targetOf(k)) {
		p.reportOrphans(entries)
		return controller.Done()
	}
	if err := p.connect(); err != nil {
		return p.retryDeletion(Connect, err)
	}
	changes, err := ssa.DeleteAll(p.target, p.Ref, entries)
	if err != nil {
		p.event(corev1.EventTypeWarning, "pruning for deleted resource failed")
		return p.retryDeletion(Prune, err)
	}
	p.event(corev1.EventTypeNormal, changes.String())
	if k.GetDeletionPolicy() != kustomizev1.DeletionPolicyWaitForTermination {
		return controller.Done()
	}
	p.State.Termination = &termination{p.target.Server, changes.Without(ssa.Skipped).Refs(), p.Now().Add(k.GetTimeout())}
	return p.pollTermination()
}

// retryDeletion leaves the conditions as they are, so only the log shows the error.
func (p *pass) retryDeletion(step Step, err error) controller.Result {
	p.Fail(err)
	p.state.Failure = newFailure(step, err)
	return controller.Backoff(err)
}

func (p *pass) reportOrphans(entries []ssa.Entry) {
	slices.SortFunc(entries, func(a, b ssa.Entry) int { return ssa.Compare(a.Ref, b.Ref) })
	lines := []string{"unable to prune objects: "}
	for _, entry := range entries {
		lines = append(lines, health.Name(entry.Ref))
	}
	message := strings.Join(lines, "\n")
	p.Error(errors.New("skipping pruning, failed to find account to impersonate"), message)
	p.event(corev1.EventTypeWarning, message)
}

func (p *pass) pollTermination() controller.Result {
	wait, cluster := p.State.Termination, p.Home
	if wait.Server != target.HomeServer {
		cluster = p.Host.FindCluster(wait.Server)
	}
	wait.Objects = slices.DeleteFunc(wait.Objects, func(ref apiserver.Ref) bool { return cluster.Get(ref) == nil })
	left := wait.Deadline.Sub(p.Now())
	switch {
	case len(wait.Objects) == 0:
		return controller.Done()
	case left > 0:
		p.state.Waiting = waitingForDeletion(Prune, wait.Objects)
		p.state.Waiting.Deadline = wait.Deadline
		return controller.Wait(min(ssa.PollInterval, left))
	}
	const message = "failed to wait for resources termination"
	p.Error(fmt.Errorf("%s termination timeout: %w", health.Name(wait.Objects[0]), context.DeadlineExceeded), message)
	p.event(corev1.EventTypeWarning, message)
	return controller.Done()
}
