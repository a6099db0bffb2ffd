// Package annotations reads the annotations by which an object tells Argo CD how to
// treat it: hooks, waves, and sync and compare options.
package annotations

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Marks is what an object's annotations ask for.
type Marks struct {
	// IsHook is also true of a hook that names no moment Argo CD knows, such as a Helm test.
	IsHook bool
	// Skipped is an object that is shown but never applied.
	Skipped bool
	// SyncHooks are the phases of a sync in which a hook is created.
	SyncHooks []api.HookType
	// DeleteHooks holds PreDelete, PostDelete, both or neither.
	DeleteHooks    []api.HookType
	DeletePolicies []api.HookDeletePolicy
	Wave           int
	SyncOptions    Options
	CompareOptions Options
	// Kept is Helm's resource policy, which outlives the Application.
	Kept bool
}

// Of reads an object's marks.
func Of(object metav1.Object) Marks {
	annotations := object.GetAnnotations()
	m := Marks{
		Wave:           wave(annotations),
		SyncOptions:    split(annotations[api.AnnotationSyncOptions]),
		CompareOptions: split(annotations[api.AnnotationCompareOptions]),
		Kept:           split(annotations["helm.sh/resource-policy"]).Has("keep"),
	}
	argoText, hasArgo := annotations[api.AnnotationHook]
	helmText, hasHelm := annotations["helm.sh/hook"]
	argo, helm := split(argoText), split(helmText)

	named := pick(argo, argoHook)
	if len(named) == 0 {
		named = pick(helm, helmHook)
	}
	m.Skipped = len(named) == 1 && named[0] == api.HookSkip
	m.IsHook = !m.Skipped && (hasArgo || hasHelm && helmText != "crd-install")
	if !m.IsHook {
		return m
	}
	m.SyncHooks = slices.DeleteFunc(named, func(h api.HookType) bool { return h == api.HookSkip })
	m.DeleteHooks = pick(slices.Concat(argo, helm), deleteHook)
	m.DeletePolicies = pick(split(annotations[api.AnnotationHookDeletePolicy]), argoPolicy)
	m.DeletePolicies = append(m.DeletePolicies, pick(split(annotations["helm.sh/hook-delete-policy"]), helmPolicy)...)
	if len(m.DeletePolicies) == 0 {
		m.DeletePolicies = []api.HookDeletePolicy{api.BeforeHookCreation}
	}
	return m
}

// DeletedOn reports whether the object is a hook with that delete policy.
func (m Marks) DeletedOn(policy api.HookDeletePolicy) bool {
	return slices.Contains(m.DeletePolicies, policy)
}

// RunsOn reports whether the object is a PreDelete or PostDelete hook, as asked.
func (m Marks) RunsOn(hook api.HookType) bool { return slices.Contains(m.DeleteHooks, hook) }

func wave(annotations map[string]string) int {
	for _, key := range []string{api.AnnotationSyncWave, "helm.sh/hook-weight"} {
		if text, ok := annotations[key]; ok {
			if n, err := strconv.Atoi(text); err == nil {
				return n
			}
		}
	}
	return 0
}

// pick translates the words that mean something, without repeats.
func pick[T ~string](words []string, meaning func(string) T) []T {
	var picked []T
	for _, word := range words {
		if value := meaning(word); value != "" && !slices.Contains(picked, value) {
			picked = append(picked, value)
		}
	}
	return picked
}

func argoHook(word string) api.HookType {
	switch hook := api.HookType(word); hook {
	case api.HookPreSync, api.HookSync, api.HookPostSync, api.HookSyncFail, api.HookSkip:
		return hook
	}
	return ""
}

func helmHook(word string) api.HookType {
	switch word {
	case "pre-install", "pre-upgrade":
		return api.HookPreSync
	case "post-install", "post-upgrade":
		return api.HookPostSync
	}
	return ""
}

func deleteHook(word string) api.HookType {
	switch word {
	case string(api.HookPreDelete), "pre-delete":
		return api.HookPreDelete
	case string(api.HookPostDelete), "post-delete":
		return api.HookPostDelete
	}
	return ""
}

func argoPolicy(word string) api.HookDeletePolicy {
	switch policy := api.HookDeletePolicy(word); policy {
	case api.BeforeHookCreation, api.HookSucceeded, api.HookFailed:
		return policy
	}
	return ""
}

func helmPolicy(word string) api.HookDeletePolicy {
	switch word {
	case "before-hook-creation":
		return api.BeforeHookCreation
	case "hook-succeeded":
		return api.HookSucceeded
	case "hook-failed":
		return api.HookFailed
	}
	return ""
}

// Options is a list of exact strings such as "Prune=false".
type Options []string

func split(text string) Options {
	if text == "" {
		return nil
	}
	var options Options
	for word := range strings.SplitSeq(text, ",") {
		options = append(options, strings.TrimSpace(word))
	}
	return options
}

// Has reports whether an option is listed.
func (o Options) Has(option string) bool { return slices.Contains(o, option) }

// Value returns what follows "key=" in o or, if o does not say, in fallback.
func (o Options) Value(key string, fallback Options) string {
	for _, option := range slices.Concat(o, fallback) {
		if name, value, ok := strings.Cut(option, "="); ok && name == key {
			return value
		}
	}
	return ""
}
