package flux

import (
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
)

const (
	// maxPoll keeps an object with an interval of a year from making a world run for a year before it has settled.
	maxPoll = 24 * time.Hour
	// maxBackoff is the longest that a controller waits after an error.
	maxBackoff = 15 * time.Minute
	// defaultHelmTimeout bounds each action of a HelmRelease that has no timeout.
	defaultHelmTimeout = 5 * time.Minute
	// minHealthTimeout is the least time for which a Kustomization waits for its objects to be healthy.
	minHealthTimeout = 30 * time.Second
)

// LongestPoll is the longest time until every GitRepository and every app has been reconciled again. Flux does not
// watch the objects that it applies, so drift too goes unnoticed for that long.
func (e *Engine) LongestPoll() (longest time.Duration) {
	for _, kind := range []schema.GroupKind{flux.GitRepository, flux.Kustomization, flux.HelmRelease} {
		for _, object := range e.config.Home.List(kind, "") {
			longest = max(longest, untilNextOutcome(kind, fieldsOf(object)))
		}
	}
	return min(longest, maxPoll)
}

// untilNextOutcome returns the longest time from the end of an object's pass to the end of its next one.
func untilNextOutcome(kind schema.GroupKind, f fields) time.Duration {
	interval := f.duration("interval", 0)
	withJitter := interval + interval/20 + time.Second
	switch {
	case f.isSuspended() || f.isTrue(meta.StalledCondition):
		return 0
	case f.isTrue(meta.ReadyCondition):
		return withJitter
	case kind == flux.Kustomization:
		return f.duration("retryInterval", interval) + max(f.duration("timeout", interval), minHealthTimeout) + time.Minute
	}
	return max(withJitter, maxBackoff) + f.duration("timeout", defaultHelmTimeout)
}

// duration returns a field of the spec, or fallback if the field is not set.
func (f fields) duration(name string, fallback time.Duration) time.Duration {
	if d, err := time.ParseDuration(at[string](f, "spec", name)); err == nil {
		return min(d, maxPoll)
	}
	return fallback
}

// IsRoutineTask is true for every task, because a failing object always has one. Work that has an end shows as a
// busy app.
func (*Engine) IsRoutineTask(string) bool { return true }

// IsRoutine is true for what Flux writes about a pass, unless the pass had a new outcome. What the pass does to
// other objects is never routine.
func (*Engine) IsRoutine(change apiserver.Change) bool {
	if secret, ok := change.Latest().(*corev1.Secret); ok {
		return change.Actor == helmController && secret.Type == "helm.sh/release.v1"
	}
	return change.Subresource == "status" && change.Old != nil && change.New != nil && addon.Flux.HasGroup(change.Ref.Group) &&
		outcomeOf(fieldsOf(change.Old)) == outcomeOf(fieldsOf(change.New))
}

// outcome is the part of a status that other objects react to.
type outcome struct {
	ready, stalled                                bool
	generation                                    int64
	attempted, applied, artifact, artifactContent string
}

func outcomeOf(f fields) outcome {
	return outcome{
		ready: f.isTrue(meta.ReadyCondition), stalled: f.isTrue(meta.StalledCondition),
		generation: at[int64](f, "status", "observedGeneration"),
		attempted:  at[string](f, "status", "lastAttemptedRevision"), applied: at[string](f, "status", "lastAppliedRevision"),
		artifact: at[string](f, "status", "artifact", "revision"), artifactContent: at[string](f, "status", "artifact", "digest"),
	}
}
