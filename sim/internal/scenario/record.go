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

	// maxInputs is how many inputs a world stores. A world that has had more can no longer be recorded.
	maxInputs = 20_000
)

// input is one external action on a world, such as a kubectl write or a push.
type input struct {
	Time time.Time `json:"time"`
	// Step is YAML: either a list with one step, or a comment about an action that no step can reproduce.
	Step string `json:"step,omitempty"`
	// Created is set instead of Step for an object that was created. Converting an object to YAML costs more than
	// creating it, so that is done only when a recording is requested.
	Created json.RawMessage `json:"created,omitempty"`
	Cluster string          `json:"cluster,omitempty"` // the cluster of Created
}

func inputOf(step Step) input {
	// A recording must replay even if no app ever reads the repository. A commit with a committer always may.
	if step.Commit != nil && step.Commit.Committer == "" {
		step.Commit = new(*step.Commit)
		step.Commit.Unread = true
	}
	return input{Step: encode([]Step{step})}
}

func (in input) text() string {
	if in.Created == nil {
		return in.Step
	}
	manifest, _ := sigsyaml.JSONToYAML(in.Created) // all JSON is valid YAML
	return encode([]Step{{Create: new(createStep(manifest)), Cluster: in.Cluster}})
}

// recordStep stores a step as an input. The caller must hold the world lock.
func recordStep(w *world.World, step Step) { storeInput(w, func() input { return inputOf(step) }) }

func storeInput(w *world.World, describe func() input) {
	inputs := store.RecordsIn[input](w.Store, inputsTable)
	if n := inputs.Len(); n <= maxInputs {
		in := describe()
		in.Time = w.Loop.Now()
		inputs.Put("", fmt.Sprintf("%06d", n), in)
	}
}

// recordPlayed stores a step that has been played, with its error if it failed. A failed step is stored
// because it may have made some of its writes.
func recordPlayed(w *world.World, step Step, failure error) {
	if step.Fails = nil; failure != nil {
		step.Fails = new(failure.Error())
	}
	recordStep(w, step)
}

// RecordPush stores a push as commit steps. The caller must hold the world lock.
func RecordPush(w *world.World, updates []repos.RefUpdate) {
	for _, update := range updates {
		commits, ok := w.Repos.CommitsFor(update)
		if !ok {
			storeInput(w, func() input {
				return input{Step: fmt.Sprintf("# Not recorded: a push of %q to %q.\n", update.Ref, update.Repository)}
			})
		}
		for i, c := range commits {
			recordStep(w, Step{Commit: &Commit{
				Repo: c.URL, Branch: c.Branch, Message: c.Message, Author: c.Author, Committer: c.Committer, Files: c.Files,
				Notify: i == len(commits)-1 && w.PushWebhookEnabled(),
			}})
		}
	}
}

// HasInputs reports whether anything has been done to a world since it was created.
func HasInputs(view *store.View) bool { return view.Len(inputsTable) > 0 }

// SecretMode says what a recording has in place of the values of Secrets.
type SecretMode int

// HideSecrets writes placeholders, and ShowSecrets writes the real values.
const (
	HideSecrets SecretMode = iota
	ShowSecrets
)

// recordedStep is the YAML text of a step in a recording, and the virtual time at which the step runs.
type recordedStep struct {
	at   time.Time
	text string
}

// Recording returns a scenario that repeats all of the world's inputs at the same virtual times, and then
// expects the world's current state.
func Recording(w *world.World, mode SecretMode) ([]byte, error) {
	view, err := w.Snapshot()
	if err != nil {
		return nil, err
	}
	inputs := store.RecordsAt[input](view, inputsTable)
	if inputs.Len() > maxInputs {
		return nil, fmt.Errorf("this cluster has had more than %d external changes, which is too many to record; reproduce the incident in a new cluster", maxInputs)
	}
	var steps []recordedStep
	for _, in := range inputs.All("") {
		steps = append(steps, recordedStep{in.Time, in.text()})
	}
	end := recordedStep{at: loop.TimeAt(view)}
	if expectations := finalExpectations(w, view); len(expectations) > 0 {
		end.text = encode(expectations)
	}
	steps = append(steps, end)
	if mode == HideSecrets {
		if err := hideSecrets(w, view, steps); err != nil {
			return nil, err
		}
	}
	header := encode(Scenario{
		APIVersion: apiVersion, Kind: scenarioKind, Profile: w.Origin.Profile, Seed: w.Origin.Seed, Start: w.Origin.Start,
		With: world.EnabledAddOns(view), Facts: w.Origin.FactsFile, KubeVersion: w.Origin.APIs[""].Version,
	})
	text := []string{strings.Replace(header, "steps: []", "steps:", 1)}
	now := w.Origin.Start
	for _, step := range steps {
		if step.at.After(now) {
			text, now = append(text, encode([]Step{{Advance: &advanceStep{Duration{step.at.Sub(now)}}}})), step.at
		}
		text = append(text, step.text)
	}
	return []byte(strings.Join(text, "")), nil
}

func encode(value any) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(value) // it cannot fail, because the value was decoded from YAML or JSON
	return text.String()
}
