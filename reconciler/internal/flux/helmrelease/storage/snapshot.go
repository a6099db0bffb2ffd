package storage

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	release "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// Snapshot returns a revision as an entry of a HelmRelease's status.history.
func (r Release) Snapshot() helmv2.Snapshot {
	return helmv2.Snapshot{
		APIVersion: helmv2.CurrentSnapshotAPIVersion, Digest: r.Digest(),
		Name: r.Name, Namespace: r.Namespace, Version: r.Version, Status: r.Info.Status.String(),
		ChartName: r.Metadata.Name, ChartVersion: r.Metadata.Version, AppVersion: r.Metadata.AppVersion, ConfigDigest: ConfigDigest(r.Config),
		FirstDeployed: timestamp(r.Info.FirstDeployed), LastDeployed: timestamp(r.Info.LastDeployed), Deleted: timestamp(r.Info.Deleted),
	}
}

// TestHooks returns the last run of each test, by its name.
func (r Release) TestHooks() map[string]*helmv2.TestHookStatus {
	tests := map[string]*helmv2.TestHookStatus{}
	for _, hook := range r.Hooks {
		if run := hook.LastRun; slices.Contains(hook.Events, release.HookTest) {
			tests[hook.Name] = &helmv2.TestHookStatus{LastStarted: timestamp(run.StartedAt), LastCompleted: timestamp(run.CompletedAt), Phase: run.Phase.String()}
		}
	}
	return tests
}

// ConfigDigest identifies values, given as JSON. It is the hash of their YAML, or of nothing if there are none.
func ConfigDigest(config []byte) string {
	text, _ := yaml.JSONToYAML(config) // the JSON is valid
	if empty := string(text); empty == "null\n" || empty == "{}\n" {
		text = nil
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

func timestamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
