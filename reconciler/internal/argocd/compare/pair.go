package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
)

// targets is the part of a comparison that does not depend on the live objects.
type targets struct {
	// desired is in the order of status.resources. It has no hooks.
	desired    []target
	isDesired  map[apiserver.Ref]bool
	hooks      []*Manifest
	conditions []api.ApplicationCondition
	// err is set if a manifest is outside the namespaces that the cluster is registered for.
	err error

	// comparedAt is the count of the [RecentChanges] at the last comparison, or 0 if the [Cache] does not have all its
	// desired resources. hadExtras is set if it had other resources too.
	comparedAt int
	hadExtras  bool
}

type target struct {
	manifest *Manifest
	key      string
	visible  bool
	// last is the resource's result in the last comparison, if the [Cache] has it.
	last *Resource
}

func (s Scope) targetsOf(manifests []*Manifest) *targets {
	var warnings Result
	t := &targets{isDesired: make(map[apiserver.Ref]bool, len(manifests))}
	for _, m := range s.dropExcludedAndRepeated(manifests, &warnings) {
		if t.err = cmp.Or(t.err, s.checkNamespaceScope(m.Ref)); m.Annotations.IsHook {
			t.hooks = append(t.hooks, m)
			continue
		}
		t.desired, t.isDesired[m.Ref] = append(t.desired, target{manifest: m, key: resourceKey(m.Ref), visible: s.Visible(m.Ref)}), true
	}
	slices.SortStableFunc(t.desired, func(a, b target) int { return cmp.Compare(a.key, b.key) })
	t.conditions = warnings.Conditions
	return t
}

// dropExcludedAndRepeated drops the manifests of excluded kinds, and keeps only the last of several manifests
// for one object. It adds a warning for each case.
func (s Scope) dropExcludedAndRepeated(manifests []*Manifest, result *Result) []*Manifest {
	remaining, total := make(map[apiserver.Ref]int, len(manifests)), make(map[apiserver.Ref]int, len(manifests))
	for _, m := range manifests {
		remaining[m.Ref]++
		total[m.Ref]++
	}
	kept := make([]*Manifest, 0, len(manifests))
	for _, m := range manifests {
		generated := m.Ref.Name == "" && m.Object.GetGenerateName() != ""
		if remaining[m.Ref]--; remaining[m.Ref] > 0 && !generated {
			continue
		}
		if total[m.Ref] > 1 && !generated {
			result.addCondition(api.RepeatedResourceWarning, "Resource %s appeared %d times among application resources.", resourceKey(m.Ref), total[m.Ref])
		}
		if s.Settings.Excluded(m.Ref.GroupKind(), s.Cluster.Server) {
			result.addCondition(api.ExcludedResourceWarning, "Resource %s/%s %s is excluded in the settings", m.Ref.Group, m.Ref.Kind, m.Ref.Name)
			continue
		}
		kept = append(kept, m)
	}
	return kept
}

func resourceKey(ref apiserver.Ref) string {
	return ref.Group + "/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

// pair matches manifests with live objects, to fill a result's resources and hooks. If it returns an error, the resources
// have no live objects.
func (s Scope) pair(t *targets, changed changes, result *Result) error {
	result.Hooks, result.Conditions = t.hooks, append(result.Conditions, t.conditions...)
	err := cmp.Or(s.Unreachable, t.err)
	var extras []Resource
	if err == nil && (t.hadExtras || changed.mayAddExtras(t, s.App.InstanceName())) {
		extras = s.extraResources(t)
	}
	result.Resources = slices.Grow(result.Resources, len(t.desired)+len(extras))
	for _, desired := range t.desired {
		for len(extras) > 0 && resourceKey(extras[0].Ref) < desired.key {
			result.Resources, extras = append(result.Resources, extras[0]), extras[1:]
		}
		var live apiserver.Object
		switch {
		case err != nil || !desired.visible:
		case changed.mayInclude(desired.manifest.Ref):
			live = s.Client.Get(desired.manifest.Ref)
		default:
			live = desired.last.Live
		}
		if last := desired.last; last != nil && last.reused && last.Live == live {
			result.Resources = append(result.Resources, *last)
		} else {
			result.Resources = append(result.Resources, s.newResource(desired.manifest.Ref, desired.manifest, live))
		}
	}
	result.Resources = append(result.Resources, extras...)
	for i := range result.Resources {
		if r := &result.Resources[i]; r.sharedWith != "" {
			result.addCondition(api.SharedResourceWarning, "%s/%s is part of applications %s and %s",
				r.Ref.Kind, r.Ref.Name, s.App.QualifiedName(), strings.ReplaceAll(r.sharedWith, "_", "/"))
		}
	}
	return err
}

// extraResources returns, in order, the live objects that the Application manages although they are not desired: those
// that it tracks, and those that have the kind and name of a hook.
func (s Scope) extraResources(t *targets) []Resource {
	live := map[apiserver.Ref]apiserver.Object{}
	for _, object := range s.Tracker().Tracked(s.Client.Reader, s.App.InstanceName(), func(ref apiserver.Ref) bool { return !t.isDesired[ref] && s.Visible(ref) }) {
		live[apiserver.RefTo(object)] = object
	}
	for _, hook := range t.hooks {
		if object := s.Client.Get(hook.Ref); object != nil && s.Visible(hook.Ref) {
			live[hook.Ref] = object
		}
	}
	var extras []Resource
	for _, ref := range slices.SortedFunc(maps.Keys(live), func(a, b apiserver.Ref) int { return cmp.Compare(resourceKey(a), resourceKey(b)) }) {
		// A namespace with managedNamespaceMetadata counts as desired, so it is not pruned even if it is tracked.
		if metadata := NamespaceMetadata(s.App); metadata != nil && ref == NamespaceRef(s.App.Spec.Destination.Namespace) {
			extras = append(extras, s.newResource(ref, manifestOf(ManagedNamespace(ref.Name, metadata)), live[ref]))
		} else {
			extras = append(extras, s.newResource(ref, nil, live[ref]))
		}
	}
	return extras
}

func (s Scope) newResource(ref apiserver.Ref, desired *Manifest, live apiserver.Object) Resource {
	r := Resource{Ref: ref, Desired: desired, Live: live}
	if desired != nil {
		r.Version = desired.Object.GroupVersionKind().Version
	} else {
		r.Version, r.HasCopiedID = live.GetObjectKind().GroupVersionKind().Version, s.Tracker().HasCopiedID(live)
	}
	if live != nil {
		r.LiveAnnotations = annotations.Parse(live)
		if owner := s.Tracker().AppOf(live); owner != s.App.InstanceName() {
			r.sharedWith = owner
		}
	}
	return r
}
