package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/sim/internal/infra/behavior"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	// analysisContainer is the name by which a PodBehavior selects the analysis of a version.
	analysisContainer = "analysis"
	analysisLength    = 10 * time.Second
)

// restart puts the update back before its first step.
func (u *update) restart() {
	u.progress = progress{LastProgress: u.env.Now()}
	s := &u.Status
	s.CurrentStepIndex, s.PauseConditions, s.ControllerPause, s.PromoteFull, s.Abort, s.AbortedAt = nil, nil, false, false, false, nil
}

// advance ends the current step if it is over, and returns the step whose sizes the ReplicaSets should have.
func (u *update) advance() step {
	steps, s := u.Spec.steps(), &u.Status
	last := len(steps) - 1
	if s.AbortedAt != nil && !s.Abort { // a person retries
		u.restart()
	}
	u.progress.Step = min(max(0, ptr.Deref(s.CurrentStepIndex, u.progress.Step)), last)
	switch {
	case u.stable() == nil:
		u.promote("Initial deploy")
	case u.promoted():
		s.Abort, s.AbortedAt, s.PromoteFull = false, nil, false
	case u.Spec.Paused:
	case s.PromoteFull:
		s.Abort, s.AbortedAt = false, nil
		u.goTo(last)
	case s.Abort:
	case u.backgroundAnalysisFailed():
		u.abort("Background analysis phase error/failed")
	case u.progress.Step < last && u.isOver(steps[u.progress.Step]):
		u.completeStep(steps)
	}
	if !u.promoted() && !s.Abort && !u.Spec.Paused && u.progress.Step == last && u.isReadyForPromotion() {
		u.promote(u.promotionReason(last))
	}

	if u.promoted() {
		u.goTo(last)
	} else if s.Abort {
		s.AbortedAt = cmp.Or(s.AbortedAt, new(u.env.Timestamp()))
		u.goTo(0)
	}
	if s.CurrentStepIndex = nil; u.Spec.Strategy.Canary != nil && last > 0 {
		s.CurrentStepIndex = new(u.progress.Step)
	}
	if s.Abort {
		return step{stable: u.Spec.replicas()}
	}
	return steps[u.progress.Step]
}

func (u *update) goTo(index int) {
	u.progress.Step, u.progress.AnalysisStart = index, time.Time{}
	u.Status.PauseConditions, u.Status.ControllerPause = nil, false
}

func (u *update) completeStep(steps []step) {
	if done := steps[u.progress.Step]; done.description != "" {
		u.env.Event(u.object, corev1.EventTypeNormal, "RolloutStepCompleted",
			fmt.Sprintf("Rollout step %d/%d completed (%s)", u.progress.Step+1, len(steps)-1, done.description))
	}
	u.goTo(u.progress.Step + 1)
	u.progress.LastProgress = u.env.Now()
	u.env.Enqueue(u.ref())
}

// promoted reports whether the current version is the stable one.
func (u *update) promoted() bool { return u.Status.StableRS == u.Status.CurrentPodHash }

func (u *update) isReadyForPromotion() bool {
	return hasAvailable(u.current(), u.Spec.replicas()) &&
		(u.Spec.Strategy.BlueGreen == nil || u.Status.BlueGreen.ActiveSelector == u.Status.CurrentPodHash)
}

func (u *update) promotionReason(steps int) string {
	switch {
	case u.Status.PromoteFull:
		return "Full promotion requested"
	case u.Spec.Strategy.BlueGreen != nil:
		return "Completed blue-green update"
	}
	return fmt.Sprintf("Completed all %d canary steps", steps)
}

func (u *update) promote(reason string) {
	u.Status.StableRS, u.Status.PromoteFull, u.Status.Abort = u.Status.CurrentPodHash, false, false
	u.env.Event(u.object, corev1.EventTypeNormal, "RolloutCompleted",
		fmt.Sprintf("Rollout completed update to revision %d (%s): %s", revisionOf(u.current()), u.Status.CurrentPodHash, reason))
}

func (u *update) abort(reason string) {
	u.Status.Abort, u.progress.AbortReason = true, reason
	u.env.Enqueue(u.ref())
}

// isOver reports whether a step has ended. It starts the step's pause or analysis once the sizes are reached.
func (u *update) isOver(s step) bool {
	switch {
	case u.Status.ControllerPause && s.pause != nil:
		return u.pauseIsOver(s.pause)
	case !u.hasSizes(s) || s.active && u.Status.BlueGreen.ActiveSelector != u.Status.CurrentPodHash:
		return false
	case s.pause != nil:
		reason := "CanaryPauseStep"
		if u.Spec.Strategy.BlueGreen != nil {
			reason = "BlueGreenPause"
		}
		u.Status.ControllerPause, u.Status.PauseConditions = true, []pauseCondition{{reason, u.env.Timestamp()}}
		u.env.Event(u.object, corev1.EventTypeNormal, "RolloutPaused", fmt.Sprintf("Rollout is paused (%s)", reason))
		return u.pauseIsOver(s.pause)
	case s.analysis:
		finished, failed := u.analyse(&u.progress.AnalysisStart)
		if failed {
			u.abort("Step-based analysis phase error/failed")
		}
		return finished && !failed
	}
	return true
}

func (u *update) hasSizes(s step) bool {
	return replicasOf(u.current()) == s.current && hasAvailable(u.current(), s.current) &&
		(!u.Spec.sharesReplicas() || replicasOf(u.stable()) == s.stable && hasAvailable(u.stable(), s.stable))
}

func (u *update) pauseIsOver(p *pause) bool {
	if len(u.Status.PauseConditions) == 0 { // a person has ended the pause
		return true
	}
	if p.Duration == nil {
		return false
	}
	length, _ := p.length() // validation has rejected a malformed duration
	return !u.wakeAfter(u.Status.PauseConditions[0].StartTime.Time, length)
}

// backgroundAnalysisFailed runs a canary's background analysis, which needs a pod to measure.
func (u *update) backgroundAnalysisFailed() bool {
	canary := u.Spec.Strategy.Canary
	if canary == nil || canary.Analysis == nil || u.progress.Step < canary.Analysis.StartingStep || !hasAvailable(u.current(), 1) {
		return false
	}
	_, failed := u.analyse(&u.progress.BackgroundAnalysisStart)
	return failed
}

// analyse starts or continues an analysis of the current version. PodBehaviors see it as a container named
// "analysis", which has the labels and the images of the version's pods.
func (u *update) analyse(start *time.Time) (finished, failed bool) {
	if start.IsZero() {
		*start = u.env.Now()
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: u.object.GetNamespace(), Labels: u.Spec.Template.Labels}}
	for _, container := range u.Spec.Template.Spec.Containers {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: analysisContainer, Image: container.Image})
	}
	var behaviors []behavior.Behavior
	for _, object := range kube.OfType[*unstructured.Unstructured](u.env.API.List(kube.PodBehavior, "")) {
		if b, err := behavior.Parse(object); err == nil && b.Container == analysisContainer { // the kubelet reports a malformed one
			behaviors = append(behaviors, b)
		}
	}
	behavior.SortByPrecedence(behaviors)
	containers, length := behavior.Resolve(pod, behaviors, u.env.Now()).Containers, analysisLength
	for _, container := range containers {
		if container.RunFor != nil {
			length = container.RunFor.Duration
		}
	}
	if u.wakeAfter(*start, length) {
		return false, false
	}
	return true, slices.ContainsFunc(containers, func(c behavior.ContainerBehavior) bool { return c.Exit.AppliesAfter(0) })
}
