// Package flux behaves as Flux's source-controller, kustomize-controller and helm-controller do.
//
// It has no goroutines or clock of its own. Its [Host] reports changes to it and runs the tasks that it schedules. All
// of its state is in the store. While the cluster has none of Flux's objects, it does nothing.
package flux

import (
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/kustomization"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/unmodelled"
)

type (
	// Config configures an installation of Flux.
	Config = controller.Config
	// Host is the world that Flux runs in.
	Host = controller.Host
	// Repositories opens the git repositories that need no network.
	Repositories = git.LocalRepositories
	// SourceCache remembers the downloads of several worlds. Package reconciler's SourceCache is one.
	SourceCache = controller.SourceCache
	// Origin is where the root of an artifact came from.
	Origin = controller.Origin
	// Failure is why the last pass of an object failed.
	Failure = controller.Failure
	// MissingReason says why an input is unavailable to the simulator.
	MissingReason = fetch.MissingReason
)

// Common causes of a [Failure].
const (
	RevisionNotFound = controller.RevisionNotFound
	PathNotFound     = controller.PathNotFound
)

// Flux's kinds.
var (
	GitRepository  = controller.GitRepository
	HelmRepository = controller.HelmRepository
	OCIRepository  = controller.OCIRepository
	HelmChart      = controller.HelmChart
	Kustomization  = controller.Kustomization
	HelmRelease    = controller.HelmRelease
)

// Flux is one installation of Flux. The caller of its methods must hold the world lock.
type Flux struct {
	env            *controller.Env
	helmReleases   *helmrelease.Controller
	kustomizations *Kustomizations
}

// New returns an installation that continues from whatever the store holds. It writes nothing.
func New(config Config) *Flux {
	f := &Flux{env: controller.NewEnv(config)}
	source.Register(f.env)
	f.helmReleases = helmrelease.New(f.env)
	f.kustomizations = kustomization.New(f.env)
	unmodelled.Register(f.env)
	return f
}

// Observe is called for each change in the home cluster. It writes no objects.
func (f *Flux) Observe(change apiserver.Change) { f.env.Observe(change) }

// Run runs a task that Flux scheduled with its [Host].
func (f *Flux) Run(task string) { f.env.Run(task) }

// DescribeTask says what a task will do: "Flux reconciles Kustomization flux-system/apps".
func DescribeTask(task string) string { return controller.DescribeTask(task) }

// Restart drops what the real controllers keep only in memory, and wakes every object.
func (f *Flux) Restart() { f.env.Restart() }

// Log returns the most recent log lines of a controller, such as "source-controller".
func (f *Flux) Log(controllerName string) []apiserver.LogLine { return f.env.Log(controllerName) }

// Running reports whether an object has a pass that is waiting, or is queued for a worker.
func (f *Flux) Running(ref apiserver.Ref) bool { return f.env.Running(ref) }

// Failure returns why the last pass of an object failed, or false if it did not.
func (f *Flux) Failure(ref apiserver.Ref) (Failure, bool) { return f.env.Failure(ref) }

// Origin returns where a source's artifact came from, or the zero value if there is no artifact.
func (f *Flux) Origin(source apiserver.Ref) Origin { return f.env.Origin(source) }

// activeGitRepositories returns those that are not suspended. They are shared.
func (f *Flux) activeGitRepositories() []*sourcev1.GitRepository {
	var active []*sourcev1.GitRepository
	for _, stored := range f.env.Home.List(GitRepository, "") {
		if repository, err := controller.Get[*sourcev1.GitRepository](f.env, apiserver.RefTo(stored)); err == nil && !repository.Spec.Suspend {
			active = append(active, repository)
		}
	}
	return active
}
