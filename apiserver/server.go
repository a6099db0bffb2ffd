// Package apiserver is the Kubernetes API: a table of resources, one write
// pipeline, and HTTP routes over both.
//
// Every write, whether from kubectl or from a controller in the same process,
// is decoded, defaulted, given its field owners, admitted, validated and stored,
// by Kubernetes' own rules. A [Client] skips only HTTP and JSON.
package apiserver

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/store"
)

// KubernetesVersion is the release that is modelled.
const KubernetesVersion = "v1.37.2"

// Object is a stored object: a k8s.io/api type in its kind's storage version
// (autoscaling/v2 for HPAs), or *unstructured.Unstructured for a custom
// resource. Its apiVersion and kind are always set. It is shared: copy it
// before changing it.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Ref names an object, in whichever version.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefIn names an object of the given kind.
func RefIn(kind schema.GroupKind, namespace, name string) Ref {
	return Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// RefTo names an object whose kind is set.
func RefTo(object Object) Ref {
	return RefIn(object.GetObjectKind().GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName())
}

// GroupKind is the kind of the object named.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// String gives "Deployment shop/web", or "Namespace shop".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Change is one stored write. Old is nil for a creation, New for a deletion.
type Change struct {
	Ref         Ref
	Old, New    Object
	Actor       string // the field manager, or else the user agent's first word
	Subresource string
	External    bool // it came over HTTP
}

// Latest is the object after the change or, if it was deleted, as it last was.
func (c Change) Latest() Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Host supplies time, chance and the turn. Whoever holds the turn is the
// store's one writer.
type Host interface {
	// Now is the virtual time. It needs the turn.
	Now() time.Time
	// TimeAt is the virtual time of a snapshot.
	TimeAt(*store.View) time.Time
	// Rand is the only source of randomness. It needs the turn.
	Rand(purpose, subject string) uint64
	// Do takes the turn, runs work, and returns once its effects are durable.
	Do(work func()) error
	// Unlocked gives up the turn while work runs.
	Unlocked(work func())
}

// Pods answers for the containers that do not run. Its methods are called holding the turn.
type Pods interface {
	// Log returns all that a container has printed so far, or printed in its previous life.
	Log(pod *corev1.Pod, container string, previous bool) ([]LogLine, error)
	// Usage returns what each container of a running pod uses now, by name, or nil.
	Usage(pod *corev1.Pod) map[string]corev1.ResourceList
}

// LogLine is a line of a container's output, without its line break.
type LogLine struct {
	Time time.Time
	Text string
}

// Index returns the terms under which [Reader.Indexed] finds an object. It must
// depend on nothing but the object.
type Index func(Object) []string

// Config is what a Server is made of.
type Config struct {
	Store *store.Store
	// Name keeps this cluster's tables apart from those of others in the same store.
	Name  string
	Host  Host
	Pods  Pods
	Index Index
	// OnChange hears of each write as it is stored. It must not write objects.
	OnChange func(Change)
	// OnNotice hears of something that an object relies on and that is not
	// modelled. It is called holding the turn, perhaps often with the same text.
	OnNotice func(about Ref, text string)
	// MaxObjects limits how many objects the cluster holds, and apart from them
	// how many Events; 0 means 250,000.
	MaxObjects int
	// CallWebhooks lets admission call webhooks that have a loopback URL.
	CallWebhooks bool
	// Interfere, if set, may fail a Client's write before it is looked at.
	Interfere func(verb, actor string, resource schema.GroupResource, name string) error
}

const defaultMaxObjects = 250_000

// Server is one cluster's API. It keeps nothing that cannot be rebuilt from the
// store. The embedded Reader sees the newest writes, and needs the turn.
type Server struct {
	Reader
	config Config
	chain  admit.Chain
	// vetted has the custom resources that amend stored last.
	vetted map[Ref]catalog.Vetted
	// users has those that clients have written as, by name.
	users   map[string]user.Info
	watches atomic.Int32
}

// New returns a server over whatever the store already holds. It writes nothing.
func New(config Config) *Server {
	config.MaxObjects = cmp.Or(config.MaxObjects, defaultMaxObjects)
	return &Server{
		Reader: Reader{view: &config.Store.View, cluster: config.Name, compiled: &sync.Map{}},
		config: config, vetted: map[Ref]catalog.Vetted{}, users: map[string]user.Info{},
	}
}

// At returns a Reader of a snapshot, which needs no turn.
func (s *Server) At(snapshot *store.View) Reader {
	reader := s.Reader
	reader.view = snapshot
	return reader
}

// Watched reports whether a watch, a webhook or a policy might see each single write. It needs the turn.
func (s *Server) Watched() bool {
	return s.watches.Load() > 0 || s.hasAny(mutators) || s.hasAny(validators)
}

// now is the virtual time as objects record it.
func (s *Server) now() metav1.Time { return metav1.Unix(s.config.Host.Now().Unix(), 0) }

func (s *Server) notice(about Ref, text string) {
	if s.config.OnNotice != nil {
		s.config.OnNotice(about, text)
	}
}
