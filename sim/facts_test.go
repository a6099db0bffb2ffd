package sim_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/gitopsim/gitopsim/sim"
)

type watchedTransport func(*http.Request) (*http.Response, error)

func (f watchedTransport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func readFacts(t *testing.T, config *rest.Config) string {
	t.Helper()
	found, err := sim.ReadFacts(t.Context(), config, "default")
	if err != nil {
		t.Fatal(err)
	}
	return string(found.Text)
}

func saveFacts(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "facts.yaml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestFactsAreReadInPagesWithGetAlone(t *testing.T) {
	cluster := sim.Start(t, sim.Options{})
	var manifests []string
	for i := range 150 {
		manifests = append(manifests, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: map-%03d}}", i))
	}
	cluster.Apply(strings.Join(manifests, "\n---\n"))
	config, pages := cluster.RESTConfig(), 0
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return watchedTransport(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet || r.URL.Query().Has("watch") {
				t.Errorf("sent %s %s", r.Method, r.URL)
			}
			if strings.HasSuffix(r.URL.Path, "/configmaps") {
				pages++
			}
			return next.RoundTrip(r)
		})
	})
	if text := readFacts(t, config); strings.Count(text, " map-") != 150 || pages != 2 {
		t.Errorf("read %d ConfigMaps in %d pages, want 150 in 2", strings.Count(text, " map-"), pages)
	}
}

func TestFactsSayInWhichNamespacesAKindIsKnown(t *testing.T) {
	cluster := sim.Start(t, sim.Options{})
	cluster.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: x}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: editor}, subjects: [{kind: User, name: editor}],
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}}`)
	config := cluster.RESTConfig()
	config.Impersonate.UserName = "editor"
	text := readFacts(t, config)
	for _, want := range []string{"- kind: Secret\n  reason: forbidden\n  exceptIn: [default]\n", "- kind: Namespace\n  reason: forbidden\n", "db: [password]"} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestAClusterFromFactsHasTheSameFacts(t *testing.T) {
	original := sim.Start(t, sim.Options{KubeVersion: "1.31", With: []string{"flux"}})
	original.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: x}}
---
{apiVersion: v1, kind: Node, metadata: {name: gpu}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}`)
	original.Advance(time.Minute)
	want := readFacts(t, original.RESTConfig())
	copied := sim.Start(t, sim.Options{Facts: saveFacts(t, want)})
	copied.Advance(time.Minute)
	if got := readFacts(t, copied.RESTConfig()); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if copied.Cluster.Version() != "v1.31.0" || fmt.Sprint(copied.Cluster.AddOns()) != "[flux]" || len(copied.Cluster.Notices()) > 0 {
		t.Errorf("the cluster has %s, the add-ons %v and the notices %v", copied.Cluster.Version(), copied.Cluster.AddOns(), copied.Cluster.Notices())
	}
}

func TestASavedClusterKeepsItsFacts(t *testing.T) {
	const text = "{apiVersion: gitopsim.dev/v1alpha1, kind: ClusterFacts, kubernetesVersion: v1.30.2, apis: {v1: {namespaced: [Secret]}}, names: {Secret: {default: {db: [], old: []}}}}"
	dir, file := t.TempDir(), saveFacts(t, text)
	for i, facts := range []string{file, file, ""} {
		t.Run(fmt.Sprint("start ", i), func(t *testing.T) {
			cluster := sim.Start(t, sim.Options{Dir: dir, Facts: facts})
			if i == 0 {
				cluster.Play("- delete: {resource: secret/old}")
			}
			cluster.Get("default", "secret/db")
			cluster.Absent("default", "secret/old")
			if version := cluster.Cluster.Version(); version != "v1.30.2" {
				t.Errorf("the version is %s", version)
			}
		})
	}
	if _, err := sim.New(sim.Options{Dir: dir, Facts: saveFacts(t, strings.Replace(text, "db", "other", 1))}); err == nil || !strings.Contains(err.Error(), "other facts") {
		t.Errorf("other facts give %v", err)
	}
}
