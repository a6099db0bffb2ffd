package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	// syncer is who the journal says made a sync's writes.
	syncer = "argocd-controller"
	// fightHeals is how many heals of one field make a fight.
	fightHeals = 3
	// existence stands for a field where the whole object is removed and made again.
	existence   = "its existence"
	fieldsShown = 4
)

// writes returns the fields that an entry changed, apart from bookkeeping.
func writes(entry journal.Entry) (paths []string) {
	marks := func(field journal.Field) bool { return field.Path == "metadata.deletionTimestamp" }
	if entry.Verb == journal.Created || entry.Verb == journal.Deleted || slices.ContainsFunc(entry.Fields, marks) {
		return []string{existence}
	}
	for _, field := range entry.Fields {
		if !strings.HasPrefix(field.Path, "status") && !strings.Contains(field.Path, "last-applied-configuration") && !strings.HasSuffix(field.Path, "/revision") {
			paths = append(paths, field.Path)
		}
	}
	return paths
}

// rival returns who else last wrote one of an object's fields, and which.
func (h *hearing) rival(ref apiserver.Ref, fields func(path string) bool) (actor, field string) {
	for _, entry := range slices.Backward(h.entries(h.cluster.Name, ref)) {
		if i := slices.IndexFunc(writes(entry), fields); i >= 0 && entry.Actor != syncer {
			actor, field = entry.Actor, writes(entry)[i]
			if entry.Verb != journal.Deleted { // or else the deletion may have been asked for earlier, by another
				break
			}
		}
	}
	for _, hpa := range kube.OfType[*autoscalingv2.HorizontalPodAutoscaler](h.cluster.API.List(kube.HorizontalPodAutoscaler, ref.Namespace)) {
		if target := hpa.Spec.ScaleTargetRef; actor != "" && field == "spec.replicas" && target.Kind == ref.Kind && target.Name == ref.Name {
			actor = "HorizontalPodAutoscaler " + hpa.Name
		}
	}
	return actor, field
}

// sharer returns another app that deploys the object to the same cluster, or "".
func (h *hearing) sharer(ref apiserver.Ref) string {
	for _, other := range h.Survey.Apps {
		if other == h.surveyed || other.Application == nil {
			continue
		}
		theirs, ours := other.Application.Spec.Destination, h.app.Spec.Destination
		if _, has := other.Find(ref); has && (theirs.Server == h.seen.Server || theirs.Name == h.cluster.Name || theirs.Name != "" && theirs.Name == ours.Name) {
			return "Application " + Name(h.Survey, other.Ref)
		}
	}
	return ""
}

const remedyForSharing = "leave the object to one of the two apps; if they are for different clusters, check each with its own --root"

func (h *hearing) fights() (findings []report.Finding) {
	if h.progress.Heals < fightHeals {
		return nil
	}
	for _, r := range h.seen.Resources {
		if h.settled[r.Ref] || r.Hook {
			continue
		}
		heals := map[string]int{}
		for _, entry := range h.entries(h.cluster.Name, r.Ref) {
			for _, path := range writes(entry) {
				if entry.Actor == syncer && entry.Verb != journal.Deleted {
					heals[path]++
				}
			}
		}
		maps.DeleteFunc(heals, func(_ string, count int) bool { return count < fightHeals })
		rival, field := h.rival(r.Ref, func(path string) bool { return heals[path] > 0 })
		remedy := remedyForRival(rival, field)
		if rival == "" && len(heals) > 0 {
			rival, field, remedy = h.sharer(r.Ref), "its ownership", remedyForSharing
		}
		if rival != "" {
			f := h.about(r.Ref, "fight", report.Fights)
			f.Cause = fmt.Sprintf("selfHeal and %s fight over %s: each undoes what the other does to %s", rival, short(r.Ref), field)
			f.Detail, f.Remedy, f.Events = field, remedy, h.exchanges(r.Ref)
			findings = append(findings, f)
		}
	}
	return findings
}

// Unstable is the rule of the finding that an object is rendered differently each time.
const Unstable = "unstable-render"

func (h *hearing) unstable() (findings []report.Finding) {
	for _, ref := range h.progress.Unstable {
		r := h.resource(ref)
		if r == nil || h.settled[ref] || h.sharer(ref) != "" {
			continue
		}
		fields := dotted(r.Fields)
		for _, entry := range slices.Backward(h.entries(h.cluster.Name, ref)) {
			if len(fields) == 0 && entry.Actor == syncer {
				fields = writes(entry)
			}
		}
		f := h.about(ref, Unstable, report.Drifts)
		f.Cause = fmt.Sprintf("%s comes out differently at each render, in %s", short(ref), list(fields))
		f.Remedy = "Helm's random functions, now and an unsorted keys give new values each time, and lookup finds nothing: fix the value, or list the field under ignoreDifferences"
		findings = append(findings, f)
	}
	return findings
}

func (h *hearing) drifts() (findings []report.Finding) {
	for _, r := range h.seen.Resources {
		if r.Sync == api.OutOfSync && !h.settled[r.Ref] && h.app.Status.Sync.Status != api.Synced && !h.ignoresExtra(r) {
			findings = append(findings, h.drift(r))
		}
	}
	return findings
}

func (h *hearing) ignoresExtra(r reconciler.Resource) bool {
	return r.Desired == nil && r.Live != nil && strings.Contains(r.Live.GetAnnotations()[api.AnnotationCompareOptions], "IgnoreExtraneous")
}

func (h *hearing) drift(r reconciler.Resource) report.Finding {
	f := h.about(r.Ref, "drift", report.Drifts)
	name, fields := short(r.Ref), dotted(r.Fields)
	rival, field := h.rival(r.Ref, func(path string) bool {
		return r.Live == nil && path == existence || slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, path) })
	})
	var unknownFields []string
	if r.Desired != nil {
		unknownFields = h.cluster.API.UnknownFields(r.Desired)
	}
	switch sharer := h.sharer(r.Ref); {
	case r.RequiresPruning:
		f.Rule, f.Cause, f.Remedy = "not-pruned", name+" is no longer in git, and is not pruned", "turn automated prune on and take Prune=false off the object, or delete it by hand"
		if skipped := h.condition(api.SyncError); len(skipped) > 0 && strings.Contains(skipped[0], "wipe out") {
			f.Cause, f.Remedy = f.Cause+": auto-sync will wipe out all resources", "if the app is meant to be empty, set automated.allowEmpty"
		}
	case len(unknownFields) > 0:
		f.Cause = fmt.Sprintf("%s is never Synced: its kind has no field %s, so the API server drops it", name, list(unknownFields))
		f.Detail, f.Remedy = list(unknownFields), remedyForSpelling
		f.Place = h.pinpoint(f.Place, r.Desired)
	case sharer != "":
		f.Cause, f.Remedy = fmt.Sprintf("%s is also deployed by %s, which takes it over", name, sharer), remedyForSharing
	case rival != "":
		f.Cause = fmt.Sprintf("%s does not stay Synced: %s changes %s", name, rival, field)
		if field == existence {
			f.Cause = fmt.Sprintf("%s does not stay Synced: %s deletes it", name, rival)
		}
		f.Detail, f.Remedy, f.Events = field, remedyForRival(rival, field), h.exchanges(r.Ref)
	case h.app.Status.OperationState == nil || r.Live == nil:
		f.Rule, f.Verdict, f.Cause = "not-synced", report.Stalls, name+" is never applied, because nothing starts a sync"
		if !h.app.Spec.SyncPolicy.IsAutomated() {
			return h.notItsTurn(f)
		}
	default:
		f.Cause = fmt.Sprintf("%s still differs from git after a sync, in %s", name, list(fields))
		f.Detail, f.Remedy = list(fields), "write the field as the API server stores it, or list it under ignoreDifferences"
	}
	return f
}

// notItsTurn is for an app whose set rolls out in steps.
func (h *hearing) notItsTurn(f report.Finding) report.Finding {
	if h.surveyed == nil || h.surveyed.Parent == nil {
		return f
	}
	f.Cause = fmt.Sprintf("%s is never applied, because the RollingSync of %s never reaches this app", f.Object, short(h.surveyed.Parent.Ref))
	f.Remedy = "see that a step selects the app, and that those of earlier steps become Healthy"
	for _, sibling := range h.surveyed.Parent.Children {
		if sibling.Fault != nil && sibling.Fault.Missing != "" {
			f.Verdict = report.Unknown
		}
	}
	return f
}

// dotted turns JSON pointers into paths such as spec.ports[0].name.
func dotted(pointers []string) []string {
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

func list(fields []string) string {
	if more := len(fields) - fieldsShown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(fields[:fieldsShown], ", "), more)
	}
	return cmp.Or(strings.Join(fields, ", "), "a field that is hidden")
}
