// Package controller has what Flux's controllers share: when a pass of an object starts, how it ends, and how it
// writes conditions, Events and logs.
//
// A pass is one reconciliation of one object. A controller describes its kind of object with a [Kind], and this
// package does what controller-runtime does for the real one. There are no goroutines: a pass that has to wait returns
// [Wait], is stored as data, and is continued by a timer. Every function is called with the world lock held.
package controller

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/store"
)

// Host is the world that Flux runs in.
type Host interface {
	// Now returns the virtual time.
	Now() time.Time
	// Rand is the only source of randomness.
	Rand(purpose, subject string) uint64
	// Schedule schedules a call of Run(task) after a delay. A task has one timer: the earliest.
	Schedule(task string, after time.Duration)
	// SchedulePoll schedules periodic work, which does not keep the world from settling.
	SchedulePoll(task string, after time.Duration)
	// Unlocked releases the world lock while slow work runs. The clock stands still, but objects may change.
	Unlocked(work func())
	// Cluster returns the cluster whose address is server. If there is none, Cluster creates it with the given name.
	Cluster(server, name string) (*apiserver.Server, error)
	// FindCluster returns the cluster whose address is server, or nil if there is none.
	FindCluster(server string) *apiserver.Server
	// Notice tells the user that an object relies on something that is not modelled.
	Notice(about apiserver.Ref, text string)
	// Event records an Event in the home cluster, and aggregates repeats as client-go does.
	Event(component string, about apiserver.Object, eventType, reason, message string, annotations map[string]string)
}

// Config configures an installation of Flux.
type Config struct {
	Store *store.Store
	Host  Host
	// Home is the cluster that holds Flux's objects.
	Home *apiserver.Server
	// Shuffle is true if work that the real controllers do concurrently should run in a random order.
	Shuffle bool

	// Repositories opens the git repositories that need no network.
	Repositories git.LocalRepositories
	// CacheDir keeps downloads between runs. Empty means the user's cache folder.
	CacheDir string
	// Offline forbids fetching, so that only what is in CacheDir is used.
	Offline bool
	// Mirrors maps a URL prefix to the prefix that is fetched in its place.
	Mirrors map[string]string
	// AllowHost, if set, reports whether a host may be contacted.
	AllowHost func(host string) bool
	// Outage, if set, returns the error that listing a repository's refs must fail with, or nil. Any goroutine may
	// call it.
	Outage func() error

	// Cache, if set, is shared with other worlds.
	Cache SourceCache

	// HoldSync, if set, is called before a Kustomization or HelmRelease reads its variables or values. If it returns
	// true, the pass ends with [Held]. It may write objects, and may release the world lock.
	HoldSync func(app apiserver.Ref) bool
	// SkipWait, if set, reports whether a dependency or an awaited object counts as ready although it is not.
	SkipWait func(waiter, awaited apiserver.Ref) bool
	// UnlimitedWorkers lets any number of passes wait at once.
	UnlimitedWorkers bool
}

// SourceCache remembers the downloads of several worlds.
type SourceCache interface{ Downloads() *remote.Shared }

// Env is one installation of Flux, as its controllers see it.
type Env struct {
	Config
	// Artifacts is set by the source controller.
	Artifacts Artifacts

	queues    []queue
	decoded   map[apiserver.Ref]decodedObject
	downloads remote.Memory
}

// NewEnv returns an installation with no controllers. It continues from whatever the store holds.
func NewEnv(config Config) *Env {
	return &Env{Config: config, decoded: map[apiserver.Ref]decodedObject{}}
}

// Now returns the virtual time.
func (e *Env) Now() time.Time { return e.Host.Now() }

// Timestamp returns the virtual time in whole seconds, which is how the API stores it.
func (e *Env) Timestamp() metav1.Time { return metav1.NewTime(e.Now().Truncate(time.Second)) }

// Component is one of Flux's programs.
type Component struct {
	// Name is the name of its Deployment, and the source of its Events.
	Name string
	// StatusManager is the field manager that writes finalizers and status.
	StatusManager string
}

// The components.
var (
	SourceController    = Component{Name: "source-controller", StatusManager: "source-controller"}
	KustomizeController = Component{Name: "kustomize-controller", StatusManager: "gotk-kustomize-controller"}
	HelmController      = Component{Name: "helm-controller", StatusManager: "helm-controller"}
)

// SourceGroup is the API group of every kind of source.
const SourceGroup = "source.toolkit.fluxcd.io"

// Flux's kinds.
var (
	GitRepository     = schema.GroupKind{Group: SourceGroup, Kind: "GitRepository"}
	HelmRepository    = schema.GroupKind{Group: SourceGroup, Kind: "HelmRepository"}
	OCIRepository     = schema.GroupKind{Group: SourceGroup, Kind: "OCIRepository"}
	HelmChart         = schema.GroupKind{Group: SourceGroup, Kind: "HelmChart"}
	Bucket            = schema.GroupKind{Group: SourceGroup, Kind: "Bucket"}
	ExternalArtifact  = schema.GroupKind{Group: SourceGroup, Kind: "ExternalArtifact"}
	ArtifactGenerator = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
	Kustomization     = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	HelmRelease       = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
)
