package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// failedAttempt returns the sync that has failed, for good or again and again, or nil. A sync that has had an
// object refused counts, although it first waits for the rest of its wave, perhaps for ever.
func (a *appDiagnosis) failedAttempt() *api.OperationState {
	attempt := a.live.Status.OperationState
	switch {
	case attempt == nil || attempt.Phase == api.OperationSucceeded:
		return nil
	case attempt.Phase.Completed() || attempt.FinishedAt != nil || len(refusedIn(attempt)) > 0:
		return attempt
	}
	return a.progress.failed
}

// failures explains a sync that fails.
func (a *appDiagnosis) failures() (problems []state.Problem) {
	attempt := a.failedAttempt()
	if attempt == nil {
		return nil
	}
	var results []api.ResourceResult
	if attempt.SyncResult != nil {
		results = attempt.SyncResult.Resources
	}
	synced := a.live.Status.Sync.Status == api.Synced
	var refused []refusedObject
	for _, result := range results {
		ref := apiserver.Ref{Group: result.Group, Kind: result.Kind, Namespace: result.Namespace, Name: result.Name}
		if a.resource(ref) == nil {
			ref.Namespace = "" // a result gives the destination's namespace to an object that has none
		}
		r, isHook := a.resource(ref), result.HookType != ""
		switch {
		case r == nil && synced || a.explained[ref] || result.SyncPhase == api.PhaseSyncFail:
		case result.Status == api.ResultSyncFailed && (isHook || !synced):
			refused = append(refused, refusedObject{a.about(ref, state.Apply), result.Message})
		case result.HookPhase != api.OperationFailed && result.HookPhase != api.OperationError:
		case isHook:
			p := a.about(ref, state.HookFails)
			p.Cause = fmt.Sprintf("the %s hook %s fails, and the sync with it: %s", result.HookType, state.ShortName(ref), result.Message)
			p.Events, p.Remedy = a.events(ref), "fix the hook; nothing after it is applied until it passes"
			problems = append(problems, p)
		case r != nil && (r.Health.Status == api.Degraded || !synced):
			problems = append(problems, a.explain(a.about(ref, state.Unhealthy), fmt.Sprintf("the sync fails in wave %d at %s", r.Wave, state.ShortName(ref)), ref))
		}
	}
	if problems = append(a.explainRefusals(refused), problems...); len(problems) == 0 && !synced {
		problems = append(problems, state.Problem{Rule: state.Apply, Cause: "the sync fails: " + tidy(attempt.Message)})
	}
	return problems
}

type refusedObject struct {
	problem state.Problem
	message string
}

// explainRefusals sends the refused objects again as dry runs, because a sync's result keeps only an error's text.
func (a *appDiagnosis) explainRefusals(refused []refusedObject) (problems []state.Problem) {
	if len(refused) == 0 {
		return nil
	}
	wanted, messages := map[apiserver.Ref]bool{}, map[apiserver.Ref]string{}
	for _, r := range refused {
		wanted[r.problem.Object], messages[r.problem.Object] = true, r.message
	}
	answers := a.dryRun(a.reconciler(), a.cluster.API, wanted, messages)
	for _, r := range refused {
		p, again := answers[r.problem.Object]
		if !again || p.Rule == "" { // it is accepted now: it came too early, or it is the prune that is refused
			p = r.problem
			p.Cause = state.ShortName(p.Object) + " is refused: " + tidy(r.message)
			p.Remedy = "see that what it needs is applied before it, or give the app a retry policy"
		}
		p.Events = a.events()
		problems = append(problems, p)
	}
	return problems
}

// dryRun sends some of the app's objects to a cluster as its sync would. The result has an entry for each
// object that was sent, which is the zero Problem if the object was accepted. If messages has what a sync said
// of an object, its problem quotes that.
func (a *appDiagnosis) dryRun(r *reconciler.Reconciler, cluster *apiserver.Server, wanted map[apiserver.Ref]bool, messages map[apiserver.Ref]string) map[apiserver.Ref]state.Problem {
	// A kind whose CRD was created only for the dry run may turn out to have no namespace.
	known := func(ref apiserver.Ref) apiserver.Ref {
		if !wanted[ref] && ref.Namespace == "" {
			ref.Namespace = a.app.Namespace
		}
		return ref
	}
	results, _ := r.DryRun(a.app.Ref, func(ref apiserver.Ref) bool { return wanted[known(ref)] }) // with an error, nothing was sent
	answers := map[apiserver.Ref]state.Problem{}
	for _, result := range results {
		manifest, found := a.Snapshot.Manifest(a.app.Ref, known(result.Ref))
		if !found {
			continue
		}
		var p state.Problem
		if _, denied := errors.AsType[*reconciler.NotPermittedError](result.Err); denied {
			p = state.Problem{
				Rule: state.Apply, Object: manifest.Ref, Place: manifest.Place, Reason: state.NotPermitted,
				Cause:  state.ShortName(manifest.Ref) + " is refused: " + result.Err.Error(),
				Remedy: "allow it in the AppProject, or move it to an app whose project does",
			}
		} else if result.Err != nil {
			p = diagnose.Refusal(cluster.Client(syncManager), manifest, result.Err, cmp.Or(messages[manifest.Ref], result.Err.Error()))
		}
		answers[manifest.Ref] = p
	}
	return answers
}

// stalls explains a sync that never ends.
func (a *appDiagnosis) stalls() (problems []state.Problem) {
	operation := a.live.Status.OperationState
	if operation == nil || operation.Phase.Completed() || a.failedAttempt() != nil || operation.Operation.Sync != nil && operation.Operation.Sync.SelfHealAttemptsCount > 0 {
		return nil
	}
	for _, task := range a.inspection.Plan {
		if !task.Awaited {
			continue
		}
		p, name := a.about(task.Ref, state.Wait), state.ShortName(task.Ref)
		if live := a.cluster.API.Get(task.Ref); task.Prune && live != nil && live.GetDeletionTimestamp() == nil {
			p.Cause = fmt.Sprintf("the sync waits for a person to confirm that %s is to be pruned", name)
			p.Remedy = "after the merge, run argocd app confirm-deletion " + a.live.Name
		} else {
			p = a.explain(p, fmt.Sprintf("%s waits for %s", stepOf(task), name), task.Ref)
		}
		problems = append(problems, p)
	}
	if len(problems) == 0 {
		problems = append(problems, state.Problem{Rule: state.Wait, Cause: "the sync never ends: " + operation.Message})
	}
	return problems
}

// stepOf names a task's place in a sync: "wave 1", or "the PreSync phase".
func stepOf(task reconciler.Task) string {
	switch {
	case task.Phase == api.PhaseSync:
		return fmt.Sprintf("wave %d", task.Wave)
	case task.Wave == 0:
		return "the " + string(task.Phase) + " phase"
	}
	return fmt.Sprintf("%s wave %d", task.Phase, task.Wave)
}

// pending returns the step that has yet to create an object, or to apply it in the running sync.
func (a *appDiagnosis) pending(ref apiserver.Ref) string {
	i := slices.IndexFunc(a.inspection.Plan, func(t reconciler.Task) bool { return t.Ref == ref && !t.Prune })
	if i < 0 || a.cluster.API.Get(ref) != nil && (a.live.Operation == nil || a.inspection.Plan[i].Result != "") {
		return ""
	}
	return stepOf(a.inspection.Plan[i])
}
