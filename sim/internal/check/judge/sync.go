package judge

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/stage"
)

// failedAttempt returns the sync that has failed, for good or again and again, or nil. One that has
// had an object refused counts, although it first waits for the rest of its wave, perhaps for ever.
func (h *hearing) failedAttempt() *api.OperationState {
	state := h.app.Status.OperationState
	switch {
	case state == nil || state.Phase == api.OperationSucceeded:
		return nil
	case state.Phase.Completed() || state.FinishedAt != nil || len(stage.Refusals(state)) > 0:
		return state
	}
	return h.progress.Failed
}

func (h *hearing) failure() (findings []report.Finding) {
	state := h.failedAttempt()
	if state == nil {
		return nil
	}
	var results []api.ResourceResult
	if state.SyncResult != nil {
		results = state.SyncResult.Resources
	}
	synced := h.app.Status.Sync.Status == api.Synced
	for _, result := range results {
		ref := apiserver.Ref{Group: result.Group, Kind: result.Kind, Namespace: result.Namespace, Name: result.Name}
		if h.resource(ref) == nil {
			ref.Namespace = "" // a result gives the destination's to what has none
		}
		r, isHook := h.resource(ref), result.HookType != ""
		switch {
		case r == nil && synced || h.settled[ref] || result.SyncPhase == api.PhaseSyncFail:
		case result.Status == api.ResultSyncFailed && (isHook || !synced):
			findings = append(findings, h.refusal(ref, result.Message))
		case result.HookPhase != api.OperationFailed && result.HookPhase != api.OperationError:
		case isHook:
			f := h.about(ref, "hook", report.Degraded)
			f.Cause = fmt.Sprintf("the %s hook %s fails, and the sync with it: %s", result.HookType, short(ref), result.Message)
			f.Events, f.Remedy = h.events(ref), "fix the hook; nothing after it is applied until it passes"
			findings = append(findings, f)
		case r != nil && (r.Health.Status == api.Degraded || !synced):
			f := h.about(ref, "unhealthy", report.Degraded)
			h.explain(&f, fmt.Sprintf("the sync fails in wave %d at %s", r.Wave, short(ref)), ref)
			findings = append(findings, f)
		}
	}
	if len(findings) == 0 && !synced {
		findings = append(findings, report.Finding{
			Rule: "apply", Verdict: report.Refused, Place: h.place,
			Cause: "the sync fails: " + serverWords(state.Message), Detail: stable(state.Message), Remedy: remedyForRefusal(state.Message),
		})
	}
	return findings
}

func (h *hearing) refusal(ref apiserver.Ref, message string) report.Finding {
	f := h.about(ref, "apply", report.Refused)
	f.Cause = serverWords(message)
	if !strings.Contains(f.Cause, ref.Name+`"`) {
		f.Cause = short(ref) + " is refused: " + f.Cause
	}
	f.Detail, f.Remedy, f.Events = stable(f.Cause), remedyForRefusal(message), h.events(h.ref)
	switch r := h.resource(ref); {
	case r == nil || r.Desired == nil:
	case f.Remedy == remedyForSpelling:
		f.Place = h.pinpoint(f.Place, r.Desired)
	case f.Remedy == remedyForType:
		if misfit := misfitIn(r.Desired); misfit != nil {
			if f.Place = h.lineOfField(f.Place, misfit.Field); !strings.Contains(f.Cause, misfit.Field) {
				f.Cause += ", at " + misfit.Field
			}
		}
	default:
		if named := faultyField.FindStringSubmatch(f.Cause); named != nil {
			f.Place = h.lineOfField(f.Place, named[1])
		}
	}
	return f
}

// misfitIn finds a value of the wrong type, which the refusal of a patch does not name.
func misfitIn(manifest *unstructured.Unstructured) *json.UnmarshalTypeError {
	typed, err := scheme.Scheme.New(manifest.GroupVersionKind())
	if err != nil {
		return nil
	}
	data, _ := manifest.MarshalJSON() // it was read from JSON
	misfit, _ := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(data, typed))
	return misfit
}

func (h *hearing) stall() (findings []report.Finding) {
	state := h.app.Status.OperationState
	if state == nil || state.Phase.Completed() || h.failedAttempt() != nil || state.Operation.Sync != nil && state.Operation.Sync.SelfHealAttemptsCount > 0 {
		return nil
	}
	for _, task := range h.seen.Plan {
		if !task.Awaited {
			continue
		}
		f := h.about(task.Ref, "wait", report.Stalls)
		if live := h.cluster.API.Get(task.Ref); task.Prune && live != nil && live.GetDeletionTimestamp() == nil {
			f.Cause = fmt.Sprintf("the sync waits for a person to confirm that %s is to be pruned", short(task.Ref))
			f.Remedy = "after the merge, run argocd app confirm-deletion " + h.app.Name
		} else {
			h.explain(&f, fmt.Sprintf("%s waits for %s", step(task), short(task.Ref)), task.Ref)
		}
		findings = append(findings, f)
	}
	if len(findings) == 0 {
		findings = append(findings, report.Finding{Rule: "wait", Verdict: report.Stalls, Cause: "the sync never ends: " + state.Message, Place: h.place})
	}
	return findings
}

func step(task reconciler.Task) string {
	switch {
	case task.Phase == api.PhaseSync:
		return fmt.Sprintf("wave %d", task.Wave)
	case task.Wave == 0:
		return "the " + string(task.Phase) + " phase"
	}
	return fmt.Sprintf("%s wave %d", task.Phase, task.Wave)
}

// pending returns the task that has yet to apply an object.
func (h *hearing) pending(ref apiserver.Ref) (reconciler.Task, bool) {
	running := h.app.Operation != nil
	i := slices.IndexFunc(h.seen.Plan, func(t reconciler.Task) bool { return t.Ref == ref && !t.Prune && t.Result == "" })
	if i < 0 || !running {
		return h.later(ref)
	}
	return h.seen.Plan[i], true
}

// later returns the task that would apply an object that does not exist yet.
func (h *hearing) later(ref apiserver.Ref) (reconciler.Task, bool) {
	i := slices.IndexFunc(h.seen.Plan, func(t reconciler.Task) bool { return t.Ref == ref && !t.Prune })
	if i < 0 || h.cluster.API.Get(ref) != nil {
		return reconciler.Task{}, false
	}
	return h.seen.Plan[i], true
}
