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
type Parsed struct {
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
	HelmKeep bool
}

// Parse parses an object's annotations.
func Parse(object metav1.Object) Parsed {
	annotations := object.GetAnnotations()
	parsed := Parsed{
		Wave:           parseWave(annotations),
		SyncOptions:    splitList(annotations[api.AnnotationSyncOptions]),
		CompareOptions: splitList(annotations[api.AnnotationCompareOptions]),
		HelmKeep:       splitList(annotations["helm.sh/resource-policy"]).Has("keep"),
	}
	argoText, hasArgo := annotations[api.AnnotationHook]
	helmText, hasHelm := annotations["helm.sh/hook"]
	argo, helm := splitList(argoText), splitList(helmText)

	hookTypes := parseAll(argo, parseArgoHook)
	if len(hookTypes) == 0 {
		hookTypes = parseAll(helm, parseHelmHook)
	}
	parsed.Skipped = len(hookTypes) == 1 && hookTypes[0] == api.HookSkip
	parsed.IsHook = !parsed.Skipped && (hasArgo || hasHelm && helmText != "crd-install")
	if !parsed.IsHook {
		return parsed
	}
	parsed.SyncHooks = slices.DeleteFunc(hookTypes, func(h api.HookType) bool { return h == api.HookSkip })
	parsed.DeleteHooks = parseAll(slices.Concat(argo, helm), parseDeleteHook)
	parsed.DeletePolicies = parseAll(splitList(annotations[api.AnnotationHookDeletePolicy]), parseArgoPolicy)
	parsed.DeletePolicies = append(parsed.DeletePolicies, parseAll(splitList(annotations["helm.sh/hook-delete-policy"]), parseHelmPolicy)...)
	if len(parsed.DeletePolicies) == 0 {
		parsed.DeletePolicies = []api.HookDeletePolicy{api.BeforeHookCreation}
	}
	return parsed
}

// HasDeletePolicy reports whether the object is a hook with the given delete policy.
func (p Parsed) HasDeletePolicy(policy api.HookDeletePolicy) bool {
	return slices.Contains(p.DeletePolicies, policy)
}

// IsDeleteHook reports whether the object is a hook of the given type, which is PreDelete or PostDelete.
func (p Parsed) IsDeleteHook(hook api.HookType) bool { return slices.Contains(p.DeleteHooks, hook) }

func parseWave(annotations map[string]string) int {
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
func parseAll[T ~string](words []string, parse func(string) T) []T {
	var values []T
	for _, word := range words {
		if value := parse(word); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

func parseArgoHook(word string) api.HookType {
	switch hook := api.HookType(word); hook {
	case api.HookPreSync, api.HookSync, api.HookPostSync, api.HookSyncFail, api.HookSkip:
		return hook
	}
	return ""
}

func parseHelmHook(word string) api.HookType {
	switch word {
	case "pre-install", "pre-upgrade":
		return api.HookPreSync
	case "post-install", "post-upgrade":
		return api.HookPostSync
	}
	return ""
}

func parseDeleteHook(word string) api.HookType {
	switch word {
	case string(api.HookPreDelete), "pre-delete":
		return api.HookPreDelete
	case string(api.HookPostDelete), "post-delete":
		return api.HookPostDelete
	}
	return ""
}

func parseArgoPolicy(word string) api.HookDeletePolicy {
	switch policy := api.HookDeletePolicy(word); policy {
	case api.BeforeHookCreation, api.HookSucceeded, api.HookFailed:
		return policy
	}
	return ""
}

func parseHelmPolicy(word string) api.HookDeletePolicy {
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

func splitList(text string) Options {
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
