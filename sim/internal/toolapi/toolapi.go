// Package toolapi holds what gitopsim's own dashboard, git server and commands need from a cluster, beyond the
// public API of package sim.
package toolapi

import (
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// API gives access to one world. Any goroutine may use it.
type API struct {
	world *world.World
	warn  func(message string)
}

// New returns the API of a world. It reports failures that no caller can handle to warn.
func New(w *world.World, warn func(message string)) API { return API{w, warn} }

// Apps returns the apps of every GitOps engine.
func (c API) Apps() ([]engine.App, error) { return c.world.Apps() }

// Servers maps the name of each cluster to the address that apps use for it.
func (c API) Servers() map[string]string {
	servers := map[string]string{}
	for _, cluster := range c.world.Clusters() {
		servers[cluster.Name] = cluster.Server
	}
	return servers
}

// Objects returns a reader of the named spoke, or of the home cluster if the name is empty. The reader is an
// immutable snapshot, and never blocks the simulation.
func (c API) Objects(name string) (apiserver.Reader, error) {
	cluster, err := c.world.Cluster(name)
	if err != nil {
		return apiserver.Reader{}, err
	}
	return cluster.API.At(c.world.Store.Published()), nil
}

// Revision returns a number that rises with every write of an object. It never falls, even after a rewind.
func (c API) Revision() int64 { return c.world.Store.Published().Revision() }

// Sequence returns the number of the journal's last entry.
func (c API) Sequence() uint64 { return journal.At(c.world.Store.Published()).Head().Sequence }

// Log returns a container's log or, if previous is true, its log from before its last restart. The name selects a
// cluster, as for [API.Objects].
func (c API) Log(name string, pod apiserver.Ref, container string, previous bool) (lines []apiserver.LogLine, err error) {
	cluster, err := c.world.Cluster(name)
	if err != nil {
		return nil, err
	}
	err = c.world.Do(func() (err error) {
		live, ok := cluster.API.Get(pod).(*corev1.Pod)
		if !ok {
			return fmt.Errorf("pod %s: %w", pod.Name, world.ErrNotFound)
		}
		if live.Spec.NodeName != "" {
			lines, err = cluster.Pods.Log(live, container, previous)
		}
		return err
	})
	return lines, err
}

// CommitMessage returns the message of a commit in a hosted or local repository. For any other commit it returns
// [world.ErrNotFound].
func (c API) CommitMessage(url, sha string) (string, error) {
	repository, err := c.world.Repos.Open(url)
	if err != nil {
		return "", err
	} else if repository == nil {
		return "", fmt.Errorf("repository %s: %w", url, world.ErrNotFound)
	}
	commit, err := object.GetCommit(repository, plumbing.NewHash(sha))
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return "", fmt.Errorf("commit %s: %w", sha, world.ErrNotFound)
	} else if err != nil {
		return "", err
	}
	return commit.Message, nil
}
