package argocd

import (
	"fmt"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

// IsSignificantChange is true for an edit of the spec, a deletion, the start of an operation, and the
// moment when the Application stops being Synced.
func (*Engine) IsSignificantChange(field journal.Field) bool {
	switch field.Path {
	case "status.sync.status":
		return field.To != `"Synced"`
	case "operation":
		return field.To != ""
	}
	return strings.HasPrefix(field.Path, "spec") || field.Path == "metadata.deletionTimestamp"
}

func (*Engine) ManagedObjects(object apiserver.Object) []apiserver.Ref {
	app, err := api.Decode[api.Application](object)
	if err != nil {
		return nil
	}
	var refs []apiserver.Ref
	for _, r := range app.Status.Resources {
		refs = append(refs, apiserver.Ref{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
	}
	return refs
}

func (*Engine) WaitingFor(object apiserver.Object) []string {
	app, err := api.Decode[api.Application](object)
	if err != nil {
		return []string{err.Error()}
	}
	var lines []string
	for _, condition := range app.Status.Conditions {
		lines = append(lines, fmt.Sprintf("%s: %s", condition.Type, condition.Message))
	}
	if state := app.Status.OperationState; state != nil && !state.Phase.Completed() {
		return append(lines, fmt.Sprintf("the sync is %s: %s", state.Phase, state.Message))
	}
	var outOfSync []string
	for _, resource := range app.Status.Resources {
		if resource.Status == api.OutOfSync {
			outOfSync = append(outOfSync, resource.Kind+" "+resource.Name)
		}
	}
	if len(outOfSync) == 0 {
		return lines
	}
	return append(lines, fmt.Sprintf("out of sync: %s; %s", strings.Join(outOfSync, ", "), whyNotSynced(app.Spec.SyncPolicy)))
}

func whyNotSynced(policy *api.SyncPolicy) string {
	switch {
	case !policy.IsAutomated():
		return "auto-sync is off, so it needs a manual sync"
	case !policy.Automated.SelfHeals():
		return "selfHeal is off, so it needs a new commit or a manual sync"
	}
	return "selfHeal is on, and waits longer after each attempt"
}
