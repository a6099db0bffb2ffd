package reconciler

import (
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/app"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset"
)

// A task is the key of a timer: a verb, and usually a slash and a subject. Tasks are stored, so their names
// must never change. The Application and ApplicationSet controllers define further verbs.
const (
	// settingsTask applies a change to argocd-cm or argocd-cmd-params-cm.
	settingsTask = "settings"
	// spokeTaskPrefix is followed by the name of a cluster Secret.
	spokeTaskPrefix = "spoke/"
)

// Run runs a task that the reconciler scheduled with its [Host].
func (r *Reconciler) Run(task string) {
	if !app.IsPoll(task) {
		r.FlushDeferredWrites()
	}
	switch {
	case task == settingsTask:
		r.installation.reportIgnoredSettings(r.host)
		r.apps.SettingsChanged()
	case strings.HasPrefix(task, spokeTaskPrefix):
		r.spokes.ensure(strings.TrimPrefix(task, spokeTaskPrefix))
	case strings.HasPrefix(task, appset.TaskPrefix):
		r.sets.Run(task)
	default:
		r.apps.Run(task)
	}
}

// DescribeTask says what a task will do: "Argo CD refreshes Application argocd/shop".
func DescribeTask(task string) string {
	verb, subject, _ := strings.Cut(task, "/")
	switch verb {
	case "refresh", "poll", "due":
		return "Argo CD refreshes Application " + subject
	case "operate":
		return "Argo CD continues the sync of Application " + subject
	case "timeout":
		return "Argo CD checks the sync timeout of Application " + subject
	case "owner":
		return "Argo CD updates a resource tree"
	case "orphans":
		return "Argo CD looks for orphaned resources in namespace " + subject
	case "project":
		return "Argo CD finalizes AppProject " + subject
	case "spoke":
		return "Argo CD registers the cluster in Secret " + subject
	case "appset":
		if _, set, named := strings.Cut(subject, "/"); named {
			return "Argo CD reconciles ApplicationSet " + set
		}
		return "Argo CD reconciles the ApplicationSets"
	case settingsTask:
		return "Argo CD reloads its settings"
	}
	return "Argo CD runs the task " + task
}
