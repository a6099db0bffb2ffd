// Package annotations parses the annotations that control how Argo CD treats an object: hooks, sync waves,
// sync options and compare options.
package annotations

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Parsed holds the meaning of an object's Argo CD and Helm annotations.
type Marks struct {
	// IsHook is also true for a hook of a type that Argo CD does not know, such as a Helm test.
	IsHook bool
	// Skipped is set by the hook type Skip. Such an object is listed but never applied.
	Skipped bool
	// SyncHooks are the sync phases in which the hook is created.
	SyncHooks []api.HookType
	// DeleteHooks holds PreDelete, PostDelete, both or neither.
	DeleteHooks    []api.HookType
	DeletePolicies []api.HookDeletePolicy
	Wave           int
	SyncOptions    Options
	CompareOptions Options
	// HelmKeep is set by helm.sh/resource-policy: keep. Such an object is not deleted with its Application.
	Kept bool
}

// Parse parses an object's annotations.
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

// HasDeletePolicy reports whether the object is a hook with the given delete policy.
func (m Marks) DeletedOn(policy api.HookDeletePolicy) bool {
	return slices.Contains(m.DeletePolicies, policy)
}

// IsDeleteHook reports whether the object is a hook of the given type, which is PreDelete or PostDelete.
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

// parseAll parses each word, and drops unknown words and duplicates.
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

// Options is a list of sync or compare options, such as "Prune=false". They are matched exactly.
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

// Value returns the text after "key=" in o or, if o lacks the key, in fallback.
func (o Options) Value(key string, fallback Options) string {
	for _, option := range slices.Concat(o, fallback) {
		if name, value, ok := strings.Cut(option, "="); ok && name == key {
			return value
		}
	}
	return ""
}
