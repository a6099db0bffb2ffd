// Package apiserver is the Kubernetes API: a table of resources, one write pipeline, and the HTTP routes that
// serve both.
//
// Every write, whether it comes from kubectl or from a controller in the same process, takes the same steps
// under Kubernetes' own rules: it is decoded, defaulted, given its managedFields, admitted, validated and
// stored. A [Client] skips only HTTP and JSON.
//
// A write starts in create.go, update.go, patch.go or delete.go, is admitted and validated in validation.go,
// and is stored in commit.go. The files named fastpath_*.go hold shortcuts, which skip work but give the same
// result.
package apiserver

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/store"
)

// KubernetesVersion is the Kubernetes release that the server simulates. [APIs] can give it the API versions of another.
const KubernetesVersion = "v1.37.2"

// Host supplies the virtual time, random numbers and the world lock. Only the holder of the world lock may
// write to the store.
type Host interface {
	// Now returns the virtual time. The caller must hold the world lock.
	Now() time.Time
	// TimeAt returns the virtual time of a snapshot.
	TimeAt(*store.View) time.Time
	// Rand is the only source of randomness. The caller must hold the world lock.
	Rand(purpose, subject string) uint64
	// Do takes the world lock, runs work, and returns once the writes of work are durable.
	Do(work func()) error
	// Unlocked releases the world lock while work runs.
	Unlocked(work func())
}

// Pods supplies the logs and resource usage of simulated containers. The server calls its methods with the
// world lock held.
type Pods interface {
	// Log returns everything that a container has printed since it started or, if previous is true, before its
	// last restart.
	Log(pod *corev1.Pod, container string, previous bool) ([]LogLine, error)
	// Usage returns the current resource usage of a running pod by container name, or nil.
	Usage(pod *corev1.Pod) map[string]corev1.ResourceList
}

// LogLine is a line of a container's output, without its line break.
type LogLine struct {
	Time time.Time
	Text string
}

// Config holds a Server's dependencies and settings.
type Config struct {
	Store *store.Store
	// Name separates this cluster's tables from those of other clusters in the same store.
	Name string
	APIs APIs
	Host Host
	Pods Pods
	// Index returns the terms under which [Reader.Indexed] finds an object. The terms must depend only on the
	// object.
	Index func(Object) []string
	// OnChange is called for each write as it is stored. It must not write objects.
	OnChange func(Change)
	// OnNotice is called when an object relies on something that is not simulated. It is called with the world
	// lock held, possibly many times with the same text.
	OnNotice func(about Ref, text string)
	// MaxObjects limits the number of objects in the cluster. Events are counted separately, against the same
	// limit. Zero means 250,000.
	MaxObjects int
	// CallWebhooks lets admission call webhooks that have a loopback URL.
	CallWebhooks bool
	// InjectFault, if set, is called before each write by a Client. If it returns an error, the write fails with
	// that error.
	InjectFault func(verb, actor string, resource schema.GroupResource, name string) error

	// policyEngines replaces the list of policy engines, in a test.
	policyEngines []policy.Engine
}

const defaultMaxObjects = 250_000

// Server is one cluster's API. All its state can be rebuilt from the store. The embedded Reader sees the
// newest writes, so its callers must hold the world lock.
type Server struct {
	Reader
	config   Config
	chain    *admit.Chain
	policies []*policy.Runner
	// schemaChecked holds the last version of each custom resource that updateCustomFast stored.
	schemaChecked map[Ref]catalog.SchemaChecked
	// unchangedApplies is the cache of dryRunApply.
	unchangedApplies *lru.Cache[Ref, applyInputs]
	// mergedApplies has the merges of the dry runs that were made at mergedAt.
	mergedApplies map[Ref]mergedApply
	mergedAt      time.Time
	// admissionInputs counts the writes that could change how a pod is admitted: all but those of pods and Events.
	admissionInputs uint64
	// ruleWrites counts the writes of webhooks, admission policies and CRDs.
	ruleWrites uint64
	// users caches, by name, the users that Clients have written as.
	users   map[string]user.Info
	watches atomic.Int32
}

// New returns a server for the objects that the store already holds. It writes nothing.
func New(config Config) *Server {
	config.MaxObjects = cmp.Or(config.MaxObjects, defaultMaxObjects)
	if config.policyEngines == nil {
		config.policyEngines = policyEngines
	}
	s := &Server{
		Reader: Reader{view: &config.Store.View, cluster: config.Name, apis: config.APIs.resolve(), builtinTables: builtinTables(config.Name), compiledCRDs: &sync.Map{}},
		config: config, schemaChecked: map[Ref]catalog.SchemaChecked{}, users: map[string]user.Info{},
	}
	s.policies = s.newPolicyRunners()
	return s
}

// At returns a Reader of a snapshot. That Reader can be used without the world lock.
func (s *Server) At(snapshot *store.View) Reader {
	reader := s.Reader
	reader.view = snapshot
	return reader
}

// WritesObserved reports whether a watch or admission could see the writes of a kind's objects. The caller must hold the
// world lock.
func (s *Server) WritesObserved(kind schema.GroupKind) bool {
	resource := s.byKind(kind.WithVersion(""))
	return s.watches.Load() > 0 || resource == nil || s.admission().MayObserve(admissionTarget(resource, ""))
}

// UpdatesObserved is like WritesObserved, for the updates of one object that leave its labels unchanged. If nothing could
// see them, a caller may merge several into one; see [DeferredUpdates].
func (s *Server) UpdatesObserved(ref Ref) bool {
	resource, stored := s.byKind(ref.GroupKind().WithVersion("")), s.Get(ref)
	return s.watches.Load() > 0 || resource == nil || stored == nil || s.admission().MayObserveUpdate(admissionTarget(resource, ""), stored)
}

// now returns the virtual time in whole seconds, as objects record it.
func (s *Server) now() metav1.Time { return metav1.Unix(s.config.Host.Now().Unix(), 0) }

func (s *Server) notice(about Ref, text string) {
	if s.config.OnNotice != nil {
		s.config.OnNotice(about, text)
	}
}
