package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const eventsShown = 5

type located struct {
	cluster string
	ref     apiserver.Ref
}

// entries returns what has happened to an object in this act. The journal is read only if some app is in trouble.
func (j *Judge) entries(cluster string, ref apiserver.Ref) []journal.Entry {
	if j.history == nil {
		j.history = map[located][]journal.Entry{}
		for entry := range j.Stage.World.Journal.Since(j.Stage.Since) {
			key := located{entry.Cluster, entry.Ref}
			j.history[key] = append(j.history[key], entry)
		}
	}
	return j.history[located{cluster, ref}]
}

// events tells how the app's sync began and ended, and what befell some objects.
func (h *hearing) events(refs ...apiserver.Ref) []string {
	var story []journal.Entry
	for _, entry := range h.entries(world.HomeName, h.ref) {
		if strings.HasPrefix(entry.Note, "Operation") {
			story = append(story, entry)
		}
	}
	for _, ref := range refs {
		for _, entry := range h.entries(h.cluster.Name, ref) {
			routine := strings.Contains(" Scheduled Pulling Pulled Created Started SuccessfulCreate ", " "+strings.Split(entry.Note, ":")[0]+" ")
			if ref.GroupKind() != api.ApplicationKind && (entry.Verb == journal.Reported && !routine || len(writes(entry)) > 0 && ref.Kind != "Pod") {
				story = append(story, entry)
			}
		}
	}
	slices.SortFunc(story, func(a, b journal.Entry) int { return int(a.Sequence) - int(b.Sequence) })
	told := map[string]bool{}
	story = slices.DeleteFunc(story, func(entry journal.Entry) bool {
		text := stable(sentence(entry))
		repeated := told[text]
		told[text] = true
		return repeated
	})
	if len(story) > eventsShown {
		story = slices.Concat(story[:eventsShown-2], story[len(story)-2:])
	}
	return h.tell(story)
}

// exchanges tells of the first writes to an object, repeats included.
func (h *hearing) exchanges(ref apiserver.Ref) []string {
	story := slices.DeleteFunc(slices.Clone(h.entries(h.cluster.Name, ref)), func(e journal.Entry) bool { return len(writes(e)) == 0 })
	return h.tell(story[:min(len(story), eventsShown)])
}

func (h *hearing) tell(story []journal.Entry) (lines []string) {
	for _, entry := range story {
		lines = append(lines, fmt.Sprintf("+%s %s", entry.Time.Sub(h.Stage.Began).Round(time.Second), sentence(entry)))
	}
	return lines
}

func sentence(entry journal.Entry) string {
	if entry.Verb != journal.Reported {
		written := writes(entry)
		entry.Fields = slices.DeleteFunc(slices.Clone(entry.Fields), func(f journal.Field) bool { return !slices.Contains(written, f.Path) })
		return entry.String()
	}
	_, message, _ := strings.Cut(entry.Note, ": ")
	if entry.Ref.GroupKind() == api.ApplicationKind {
		message, _, _ = strings.Cut(message, ":")                                       // the finding has the reason
		return strings.Replace(commit.ReplaceAllString(message, "$1"), " to  ", " ", 1) // several sources have no one revision
	}
	return short(entry.Ref) + ": " + message
}
