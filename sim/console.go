package sim

import (
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Console is what a dashboard and a git server need of a cluster, and a test does not.
type Console struct {
	world *world.World
	warn  func(message string)
}

// Console returns the cluster's console.
func (c *Cluster) Console() Console { return Console{c.world, c.options.warn} }

// Servers maps the name of the home cluster, and of each spoke, to the address by which Applications know it.
func (c Console) Servers() map[string]string {
	servers := map[string]string{}
	for _, cluster := range c.world.Clusters() {
		servers[cluster.Name] = cluster.Server
	}
	return servers
}

// Objects reads the named spoke or, if the name is empty, the home cluster, as
// it is now. The reader never changes, and holds nothing up.
func (c Console) Objects(name string) (apiserver.Reader, error) {
	cluster, err := c.world.Cluster(name)
	if err != nil {
		return apiserver.Reader{}, err
	}
	return cluster.API.At(c.world.Store.Published()), nil
}

// Revision rises with every write of an object, and never falls, even when the clock is rewound.
func (c Console) Revision() int64 { return c.world.Store.Published().Revision() }

// Log returns what a container has printed so far or, if previous is set, before
// its last restart. The cluster is named as for [Console.Objects].
func (c Console) Log(name string, pod apiserver.Ref, container string, previous bool) (lines []apiserver.LogLine, err error) {
	cluster, err := c.world.Cluster(name)
	if err != nil {
		return nil, err
	}
	err = c.world.Do(func() (err error) {
		live, ok := cluster.API.Get(pod).(*corev1.Pod)
		if !ok {
			return fmt.Errorf("pod %s: %w", pod.Name, ErrNotFound)
		}
		if live.Spec.NodeName != "" {
			lines, err = cluster.Pods.Log(live, container, previous)
		}
		return err
	})
	return lines, err
}

// CommitMessage returns the message of a commit in a hosted repository, or in
// one of [Options.Repos]. For any other commit it gives [ErrNotFound].
func (c Console) CommitMessage(url, sha string) (string, error) {
	repository, err := c.world.Repos.Open(url)
	if err != nil {
		return "", err
	} else if repository == nil {
		return "", fmt.Errorf("repository %s: %w", url, ErrNotFound)
	}
	commit, err := object.GetCommit(repository, plumbing.NewHash(sha))
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return "", fmt.Errorf("commit %s: %w", sha, ErrNotFound)
	} else if err != nil {
		return "", err
	}
	return commit.Message, nil
}
