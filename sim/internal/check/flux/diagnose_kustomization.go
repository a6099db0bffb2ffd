package flux

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

const (
	decryptionRemedy = "set decryption: {provider: sops} on the Kustomization, or move the file to one that has it"
	replicasRemedy   = "take replicas out of the manifest"
)

// kustomizationProblems explains a Kustomization that has been built.
func (a *appDiagnosis) kustomizationProblems() []state.Problem {
	a.app.Unfinished = a.failure.step == stepApply || a.progress.awaitsDependency()
	a.app.Forced = a.controllers().Kustomizations().State(a.app.Ref).Replaced
	problems := slices.Concat(a.refusals(), a.ciphertexts(), a.emptyVariables(), a.unpublishedEdits(), a.emptied(), a.resourceSets())
	if !a.app.Unfinished {
		problems = slices.Concat(problems, a.sharedObjects(), a.fights(), a.failedHealthChecks(), a.notPruned(), a.fightsUnderLoad())
	}
	return append(problems, a.unhealthyWorkloads()...)
}

// ciphertexts finds the objects that reach the cluster still encrypted.
func (a *appDiagnosis) ciphertexts() (problems []state.Problem) {
	for _, ref := range a.encrypted {
		if o, found := a.app.Find(ref); found && !a.explained[ref] && a.spec.Decryption.Provider == "" {
			problems = append(problems, state.Problem{
				Rule: state.Ciphertext, Object: ref, Place: o.Place, Remedy: decryptionRemedy,
				Cause: state.ShortName(ref) + " is applied with its ciphertext for values: SOPS has encrypted it, and the Kustomization does not decrypt",
			})
		}
	}
	return problems
}

// emptyVariables finds the variables that nothing sets, where Flux does not fail the build for that.
func (a *appDiagnosis) emptyVariables() (problems []state.Problem) {
	for _, name := range a.render(a.app.Ref).unsetVariables {
		problems = append(problems, state.Problem{
			Rule: state.Render, Warning: true, Reason: state.UnsetVariable, Subject: name, Remedy: remedyForUnset(name),
			Cause: fmt.Sprintf("nothing sets ${%s}, so Flux replaces it with nothing", name),
		})
	}
	return problems
}

// emptied reports a new path that gives no objects, while the old path is still there. Flux then prunes everything.
func (a *appDiagnosis) emptied() []state.Problem {
	before := a.Base.App(a.app.Ref)
	if before == nil || len(before.Objects) == 0 || len(a.app.Objects) > 0 || len(before.Folders) == 0 ||
		slices.Equal(before.Folders, a.app.Folders) || len(a.text.inputsOf(before.Folders[0])) == 0 {
		return nil
	}
	return []state.Problem{{
		Rule: state.GeneratesNothing, Field: "spec.path", Remedy: "correct the path; to retire the app, remove its Kustomization or its manifests",
		Cause: fmt.Sprintf("its path %s gives no objects, although %s, which it had, is still there", a.spec.folder(), before.Folders[0]),
	}}
}

// unpublishedEdits reports edits in the folder that the app takes from an OCI artifact, which does not have them yet.
func (a *appDiagnosis) unpublishedEdits() []state.Problem {
	i := slices.IndexFunc(a.changedFiles, a.app.ReadsFile)
	if i < 0 || !isPublished(a.spec) {
		return nil
	}
	return []state.Problem{{
		Rule: state.MissingInput, Reason: state.InputUnavailable, Place: report.Place{File: a.changedFiles[i]},
		Cause:  fmt.Sprintf("the change edits %s, but the app reads that from %s, which is as it was last published", a.changedFiles[i], a.spec.source()),
		Remedy: "to go ahead without judging the edit, list the finding under accept in .gitopsim.yaml",
	}}
}

// resourceSets says that what the Flux Operator would generate is not rehearsed.
func (a *appDiagnosis) resourceSets() (problems []state.Problem) {
	for _, o := range a.app.Objects {
		if isResourceSet(o) {
			p := a.about(o.Ref, state.MissingInput)
			p.Cause = fmt.Sprintf("what %s generates is not rehearsed, because the Flux Operator does not run here", state.ShortName(o.Ref))
			p.Remedy = "to go ahead without judging it, list the finding under accept in .gitopsim.yaml"
			problems = append(problems, p)
		}
	}
	return problems
}

// sharedObjects finds the objects that another Kustomization applies differently. The two share one field manager,
// so each pass undoes the other's.
func (a *appDiagnosis) sharedObjects() (problems []state.Problem) {
	for _, o := range a.app.Objects {
		for _, other := range a.Snapshot.Desired(a.cluster.Key(o.Ref)) {
			if other.App == a.app || !isKustomization(other.App.Ref) || other.Same(o) || isSkipped(o) || isSkipped(other.Object) ||
				a.explained[o.Ref] || a.Engine.spec(other.App.Ref).Suspend {
				continue
			}
			p := a.about(o.Ref, state.Fight)
			p.Reason, p.Subject, p.Remedy = state.OtherWriter, "its ownership", "leave the object to one of the two"
			p.Cause = fmt.Sprintf("Kustomization %s applies %s too, with other content, so each undoes the other at every interval", other.App.Name, state.ShortName(o.Ref))
			if p.Warning = sameApartFromMetadata(o, other.Object); p.Warning {
				p.Cause = strings.Replace(p.Cause, "other content", "other labels or annotations", 1)
			}
			problems = append(problems, p)
		}
	}
	return problems
}

func sameApartFromMetadata(a, b state.Object) bool {
	first, second := maps.Clone(a.Object), maps.Clone(b.Object)
	delete(first, "metadata")
	delete(second, "metadata")
	return reflect.DeepEqual(first, second)
}

// fights finds the objects that a ready Kustomization had to write again, because another party had changed them.
func (a *appDiagnosis) fights() (problems []state.Problem) {
	for _, o := range a.app.Objects {
		if !a.progress.wasReady || !a.Engine.progress.reapplied[a.cluster.Key(o.Ref)] || a.explained[o.Ref] {
			continue
		}
		undone := a.lastApplied(o.Ref)
		rival, field := a.cluster.OtherWriter(o.Ref, kustomizeManager, func(path string) bool { return slices.Contains(undone, path) })
		if rival == "" || strings.HasPrefix(rival, "kubectl") { // that is the rehearsal's own doing
			continue
		}
		p := a.about(o.Ref, state.Fight)
		p.Reason, p.Subject, p.Field, p.Events = state.OtherWriter, field, field, a.cluster.FirstWrites(o.Ref)
		p.Cause = fmt.Sprintf("Flux and %s fight over %s: at every interval, Flux undoes what the other does to %s", rival, state.ShortName(o.Ref), field)
		switch p.Remedy = "leave the field out of git"; {
		case field == "spec.replicas":
			p.Remedy = replicasRemedy
		case field == diagnose.Existence && o.Ref.Kind == "Job":
			p.Warning, p.Cause = true, state.ShortName(o.Ref)+" is deleted when it has finished, so Flux runs it again at every interval"
			p.Remedy = "if it is meant to run once, take ttlSecondsAfterFinished out"
		}
		problems = append(problems, p)
	}
	return problems
}

// lastApplied returns the fields of an object that kustomize-controller changed in its last write.
func (a *appDiagnosis) lastApplied(ref apiserver.Ref) []string {
	for _, entry := range slices.Backward(a.cluster.Entries(ref)) {
		if fields := diagnose.WrittenFields(entry); entry.Actor == kustomizeManager && len(fields) > 0 {
			return fields
		}
	}
	return nil
}

// fightsUnderLoad finds the fights that an idle cluster hides, because an autoscaler at its minimum may agree with git.
func (a *appDiagnosis) fightsUnderLoad() (problems []state.Problem) {
	for _, w := range a.cluster.Autoscaled(a.app) {
		if !a.explained[w.Ref] && !isSkipped(w.Object) && len(a.spec.Ignore) == 0 {
			problems = append(problems, state.Problem{
				Rule: state.FightUnderLoad, Object: w.Ref, Place: w.Place, Field: "spec.replicas", Remedy: replicasRemedy,
				Cause: fmt.Sprintf("Flux and HorizontalPodAutoscaler %s will fight over spec.replicas of %s as soon as there is load", w.Autoscaler.Name, state.ShortName(w.Ref)),
			})
		}
	}
	return problems
}

// notPruned finds the objects that the change takes out of git, and that stay. Flux forgets them without a word.
func (a *appDiagnosis) notPruned() (problems []state.Problem) {
	before := a.Base.App(a.app.Ref)
	for i := 0; before != nil && i < len(before.Objects); i++ {
		o := before.Objects[i]
		if live := a.cluster.API.Get(o.Ref); live != nil && live.GetDeletionTimestamp() == nil && a.Snapshot.Desired(a.cluster.Key(o.Ref)) == nil {
			problems = append(problems, state.Problem{
				Rule: state.NotPruned, Warning: true, Object: o.Ref, Place: o.Place, Remedy: "if it is meant to go, delete it by hand",
				Cause: state.ShortName(o.Ref) + " is no longer in git, and is not pruned; Flux stops tracking it",
			})
		}
	}
	return problems
}
