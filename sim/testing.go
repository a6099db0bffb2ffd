package sim

import (
	"cmp"
	"context"
	"sync/atomic"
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
//
// The assertions name an object as kubectl does, and take partial YAML that is matched by the rules of a
// scenario. When the test ends, it fails if an assertion passed only because it checked nothing.
type Test struct {
	Cluster *Cluster
	t       TB
	session *scenario.Session
	// stopped is true once an error has been reported.
	stopped atomic.Bool
}

// Start returns a new cluster that is closed when the test ends.
func Start(t TB, options Options) *Test {
	t.Helper()
	c, err := New(options)
	return newTest(t, c, err)
}

// Fork returns an independent copy for another test, such as a subtest. [Test.Never] and [Test.Always] do not
// carry over to the copy.
func (s *Test) Fork(t TB) *Test {
	t.Helper()
	c, err := s.Cluster.Fork()
	return newTest(t, c, err)
}

func newTest(t TB, c *Cluster, err error) *Test {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
		return nil
	}
	s := &Test{Cluster: c, t: t, session: scenario.NewSession(c.world)}
	t.Cleanup(func() {
		t.Helper()
		if err := s.session.End(); err != nil && !s.stopped.Load() {
			t.Errorf("%v", err)
		}
		if err := c.Close(); err != nil {
			t.Errorf("%v", err)
		}
	})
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

// Commit commits files, removes the paths in remove, and returns the commit's SHA. If an assertion follows, an
// app must read the repository by the end of the test. [Cluster.Commit] does not require that.
func (s *Test) Commit(url string, files Files, remove ...string) string {
	s.t.Helper()
	sha, err := s.session.Commit(newCommit(url, files, remove))
	s.must(err)
	return sha
}

// Apply applies manifests, as kubectl apply does.
func (s *Test) Apply(manifests string) {
	s.t.Helper()
	s.must(s.Cluster.Apply(manifests))
}

// Play runs scenario steps. A never or an always step holds until the test ends.
func (s *Test) Play(steps string) {
	s.t.Helper()
	parsed, err := scenario.ParseSteps("steps", []byte(steps))
	if err == nil {
		err = s.session.Play(s.t.Context(), parsed)
	}
	s.must(err)
}

// Reconcile asks Flux to reconcile one of its objects, and that object's source if it has one. It does not wait.
//
//	c.Reconcile("flux-system", "kustomization/apps")
func (s *Test) Reconcile(namespace, resource string) {
	s.t.Helper()
	s.must(s.Cluster.Flux().Reconcile(namespace, resource, ReconcileOptions{WithSource: true}))
}

// Advance lets virtual time pass.
func (s *Test) Advance(d time.Duration) {
	s.t.Helper()
	s.must(s.Cluster.Advance(s.t.Context(), d))
}

// Settle lets virtual time pass until the cluster has settled, which must be within the default horizon of
// [Cluster.Settle].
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
	s.must(s.session.Expect(s.t.Context(), assertion(namespace, resource, partial)))
}

// Absent checks that an object does not exist.
func (s *Test) Absent(namespace, resource string) {
	s.t.Helper()
	s.must(s.session.Absent(s.t.Context(), scenario.Named{Namespace: namespace, Resource: resource}))
}

// Eventually lets virtual time pass until an object matches partial YAML, which must take no longer than within.
func (s *Test) Eventually(within time.Duration, namespace, resource, partial string) {
	s.t.Helper()
	s.must(s.session.Eventually(s.t.Context(), within, assertion(namespace, resource, partial)))
}

// Never checks that an object does not match partial YAML at any instant from now until the test ends. If
// partial is empty, the object must never exist.
//
//	c.Never("shop", "deployment/web", "status: {availableReplicas: 0}")
func (s *Test) Never(namespace, resource, partial string) {
	s.t.Helper()
	s.must(s.session.Never(s.t.Context(), assertion(namespace, resource, partial)))
}

// Always checks that an object matches partial YAML at every instant from now until the test ends. If partial is
// empty, it checks only that the object is never deleted.
//
//	c.Always("shop", "pvc/data", "")
func (s *Test) Always(namespace, resource, partial string) {
	s.t.Helper()
	s.must(s.session.Always(s.t.Context(), assertion(namespace, resource, partial)))
}

func assertion(namespace, resource, partial string) scenario.Assertion {
	return scenario.Assertion{Named: scenario.Named{Namespace: namespace, Resource: resource}, Partial: partial}
}

// RESTConfig returns a configuration for client-go.
func (s *Test) RESTConfig() *rest.Config {
	s.t.Helper()
	config, err := s.Cluster.RESTConfig()
	s.must(err)
	return config
}

// must fails the test if a call has violated a never or an always step, or has returned an error.
func (s *Test) must(err error) {
	s.t.Helper()
	if err = cmp.Or(s.session.Violation(), err); err != nil {
		s.stopped.Store(true)
		s.t.Fatalf("%v", err)
	}
}
