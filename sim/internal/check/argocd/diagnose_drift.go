package argocd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

const (
	sharingRemedy  = "leave the object to one of the two apps; if they are for different clusters, check each with its own --root"
	replicasRemedy = "take replicas out of the manifest, or list /spec/replicas under ignoreDifferences with RespectIgnoreDifferences=true"
)

func remedyForOtherWriter(ref apiserver.Ref, field string) string {
	switch {
	case field == "spec.replicas":
		return replicasRemedy
	case field == diagnose.Existence && ref.Kind == "Job":
		return "take ttlSecondsAfterFinished out, or make the Job a hook"
	}
	return "leave the field out of git, or list it under ignoreDifferences"
}

// fights finds the fields that selfHeal and another party keep changing back.
func (a *appDiagnosis) fights() (problems []state.Problem) {
	if a.progress.heals < healsInAFight {
		return nil
	}
	for _, r := range a.inspection.Resources {
		if a.explained[r.Ref] || r.Hook {
			continue
		}
		heals := map[string]int{}
		for _, entry := range a.cluster.Entries(r.Ref) {
			for _, path := range diagnose.WrittenFields(entry) {
				if entry.Actor == syncManager && entry.Verb != journal.Deleted {
					heals[path]++
				}
			}
		}
		maps.DeleteFunc(heals, func(_ string, count int) bool { return count < healsInAFight })
		rival, field := a.cluster.OtherWriter(r.Ref, syncManager, func(path string) bool { return heals[path] > 0 })
		remedy := remedyForOtherWriter(r.Ref, field)
		if other := a.cluster.OtherDeployer(a.app, r.Ref); rival == "" && len(heals) > 0 && other != nil {
			rival, field, remedy = "Application "+other.Name, "its ownership", sharingRemedy
		}
		if rival != "" {
			p := a.about(r.Ref, state.Fight)
			p.Cause = fmt.Sprintf("selfHeal and %s fight over %s: each undoes what the other does to %s", rival, state.ShortName(r.Ref), field)
			p.Reason, p.Subject, p.Field, p.Remedy, p.Events = state.OtherWriter, field, field, remedy, a.cluster.FirstWrites(r.Ref)
			problems = append(problems, p)
		}
	}
	return problems
}

// unstableRenders reports the objects that come out differently at each render.
func (a *appDiagnosis) unstableRenders() (problems []state.Problem) {
	for _, ref := range a.progress.unstable {
		r := a.resource(ref)
		if r == nil || a.explained[ref] || a.cluster.OtherDeployer(a.app, ref) != nil {
			continue
		}
		fields := dottedPaths(r.Fields)
		for _, entry := range slices.Backward(a.cluster.Entries(ref)) {
			if len(fields) == 0 && entry.Actor == syncManager {
				fields = diagnose.WrittenFields(entry)
			}
		}
		p := a.about(ref, state.UnstableRender)
		p.Cause = fmt.Sprintf("%s comes out differently at each render, in %s", state.ShortName(ref), listOfFields(fields))
		p.Remedy = "Helm's random functions, now and an unsorted keys give new values each time, and lookup finds nothing: fix the value, or list the field under ignoreDifferences"
		// A render with few outcomes, such as the order of a map's keys, may have come out the same twice in the base.
		before, _ := a.Base.Manifest(a.app.Ref, ref)
		now, _ := a.app.Find(ref)
		p.Inherited = now.Same(before)
		problems = append(problems, p)
	}
	return problems
}

// drifts explains the objects that are out of sync although no sync is waiting or failing.
func (a *appDiagnosis) drifts() (problems []state.Problem) {
	for _, r := range a.inspection.Resources {
		ignored := r.Desired == nil && r.Live != nil && strings.Contains(r.Live.GetAnnotations()[api.AnnotationCompareOptions], "IgnoreExtraneous")
		if r.Sync == api.OutOfSync && !a.explained[r.Ref] && a.live.Status.Sync.Status != api.Synced && !ignored {
			problems = append(problems, a.drift(r))
		}
	}
	return problems
}

func (a *appDiagnosis) drift(r reconciler.Resource) state.Problem {
	if r.RequiresPruning {
		return a.notPruned(r)
	}
	p, name, fields := a.about(r.Ref, state.Drift), state.ShortName(r.Ref), dottedPaths(r.Fields)
	writer, field := a.cluster.OtherWriter(r.Ref, syncManager, func(path string) bool {
		return r.Live == nil && path == diagnose.Existence || slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, path) })
	})
	var undeclared []string
	if r.Desired != nil {
		undeclared = a.cluster.API.UnknownFields(r.Desired)
	}
	switch other := a.cluster.OtherDeployer(a.app, r.Ref); {
	case len(undeclared) > 0:
		p.Cause = fmt.Sprintf("%s is never Synced: its kind has no field %s, so the API server drops it", name, listOfFields(undeclared))
		p.Reason, p.Subject, p.Field, p.Remedy = state.UndeclaredField, strings.Join(undeclared, ", "), undeclared[0], diagnose.SpellingRemedy
	case other != nil:
		p.Cause, p.Remedy = fmt.Sprintf("%s is also deployed by Application %s, which takes it over", name, other.Name), sharingRemedy
		p.Reason, p.Subject = state.OtherWriter, "its ownership"
	case writer != "":
		if p.Cause = fmt.Sprintf("%s does not stay Synced: %s changes %s", name, writer, field); field == diagnose.Existence {
			p.Cause = fmt.Sprintf("%s does not stay Synced: %s deletes it", name, writer)
		}
		p.Reason, p.Subject, p.Field = state.OtherWriter, field, field
		p.Remedy, p.Events = remedyForOtherWriter(r.Ref, field), a.cluster.FirstWrites(r.Ref)
	case a.live.Status.OperationState == nil || r.Live == nil || a.IsEditedAndUnsent(a.app, a.manifest(r.Ref)):
		return a.notSynced(p)
	default:
		p.Cause = fmt.Sprintf("%s still differs from git after a sync, in %s", name, listOfFields(fields))
		p.Subject, p.Remedy = strings.Join(fields, ", "), "write the field as the API server stores it, or list it under ignoreDifferences"
		if len(fields) > 0 {
			p.Field = fields[0]
		}
	}
	return p
}

func (a *appDiagnosis) manifest(ref apiserver.Ref) state.Object {
	manifest, _ := a.app.Find(ref)
	return manifest
}

func (a *appDiagnosis) notPruned(r reconciler.Resource) state.Problem {
	p := a.about(r.Ref, state.NotPruned)
	p.Cause = state.ShortName(r.Ref) + " is no longer in git, and is not pruned"
	p.Remedy = "turn automated prune on and take Prune=false off the object, or delete it by hand"
	if policy := a.live.Spec.SyncPolicy; len(a.app.Objects) == 0 && policy.IsAutomated() && policy.Automated.Prunes() {
		p.Cause, p.Remedy = p.Cause+": auto-sync will wipe out all resources", "if the app is meant to be empty, set automated.allowEmpty"
	}
	// If nothing is left in a namespace that was only guessed, the base may never have created the object.
	if a.Guessed(assume.TargetOf(a.app.Server, assume.Namespace, r.Ref.Namespace)) && !a.isInUse(r.Ref.Namespace) {
		p.Warning, p.Cause = true, p.Cause+", if its namespace "+r.Ref.Namespace+" exists"
	}
	return p
}

func (a *appDiagnosis) isInUse(namespace string) bool {
	return slices.ContainsFunc(a.Snapshot.Apps, func(app *state.App) bool {
		return app.Server == a.app.Server &&
			(app.Namespace == namespace || slices.ContainsFunc(app.Objects, func(o state.Object) bool { return o.Ref.Namespace == namespace }))
	})
}

// notSynced completes the problem with an object for which no sync ever starts.
func (a *appDiagnosis) notSynced(p state.Problem) state.Problem {
	a.app.Unfinished = true
	p.Rule, p.Cause = state.NotSynced, state.ShortName(p.Object)+" is never applied, because nothing starts a sync"
	set := a.app.Parent
	if a.live.Spec.SyncPolicy.IsAutomated() || set == nil || set.Role != state.Generator {
		return p
	}
	p.Cause = fmt.Sprintf("%s is never applied, because the RollingSync of %s never reaches this app", p.Object, state.ShortName(set.Ref))
	p.Remedy = "see that a step selects the app, and that the apps of earlier steps become Healthy"
	if slices.ContainsFunc(a.Snapshot.Apps, func(sibling *state.App) bool {
		return sibling.Parent == set && sibling.Error != nil && sibling.Error.Missing
	}) {
		p.Verdict = report.Unknown
	}
	return p
}

// dottedPaths turns JSON pointers into paths such as spec.ports[0].name.
func dottedPaths(pointers []string) []string {
	paths := make([]string, len(pointers))
	for i, pointer := range pointers {
		for part := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
			if part != "" && strings.Trim(part, "0123456789") == "" {
				paths[i] += "[" + part + "]"
			} else {
				paths[i] += "." + strings.NewReplacer("~1", "/", "~0", "~").Replace(part)
			}
		}
		paths[i] = strings.TrimPrefix(paths[i], ".")
	}
	return paths
}

func listOfFields(fields []string) string {
	return cmp.Or(state.List(fields), "a field that is hidden")
}
