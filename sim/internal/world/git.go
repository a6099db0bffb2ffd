package world

import (
	"errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
)

// repositoryRef is how the journal names a hosted repository.
func repositoryRef(name string) apiserver.Ref {
	return apiserver.Ref{Group: "git", Kind: "Repository", Name: name}
}

// Moved journals refs that have moved and, if notify is set, refreshes what follows them, as a webhook does.
func (w *World) Moved(updates []repos.Update, notify bool) (err error) {
	for _, update := range updates {
		note := update.Ref.Short() + " is now " + update.New.String()[:7]
		if update.New.IsZero() {
			note = update.Ref.Short() + " is gone"
		}
		cause := w.record(journal.Entry{Actor: "git", Verb: journal.Committed, Ref: repositoryRef(update.Repository), Note: note})
		if !notify {
			continue
		}
		w.Loop.Because(cause, func() {
			err = errors.Join(err, reconciler.Webhook(w.Home.API, reconciler.Push{
				Is:  func(url string) bool { return repos.Name(url) == update.Repository },
				Ref: update.Ref.String(), Default: update.Default,
			}))
		})
	}
	return err
}

// NotifiesOfPushes says whether a push should refresh what follows it.
func (w *World) NotifiesOfPushes() bool { return !w.config.NoPushWebhook }
