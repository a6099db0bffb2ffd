package sim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitopsim/gitopsim/sim"
)

func TestFaultSearchWithoutApps(t *testing.T) {
	const (
		header    = "apiVersion: gitopsim.dev/v1alpha1\nkind: Scenario\nsteps:\n"
		configMap = `- apply: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"` + "\n"
		never     = "- never: [{apiVersion: v1, kind: Secret, metadata: {name: leaked}}]\n"
		// Nothing recreates a bare pod, so this Deployment's pod can only be scheduled while the first one lives.
		barePod  = `- apply: "{apiVersion: v1, kind: Pod, metadata: {name: db, labels: {app: db}}, spec: {containers: [{name: main, image: db}]}}"` + "\n- advance: 1m\n"
		affinity = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}, "
	)
	deployment := func(podSpec string) string {
		return `- apply: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, ` +
			`template: {metadata: {labels: {app: web}}, spec: {` + podSpec + `containers: [{name: main, image: web}]}}}}"` + "\n"
	}
	for _, test := range []struct {
		name, steps string
		seeds       int
		wantFailure string
	}{
		{"nothing to check", configMap, 2, "the faults test nothing in this scenario"},
		{"a never step", never + configMap, 2, ""},
		{"an always step", configMap + "- always: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}]\n", 2, ""},
		{"an included never step", "- include: never.yaml\n" + configMap, 2, ""},
		{"a workload that recovers", deployment(""), 10, ""},
		{"a workload that does not recover", barePod + deployment(affinity), 40, "Deployment default/web has 0 of 1 pods ready; without faults it converges"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.WriteFile(filepath.Join(dir, "never.yaml"), []byte(header+never), 0o600))
			must(t, os.WriteFile(filepath.Join(dir, "main.yaml"), []byte(header+test.steps), 0o600))
			result, err := load(t, filepath.Join(dir, "main.yaml"))[0].Search(t.Context(), sim.Options{}, sim.Search{Seeds: test.seeds, Faults: true})
			must(t, err)
			if result.Passed != (test.wantFailure == "") || !strings.Contains(result.Failure, test.wantFailure) {
				t.Errorf("passed: %t, with the failure %q; want the failure %q", result.Passed, result.Failure, test.wantFailure)
			}
		})
	}
}
