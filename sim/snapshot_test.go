package sim_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

func colour(value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: paint}\ndata: {colour: %q}", value)
}

func TestRestoreAndRewindKeepWhatTheyReplace(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		c := sim.Start(t, sim.Options{Dir: dir})
		c.Advance(time.Minute)
		must(t, c.Cluster.SaveSnapshot("start"))
		c.Commit(shopRepo, sim.Files{"paint.yaml": colour("red")})
		c.Apply(colour("red"))
		want := c.Cluster.Digest()
		returnTo := func(name string) {
			t.Helper()
			must(t, c.Cluster.RestoreSnapshot(name))
			if repositories := c.Cluster.ToolAPI().Repositories(); c.Cluster.Digest() != want || len(repositories) != 1 {
				t.Errorf("%s is not the state that was replaced; its repositories are %q", name, repositories)
			}
		}

		must(t, c.Cluster.Rewind(t.Context(), time.Second))
		must(t, c.Cluster.Rewind(t.Context(), time.Second))
		if c.Cluster.Rewind(t.Context(), time.Hour) == nil {
			t.Error("rewound past the start")
		}
		returnTo("before-rewind.1")

		must(t, c.Cluster.RestoreSnapshot("start"))
		returnTo(sim.BeforeRestore)
	}
}

func TestOnlyTheOldestBackupIsDropped(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	must(t, c.Cluster.SaveSnapshot("start"))
	for i := range 12 {
		c.Apply(colour(fmt.Sprint(i)))
		must(t, c.Cluster.RestoreSnapshot("start"))
	}
	if names, _ := c.Cluster.Snapshots(); len(names) != 11 {
		t.Errorf("got %q", names)
	}
	must(t, c.Cluster.RestoreSnapshot("before-restore.9"))
	c.Expect("default", "configmap/paint", "data: {colour: '2'}")
}

func TestNothingIsReplacedIfItCannotBeKept(t *testing.T) {
	dir := t.TempDir()
	c := sim.Start(t, sim.Options{Dir: dir})
	c.Advance(time.Minute)
	c.Apply(colour("red"))
	must(t, os.WriteFile(filepath.Join(dir, "snapshots"), nil, 0o600))
	if err := c.Cluster.Rewind(t.Context(), time.Second); err == nil || !strings.Contains(err.Error(), "has not been changed") {
		t.Errorf("got %v", err)
	}
	c.Expect("default", "configmap/paint", "data: {colour: red}")
}

func TestASnapshotIsReplacedOnlyOnRequest(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	c.Apply(colour("red"))
	must(t, c.Cluster.SaveSnapshot("mine"))
	c.Apply(colour("blue"))
	if err := c.Cluster.SaveSnapshot("mine"); !errors.Is(err, sim.ErrSnapshotExists) {
		t.Errorf("got %v", err)
	}
	if c.Cluster.SaveSnapshot(sim.BeforeRewind) == nil {
		t.Error("saved a snapshot that a later rewind would drop")
	}
	must(t, c.Cluster.RestoreSnapshot("mine"))
	c.Expect("default", "configmap/paint", "data: {colour: red}")
	c.Apply(colour("green"))
	must(t, c.Cluster.ReplaceSnapshot("mine"))
	must(t, c.Cluster.RestoreSnapshot("mine"))
	c.Expect("default", "configmap/paint", "data: {colour: green}")
}

func TestARewindKeepsTheLabAndItsScene(t *testing.T) {
	for _, name := range sim.LabNames() {
		t.Run(name, func(t *testing.T) {
			lab, err := sim.LoadLab(name)
			must(t, err)
			c := sim.Start(t, sim.Options{})
			must(t, c.Cluster.SetScene(t.Context(), lab))
			commits := len(c.Cluster.Timeline(sim.Filter{Actor: "git"}))
			c.Advance(time.Second)
			must(t, c.Cluster.Rewind(t.Context(), c.Cluster.Now().Sub(c.Cluster.Earliest())))
			_, err = c.Cluster.Lab()
			must(t, err)
			must(t, c.Cluster.SetScene(t.Context(), lab))
			if got := len(c.Cluster.Timeline(sim.Filter{Actor: "git"})); got != commits {
				t.Errorf("there are %d commits, and the scene has %d", got, commits)
			}
		})
	}
}

func TestARewindCanEnterALabsFirstMinutes(t *testing.T) {
	lab, err := sim.LoadLab("self-heal")
	must(t, err)
	c := sim.Start(t, sim.Options{})
	c.Apply(colour("red"))
	before := c.Cluster.Digest()
	must(t, c.Cluster.SetScene(t.Context(), lab))
	must(t, c.Cluster.Rewind(t.Context(), time.Minute))
	_, err = c.Cluster.Lab()
	must(t, err)
	must(t, c.Cluster.RestoreSnapshot(sim.BeforeLab))
	if c.Cluster.Digest() != before {
		t.Error("before-lab is not the state from before the scene")
	}
}
