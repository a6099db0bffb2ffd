package scenario

import (
	"fmt"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// hideSecrets replaces the values of Secrets in the steps with placeholders. It reads all the steps before it
// changes any, because a value may appear in a file long before it appears in a Secret.
func hideSecrets(w *world.World, view *store.View, steps []recordedStep) error {
	remembered := secrets.Remembered(view)
	if remembered.Len() > secrets.MaxRemembered {
		return fmt.Errorf("this cluster's Secrets have had more than %d values, which is too many to hide in a recording; reproduce the incident in a new cluster", secrets.MaxRemembered)
	}
	found := &secretFinder{names: map[string]bool{}, documentKeys: map[string]bool{}}
	for _, step := range steps {
		if _, err := rewriteSteps(step.text, found); err != nil {
			return err
		}
	}
	for _, entry := range remembered.All("") {
		found.entries = append(found.entries, entry)
	}
	for _, c := range w.Clusters() {
		for _, secret := range c.API.At(view).List(schema.GroupKind{Kind: "Secret"}, "") {
			found.entries = append(found.entries, secrets.EntriesOf(secret)...)
		}
	}
	hider := newSecretHider(found)
	original, hidden := newCommitReplay(), newCommitReplay()
	for i, step := range steps {
		text, err := rewriteSteps(step.text, hider)
		if err != nil {
			return err
		}
		steps[i].text = text
		if old, next := original.commit(step), hidden.commit(steps[i]); old != next && old != "" && next != "" {
			hider.commits[old[:shortSHA]] = movedCommit{old, next}
		}
	}
	return nil
}

// commitReplay repeats a recording's commits in repositories of its own, to learn their SHAs. A placeholder
// changes the SHA of its commit and of all later ones, and steps such as a sync to a revision name those SHAs.
type commitReplay struct{ repos *repos.Set }

func newCommitReplay() commitReplay {
	set, _ := repos.New(store.New(), nil) // only a local folder can fail to open
	return commitReplay{set}
}

// commit makes the commit of a step and returns its SHA. It returns "" for any other step.
func (r commitReplay) commit(step recordedStep) string {
	var steps []struct {
		Commit *Commit `yaml:"commit"`
	}
	if yaml.Unmarshal([]byte(step.text), &steps) != nil || len(steps) != 1 || steps[0].Commit == nil {
		return ""
	}
	c := steps[0].Commit
	updates, err := r.repos.Commit(repos.Commit{
		URL: c.Repo, Files: c.Files, Branch: c.Branch, Message: c.Message, Author: c.Author, Committer: c.Committer,
	}, step.at)
	if err != nil {
		return ""
	}
	return updates[0].New.String()
}
