package flux

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

// IsSignificantChange is true for an edit of the spec, a deletion, a request to reconcile, and the first attempt at
// a new revision or at new values.
func (*Engine) IsSignificantChange(field journal.Field) bool {
	switch field.Path {
	case "status.lastAttemptedRevision", "status.lastAttemptedConfigDigest", "metadata.deletionTimestamp":
		return true
	}
	return strings.HasPrefix(field.Path, "spec") ||
		strings.HasPrefix(field.Path, "metadata.annotations") && strings.Contains(field.Path+field.To, meta.ReconcileRequestAnnotation)
}

// WaitingFor gives the app's own state, the objects that its pass waits for, and what is wrong with its sources and
// its dependencies. Flux's own status names neither a failing source nor a cycle.
func (e *Engine) WaitingFor(object apiserver.Object) []string {
	d, err := declarationOf(object)
	if err != nil {
		return []string{err.Error()}
	}
	var lines []string
	f, home := fieldsOf(object), e.config.Home.Reader
	if status := e.Status(object); status.State != engine.Ready {
		lines = append(lines, "it "+firstLine(status.Message))
	}
	if f.isTrue(meta.StalledCondition) {
		lines = append(lines, "Flux does not try again until something changes"+resetHint(object))
	}
	lines = append(lines, e.awaitedObjects(apiserver.RefTo(object))...)
	lines = append(lines, sourceProblems(home, d.source, f)...)
	if f.condition(meta.ReadyCondition).Reason == meta.DependencyNotReadyReason {
		lines = append(lines, e.dependencyProblem(home, apiserver.RefTo(object))...)
	}
	return lines
}

// awaitedObjects describes the first of the objects that a running pass is waiting for.
func (e *Engine) awaitedObjects(app apiserver.Ref) []string {
	var objects []flux.Health
	var deadline time.Time
	if app.GroupKind() == flux.HelmRelease {
		if waiting := e.Reconciler.HelmReleases().Waiting(app); waiting != nil {
			objects, deadline = waiting.Objects, waiting.Deadline
		}
	} else if waiting := e.Reconciler.Kustomizations().State(app).Waiting; waiting != nil {
		objects, deadline = waiting.Objects, waiting.Deadline
	}
	if len(objects) == 0 || deadline.IsZero() {
		return nil
	}
	line := fmt.Sprintf("%s is %s", objects[0].Ref, objects[0].Status)
	if message := cmp.Or(objects[0].Error, objects[0].Message); message != "" {
		line += " (" + message + ")"
	}
	if len(objects) > 1 {
		line += fmt.Sprintf(", and %d more are not ready", len(objects)-1)
	}
	return []string{fmt.Sprintf("%s; the wait times out in %s", line, deadline.Sub(e.config.Host.Now()).Round(time.Second))}
}

func resetHint(object apiserver.Object) string {
	if apiserver.RefTo(object).GroupKind() == flux.HelmRelease {
		return ": its spec, its chart's version or its values; or run flux reconcile with --reset"
	}
	return " in its spec"
}

// chartOf returns the HelmChart that a HelmRelease has created.
func chartOf(app fields) (apiserver.Ref, bool) {
	namespace, name, ok := strings.Cut(at[string](app, "status", "helmChart"), "/")
	return apiserver.RefIn(flux.HelmChart, namespace, name), ok
}

func sourceProblems(home apiserver.Reader, source apiserver.Ref, app fields) (lines []string) {
	sources := []apiserver.Ref{source}
	if chart, ok := chartOf(app); ok {
		sources = append(sources, chart)
	}
	for _, ref := range sources {
		f := fieldsOf(home.Get(ref))
		switch ready := f.condition(meta.ReadyCondition); {
		case f == nil:
			return append(lines, fmt.Sprintf("its source %s does not exist", ref))
		case f.isSuspended():
			lines = append(lines, fmt.Sprintf("its source %s is suspended", ref))
		case ready.Status == metav1.ConditionFalse:
			return append(lines, fmt.Sprintf("its source %s is not Ready (%s): %s", ref, ready.Reason, firstLine(ready.Message)))
		}
	}
	return lines
}

// dependencyProblem follows the first dependency that is not ready, and the first of that one's, to the app that
// holds them all up.
func (e *Engine) dependencyProblem(home apiserver.Reader, app apiserver.Ref) []string {
	path, seen := []string{app.Name}, map[apiserver.Ref]bool{app: true}
	for current := app; ; {
		next, found := e.firstUnreadyDependency(home, current)
		if !found {
			if current == app {
				return nil
			}
			return []string{fmt.Sprintf("it depends on %s, which %s", current, firstLine(e.Status(home.Get(current)).Message))}
		}
		switch path = append(path, next.Name); {
		case seen[next]:
			return []string{"its dependencies form a cycle: " + strings.Join(path, " → ")}
		case home.Get(next) == nil:
			return []string{fmt.Sprintf("it depends on %s, which does not exist", next)}
		}
		current, seen[next] = next, true
	}
}

func (e *Engine) firstUnreadyDependency(home apiserver.Reader, app apiserver.Ref) (apiserver.Ref, bool) {
	d, _ := declarationOf(home.Get(app)) // a malformed app has no dependencies to follow
	for _, ref := range d.dependencies {
		if !fieldsOf(home.Get(ref)).isTrue(meta.ReadyCondition) {
			return ref, true
		}
	}
	return apiserver.Ref{}, false
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
