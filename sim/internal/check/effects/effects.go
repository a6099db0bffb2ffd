// Package effects records what a change does on its way: what is created, updated,
// replaced and pruned, which workloads restart, and how far their availability dips.
package effects

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Recorder hears every write of an act.
type Recorder struct {
	deeds map[located]*deed
	// Losses are the deletions that may take data with them, in order.
	Losses []Loss
}

type located struct {
	server string
	ref    apiserver.Ref
}

type deed struct {
	created, updated, deleted, restarted bool
	dip                                  *report.Dip
}

// Loss is the deletion of a claim, a namespace or a StatefulSet.
type Loss struct {
	Server string
	Ref    apiserver.Ref
	Actor  string
}

// Hear is for the world's Watch.
func (r *Recorder) Hear(cluster *world.Cluster, change apiserver.Change) {
	before, after := workloadOf(change.Old), workloadOf(change.New)
	going := change.Old != nil && change.Old.GetDeletionTimestamp() == nil && (change.New == nil || change.New.GetDeletionTimestamp() != nil)
	bySync := change.Actor == "argocd-controller"
	if !bySync && !going && before.template == nil || change.Ref.Kind == "Event" {
		return
	}
	key := located{cluster.Server, change.Ref}
	if r.deeds == nil {
		r.deeds = map[located]*deed{}
	}
	if r.deeds[key] == nil {
		r.deeds[key] = &deed{}
	}
	d := r.deeds[key]
	if going && !d.deleted && !d.created && holdsData(change.Old) {
		r.Losses = append(r.Losses, Loss{cluster.Server, change.Ref, change.Actor})
	}
	d.created, d.deleted = d.created || change.Old == nil, d.deleted || going
	d.updated = d.updated || bySync && change.Old != nil
	d.restarted = d.restarted || before.template != nil && after.template != nil && !equality.Semantic.DeepEqual(before.template, after.template)
	if d.dip == nil && before.template != nil && !d.created {
		d.dip = &report.Dip{Object: change.Ref.String(), Before: before.available, Lowest: before.available}
	}
	if d.dip != nil {
		d.dip.Lowest, d.dip.After = min(d.dip.Lowest, after.available), after.available
	}
}

func holdsData(object apiserver.Object) bool {
	ref := apiserver.RefTo(object)
	owners := object.GetOwnerReferences()
	ephemeral := len(owners) > 0 && owners[0].Kind == "Pod"
	return slices.Contains([]string{"PersistentVolumeClaim", "Namespace", "StatefulSet.apps"}, ref.GroupKind().String()) && !ephemeral
}

type workload struct {
	template  any
	available int32
}

func workloadOf(object apiserver.Object) workload {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return workload{&o.Spec.Template, o.Status.AvailableReplicas}
	case *appsv1.StatefulSet:
		return workload{&o.Spec.Template, o.Status.AvailableReplicas}
	case *appsv1.DaemonSet:
		return workload{&o.Spec.Template, o.Status.NumberAvailable}
	}
	return workload{}
}

func (r *Recorder) deedOf(server string, ref apiserver.Ref) deed {
	d := r.deeds[located{server, ref}]
	if ref.Namespace = ""; d == nil { // its kind may have turned out to have no namespace
		d = r.deeds[located{server, ref}]
	}
	return *cmp.Or(d, &deed{})
}

// Describe fills in an app's plan, restarts and dips. Either survey's app may be nil. Diffs are made only if asked for.
func (r *Recorder) Describe(app *report.App, server string, before, after *survey.App, diffs bool) {
	old, now := byRef(before), byRef(after)
	synced := false
	var hooks []report.Step
	for _, ref := range union(before, after) {
		d, o := r.deedOf(server, ref), cmp.Or(now[ref], old[ref])
		step := stepFor(o)
		if diffs {
			step.Diff = diff(old[ref], now[ref])
		}
		if d.dip != nil && (d.restarted || d.created && d.deleted) { // without a dip, it was not there before
			app.Restarts = append(app.Restarts, ref.String())
		}
		if d.dip != nil && d.dip.Lowest < d.dip.Before && now[ref] != nil {
			app.Dips = append(app.Dips, *d.dip)
		}
		if step.Action == report.RunHook && now[ref] != nil {
			hooks = append(hooks, r.ran(step, server, o))
			continue
		}
		if step.Action = d.action(step.Diff != ""); step.Action == report.Blocked && now[ref] == nil {
			step.Action = report.Kept
		}
		if step.Action == report.Blocked && app.Verdict == report.Converges {
			step.Note = "Argo CD sees no difference to sync"
		}
		if step.Action != "" {
			app.Plan, synced = append(app.Plan, step), true
		}
	}
	for _, step := range hooks {
		if step.Action == report.Blocked && app.Verdict == report.Converges && !synced {
			step.Note = "an edit of hooks alone starts no sync"
		}
		if step.Action == report.RunHook && synced || step.Diff != "" {
			app.Plan = append(app.Plan, step)
		}
	}
	phases := []string{"PreSync", "Sync", "PostSync", "SyncFail", "PreDelete", "PostDelete"}
	slices.SortStableFunc(app.Plan, func(a, b report.Step) int {
		return cmp.Or(cmp.Compare(slices.Index(phases, a.Phase), slices.Index(phases, b.Phase)), cmp.Compare(a.Wave, b.Wave))
	})
}

func (d deed) action(differs bool) report.Action {
	switch {
	case d.deleted && d.created && differs:
		return report.Replace
	case d.deleted && !d.created && differs:
		return report.Prune
	case d.created && (differs || !d.deleted):
		return report.Create
	case d.updated && differs:
		return report.Update
	case differs:
		return report.Blocked
	}
	return ""
}

// ran marks a hook that was never created.
func (r *Recorder) ran(step report.Step, server string, hook *survey.Object) report.Step {
	ran := r.deedOf(server, hook.Ref).created
	if prefix := hook.GetGenerateName(); hook.Ref.Name == "" {
		for key, d := range r.deeds {
			ran = ran || d.created && key.ref.Kind == hook.Ref.Kind && key.ref.Namespace == hook.Ref.Namespace && strings.HasPrefix(key.ref.Name, prefix)
		}
	}
	if !ran {
		step.Action = report.Blocked
	}
	return step
}

// nameOf tells apart the hooks whose names are generated.
func nameOf(o *survey.Object) apiserver.Ref {
	ref := o.Ref
	ref.Name = cmp.Or(ref.Name, o.GetGenerateName()+"*")
	return ref
}

func byRef(app *survey.App) map[apiserver.Ref]*survey.Object {
	objects := map[apiserver.Ref]*survey.Object{}
	if app != nil {
		for i := range app.Objects {
			objects[nameOf(&app.Objects[i])] = &app.Objects[i]
		}
	}
	return objects
}

func union(before, after *survey.App) (refs []apiserver.Ref) {
	seen := map[apiserver.Ref]bool{}
	for _, app := range []*survey.App{after, before} {
		for i := 0; app != nil && i < len(app.Objects); i++ {
			if ref := nameOf(&app.Objects[i]); !seen[ref] {
				seen[ref], refs = true, append(refs, ref)
			}
		}
	}
	return refs
}

func stepFor(o *survey.Object) report.Step {
	step := report.Step{Phase: string(api.PhaseSync), Object: nameOf(o).String()}
	var hooks []api.HookType
	if step.Wave, hooks = reconciler.WaveAndHooks(o.Unstructured); len(hooks) > 0 {
		step.Phase, step.Action = string(hooks[0]), report.RunHook
	}
	return step
}
