package sim_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

// testdata/states has the state.db of each released format, with its log if it has one. They are never rewritten.
// Each holds the self-heal lab, killed two seconds after a scale by hand, while the heal's pods start.
func TestStatesOfEveryFormatOpen(t *testing.T) {
	files, _ := filepath.Glob("testdata/states/*.db.gz")
	if len(files) == 0 {
		t.Fatal("found no saved states")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			const app, repo = "andes-cargo-status-api", "http://gitea-http.gitea.svc.cluster.local:3000/andes-cargo/andes-cargo-k8s.git"
			c := sim.Start(t, sim.Options{Dir: unpackState(t, file)})
			c.Expect("andes-cargo", "deployment/"+app, "{spec: {replicas: 5}, status: {readyReplicas: 2}}")
			if edits := c.Cluster.Timeline(sim.Filter{Actor: "kubectl"}); len(edits) != 1 || !strings.HasSuffix(edits[0].Text, "spec.replicas 5 → 2") {
				t.Errorf("the journal has lost the scale: %v", edits)
			}
			c.Advance(10 * time.Second)
			c.Expect("andes-cargo", "deployment/"+app, "status: {readyReplicas: 5}")

			sha := c.Commit(repo, nil, "hpa.yaml")
			c.Settle()
			c.Expect("argocd", "application/"+app, "status: {sync: {status: Synced, revision: '"+sha+"'}, health: {status: Healthy}, history: [{id: 0}, {id: 1}]}")

			recording, err := c.Cluster.Record()
			must(t, err)
			replay := filepath.Join(t.TempDir(), "replay.yaml")
			must(t, os.WriteFile(replay, recording, 0o600))
			sim.Replay(t, replay)
		})
	}
}

func unpackState(t *testing.T, database string) (dir string) {
	dir = t.TempDir()
	files, _ := filepath.Glob(strings.TrimSuffix(database, "gz") + "*gz")
	for _, file := range files {
		packed, err := os.ReadFile(file)
		must(t, err)
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		must(t, err)
		data, err := io.ReadAll(reader)
		must(t, err)
		_, extension, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".gz"), ".")
		must(t, os.WriteFile(filepath.Join(dir, "state."+extension), data, 0o600))
	}
	return dir
}
