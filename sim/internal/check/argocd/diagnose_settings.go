package argocd

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// unreadableSettings reports the keys of argocd-cm that stop every comparison. An app that has not been refreshed
// since they broke is still Synced, but only until its next poll.
func (a *appDiagnosis) unreadableSettings() (problems []state.Problem) {
	configMap := apiserver.Ref{Kind: "ConfigMap", Namespace: a.installation.namespace, Name: api.ConfigMapName}
	for _, unreadable := range a.reconciler().UnreadableSettings() {
		p := state.Problem{
			Rule: state.Compare, Subject: unreadable.Key,
			Cause:  fmt.Sprintf("Argo CD compares no app, because it cannot read %s in %s: %s", unreadable.Key, api.ConfigMapName, unreadable.Error),
			Remedy: "correct the value; once it is in the cluster, Argo CD cannot sync the correction, so that must be applied by hand",
		}
		for _, app := range a.Snapshot.Apps {
			if manifest, found := app.Find(configMap); found {
				p.Place = manifest.Place
			}
		}
		problems = append(problems, p)
	}
	return problems
}

// outsideGeneratePaths warns of a change that edits an app's objects without touching its manifest-generate-paths.
// The rehearsal has judged the change all the same, after a hard refresh.
func (a *appDiagnosis) outsideGeneratePaths() []state.Problem {
	before := a.Base.App(a.app.Ref)
	if before == nil || a.live.Annotations[api.AnnotationManifestGeneratePaths] == "" || slices.EqualFunc(before.Objects, a.app.Objects, state.Object.Same) {
		return nil
	}
	if old := a.Base.Live(state.Key{Server: api.InClusterServer, Ref: a.app.Ref}); old == nil || !sameSpec(old, a.home().Get(a.app.Ref)) {
		return nil // a new spec is always rendered
	}
	for _, source := range a.live.Spec.AllSources() {
		if source.Ref == "" && slices.ContainsFunc(a.changedFiles, a.live.GeneratePaths(source).Match) {
			return nil
		}
	}
	missed := slices.DeleteFunc(slices.Clone(a.changedFiles), func(file string) bool { return !a.app.Reads(file) })
	if len(missed) == 0 {
		return nil
	}
	return []state.Problem{{
		Rule: state.GeneratePaths, Subject: state.List(missed),
		Cause: fmt.Sprintf("it reads %s, which its manifest-generate-paths leave out, so it stays Synced without the change until Argo CD's cached manifests expire",
			state.List(missed)),
		Remedy: "add the path to the annotation " + api.AnnotationManifestGeneratePaths + ", or ask for a hard refresh after the merge",
	}}
}
