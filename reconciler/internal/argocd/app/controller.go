// Package app is Argo CD's application controller. For each Application it:
//
//   - refreshes the status (refresh.go), when a poll or a change calls for that (poll.go, observe.go);
//   - decides whether to sync automatically (autosync.go) or to revert drift (selfheal.go);
//   - advances the sync operation (operation.go, retry.go);
//   - deletes the managed objects when the Application is deleted (deletion.go).
package app

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/repocache"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/logring"
	"github.com/gitopsim/gitopsim/store"
)

// The virtual time that the controller takes to react, including any fetch and render.
const (
	// reactionDelay passes before a refresh that is caused by a write to the Application, and before each pass of
	// an operation.
	reactionDelay = 20 * time.Millisecond
	// batchDelay passes before a refresh that is caused by a change to another object.
	batchDelay = 100 * time.Millisecond
)

// The field managers: statusManager writes to Applications, and syncManager applies their manifests.
const (
	statusManager = api.ControllerName
	syncManager   = "argocd-controller"
)

// Host is the world that the controller runs in. Package reconciler's Host describes the methods.
type Host interface {
	repocache.Host
	Schedule(task string, after time.Duration)
	SchedulePoll(task string, after time.Duration)
	Cluster(server, name string) (*apiserver.Server, error)
	FindCluster(server string) *apiserver.Server
	Notice(about apiserver.Ref, text string)
	WritesObserved(app apiserver.Ref) bool
}

// Installation gives Argo CD's current configuration. Settings returns the same pointer until the settings
// change, so the pointer can be used as a cache key.
type Installation interface {
	Settings() *settings.Settings
	Credentials() source.Credentials
	Health() health.Checker
}

// Config holds a Controller's dependencies and options.
type Config struct {
	Store        *store.Store
	Host         Host
	Home         *apiserver.Server
	Installation Installation
	Sources      *source.Service
	Shuffle      bool
	// Package reconciler's Config describes HoldSync and OpenSyncWindows.
	HoldSync        func(app apiserver.Ref) bool
	OpenSyncWindows bool
}

// Controller reconciles every Application. The caller of any method must hold the world lock.
type Controller struct {
	Installation
	host           Host
	home           apiserver.Client
	repos          *repocache.Cache
	sources        *source.Service
	internalStates store.Records[internalState]
	// deferredWrites holds the writes of reconciledAt that idle polls have not made yet.
	deferredWrites store.Records[apiserver.DeferredUpdates]
	log            logring.Ring[logLine]
	serverDiffs    store.Records[serverDiff]
	// readOnly is set in a copy of the controller that must not change the simulation.
	readOnly bool
	// shuffle randomizes the order in which objects of one kind are applied.
	shuffle         bool
	holdSync        func(app apiserver.Ref) bool
	openSyncWindows bool

	// The remaining fields serve shortcuts, and change no answer.
	caches        map[apiserver.Ref]*appCache
	kinds         map[string]*compare.ServedKinds // by the cluster's server URL
	changes       changeLog
	recentChanges *compare.RecentChanges
	prefetchQueue []apiserver.Ref
}

// internalState is what the controller remembers about an Application outside its status.
type internalState struct {
	// Requested is the highest refresh level that has been requested and not yet run.
	Requested refreshLevel `json:"requested,omitempty"`
	// RepoFailingSince is the start of the grace period for repository errors.
	RepoFailingSince time.Time `json:"repoFailingSince,omitzero"`
	// NextWave is when the delay between sync waves ends.
	NextWave time.Time `json:"nextWave,omitzero"`
	// FailedAttempt describes the last sync attempt, from when it fails until the Application recovers.
	FailedAttempt string `json:"failedAttempt,omitempty"`
	// DeletionCached is set after the controller's first pass over a deleted Application. By then Argo CD's cache of
	// the cluster has the deletionTimestamp too.
	DeletionCached bool `json:"deletionCached,omitempty"`
	// TooLargeAt is set while the status is too large to store. It is the hash of the inputs that made it so.
	TooLargeAt string `json:"tooLargeAt,omitempty"`
}

// New returns a controller that continues from the state in the store.
func New(config Config) *Controller {
	return &Controller{
		Installation:    config.Installation,
		host:            config.Host,
		home:            config.Home.Client(statusManager),
		repos:           repocache.New(config.Store, config.Host, config.Sources),
		sources:         config.Sources,
		internalStates:  store.RecordsIn[internalState](config.Store, "argocd/applications"),
		deferredWrites:  store.RecordsIn[apiserver.DeferredUpdates](config.Store, "argocd/backlogs"),
		serverDiffs:     store.RecordsIn[serverDiff](config.Store, "argocd/server-diffs"),
		log:             logring.In[logLine](config.Store, "argocd/log"),
		shuffle:         config.Shuffle,
		holdSync:        config.HoldSync,
		openSyncWindows: config.OpenSyncWindows,
		caches:          map[apiserver.Ref]*appCache{},
		kinds:           map[string]*compare.ServedKinds{},
		recentChanges:   &compare.RecentChanges{},
		changes:         changeLog{last: map[input]uint64{}},
	}
}

// The key of a task is one of these verbs, a slash, and the subject that is given beside the verb.
const (
	refreshTask = "refresh" // namespace/name
	operateTask = "operate" // namespace/name
	pollTask    = "poll"    // namespace/name
	backoffTask = "due"     // namespace/name; runs when the backoff of a retry or of selfHeal ends
	timeoutTask = "timeout" // namespace/name
	ownerTask   = "owner"   // group/kind/namespace/name/server of an owner whose dependents have changed
	orphansTask = "orphans" // namespace
	projectTask = "project" // name
)

func taskFor(verb string, app apiserver.Ref) string {
	return verb + "/" + app.Namespace + "/" + app.Name
}

// IsPoll reports whether a task is an Application's poll. Call [Controller.FlushDeferredWrites] before
// running any other task.
func IsPoll(task string) bool { return strings.HasPrefix(task, pollTask+"/") }

// Run runs a task that the controller scheduled with its host.
func (c *Controller) Run(task string) {
	verb, subject, _ := strings.Cut(task, "/")
	first, rest, _ := strings.Cut(subject, "/")
	app := apiserver.RefIn(api.ApplicationKind, first, rest)
	switch verb {
	case refreshTask:
		c.startPrefetches()
		if !c.refresh(app) {
			c.reportMissingReferences(app)
		}
	case operateTask, timeoutTask:
		c.processOperation(app)
	case pollTask:
		c.poll(app)
	case backoffTask:
		c.requestRefresh(app, levelLatest)
		c.refresh(app)
	case ownerTask:
		c.dependentsChanged(subject)
	case orphansTask:
		c.orphansChanged(subject)
	case projectTask:
		c.finalizeProject(subject)
	}
}

func (c *Controller) internalStateOf(app apiserver.Ref) internalState {
	s, _ := c.internalStates.Get(app.Namespace, app.Name)
	return s
}

func (c *Controller) updateInternalState(app apiserver.Ref, edit func(*internalState)) {
	before := c.internalStateOf(app)
	after := before
	edit(&after)
	switch {
	case after == before:
	case after == internalState{}:
		c.internalStates.Delete(app.Namespace, app.Name)
	default:
		c.internalStates.Put(app.Namespace, app.Name, after)
	}
}

// timestamp returns the current time in whole seconds, as objects store it.
func (c *Controller) timestamp() metav1.Time { return toTimestamp(c.host.Now()) }

func toTimestamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

// semanticEqual compares API values. An empty list or map equals a nil one.
func semanticEqual[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }
