package stage

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// unblock terminates the syncs that are left over from the act before and hold a change up.
func (s *Stage) unblock(context.Context) (moved bool, err error) {
	err = s.World.Do(func() error {
		for _, app := range s.applications(func(p *Progress, _ *unstructured.Unstructured) bool { return p.outline.requested }) {
			if state, ref := app.Status.OperationState, RefTo(app); state != nil && !state.StartedAt.After(s.Began.Add(-time.Second)) {
				s.Progress(ref).Blocked, moved = state, true
				if err := s.argo().Terminate(ref); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return moved, err
}

// outwait syncs again the apps that asked a webhook before its pods were up.
func (s *Stage) outwait(ctx context.Context) (moved bool, err error) {
	if !s.Established {
		return false, nil
	}
	var early []*api.Application
	err = s.World.Do(func() error {
		for _, app := range s.applications(func(p *Progress, _ *unstructured.Unstructured) bool { return p.outline.requested && !p.Raced }) {
			if slices.ContainsFunc(Refusals(app.Status.OperationState), func(message string) bool { return strings.Contains(message, "failed calling webhook") }) {
				early, s.Progress(RefTo(app)).Raced = append(early, app), true
				if err := s.argo().Terminate(RefTo(app)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil || len(early) == 0 {
		return false, err
	}
	if err := s.World.Advance(ctx, glance); err != nil {
		return false, err
	}
	return true, s.World.Do(func() error {
		for _, app := range early {
			if s.Progress(RefTo(app)).outline.requested { // Argo CD has been quicker
				continue
			}
			if err := s.sync(app); err != nil {
				return err
			}
		}
		return nil
	})
}

// Refusals returns why a sync, which may be nil, could not apply objects.
func Refusals(state *api.OperationState) (messages []string) {
	if state == nil || state.SyncResult == nil {
		return nil
	}
	for _, result := range state.SyncResult.Resources {
		if result.Status == api.ResultSyncFailed {
			messages = append(messages, result.Message)
		}
	}
	return messages
}

// probe has the charts rendered anew, as happens at every commit, to find those that never give the same twice.
func (s *Stage) probe(ctx context.Context) (moved bool, err error) {
	before := s.moved
	err = s.World.Do(func() error {
		s.probing = true
		for _, app := range s.applications(func(p *Progress, app *unstructured.Unstructured) bool {
			tool, _, _ := unstructured.NestedString(app.Object, "status", "sourceType")
			return p.outline.sync == string(api.Synced) && p.Heals < enoughHeals && tool != string(api.SourceDirectory)
		}) {
			if err := s.argo().Refresh(RefTo(app), true); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = s.World.Advance(ctx, time.Second)
	}
	s.probing = false
	return s.moved.After(before), err
}
