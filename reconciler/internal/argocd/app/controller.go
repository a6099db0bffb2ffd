// Package app is the Application controller. For each Application it refreshes
// the status, decides on automated syncs, advances the operation and, at the
// end, deletes what the Application made.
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
	"github.com/gitopsim/gitopsim/store"
)

// What each reaction costs in virtual time, fetches and renders included.
const (
	// reaction passes before a refresh that a write to the Application asks for, and before each pass of an operation.
	reaction = 20 * time.Millisecond
	// batching passes before a refresh that a change to another object asks for.
	batching = 100 * time.Millisecond
)

// The field managers of writes to Applications, and of a sync's applies.
const (
	statusManager = api.ControllerName
	syncManager   = "argocd-controller"
)

// Host is the world that the controller runs in; see the reconciler's Host.
type Host interface {
	repocache.Host
	Wake(task string, after time.Duration)
	Poll(task string, after time.Duration)
	Cluster(server, name string) (*apiserver.Server, error)
	Notice(about apiserver.Ref, text string)
	Watched() bool
}

// Installation is how Argo CD is configured now. What it returns keeps its address until it changes.
type Installation interface {
	Settings() *settings.Settings
	Credentials() source.Credentials
	Health() health.Checker
}

// Config is what a Controller is made of.
type Config struct {
	Store        *store.Store
	Host         Host
	Home         *apiserver.Server
	Installation Installation
	Sources      *source.Service
	Shuffle      bool
}

// Controller looks after every Application. Its methods need the turn.
type Controller struct {
	Installation
	host    Host
	home    apiserver.Client
	repos   *repocache.Cache
	sources *source.Service
	notes   store.Records[notes]
	// backlogs has the writes of calm polls that are yet to be made.
	backlogs    store.Records[apiserver.Backlog]
	log         logbook
	serverDiffs store.Records[serverDiff]
	// onlooking is set in a copy that is to leave no trace.
	onlooking bool
	// shuffle varies the order in which objects of one kind are applied.
	shuffle bool

	// These spare work, and change no answer.
	memos map[apiserver.Ref]*memo
	kinds map[string]*compare.Kinds // by cluster address
	// changes counts the writes that have been observed, apart from Events and those of idle polls.
	changes uint64
}

// notes are what the controller remembers of an Application outside its status.
type notes struct {
	// Requested is the deepest refresh that has been asked for and not yet made.
	Requested level `json:"requested,omitempty"`
	// RepoFailingSince starts the grace period of a repository error.
	RepoFailingSince time.Time `json:"repoFailingSince,omitzero"`
	// NextWave is when the delay between waves ends.
	NextWave time.Time `json:"nextWave,omitzero"`
	// FailedAttempt describes the last attempt to sync, from its failure until the Application recovers.
	FailedAttempt string `json:"failedAttempt,omitempty"`
}

// New returns a controller over whatever the store already holds.
func New(config Config) *Controller {
	return &Controller{
		Installation: config.Installation,
		host:         config.Host,
		home:         config.Home.Client(statusManager),
		repos:        repocache.New(config.Store, config.Host, config.Sources),
		sources:      config.Sources,
		notes:        store.RecordsIn[notes](config.Store, "argocd/applications"),
		backlogs:     store.RecordsIn[apiserver.Backlog](config.Store, "argocd/backlogs"),
		serverDiffs:  store.RecordsIn[serverDiff](config.Store, "argocd/server-diffs"),
		log:          newLogbook(config.Store),
		shuffle:      config.Shuffle,
		memos:        map[apiserver.Ref]*memo{},
		kinds:        map[string]*compare.Kinds{},
	}
}

// A task is a verb, a slash, and what it is about.
const (
	refreshTask = "refresh" // namespace/name
	operateTask = "operate" // namespace/name
	pollTask    = "poll"    // namespace/name
	dueTask     = "due"     // namespace/name, when a retry or a heal is due
	timeoutTask = "timeout" // namespace/name
	ownerTask   = "owner"   // group/kind/namespace/name/server, whose dependents have changed
	orphansTask = "orphans" // namespace
	projectTask = "project" // name
)

func taskFor(verb string, app apiserver.Ref) string {
	return verb + "/" + app.Namespace + "/" + app.Name
}

// IsPoll reports whether a task is an Application's poll, the only one that may run before [Controller.CatchUp].
func IsPoll(task string) bool { return strings.HasPrefix(task, pollTask+"/") }

// Run does a task that the controller gave its host.
func (c *Controller) Run(task string) {
	verb, subject, _ := strings.Cut(task, "/")
	first, rest, _ := strings.Cut(subject, "/")
	app := apiserver.RefIn(api.ApplicationKind, first, rest)
	switch verb {
	case refreshTask:
		if !c.refresh(app) {
			c.flagDangling(app)
		}
	case operateTask, timeoutTask:
		c.operate(app)
	case pollTask:
		c.poll(app)
	case dueTask:
		c.request(app, levelLatest)
		c.refresh(app)
	case ownerTask:
		c.dependentsChanged(subject)
	case orphansTask:
		c.orphansChanged(subject)
	case projectTask:
		c.finalizeProject(subject)
	}
}

func (c *Controller) recall(app apiserver.Ref) notes {
	n, _ := c.notes.Get(app.Namespace, app.Name)
	return n
}

func (c *Controller) note(app apiserver.Ref, edit func(*notes)) {
	before := c.recall(app)
	after := before
	edit(&after)
	switch {
	case after == before:
	case after == notes{}:
		c.notes.Delete(app.Namespace, app.Name)
	default:
		c.notes.Put(app.Namespace, app.Name, after)
	}
}

// stamp is the present time as an object will hold it, in whole seconds.
func (c *Controller) stamp() metav1.Time { return stampOf(c.host.Now()) }

func stampOf(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

// same compares API values, taking an empty list for none.
func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }
