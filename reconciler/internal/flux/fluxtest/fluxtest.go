// Package fluxtest runs Flux's controllers in a cluster that has nothing else: an API server, timers and git
// repositories in memory.
package fluxtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing/storer"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/crd"
	"github.com/gitopsim/gitopsim/store"
)

// Namespace has the objects that a test applies.
const Namespace = "default"

// Cluster is an installation of Flux, and its [controller.Host]. Its methods fail the test on an error.
type Cluster struct {
	*controller.Env
	// Events has the reason and message of every Event, and Notices the text of every notice.
	Events, Notices []string
	// Repositories has the repositories that need no network, by URL.
	Repositories map[string]storer.Storer

	t        *testing.T
	register func(*controller.Env)
	now      time.Time
	timers   map[string]timer
	sequence int
}

type timer struct {
	due      time.Time
	sequence int
}

// New returns a cluster with Flux's CRDs and the controllers that register adds. It is offline.
func New(t *testing.T, register func(*controller.Env)) *Cluster {
	c := &Cluster{t: t, register: register, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), timers: map[string]timer{}, Repositories: map[string]storer.Storer{}}
	state := store.New()
	home := apiserver.New(apiserver.Config{Store: state, Host: c, OnChange: func(change apiserver.Change) { c.Observe(change) }})
	c.Env = controller.NewEnv(controller.Config{Store: state, Host: c, Home: home, Repositories: c, Offline: true, CacheDir: t.TempDir()})
	register(c.Env)
	c.Must(home.Bootstrap())
	for _, definition := range crd.All() {
		_, err := home.Client("test").Create(definition)
		c.Must(err)
	}
	return c
}

// Reload replaces the controllers with new ones over the same store, as a fork does.
func (c *Cluster) Reload() {
	c.Env = controller.NewEnv(c.Config)
	c.register(c.Env)
}

// Must fails the test if there is an error.
func (c *Cluster) Must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Apply applies an object, which is written in YAML, and returns its Ref.
func (c *Cluster) Apply(text string) apiserver.Ref {
	c.t.Helper()
	object := &unstructured.Unstructured{}
	c.Must(yaml.Unmarshal([]byte(text), object))
	object.SetNamespace(Namespace)
	data, err := json.Marshal(object)
	c.Must(err)
	_, err = c.Home.Client("test").Patch(apiserver.RefTo(object), apiserver.Patch{Type: types.ApplyPatchType, Data: data, Force: true})
	c.Must(err)
	return apiserver.RefTo(object)
}

// Patch sends a merge patch, which is written in YAML.
func (c *Cluster) Patch(ref apiserver.Ref, text string) {
	c.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	c.Must(err)
	_, err = c.Home.Client("test").Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: data})
	c.Must(err)
}

// Advance runs the timers that are due within a duration.
func (c *Cluster) Advance(duration time.Duration) {
	end := c.now.Add(duration)
	for len(c.timers) > 0 {
		next := slices.MinFunc(slices.Collect(maps.Keys(c.timers)), func(a, b string) int {
			return cmp.Or(c.timers[a].due.Compare(c.timers[b].due), c.timers[a].sequence-c.timers[b].sequence)
		})
		if c.timers[next].due.After(end) {
			break
		}
		c.now = c.timers[next].due
		delete(c.timers, next)
		c.Run(next)
	}
	c.now = end
}

// HasEvent reports whether there has been an Event that begins with "REASON: MESSAGE".
func (c *Cluster) HasEvent(prefix string) bool {
	return slices.ContainsFunc(c.Events, func(event string) bool { return strings.HasPrefix(event, prefix) })
}

// The remaining methods implement the interfaces that the API server and the controllers ask for.

func (c *Cluster) Open(url string) (storer.Storer, error) { return c.Repositories[url], nil }

func (c *Cluster) Now() time.Time { return c.now }

func (c *Cluster) TimeAt(*store.View) time.Time { return c.now }

func (c *Cluster) Rand(purpose, subject string) uint64 {
	c.sequence++
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode([]any{c.sequence, purpose, subject}) // a hash accepts every write
	return hash.Sum64()
}

func (c *Cluster) Do(work func()) error {
	work()
	return nil
}

func (c *Cluster) Unlocked(work func()) { work() }

func (c *Cluster) Schedule(task string, after time.Duration) {
	c.sequence++
	if old, ok := c.timers[task]; !ok || old.due.After(c.now.Add(after)) {
		c.timers[task] = timer{c.now.Add(after), c.sequence}
	}
}

func (c *Cluster) SchedulePoll(task string, after time.Duration) { c.Schedule(task, after) }

func (c *Cluster) Cluster(string, string) (*apiserver.Server, error) {
	return nil, errors.New("there is no other cluster")
}

func (c *Cluster) FindCluster(string) *apiserver.Server { return nil }

func (c *Cluster) Notice(_ apiserver.Ref, text string) { c.Notices = append(c.Notices, text) }

func (c *Cluster) Event(_ string, _ apiserver.Object, _, reason, message string, _ map[string]string) {
	c.Events = append(c.Events, reason+": "+message)
}
