package scenario

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

const (
	inputsTable = "inputs"

	// maxInputs is how many inputs a world remembers. With more, it can no longer be recorded.
	maxInputs = 20_000
)

// input is something that was done to a world from outside.
type input struct {
	Time time.Time `json:"time"`
	// Step is YAML: a list of one step, or a comment on what no step can do.
	Step string `json:"step,omitempty"`
	// Created, in place of Step, is an object that was created. Turning it into
	// YAML costs more than creating it did, and so waits until it is asked for.
	Created json.RawMessage `json:"created,omitempty"`
	Cluster string          `json:"cluster,omitempty"` // of Created
}

func inputOf(step Step) input { return input{Step: encode([]Step{step})} }

func (in input) text() string {
	if in.Created == nil {
		return in.Step
	}
	manifest, _ := sigsyaml.JSONToYAML(in.Created) // any JSON is YAML
	return encode([]Step{{Create: new(Create(manifest)), Cluster: in.Cluster}})
}

// record remembers a step. It needs the turn.
func record(w *world.World, step Step) { remember(w, func() input { return inputOf(step) }) }

func remember(w *world.World, describe func() input) {
	inputs := store.RecordsIn[input](w.Store, inputsTable)
	if n := inputs.Len(); n <= maxInputs {
		in := describe()
		in.Time = w.Loop.Now()
		inputs.Put("", fmt.Sprintf("%06d", n), in)
	}
}

// recordOutcome remembers a step that has been played. One that failed may still have done a part of its work.
func recordOutcome(w *world.World, step Step, failure error) {
	if step.Fails = nil; failure != nil {
		step.Fails = new(failure.Error())
	}
	record(w, step)
}

// RecordPush remembers a push as commits. It needs the turn.
func RecordPush(w *world.World, updates []repos.Update) {
	for _, update := range updates {
		commits, ok := w.Repos.Replay(update)
		if !ok {
			remember(w, func() input {
				return input{Step: fmt.Sprintf("# Not recorded: a push of %q to %q.\n", update.Ref, update.Repository)}
			})
		}
		for i, c := range commits {
			record(w, Step{Commit: &Commit{
				Repo: c.URL, Branch: c.Branch, Message: c.Message, Author: c.Author, Committer: c.Committer, Files: c.Files,
				Notify: i == len(commits)-1 && w.NotifiesOfPushes(),
			}})
		}
	}
}

// Recording returns a scenario that does to a new world all that has been done
// to this one, at the same times, and expects it to end as this one is now.
func Recording(w *world.World) ([]byte, error) {
	view, err := w.Snapshot()
	if err != nil {
		return nil, err
	}
	inputs := store.RecordsAt[input](view, inputsTable)
	if inputs.Len() > maxInputs {
		return nil, fmt.Errorf("more than %d things have been done to this cluster, too many to record; reproduce the incident in a new one", maxInputs)
	}
	header := encode(Scenario{APIVersion: APIVersion, Kind: Kind, Profile: w.Origin.Profile, Seed: w.Origin.Seed, Start: w.Origin.Start})
	text := []string{strings.Replace(header, "steps: []", "steps:", 1)}
	now := w.Origin.Start
	advanceTo := func(t time.Time) {
		if t.After(now) {
			text, now = append(text, encode([]Step{{Advance: &Advance{Duration{t.Sub(now)}}}})), t
		}
	}
	for _, in := range inputs.All("") {
		advanceTo(in.Time)
		text = append(text, in.text())
	}
	advanceTo(loop.TimeAt(view))
	return []byte(strings.Join(append(text, encode(outcome(w, view))), "")), nil
}

func encode(value any) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(value) // it was decoded from YAML or JSON
	return text.String()
}
