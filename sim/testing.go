package sim

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/gitopsim/gitopsim/sim/internal/scenario"
)

// TB is the part of [testing.TB] that this package uses.
type TB interface {
	Helper()
	Cleanup(func())
	Context() context.Context
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Test wraps a [Cluster] for use in a test: any error fails the test immediately. For a method that Test does not
// have, use the Cluster field.
type Test struct {
	Cluster *Cluster
	t       TB
}

// Start returns a new cluster that is closed when the test ends.
func Start(t TB, options Options) *Test {
	t.Helper()
	c, err := New(options)
	return newTest(t, c, err)
}

// Fork returns an independent copy for another test, such as a subtest.
func (s *Test) Fork(t TB) *Test {
	t.Helper()
	c, err := s.Cluster.Fork()
	return newTest(t, c, err)
}

func newTest(t TB, c *Cluster, err error) *Test {
	t.Helper()
	s := &Test{Cluster: c, t: t}
	s.must(err)
	t.Cleanup(func() { s.must(c.Close()) })
	return s
}

// Replay runs scenario files, or folders of them, and reports each failure to t.
func Replay(t TB, paths ...string) {
	t.Helper()
	scenarios, err := LoadScenarios(paths...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	for _, s := range scenarios {
		if result, err := s.Run(t.Context(), Options{}); err != nil {
			t.Errorf("%s: %v", s.File, err)
		} else if !result.Passed {
			t.Errorf("%s", result.Failure)
		}
	}
}

// Commit commits files, removes the paths in remove, and returns the commit's SHA.
func (s *Test) Commit(url string, files Files, remove ...string) string {
	s.t.Helper()
	sha, err := s.Cluster.Commit(url, files, remove...)
	s.must(err)
	return sha
}

// Apply applies manifests, as kubectl apply does.
func (s *Test) Apply(manifests string) {
	s.t.Helper()
	s.must(s.Cluster.Apply(manifests))
}

// Play runs scenario steps.
func (s *Test) Play(steps string) {
	s.t.Helper()
	s.must(s.Cluster.Play(s.t.Context(), steps))
}

// Advance lets virtual time pass.
func (s *Test) Advance(d time.Duration) {
	s.t.Helper()
	s.must(s.Cluster.Advance(s.t.Context(), d))
}

// Settle lets virtual time pass until the cluster has settled, which must take less than an hour.
func (s *Test) Settle() {
	s.t.Helper()
	s.must(s.Cluster.Settle(s.t.Context(), 0))
}

// Get returns a copy of an object, which must exist.
func (s *Test) Get(namespace, resource string) *unstructured.Unstructured {
	s.t.Helper()
	object, err := s.Cluster.Get(namespace, resource)
	s.must(err)
	return object
}

// Expect matches an object against partial YAML, by the rules of a scenario's expect step:
//
//	c.Expect("shop", "deployment/web", "status: {readyReplicas: 5}")
func (s *Test) Expect(namespace, resource, partial string) {
	s.t.Helper()
	named := scenario.Named{Namespace: namespace, Resource: resource}
	s.must(named.Expect(s.Cluster.world, partial))
}

// RESTConfig returns a configuration for client-go.
func (s *Test) RESTConfig() *rest.Config {
	s.t.Helper()
	config, err := s.Cluster.RESTConfig()
	s.must(err)
	return config
}

func (s *Test) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}
