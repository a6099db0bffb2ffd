package argocd

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// This file has the two experiments that need writes, and so are made in a fork of the world: the dry run of
// what no sync reached, and scaling up as an autoscaler would under load.

func (d *diagnoser) tryInFork() error {
	unsent, scaled := map[*appDiagnosis]map[apiserver.Ref]bool{}, map[*appDiagnosis][]diagnose.Autoscaled{}
	err := d.world.Do(func() error {
		for _, a := range d.compared {
			if refs := a.unsentObjects(); len(refs) > 0 {
				unsent[a] = refs
			}
			if workloads := a.autoscaledWorkloads(); len(workloads) > 0 {
				scaled[a] = workloads
			}
		}
		return nil
	})
	if err != nil || len(unsent)+len(scaled) == 0 {
		return err
	}
	fork, err := d.world.Fork()
	if err != nil {
		return err
	}
	return fork.Do(func() error {
		for _, a := range d.compared {
			if unsent[a] != nil {
				run.CreatePrerequisites(fork, a.app)
			}
		}
		for _, a := range d.compared {
			a.sendAsDryRun(fork, unsent[a])
		}
		for _, a := range d.compared {
			a.scaleUp(fork, scaled[a])
		}
		return nil
	})
}

// unsentObjects returns the objects that the API server has not seen as git has them: those behind a stall or a
// failure, and edits that start no sync, such as one of a hook alone.
func (a *appDiagnosis) unsentObjects() map[apiserver.Ref]bool {
	synced, refused := map[apiserver.Ref]bool{}, map[apiserver.Ref]bool{}
	for _, r := range a.inspection.Resources {
		synced[r.Ref] = r.Sync == api.Synced
	}
	for _, p := range a.app.Problems {
		refused[p.Object] = refused[p.Object] || p.Rule == state.Apply || p.Rule == state.Compare
	}
	unsent := map[apiserver.Ref]bool{}
	for _, o := range a.app.Objects {
		if !refused[o.Ref] && (a.app.Unfinished && !synced[o.Ref] || a.IsEditedAndUnsent(a.app, o)) {
			unsent[o.Ref] = true
		}
	}
	return unsent
}

func (a *appDiagnosis) sendAsDryRun(fork *world.World, unsent map[apiserver.Ref]bool) {
	if len(unsent) == 0 {
		return
	}
	cluster := run.ClusterAt(fork, a.app.Server)
	answers := a.dryRun(fork.ArgoCD.Reconciler, cluster.API, unsent, nil)
	diagnose.AddDryRuns(a.app, unsent, answers, "Argo CD never sends it to the cluster")
}

// autoscaledWorkloads returns those of an app that heals itself.
func (a *appDiagnosis) autoscaledWorkloads() []diagnose.Autoscaled {
	if policy := a.live.Spec.SyncPolicy; !policy.IsAutomated() || !policy.Automated.SelfHeals() {
		return nil
	}
	return slices.DeleteFunc(a.cluster.Autoscaled(a.app), func(w diagnose.Autoscaled) bool { return a.explained[w.Ref] })
}

// scaleUp finds the fights that an idle cluster hides, because an autoscaler at its minimum may agree with git.
func (a *appDiagnosis) scaleUp(fork *world.World, workloads []diagnose.Autoscaled) {
	for _, w := range workloads {
		if run.ClusterAt(fork, a.app.Server).API.Client("kube-controller-manager").SetScale(w.Ref, w.Autoscaler.Spec.MaxReplicas) != nil {
			continue // it was never created, or cannot be scaled
		}
		seen, err := fork.ArgoCD.Reconciler.InspectDifferences(a.app.Ref)
		if err == nil && slices.ContainsFunc(seen.Resources, func(r reconciler.Resource) bool { return r.Ref == w.Ref && r.Sync == api.OutOfSync }) {
			a.app.Problems = append(a.app.Problems, state.Problem{
				Rule: state.FightUnderLoad, Object: w.Ref, Place: w.Place, Field: "spec.replicas", Remedy: replicasRemedy,
				Cause: fmt.Sprintf("selfHeal and HorizontalPodAutoscaler %s will fight over spec.replicas of %s as soon as there is load", w.Autoscaler.Name, state.ShortName(w.Ref)),
			})
		}
	}
}
