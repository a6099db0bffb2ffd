package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// This file is about the apps that undo drift at every interval: Kustomizations, and releases with drift correction.

// fights finds the objects that a ready app had to write again, because another party had changed them.
func (a *appDiagnosis) fights() (problems []state.Problem) {
	for _, o := range a.app.Objects {
		if !a.progress.wasReady || !a.Engine.progress.reapplied[a.cluster.Key(o.Ref)] || a.explained[o.Ref] {
			continue
		}
		undone := a.lastApplied(o.Ref)
		rival, field := a.cluster.OtherWriter(o.Ref, a.manager(), func(path string) bool { return slices.Contains(undone, path) })
		if rival == "" || strings.HasPrefix(rival, "kubectl") { // that is the rehearsal's own doing
			continue
		}
		p := a.about(o.Ref, state.Fight)
		p.Reason, p.Subject, p.Field, p.Events = state.OtherWriter, field, field, a.cluster.FirstWrites(o.Ref)
		p.Cause = fmt.Sprintf("Flux and %s fight over %s: at every interval, Flux undoes what the other does to %s", rival, state.ShortName(o.Ref), field)
		switch p.Remedy = "leave the field out of git"; {
		case field == "spec.replicas":
			p.Remedy = a.replicasRemedy()
		case field == diagnose.Existence && o.Ref.Kind == "Job":
			p.Warning, p.Cause = true, state.ShortName(o.Ref)+" is deleted when it has finished, so Flux runs it again at every interval"
			p.Remedy = "if it is meant to run once, take ttlSecondsAfterFinished out"
		}
		problems = append(problems, p)
	}
	return problems
}

// lastApplied returns the fields of an object that the app's controller changed in its last write.
func (a *appDiagnosis) lastApplied(ref apiserver.Ref) []string {
	for _, entry := range slices.Backward(a.cluster.Entries(ref)) {
		if fields := diagnose.WrittenFields(entry); entry.Actor == a.manager() && len(fields) > 0 {
			return fields
		}
	}
	return nil
}

// fightsUnderLoad finds the fights that an idle cluster hides, because an autoscaler at its minimum may agree with git.
func (a *appDiagnosis) fightsUnderLoad() (problems []state.Problem) {
	for _, w := range a.cluster.Autoscaled(a.app) {
		if !a.explained[w.Ref] && a.spec.undoesAnyChange(w.Object) {
			problems = append(problems, state.Problem{
				Rule: state.FightUnderLoad, Object: w.Ref, Place: w.Place, Field: "spec.replicas", Remedy: a.replicasRemedy(),
				Cause: fmt.Sprintf("Flux and HorizontalPodAutoscaler %s will fight over spec.replicas of %s as soon as there is load", w.Autoscaler.Name, state.ShortName(w.Ref)),
			})
		}
	}
	return problems
}

// manager returns the field manager of the app's controller.
func (a *appDiagnosis) manager() string {
	if isRelease(a.app.Ref) {
		return helmManager
	}
	return kustomizeManager
}

func (a *appDiagnosis) replicasRemedy() string {
	if isRelease(a.app.Ref) {
		return "have the chart leave replicas out, or add /spec/replicas to the release's driftDetection.ignore"
	}
	return "take replicas out of the manifest"
}
