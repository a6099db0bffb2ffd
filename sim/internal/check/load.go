package check

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/judge"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// scaled is a workload to which both git and an autoscaler give a number of replicas.
type scaled struct {
	app      *survey.App
	server   string
	manifest survey.Object
	hpa      *autoscalingv2.HorizontalPodAutoscaler
}

// warnOfLoad finds the fights that an idle cluster hides: an autoscaler at its minimum may agree
// with git. In a fork of the world, each scales up as it would under load, to see whether Argo CD objects.
func (r *rehearsal) warnOfLoad(a *act, apps []report.App) error {
	var all []scaled
	if err := r.stage.World.Loop.Do(func() { all = r.scaledIn(a) }); err != nil || len(all) == 0 {
		return err
	}
	fork, err := r.stage.World.Fork()
	if err != nil {
		return err
	}
	return fork.Loop.Do(func() {
		for _, s := range all {
			entry, object := find(apps, s.app.Ref.Kind, judge.Name(a.survey, s.app.Ref)), s.manifest.Ref.String()
			if entry == nil || slices.ContainsFunc(entry.Findings, func(f report.Finding) bool { return f.Object == object }) || !s.healed(fork) {
				continue
			}
			entry.Findings = append(entry.Findings, report.Finding{
				Rule: "fight-under-load", Object: object, Place: s.manifest.Place, Remedy: judge.RemedyForReplicas,
				Cause: fmt.Sprintf("selfHeal and HorizontalPodAutoscaler %s will fight over spec.replicas of %s %s as soon as there is load",
					s.hpa.Name, s.manifest.Ref.Kind, s.manifest.Ref.Name),
			})
		}
	})
}

// scaledIn returns those of the apps that heal themselves. It needs the turn.
func (r *rehearsal) scaledIn(a *act) (all []scaled) {
	for _, app := range a.survey.Apps {
		if app.Application == nil || !app.Application.Spec.SyncPolicy.IsAutomated() || !app.Application.Spec.SyncPolicy.Automated.SelfHeals() {
			continue
		}
		cluster := r.stage.Cluster(a.setup.Server(app.Application))
		for _, o := range app.Objects {
			replicas, given, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
			if !given || cluster == nil {
				continue
			}
			for _, hpa := range kube.OfType[*autoscalingv2.HorizontalPodAutoscaler](cluster.API.List(kube.HorizontalPodAutoscaler, o.Ref.Namespace)) {
				target := hpa.Spec.ScaleTargetRef
				ref := apiserver.RefIn(schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind(), hpa.Namespace, target.Name)
				if ref == o.Ref && replicas > 0 && int64(hpa.Spec.MaxReplicas) > replicas { // at zero, an autoscaler rests
					all = append(all, scaled{app, cluster.Server, o, hpa})
				}
			}
		}
	}
	return all
}

// healed scales the workload up, and reports whether that puts it out of sync. It needs the turn.
func (s scaled) healed(w *world.World) bool {
	for _, cluster := range w.Clusters() {
		if cluster.Server == s.server && cluster.API.Client("kube-controller-manager").SetScale(s.manifest.Ref, s.hpa.Spec.MaxReplicas) != nil {
			return false // it was never created, or cannot be scaled
		}
	}
	seen, err := w.ArgoCD.Reconciler.Inspect(s.app.Ref)
	return err == nil && slices.ContainsFunc(seen.Resources, func(r reconciler.Resource) bool { return r.Ref == s.manifest.Ref && r.Sync == api.OutOfSync })
}
