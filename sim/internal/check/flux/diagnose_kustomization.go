package flux

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

const decryptionRemedy = "set decryption: {provider: sops} on the Kustomization, or move the file to one that has it"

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
