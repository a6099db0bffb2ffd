package annotations

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func TestParse(t *testing.T) {
	type annotations = map[string]string
	byDefault := []api.HookDeletePolicy{api.BeforeHookCreation}
	for name, test := range map[string]struct {
		annotations annotations
		want        Parsed
	}{
		"an ordinary object": {},
		"several phases": {
			annotations{api.AnnotationHook: "PreSync, PostSync,PreSync"},
			Parsed{IsHook: true, SyncHooks: []api.HookType{api.HookPreSync, api.HookPostSync}, DeletePolicies: byDefault},
		},
		"Skip alone": {annotations{api.AnnotationHook: "Skip"}, Parsed{Skipped: true}},
		"Skip beside a phase": {
			annotations{api.AnnotationHook: "Skip,Sync"},
			Parsed{IsHook: true, SyncHooks: []api.HookType{api.HookSync}, DeletePolicies: byDefault},
		},
		"a misspelt phase is never applied": {annotations{api.AnnotationHook: "presync"}, Parsed{IsHook: true, DeletePolicies: byDefault}},
		"a valid Argo hook wins over Helm's": {
			annotations{api.AnnotationHook: "PostSync", "helm.sh/hook": "pre-install"},
			Parsed{IsHook: true, SyncHooks: []api.HookType{api.HookPostSync}, DeletePolicies: byDefault},
		},
		"Helm's hooks, weight and policies": {
			annotations{
				"helm.sh/hook": "post-upgrade,pre-delete", "helm.sh/hook-weight": "-5",
				"helm.sh/hook-delete-policy": "hook-failed", api.AnnotationHookDeletePolicy: "HookSucceeded",
			},
			Parsed{
				IsHook: true, Wave: -5, SyncHooks: []api.HookType{api.HookPostSync}, DeleteHooks: []api.HookType{api.HookPreDelete},
				DeletePolicies: []api.HookDeletePolicy{api.HookSucceeded, api.HookFailed},
			},
		},
		"crd-install is not a hook":                 {annotations{"helm.sh/hook": "crd-install"}, Parsed{}},
		"the wave wins over weight":                 {annotations{api.AnnotationSyncWave: "2", "helm.sh/hook-weight": "9"}, Parsed{Wave: 2}},
		"a malformed wave falls back to the weight": {annotations{api.AnnotationSyncWave: "two", "helm.sh/hook-weight": "9"}, Parsed{Wave: 9}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, Parse(&metav1.ObjectMeta{Annotations: test.annotations}), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
