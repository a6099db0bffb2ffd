package world

import (
	"errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
)

// repositoryRef returns the name that the journal uses for a hosted repository.
func repositoryRef(name string) apiserver.Ref {
	return apiserver.Ref{Group: "git", Kind: "Repository", Name: name}
}

// RecordRefUpdates records moved git refs in the journal. If notify is true, it also sends the engines a push webhook.
func (w *World) RecordRefUpdates(updates []repos.RefUpdate, notify bool) (err error) {
	for _, update := range updates {
		note := update.Ref.Short() + " is now " + update.New.String()[:7]
		if update.New.IsZero() {
			note = update.Ref.Short() + " is gone"
		}
		cause := w.record(journal.Entry{Actor: "git", Verb: journal.Committed, Ref: repositoryRef(update.Repository), Note: note})
		if !notify {
			continue
		}
		push := engine.Push{
			MatchesURL: func(url string) bool { return repos.NormalizeURL(url) == update.Repository },
			Ref:        update.Ref.String(), DefaultBranch: update.Default,
		}
		w.Loop.WithCause(cause, func() {
			for _, e := range w.engines {
				err = errors.Join(err, e.NotifyPush(push))
			}
		})
	}
	return err
}

// PushWebhookEnabled reports whether a git push should be followed by a webhook to the engines.
func (w *World) PushWebhookEnabled() bool { return !w.config.NoPushWebhook }
