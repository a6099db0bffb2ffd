package action

import (
	"cmp"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	release "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// hookRun is the latest state of a hook that the action has started. It is stored with the next write of the release.
type hookRun struct {
	Hook int                   `json:"hook"`
	Run  release.HookExecution `json:"run"`
}

// hooksFor returns the indexes of the hooks that run for an event, in order of weight and then of name.
func hooksFor(hooks []release.Hook, event release.HookEvent, testFilters []helmv2.Filter) []int {
	var found []int
	for i, hook := range hooks {
		if slices.Contains(hook.Events, event) && (event != release.HookTest || passesFilters(hook.Name, testFilters)) {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int {
		return cmp.Or(cmp.Compare(hooks[a].Weight, hooks[b].Weight), cmp.Compare(hooks[a].Name, hooks[b].Name))
	})
	return found
}

// passesFilters reports whether a test runs: it is not excluded, and is included if any test is.
func passesFilters(name string, filters []helmv2.Filter) bool {
	includesAny := slices.ContainsFunc(filters, func(f helmv2.Filter) bool { return !f.Exclude })
	return !slices.Contains(filters, helmv2.Filter{Name: name, Exclude: true}) && (!includesAny || slices.Contains(filters, helmv2.Filter{Name: name}))
}

// isDeleted reports whether a hook's object is deleted at the moment that a policy names. A CRD never is.
func isDeleted(hook release.Hook, when release.HookDeletePolicy) bool {
	isDefault := len(hook.DeletePolicies) == 0 && when == release.HookBeforeHookCreation
	return hook.Kind != crdKind.Kind && (isDefault || slices.Contains(hook.DeletePolicies, when))
}

// planHooks adds the steps that run an event's hooks one after another, and then delete those that ask for it.
func (r *run) planHooks(event release.HookEvent) error {
	current, err := r.release()
	if err != nil || r.options.disableHooks {
		return err
	}
	order := hooksFor(current.Hooks, event, r.Object.GetTest().GetFilters())
	var steps []step
	for _, i := range order {
		if isDeleted(current.Hooks[i], release.HookBeforeHookCreation) {
			steps = append(steps, step{Operation: deleteHook, Event: event, Hook: i})
		}
		steps = append(steps, step{Operation: createHook, Event: event, Hook: i})
	}
	for _, i := range slices.Backward(order) {
		if isDeleted(current.Hooks[i], release.HookSucceeded) {
			steps = append(steps, step{Operation: deleteHook, Event: event, Hook: i, Optional: event == release.HookTest})
		}
	}
	r.then(steps...)
	return nil
}

// cleanUpAfterFailedHook returns the steps that delete a failed hook and those before it, as their policies ask.
func (r *run) cleanUpAfterFailedHook(failed step) []step {
	current, _ := r.release() // without it there is nothing to delete
	order := hooksFor(current.Hooks, failed.Event, r.Object.GetTest().GetFilters())
	position := slices.Index(order, failed.Hook)
	if position < 0 {
		return nil
	}
	var steps []step
	deleteIf := func(hook int, policy release.HookDeletePolicy) {
		if isDeleted(current.Hooks[hook], policy) {
			steps = append(steps, step{Operation: deleteHook, Event: failed.Event, Hook: hook, Optional: true})
		}
	}
	deleteIf(failed.Hook, release.HookFailed)
	for _, earlier := range order[:position] {
		deleteIf(earlier, release.HookSucceeded)
	}
	return steps
}

// hook returns the hook of a step.
func (r *run) hook(s step) (release.Hook, error) {
	current, err := r.release()
	if err != nil {
		return release.Hook{}, err
	}
	if s.Hook >= len(current.Hooks) {
		return release.Hook{}, Describe(StepStorage, fmt.Errorf("revision %d was replaced while its hooks were running", r.Version))
	}
	return current.Hooks[s.Hook], nil
}

func (r *run) createHook(s step) error {
	hook, err := r.hook(s)
	if err != nil {
		return err
	}
	objects, err := r.build(hook.Manifest)
	if err != nil {
		return fmt.Errorf("unable to build kubernetes object for %s hook %s: %w", s.Event, hook.Path, err)
	}
	r.HookRuns = append(r.HookRuns, hookRun{s.Hook, release.HookExecution{StartedAt: r.Now, Phase: release.HookPhaseRunning}})
	_ = r.save() // as in Helm, a hook runs even if that cannot be recorded
	if err := r.createAll(objects); err != nil {
		r.endHookRun(release.HookPhaseFailed)
		return fmt.Errorf("warning: Hook %s %s failed: %w", s.Event, hook.Path, err)
	}
	r.then(step{Operation: awaitHook, Event: s.Event, Hook: s.Hook, Wait: r.waitFor(objects, r.options.timeout)})
	return nil
}

func (r *run) awaitHook(s step) error {
	err := r.await(s)
	if err != nil {
		r.endHookRun(release.HookPhaseFailed)
	} else if r.delay == 0 {
		r.endHookRun(release.HookPhaseSucceeded)
	}
	return err
}

func (r *run) endHookRun(phase release.HookPhase) {
	last := &r.HookRuns[len(r.HookRuns)-1].Run
	last.CompletedAt, last.Phase = r.Now, phase
}

func (r *run) deleteHook(s step) error {
	hook, err := r.hook(s)
	if err != nil {
		return err
	}
	objects, err := r.build(hook.Manifest)
	if err != nil {
		return fmt.Errorf("unable to build kubernetes object for deleting hook %s: %w", hook.Path, err)
	}
	if err := join(r.deleteAll(refsOf(objects), metav1.DeletePropagationBackground), "; "); err != nil {
		return err
	}
	if !r.options.disableWait {
		s.Operation, s.Wait = awaitDeletion, r.waitForDeletion(objects)
		r.then(s)
	}
	return nil
}
