// Package appset is the ApplicationSet controller. It creates, updates and deletes Applications to match what
// package generate produces, syncs them in the order that package rollout decides, and updates each
// ApplicationSet's status.
package appset

import (
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/generate"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/repocache"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/store"
)

// TaskPrefix is the prefix of every task name of this controller.
const TaskPrefix = "appset/"

const fieldManager = "argocd-applicationset-controller"

// A task name is TaskPrefix followed by a verb. The first three verbs are for one set, and are followed by
// "/namespace/name". The others schedule every set that a change affects. The names are stored in timers, so
// they must not change.
const (
	verbSync = "sync"
	// verbPoll does the same as verbSync. It has a separate timer, so that other reconciliations do not postpone
	// it.
	verbPoll = "poll"
	// verbStatus runs after the status of one of the set's Applications changes.
	verbStatus = "tally"

	verbClusters = "clusters"
	verbAnswers  = "answers"
	verbSettings = "settings"
)

const (
	reactionDelay = 100 * time.Millisecond
	// statusDelay batches the status changes of many Applications into one write.
	statusDelay = 500 * time.Millisecond
)

// Host is the part of the reconciler's Host that this controller uses.
type Host interface {
	repocache.Host
	Schedule(task string, after time.Duration)
	SchedulePoll(task string, after time.Duration)
	Notice(about apiserver.Ref, text string)
}

// Installation gives Argo CD's current configuration.
type Installation interface {
	Settings() *settings.Settings
	Credentials() source.Credentials
}

// Config holds the dependencies of a Controller.
type Config struct {
	Store        *store.Store
	Host         Host
	Home         *apiserver.Server
	Installation Installation
	Sources      *source.Service
}

// Controller reconciles ApplicationSets. All of its state is in the store. The caller of any method must hold
// the world lock.
type Controller struct {
	installation Installation
	host         Host
	sources      *source.Service
	repos        *repocache.Cache
	client       apiserver.Client
	lastResults  store.Records[lastResult]
}

// lastResult is the stored result of a set's last reconciliation.
type lastResult struct {
	// Parameters is a hash of the generators' output. It is empty unless the reconciliation succeeded.
	Parameters string `json:"parameters,omitempty"`
	// Failures counts consecutive failed writes.
	Failures int `json:"failures,omitempty"`
}

// New returns a controller that continues from the state in the store.
func New(config Config) *Controller {
	return &Controller{
		installation: config.Installation,
		host:         config.Host,
		sources:      config.Sources,
		repos:        repocache.New(config.Store, config.Host, config.Sources),
		client:       config.Home.Client(fieldManager),
		lastResults:  store.RecordsIn[lastResult](config.Store, "argocd/applicationsets"),
	}
}

func taskName(verb, namespace, name string) string {
	return TaskPrefix + verb + "/" + namespace + "/" + name
}

// Observe schedules the tasks that a change in the home cluster calls for. As in Argo CD, a change to an
// AppProject triggers no reconciliation.
func (c *Controller) Observe(change apiserver.Change) {
	ref := change.Ref
	switch kind := ref.GroupKind(); {
	case kind == api.ApplicationKind:
		c.observeApplication(change)
	case kind == api.ApplicationSetKind:
		if change.Subresource != "status" {
			c.host.Schedule(taskName(verbSync, ref.Namespace, ref.Name), reactionDelay)
		}
	case kind == api.GeneratorAnswerKind:
		c.host.Schedule(TaskPrefix+verbAnswers, reactionDelay)
	case clusters.IsSecret(change.Old) || clusters.IsSecret(change.New):
		c.host.Schedule(TaskPrefix+verbClusters, reactionDelay)
	case ref == apiserver.Ref{Kind: "ConfigMap", Namespace: api.Namespace, Name: settings.ParamsConfigMapName}:
		c.host.Schedule(TaskPrefix+verbSettings, reactionDelay)
	}
}

func (c *Controller) observeApplication(change apiserver.Change) {
	if change.Old == nil {
		return
	}
	owner := metav1.GetControllerOfNoCopy(change.Latest())
	if owner == nil || owner.Kind != api.ApplicationSetKind.Kind {
		return
	}
	differs := func(path ...string) bool {
		return !reflect.DeepEqual(nestedField(change.Old, path), nestedField(change.New, path))
	}
	switch {
	case change.New == nil, differs("spec"),
		differs("metadata", "labels"), differs("metadata", "annotations"), differs("metadata", "finalizers"):
		c.host.Schedule(taskName(verbSync, change.Ref.Namespace, owner.Name), reactionDelay)
	case differs("status", "health", "status"), differs("status", "sync", "status"),
		differs("status", "operationState", "phase"), differs("status", "operationState", "startedAt"):
		c.host.Schedule(taskName(verbStatus, change.Ref.Namespace, owner.Name), statusDelay)
	}
}

func nestedField(object apiserver.Object, path []string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.(*unstructured.Unstructured).Object, path...)
	return value
}

// Run runs a task whose name starts with TaskPrefix.
func (c *Controller) Run(name string) {
	verb, key, _ := strings.Cut(strings.TrimPrefix(name, TaskPrefix), "/")
	switch verb {
	case verbClusters:
		c.scheduleSetsUsing(func(g api.Generator) bool { return g.Clusters != nil })
	case verbAnswers:
		c.scheduleSetsUsing(func(g api.Generator) bool {
			return g.PullRequest != nil || g.SCMProvider != nil || g.Plugin != nil || g.ClusterDecisionResource != nil
		})
	case verbSettings:
		c.scheduleSetsUsing(func(api.Generator) bool { return true })
	default:
		namespace, name, _ := strings.Cut(key, "/")
		c.reconcile(apiserver.RefIn(api.ApplicationSetKind, namespace, name), verb == verbStatus)
	}
}

// scheduleSetsUsing schedules a reconciliation of every set that has a matching generator.
func (c *Controller) scheduleSetsUsing(test func(api.Generator) bool) {
	for _, object := range c.client.List(api.ApplicationSetKind, "") {
		if set, err := api.Decode[api.ApplicationSet](object); err == nil && generate.Uses(set.Spec.Generators, test) {
			c.host.Schedule(taskName(verbSync, set.Namespace, set.Name), 0)
		}
	}
}
