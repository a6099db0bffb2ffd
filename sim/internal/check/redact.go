package check

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// longestMessage is the most characters that a finding's cause or remedy has.
const longestMessage = 800

// maskerFor learns the values of the Secrets in the base and in the change, and the inputs of their charts.
func maskerFor(environments []Environment) *secrets.Masker {
	var found secrets.Collector
	for _, e := range environments {
		for _, snapshot := range []*state.Snapshot{e.Base, e.Head} {
			for i := 0; snapshot != nil && i < len(snapshot.Apps); i++ {
				app := snapshot.Apps[i]
				for _, o := range app.Objects {
					found.AddManifest(o.Unstructured)
					found.AddName(o.Ref.Namespace)
				}
				if app.Manifest.Unstructured != nil {
					found.AddInputs(app.Manifest.Object["spec"], isRenderedAsDeclared(snapshot, app))
				}
				addValuesFrom(&found, snapshot, app)
			}
		}
	}
	return found.Masker()
}

// addValuesFrom notes the Helm values that an app takes from ConfigMaps in git. The app's objects come from those
// only if the cluster has them too.
func addValuesFrom(found *secrets.Collector, snapshot *state.Snapshot, app *state.App) {
	for _, entry := range app.ValuesFrom {
		live, _ := snapshot.Live(entry.ConfigMap).(*corev1.ConfigMap)
		for _, holder := range snapshot.Desired(entry.ConfigMap) {
			if text, has, _ := unstructured.NestedString(holder.Unstructured.Object, "data", entry.Key); has {
				found.AddValuesEntry(text, entry.TargetPath, app.Rendered() && live != nil && live.Data[entry.Key] == text)
			}
		}
	}
}

// isRenderedAsDeclared reports whether an app's objects come from the inputs in its manifest. If its parent's sync
// fails, they come from the older inputs that it still has in the cluster.
func isRenderedAsDeclared(snapshot *state.Snapshot, app *state.App) bool {
	if app.Role != state.Deployer || !app.Rendered() {
		return false
	}
	for _, cluster := range snapshot.Clusters {
		if live := cluster.Get(app.Ref); live != nil && secrets.SameInputs(live, app.Manifest.Unstructured) {
			return true
		}
	}
	return false
}

// redact hides the values of Secrets wherever a report repeats them, and only then shortens its long messages.
// The diffs were masked when they were made.
func redact(result *report.Report, masker *secrets.Masker) {
	maskAll := func(lists ...[]string) {
		for _, list := range lists {
			for i := range list {
				list[i] = masker.Message(list[i])
			}
		}
	}
	maskAll(result.Assumptions, result.Impact.Deleted, result.Impact.Recreated, result.Impact.Outages)
	for _, app := range result.Apps {
		maskAll(app.Restarts)
		for i := range app.Findings {
			f, mask := &app.Findings[i], masker.Message
			switch {
			case strings.HasPrefix(f.Object, "Secret ") && f.Verdict == report.Refused:
				mask = masker.AboutSecret
			case f.Rule == string(state.Render):
				mask = masker.RenderError
			}
			f.Object, f.Cause, f.Remedy = masker.Text(f.Object), shorten(mask(f.Cause)), shorten(masker.Text(f.Remedy))
			maskAll(f.Events)
		}
		for i := range app.Plan {
			app.Plan[i].Object = masker.Text(app.Plan[i].Object)
		}
		for i := range app.Dips {
			app.Dips[i].Object = masker.Text(app.Dips[i].Object)
		}
	}
}

func shorten(message string) string {
	if runes := []rune(message); len(runes) > longestMessage {
		return string(runes[:longestMessage/2]) + " … " + string(runes[len(runes)-longestMessage/2:])
	}
	return message
}
