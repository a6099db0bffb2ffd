// Package sim runs a Kubernetes cluster with Argo CD on it, inside this process
// and on a virtual clock. The same inputs and seed always give the same run.
//
// In a test, [Start] returns a cluster that fails the test on any error, and
// [Replay] runs scenario files. Elsewhere, use [New] and [LoadScenarios].
//
// With a [Cluster], you can:
//
//   - change it: [Cluster.Commit], [Cluster.Apply], [Cluster.Play], [Cluster.ArgoCD], [Cluster.Flux]
//   - let time pass: [Cluster.Advance], [Cluster.Settle], [Cluster.SetSpeed]
//   - inspect it: [Cluster.Get], [Cluster.Why], [Cluster.Timeline], [Cluster.Notices]
//   - connect real clients: [Cluster.RESTConfig], [Cluster.WriteKubeconfig]
//   - copy it or go back in time: [Cluster.Fork], [Cluster.Rewind], [Cluster.SaveSnapshot]
//
// [Check] simulates the deployment of a repository, and [LoadLab] reads an exercise.
package sim

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/clockspeed"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/serve"
	"github.com/gitopsim/gitopsim/sim/internal/toolapi"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// ErrNotFound is wrapped by errors about something that does not exist, such as those of [Cluster.Get].
var ErrNotFound = world.ErrNotFound

// Cluster is a simulated cluster, together with its spokes: the further clusters that Argo CD's cluster Secrets
// register. Its clock starts paused. Any goroutine may use it.
type Cluster struct {
	world   *world.World
	options Options
	pacer   *clockspeed.Pacer

	serverMu sync.Mutex
	server   *serve.Server

	snapshotsMu sync.Mutex // may be taken with the world lock held, so its holder must not wait for that lock
	snapshots   snapshotStorage
}

// New returns the cluster that is saved in options.Dir, or a new cluster if none is saved there.
func New(options Options) (*Cluster, error) {
	w, err := options.newWorld()
	if err != nil {
		return nil, err
	}
	return newCluster(w, options), nil
}

func newCluster(w *world.World, options Options) *Cluster {
	scenario.RecordRequests(w)
	pacer := clockspeed.New(w, func(err error) { options.warn(err.Error()) })
	return &Cluster{world: w, options: options, pacer: pacer, snapshots: newSnapshotStorage(options.Dir)}
}

// Close stops the clock and the API server, and releases the state folder. A cluster that has used none of these
// does not need to be closed.
func (c *Cluster) Close() error {
	err := c.pacer.SetSpeed(clockspeed.Paused)
	c.serverMu.Lock()
	defer c.serverMu.Unlock()
	if c.server != nil {
		err = errors.Join(err, c.server.Close())
	}
	return errors.Join(err, c.world.Store.Close())
}

// Fork returns an independent copy, in memory and paused. It costs about as much as a new cluster.
func (c *Cluster) Fork() (*Cluster, error) {
	w, err := c.world.Fork()
	if err != nil {
		return nil, err
	}
	options := c.options
	options.Dir = ""
	return newCluster(w, options), nil
}

// Files maps paths in a repository to their text.
type Files map[string]string

// Commit writes files to the main branch of a hosted repository, removes the paths in remove, and returns the
// commit's SHA. It creates the repository if necessary. Argo CD finds the commit at its next poll or refresh.
func (c *Cluster) Commit(url string, files Files, remove ...string) (sha string, err error) {
	return newCommit(url, files, remove).Apply(c.world)
}

func newCommit(url string, files Files, remove []string) *scenario.Commit {
	commit := &scenario.Commit{Repo: url, Files: map[string]*string{}}
	for path, text := range files {
		commit.Files[path] = &text
	}
	for _, path := range remove {
		commit.Files[path] = nil
	}
	return commit
}

// Apply applies one or more YAML documents, as kubectl apply does.
func (c *Cluster) Apply(manifests string) error {
	return scenario.Step{Apply: (*scenario.Manifests)(&manifests)}.Play(context.Background(), c.world)
}

// Play runs scenario steps, written as the YAML list under "steps" in a scenario file. A never or an always
// step holds until the last of these steps. To make one hold for longer, use [Test.Play].
func (c *Cluster) Play(ctx context.Context, steps string) error {
	s, err := scenario.ParseSteps("steps", []byte(steps))
	if err != nil {
		return err
	}
	s.AllowUnreadRepos = true
	return s.Play(ctx, c.world)
}

// Get returns a copy of an object. The resource is written as for kubectl: "deployment/web".
func (c *Cluster) Get(namespace, resource string) (*unstructured.Unstructured, error) {
	reader := c.world.Home.API.At(c.world.Store.Published())
	ref, kind, err := scenario.Named{Resource: resource, Namespace: namespace}.Resolve(reader)
	if err != nil {
		return nil, err
	}
	object := reader.Get(ref)
	if object == nil {
		return nil, fmt.Errorf("%s: %w", ref, ErrNotFound)
	}
	return reader.Unstructured(object, kind.Kind.GroupVersion().String())
}

// Digest returns a hash of every change so far and of every object. Identical runs have the same digest.
func (c *Cluster) Digest() string { return c.world.Digest() }

// Notices lists the things that objects have relied on, and that the simulation assumes or does not model.
func (c *Cluster) Notices() []string {
	var lines []string
	for _, notice := range c.world.Notices() {
		lines = append(lines, notice.String())
	}
	return lines
}

// AddOns names the add-ons that are on: those of [Options.With], and those whose CRDs have been applied.
func (c *Cluster) AddOns() []string {
	return addon.NamesOn(c.world.Home.API.At(c.world.Store.Published()))
}

// Now returns the virtual time.
func (c *Cluster) Now() time.Time { return c.world.Now() }

// ToolAPI is for gitopsim's own dashboard and commands. It is not part of the public API, and may change in any
// release.
func (c *Cluster) ToolAPI() toolapi.API { return toolapi.New(c.world, c.options.warn) }
