package kustomize

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

func TestBatchesMatchTheWholeBuild(t *testing.T) {
	configMap := func(name, rest string) string {
		return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s%s}\ndata:\n  text: |+\n    line\n\n", name, rest)
	}
	var many strings.Builder
	for n := range 2*batchSize + 1 {
		many.WriteString("---\n" + configMap(fmt.Sprint("map-", n), ""))
	}
	common := map[string]filetree.Content{
		"a.yaml": {Data: []byte("{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: old}}\n---\n---\n# nothing\n---\n")},
		"m.yaml": {Data: []byte(many.String())},
	}
	for name, each := range map[string]struct {
		last, namespace string
		batched         bool
	}{
		"plain":           {configMap("last", ""), "", true},
		"a namespace":     {"{apiVersion: v1, kind: Namespace, metadata: {name: old}}", "new", true},
		"a duplicate":     {configMap("map-0", ", namespace: default"), "", false},
		"a moved twin":    {configMap("map-0", ", namespace: old"), "new", false},
		"no name":         {configMap("''", ""), "", false},
		"a list":          {"{apiVersion: v1, kind: List, items: []}", "", false},
		"local":           {configMap("map-0", ", annotations: {config.kubernetes.io/local-config: 'true'}"), "", false},
		"a binding":       {binding, "", true},
		"a moved binding": {binding, "new", false},
	} {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(common)
			files["z.yaml"] = filetree.Content{Data: []byte(each.last)}
			tree, err := filetree.FromFiles(files)
			if err != nil {
				t.Fatal(err)
			}
			options := Options{Overlay: &Overlay{Namespace: each.namespace}, Flags: Flags{NoLoadRestrictions: true, Reorder: new(string(krusty.ReorderOptionNone))}}
			build := func() ([]render.Manifest, string) {
				result, err := Build(tree, ".", options, nil)
				return result.Manifests, fmt.Sprint(err)
			}
			b := newBuild(tree, ".", options, nil)
			if b.writeOverlay() == nil {
				if _, batched := b.outputInBatches(); batched != each.batched {
					t.Errorf("built in batches: %v, want %v", batched, each.batched)
				}
			}
			got, gotErr := build()
			defer shortcuts.Disable()()
			if want, wantErr := build(); gotErr != wantErr || !cmp.Equal(got, want) {
				t.Errorf("the error is %s, want %s; the objects differ by (-want +got):\n%s", gotErr, wantErr, cmp.Diff(want, got))
			}
		})
	}
}

const binding = `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: robot, namespace: old}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: robot, namespace: old}]`
