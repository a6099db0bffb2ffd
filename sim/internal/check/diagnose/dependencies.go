package diagnose

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
)

// MissingDependencies finds the workloads that look well only because their pods started before something
// went, or have yet to start. The function events describes what happened to some objects.
func (c Cluster) MissingDependencies(app *state.App, pending Pending, events func(...apiserver.Ref) []string) (problems []state.Problem) {
	for _, o := range app.Objects {
		finished := c.Objects.Get(o.Ref) != nil && (o.Ref.Kind == "Job" || o.Ref.Kind == "Pod")
		if o.Pod == nil || o.Idle() || finished || o.Hook != "" && !app.Unfinished && !c.IsEditedAndUnsent(app, o) {
			continue
		}
		missing := c.BrokenDependencies(app, o)
		if c.Verdict(app) == report.Converges && o.Hook == "" && len(missing) == 0 {
			missing = append(missing, c.MissingDependency(app, o, pending)) // such as one that another app fails to deploy
		}
		for _, why := range missing {
			p := why.Complete(state.Problem{Rule: state.MissingDependency, Object: o.Ref, Place: o.Place}, state.ShortName(o.Ref)+" cannot start its next pod")
			if why.Text != "" && !slices.ContainsFunc(slices.Concat(app.Problems, problems), p.Same) {
				p.Events = events(why.Related)
				problems = append(problems, p)
			}
		}
	}
	return problems
}

// MissingDependency explains the first thing that a workload's pods need and that the cluster lacks. The
// explanation is empty if they lack nothing.
func (c Cluster) MissingDependency(app *state.App, workload state.Object, pending Pending) Explanation {
	for _, need := range assume.PodDependencies(workload) {
		if why := c.explainDependency(app, need, pending); why.Text != "" {
			return why
		}
	}
	return Explanation{}
}

// BrokenDependencies explains each thing that a workload's pods need, and that they would lack even if every
// sync had finished. It serves for a workload that the sync has not reached.
func (c Cluster) BrokenDependencies(app *state.App, workload state.Object) (all []Explanation) {
	for _, need := range assume.PodDependencies(workload) {
		key := c.Key(need.Ref)
		if desired := c.Snapshot.Desired(key); len(desired) > 0 {
			if i := slices.IndexFunc(need.Keys, func(key string) bool { return !manifestHasKey(desired[len(desired)-1].Object, key) }); i >= 0 {
				all = append(all, missingKey(need.Ref, need.Keys[i]))
			}
			continue
		}
		// What leaves git is still there only because the sync has not got as far as pruning it.
		pruned := slices.ContainsFunc(c.Base.Desired(key), func(old state.Desired) bool { return c.Snapshot.App(old.App.Ref).WouldPrune(old.Object) })
		if live := c.Objects.Get(need.Ref); pruned || (live == nil || live.GetDeletionTimestamp() != nil) && !c.Awaited(key) {
			all = append(all, c.missingObject(app, need.Ref))
		} else if live != nil {
			if i := slices.IndexFunc(need.Keys, func(key string) bool { return !kubelet.HasKey(live, key) }); i >= 0 {
				all = append(all, missingKey(need.Ref, need.Keys[i]))
			}
		}
	}
	return all
}

func manifestHasKey(manifest state.Object, key string) bool {
	return manifest.GetAnnotations()[kubelet.AnyKeyAnnotation] == "true" || slices.ContainsFunc([]string{"data", "stringData", "binaryData"}, func(field string) bool {
		entries, _ := manifest.Object[field].(map[string]any)
		_, has := entries[key]
		return has
	})
}

func (c Cluster) explainDependency(app *state.App, need kubelet.ConfigDependency, pending Pending) Explanation {
	live := c.Objects.Get(need.Ref)
	if step := pending(need.Ref); step != "" && live == nil {
		name := state.ShortName(need.Ref)
		return Explanation{
			Text: fmt.Sprintf(": it needs %s, which comes only in %s", name, step), Reason: state.ObjectNotFound, Subject: need.Ref.String(), Related: need.Ref,
			Remedy: fmt.Sprintf("give %s an earlier wave or, for a hook, make it a hook of the same phase too", name),
		}
	}
	if live == nil || live.GetDeletionTimestamp() != nil {
		return c.missingObject(app, need.Ref)
	}
	if i := slices.IndexFunc(need.Keys, func(key string) bool { return !kubelet.HasKey(live, key) }); i >= 0 {
		return missingKey(need.Ref, need.Keys[i])
	}
	return Explanation{}
}

func (c Cluster) missingObject(app *state.App, ref apiserver.Ref) Explanation {
	fate, remedy := "does not exist", fmt.Sprintf("correct the name, or add it to git; if it is made elsewhere, list %q under assume.objects in .gitopsim.yaml", ref)
	if other := c.OtherDeployer(app, ref); other != nil {
		fate, remedy = other.Ref.Kind+" "+other.Name+" has not deployed", "see that "+other.Name+" syncs first, for instance "+app.Wording.Order
	} else if len(c.Base.Desired(c.Key(ref))) > 0 || len(c.Entries(ref)) > 0 {
		fate, remedy = "has been deleted", "keep it in git, or stop using it"
	}
	return Explanation{
		Text: fmt.Sprintf(": it needs %s, which %s", state.ShortName(ref), fate), Remedy: remedy,
		Reason: state.ObjectNotFound, Subject: ref.String(), Related: ref,
	}
}

func missingKey(ref apiserver.Ref, key string) Explanation {
	return Explanation{
		Text: fmt.Sprintf(": it needs the key %s, which %s does not have", key, state.ShortName(ref)), Remedy: "add the key, or mark the reference optional",
		Reason: state.KeyNotFound, Subject: ref.String() + " " + key, Related: ref,
	}
}

// OtherDeployer returns another app that deploys an object to the same cluster, or nil.
func (c Cluster) OtherDeployer(app *state.App, ref apiserver.Ref) *state.App {
	for _, desired := range c.Snapshot.Desired(c.Key(ref)) {
		if desired.App.Ref != app.Ref && desired.App.Role == state.Deployer {
			return desired.App
		}
	}
	return nil
}
