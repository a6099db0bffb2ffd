package rollout

import (
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// State is the input of [Decide].
type State struct {
	Steps Steps
	// Live holds the set's existing Applications, sorted by name. Desired holds the generated ones.
	Live, Desired []*api.Application
	// SpecChanged holds the names of the live Applications whose spec is about to be updated.
	SpecChanged map[string]bool
	Previous    []api.RolloutStatus
	Now         metav1.Time
}

// Decision is what a rollout does next.
type Decision struct {
	Statuses []api.RolloutStatus
	// Sync holds the names of the Applications to sync now.
	Sync map[string]bool
	// Step is the first unfinished step, counted from 1, or 0 if there is none.
	Step int
}

// Decide advances each Application through the phases Waiting, Pending, Progressing and Healthy.
func Decide(s State) Decision {
	decision := Decision{Sync: map[string]bool{}}
	if len(s.Steps) == 0 {
		return decision
	}
	stepOf := map[string]int{} // counted from 1
	for _, app := range s.Desired {
		stepOf[app.Name] = s.Steps.indexOf(app) + 1
	}
	previous := map[string]api.RolloutStatus{}
	for _, status := range s.Previous {
		previous[status.Application] = status
	}
	for _, app := range s.Live {
		status := s.updateStatus(app, previous[app.Name])
		status.Step = "-1"
		if step := stepOf[app.Name]; step > 0 {
			status.Step = strconv.Itoa(step)
		}
		decision.Statuses = append(decision.Statuses, status)
	}
	open := s.openSteps(decision.Statuses, stepOf)
	s.promoteToPending(decision.Statuses, stepOf, open)

	for i, app := range s.Live {
		status, step := &decision.Statuses[i], stepOf[app.Name]
		if old := previous[app.Name]; old.Status == status.Status && old.Message == status.Message {
			status.LastTransitionTime = old.LastTransitionTime
		}
		if step == 0 || status.Status == api.RolloutHealthy {
			continue
		}
		if status.Status == api.RolloutPending && step <= open && !startedSince(app, status.LastTransitionTime) {
			decision.Sync[app.Name] = true
		}
		if decision.Step == 0 || step < decision.Step {
			decision.Step = step
		}
	}
	return decision
}

// updateStatus makes the phase transitions that depend only on the Application's own state.
func (s State) updateStatus(app *api.Application, status api.RolloutStatus) api.RolloutStatus {
	to := func(phase api.RolloutPhase, message string) {
		status.Status, status.Message, status.LastTransitionTime = phase, message, &s.Now
	}
	revisions := revisionsOf(app)
	if status.Application == "" {
		status = api.RolloutStatus{Application: app.Name, TargetRevisions: revisions}
		to(api.RolloutWaiting, "No Application status found, defaulting status to Waiting")
	}
	switch revisionChanged := !slices.Equal(status.TargetRevisions, revisions); {
	case revisionChanged && s.SpecChanged[app.Name]:
		to(api.RolloutWaiting, "Application has pending changes (revision and spec differ), setting status to Waiting")
	case revisionChanged:
		to(api.RolloutWaiting, "Application has pending changes, setting status to Waiting")
	case s.SpecChanged[app.Name]:
		to(api.RolloutWaiting, "Application has pending changes (spec differs), setting status to Waiting")
	}
	status.TargetRevisions = revisions

	synced, healthy := app.Status.Sync.Status == api.Synced, app.Status.Health.Status == api.Healthy
	switch {
	case status.Status == api.RolloutWaiting && synced && healthy:
		to(api.RolloutHealthy, "Application resource has synced, updating status to Healthy")
	case status.Status == api.RolloutWaiting && synced:
		to(api.RolloutSyncing, "Application resource has synced, updating status to Progressing")
	case status.Status == api.RolloutSyncing && synced && healthy:
		to(api.RolloutHealthy, "Application resource became Healthy, updating status from Progressing to Healthy")
	case status.Status == api.RolloutPending:
		if message := leavePendingMessage(app, status.LastTransitionTime); message != "" {
			to(api.RolloutSyncing, message)
		}
	}
	return status
}

// leavePendingMessage returns the message for moving an Application from Pending to Progressing, or "" if it
// stays Pending. since is the time at which it became Pending.
func leavePendingMessage(app *api.Application, since *metav1.Time) string {
	if !startedSince(app, since) {
		if slices.ContainsFunc(app.Status.Conditions, func(c api.ApplicationCondition) bool {
			return c.Type == api.InvalidSpecError || c.Type == api.UnknownError
		}) {
			return "Application resource has error and cannot sync, updating status to Progressing"
		}
		return ""
	}
	switch phase := app.Status.OperationState.Phase; {
	case phase == api.OperationSucceeded:
		return "Application resource completed a sync successfully, updating status from Pending to Progressing"
	case phase.Completed():
		return "Application resource completed a sync, updating status from Pending to Progressing"
	case since.Before(app.Status.ReconciledAt):
		return "Application resource became Progressing, updating status from Pending to Progressing"
	}
	return ""
}

// startedSince reports whether the Application's operation started at or after the given time. Equal times
// count, because stored times are in whole seconds.
func startedSince(app *api.Application, since *metav1.Time) bool {
	state := app.Status.OperationState
	return state != nil && !state.StartedAt.Before(since)
}

func revisionsOf(app *api.Application) []string {
	sync := app.Status.Sync
	if len(sync.Revisions) == 0 && sync.Revision != "" {
		return []string{sync.Revision}
	}
	return append([]string{}, sync.Revisions...)
}

// openSteps returns how many steps may sync. A step opens when all Applications of the earlier steps are
// healthy.
func (s State) openSteps(statuses []api.RolloutStatus, stepOf map[string]int) int {
	healthy := map[string]bool{}
	for _, status := range statuses {
		healthy[status.Application] = status.Status == api.RolloutHealthy
	}
	open := len(s.Steps)
	for name, step := range stepOf {
		if step > 0 && !healthy[name] {
			open = min(open, step)
		}
	}
	return open
}

// promoteToPending moves Applications from Waiting to Pending if their step is open and is below its
// maxUpdate.
func (s State) promoteToPending(statuses []api.RolloutStatus, stepOf map[string]int, open int) {
	members, busy := make([]int, len(s.Steps)+1), make([]int, len(s.Steps)+1)
	for _, status := range statuses {
		// Argo CD counts an Application that is in no step as part of the first step.
		step := max(stepOf[status.Application], 1)
		members[step]++
		if status.Status == api.RolloutPending || status.Status == api.RolloutSyncing {
			busy[step]++
		}
	}
	for i := range statuses {
		status, step := &statuses[i], stepOf[statuses[i].Application]
		if status.Status == api.RolloutWaiting && step > 0 && step <= open && busy[step] < maxUpdate(s.Steps[step-1], members[step]) {
			busy[step]++
			status.Status, status.LastTransitionTime = api.RolloutPending, &s.Now
			status.Message = "Application moved to Pending status, watching for the Application resource to start Progressing"
		}
	}
}

// DisableAutoSync disables automated sync on a generated Application. It returns the operation that the
// rollout uses to sync the Application instead.
func DisableAutoSync(app *api.Application) *api.Operation {
	operation := &api.Operation{
		Sync:        &api.SyncOperation{SyncOptions: app.Spec.SyncPolicy.Options()},
		InitiatedBy: api.OperationInitiator{Username: "applicationset-controller", Automated: true},
		Info:        []api.Info{{Name: "Reason", Value: "ApplicationSet RollingSync triggered a sync of this Application resource"}},
		Retry:       api.RetryStrategy{Limit: 5},
	}
	policy := app.Spec.SyncPolicy
	if policy == nil {
		return operation
	}
	if policy.Retry != nil {
		operation.Retry = *policy.Retry
	}
	if policy.Automated != nil {
		operation.Sync.Prune = policy.IsAutomated() && policy.Automated.Prunes()
		policy.Automated.Enabled = new(false)
	}
	return operation
}
