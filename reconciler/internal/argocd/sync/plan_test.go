package sync

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
)

// manifest returns a manifest in the namespace shop. Its annotations are given as alternating keys and
// values.
func manifest(apiVersion, kind, name string, pairs ...string) *compare.Manifest {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetName(name)
	if kind != "Namespace" && kind != compare.CRDKind.Kind {
		object.SetNamespace("shop")
	}
	values := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	object.SetAnnotations(values)
	return &compare.Manifest{Ref: apiserver.RefTo(object), Object: object, Annotations: annotations.Parse(object)}
}

func desired(m *compare.Manifest) compare.Resource { return compare.Resource{Ref: m.Ref, Desired: m} }

func extra(m *compare.Manifest) compare.Resource {
	return compare.Resource{Ref: m.Ref, Live: m.Object, LiveAnnotations: m.Annotations}
}

func configMap(name, wave string, more ...string) *compare.Manifest {
	return manifest("v1", "ConfigMap", name, append(more, api.AnnotationSyncWave, wave)...)
}

func TestPlan(t *testing.T) {
	type resources = []compare.Resource
	crd := manifest("apiextensions.k8s.io/v1", compare.CRDKind.Kind, "widgets", api.AnnotationSyncWave, "9")
	crd.Object.Object["spec"] = map[string]any{"group": "example.com", "names": map[string]any{"kind": "Widget"}}
	nameless := manifest("batch/v1", "Job", "", api.AnnotationHook, "PreSync,PostSync")
	nameless.Object.SetGenerateName("check-")
	hooks := []*compare.Manifest{configMap("setup", "3", api.AnnotationHook, "PreSync")}

	for name, test := range map[string]struct {
		request Request
		want    []string
	}{
		"by phase, wave, kind and name": {
			Request{Hooks: hooks, Resources: resources{
				desired(manifest("example.com/v1", "Widget", "a")), desired(manifest("apps/v1", "Deployment", "b")),
				desired(configMap("d", "0")), desired(configMap("c", "0")), desired(configMap("early", "-1")),
			}},
			[]string{"PreSync 3 setup", "Sync -1 early", "Sync 0 c", "Sync 0 d", "Sync 0 b", "Sync 0 a"},
		},
		"prune waves are reversed": {
			Request{Resources: resources{extra(configMap("a", "1")), extra(configMap("b", "2")), extra(configMap("c", "5"))}},
			[]string{"Sync 1 c", "Sync 2 b", "Sync 5 a"},
		},
		"PruneLast comes after the highest wave, and no earlier than 1": {
			Request{Resources: resources{desired(configMap("a", "-3")), extra(configMap("b", "-4", api.AnnotationSyncOptions, "PruneLast=true"))}},
			[]string{"Sync -3 a", "Sync 1 b"},
		},
		"a Namespace and a CRD go ahead of their first users": {
			Request{Hooks: hooks, Resources: resources{
				desired(manifest("v1", "Namespace", "shop")), desired(crd), desired(manifest("example.com/v1", "Widget", "w")),
			}},
			[]string{"PreSync 3 shop", "PreSync 3 setup", "Sync 0 widgets", "Sync 0 w"},
		},
		"CreateNamespace goes ahead of the earliest hook": {
			Request{Sync: api.SyncOperation{SyncOptions: api.SyncOptions{"CreateNamespace=true"}}, Hooks: []*compare.Manifest{configMap("setup", "-7", api.AnnotationHook, "PreSync")}},
			[]string{"PreSync -7 shop", "PreSync -7 setup"},
		},
		"a nameless hook is named for each phase": {
			Request{Hooks: []*compare.Manifest{nameless}, Revision: "74c916e5a100", StartedAt: time.Unix(1700000000, 0)},
			[]string{"PreSync 0 check-74c916e-presync-1700000000", "PostSync 0 check-74c916e-postsync-1700000000"},
		},
		"the apply strategy has no hooks": {
			Request{Sync: api.SyncOperation{SyncStrategy: &api.SyncStrategy{Apply: &api.SyncStrategyOptions{}}}, Hooks: hooks, Resources: resources{desired(configMap("a", "0"))}},
			[]string{"Sync 0 a"},
		},
		"old hooks and skipped objects are left alone": {
			Request{Resources: resources{extra(hooks[0]), desired(configMap("a", "0", api.AnnotationHook, "Skip"))}},
			nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.request.Namespace = "shop"
			var got []string
			for _, task := range Plan(test.request, nil) {
				got = append(got, fmt.Sprintf("%s %d %s", task.Phase, task.Wave, task.Ref.Name))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
