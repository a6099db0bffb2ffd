package sim_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

// Each file in testdata/states is the state.db of a released format, and is never rewritten. It
// holds the self-heal lab, killed two seconds after a scale by hand, while the heal's pods start.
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

func unpackState(t *testing.T, file string) (dir string) {
	packed, err := os.Open(file)
	must(t, err)
	defer packed.Close()
	reader, err := gzip.NewReader(packed)
	must(t, err)
	data, err := io.ReadAll(reader)
	must(t, err)
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "state.db"), data, 0o600))
	return dir
}
