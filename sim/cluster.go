// Package sim runs a Kubernetes cluster with Argo CD on it, inside this process
// and on a virtual clock. The same inputs and seed always give the same run.
//
// In a test, [Start] gives a cluster that fails the test on any error, and
// [Replay] runs scenario files. Elsewhere, use [New] and [LoadScenarios].
//
// What can be done with a [Cluster]:
//
//   - change it: [Cluster.Commit], [Cluster.Apply], [Cluster.Play], [Cluster.ArgoCD]
//   - let time pass: [Cluster.Advance], [Cluster.Settle], [Cluster.SetSpeed]
//   - look at it: [Cluster.Get], [Cluster.Why], [Cluster.Timeline], [Cluster.Notices]
//   - point real clients at it: [Cluster.RESTConfig], [Cluster.WriteKubeconfig]
//   - try another future: [Cluster.Fork], [Cluster.Rewind], [Cluster.SaveSnapshot]
//
// [Check] rehearses a repository, and [LoadLab] reads an exercise.
package sim

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/sim/internal/pace"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/serve"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// ErrNotFound is what [Cluster.Get] wraps when there is no such object.
var ErrNotFound = errors.New("not found")

// Cluster is a simulated cluster, with any spokes that its cluster Secrets have
// added. Its clock starts paused. Any goroutine may use it.
type Cluster struct {
	world   *world.World
	options Options
	pacer   *pace.Pacer

	serving sync.Mutex
	server  *serve.Server

	saving    sync.Mutex
	snapshots map[string]*store.View // when there is no state folder
}

// New returns a cluster: the one saved in options.Dir if there is one, or else a new one.
func New(options Options) (*Cluster, error) {
	w, err := options.world()
	if err != nil {
		return nil, err
	}
	return wrap(w, options), nil
}

func wrap(w *world.World, options Options) *Cluster {
	scenario.RecordRequests(w)
	pacer := pace.New(w, func(err error) { options.warn(err.Error()) })
	return &Cluster{world: w, options: options, pacer: pacer, snapshots: map[string]*store.View{}}
}

// Close stops the clock and the API server, and releases the state folder. A
// cluster that has used none of them needs no closing.
func (c *Cluster) Close() error {
	err := c.pacer.Set(pace.Paused)
	c.serving.Lock()
	defer c.serving.Unlock()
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
	return wrap(w, options), nil
}

// Files maps paths in a repository to their text.
type Files map[string]string

// Commit writes files to the main branch of a hosted repository, creating it if
// need be, and removes the paths given after them. It returns the commit's SHA.
// Applications notice at their next poll or refresh.
func (c *Cluster) Commit(url string, files Files, remove ...string) (sha string, err error) {
	commit := &scenario.Commit{Repo: url, Files: map[string]*string{}}
	for path, text := range files {
		commit.Files[path] = &text
	}
	for _, path := range remove {
		commit.Files[path] = nil
	}
	return commit.Make(c.world)
}

// Apply is kubectl apply of one or more YAML documents.
func (c *Cluster) Apply(manifests string) error {
	return scenario.Step{Apply: (*scenario.Manifests)(&manifests)}.Play(context.Background(), c.world)
}

// Play carries out steps, written as under "steps" in a scenario file.
func (c *Cluster) Play(ctx context.Context, steps string) error {
	s, err := scenario.ParseSteps("steps", []byte(steps))
	if err != nil {
		return err
	}
	return s.Play(ctx, c.world)
}

// Get returns a copy of an object that is named as kubectl would name it: "deployment/web".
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

// Digest sums up everything that has happened and all that exists. Equal runs have equal digests.
func (c *Cluster) Digest() string { return c.world.Digest() }

// Notices lists what objects have relied on that is not modelled, or is assumed.
func (c *Cluster) Notices() []string {
	var lines []string
	for _, notice := range c.world.Notices() {
		lines = append(lines, notice.String())
	}
	return lines
}

// Now is the virtual time.
func (c *Cluster) Now() time.Time { return c.world.Now() }
