package flux

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/objectstatus"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// waits holds the state of deciding what Flux need not wait for.
type waits struct {
	// leftOver has the Kustomizations whose health check began in the base. The change would wait for its timeout.
	leftOver map[apiserver.Ref]bool
	// passFailures is true once apps may go ahead of a dependency that has failed.
	passFailures bool
	// ofUnrendered has the objects that were taken to come from an app that cannot be rendered, with the first stage
	// that did so.
	ofUnrendered map[apiserver.Ref]assume.Stage
}

func (e *Engine) beginWaits() {
	if e.waits.ofUnrendered == nil {
		e.waits.ofUnrendered = map[apiserver.Ref]assume.Stage{}
	}
	e.waits.passFailures, e.waits.leftOver = false, map[apiserver.Ref]bool{}
	for _, ref := range e.list(kustomizationKind) {
		e.waits.leftOver[ref] = e.isRunning(ref)
	}
}

// SkipWait is called when an app waits for a dependency or for an object's health. It reports whether the app should
// go on as if that were ready, because it is only the rehearsal in which it never will be.
func (e *Engine) SkipWait(waiter, awaited apiserver.Ref) bool {
	if (isApp(awaited) || isSource(awaited)) && e.isUnavailable(awaited) {
		e.assume("what cannot be fetched or rendered here becomes ready, so nothing waits for it", state.ShortName(awaited))
		return true
	}
	if e.waits.leftOver[waiter] && e.isRunning(waiter) {
		return true
	}
	if slices.Contains(e.spec(waiter).dependencies(), awaited) {
		return e.skipDependency(awaited)
	}
	cluster := run.ClusterAt(e.world, e.destination(waiter))
	if cluster == nil {
		return false
	}
	live := cluster.API.Get(awaited)
	if lacksOperator(live) {
		e.assume("these objects, whose operators do not run here, pass their health checks", awaited.String())
		return true
	}
	if e.comesOfUnrendered(waiter, awaited, live) {
		return true
	}
	p := e.progress.of(waiter)
	if p.waited == nil {
		p.waited = map[apiserver.Ref]apiserver.Reader{}
	}
	p.waited[awaited] = cluster.API.At(e.world.Store.Published())
	return false
}

func (e *Engine) skipDependency(dependency apiserver.Ref) bool {
	switch p := e.progress.apps[dependency]; {
	case isRelease(dependency) && e.spec(dependency).Suspend:
		e.assume("these suspended releases were ready when they were suspended", dependency.Name)
		return true
	case !e.waits.passFailures:
		return false
	case p == nil || e.spec(dependency).Suspend || e.cycleThrough(dependency) != nil:
		return true
	default:
		return p.hasFailed() || p.failures > 0 && !p.awaitsDependency() || p.isReady()
	}
}

// lacksOperator reports whether an object is a custom resource to which nothing has given a status, apart from
// its schema's default.
func lacksOperator(live apiserver.Object) bool {
	custom, isCustom := live.(*unstructured.Unstructured)
	return isCustom && !objectstatus.IsWritten(custom) && !isApp(apiserver.RefTo(live)) && !isSource(apiserver.RefTo(live))
}

// comesOfUnrendered reports whether an app that cannot be rendered may be what creates an awaited object, or what
// mounts an awaited claim.
func (e *Engine) comesOfUnrendered(waiter, awaited apiserver.Ref, live apiserver.Object) bool {
	if live != nil && assume.Type(awaited.Kind) != assume.Claim {
		return false
	}
	may := slices.ContainsFunc(e.liveApps(), func(other apiserver.Ref) bool {
		namespace := namespaceOf(e.spec(other))
		fits := namespace == "" && live == nil || namespace == awaited.Namespace || awaited.Namespace == ""
		return other != waiter && fits && (isKustomization(other) || !isApp(awaited)) && e.isUnavailable(other)
	})
	if _, known := e.waits.ofUnrendered[awaited]; may && !known {
		e.waits.ofUnrendered[awaited] = e.revision.Stage
		e.assume("an app that cannot be rendered here makes these awaited objects ready", awaited.String())
	}
	return may
}

// awaitedApps returns the apps that must be ready before an app is: its dependencies, and those whose health it checks.
func (e *Engine) awaitedApps(ref apiserver.Ref) []apiserver.Ref {
	app := e.spec(ref)
	awaited := app.dependencies()
	if rendered := e.rendered[ref]; rendered != nil && rendered.Server == e.world.Home.Server {
		awaited = append(awaited, slices.DeleteFunc(app.healthChecks(rendered.Objects), func(o apiserver.Ref) bool { return !isApp(o) || o == ref })...)
	}
	return awaited
}

// cycleThrough returns the shortest chain of waits that leads from an app back to itself, starting with the app, or nil.
func (e *Engine) cycleThrough(start apiserver.Ref) []apiserver.Ref {
	seen := map[apiserver.Ref]bool{}
	for queue := [][]apiserver.Ref{{start}}; len(queue) > 0; queue = queue[1:] {
		chain := queue[0]
		for _, next := range e.awaitedApps(chain[len(chain)-1]) {
			if next == start {
				return chain
			}
			if !seen[next] {
				seen[next], queue = true, append(queue, append(slices.Clone(chain), next))
			}
		}
	}
	return nil
}
