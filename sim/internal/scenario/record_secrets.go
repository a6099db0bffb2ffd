package scenario

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

const (
	secretEntriesTable = "secret-entries"
	// maxSecretEntries is how many distinct entries of Secrets a world remembers.
	maxSecretEntries = 100_000
)

// argoCDSettings are the keys of Argo CD's repository and cluster Secrets that hold no credential. A replay needs
// their real values.
var argoCDSettings = []string{
	"name", "url", "server", "type", "project", "namespaces", "clusterResources", "shard",
	"enableOCI", "insecure", "insecureIgnoreHostKey", "insecureOCIForceHttp",
}

// secretEntry is one key of a Secret, with its value.
type secretEntry struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
	// Setting is true for one of the argoCDSettings in a Secret of Argo CD's.
	Setting bool `json:"setting,omitempty"`
}

// entriesOf returns the entries of a Secret in the order of their keys, and nothing for any other object.
func entriesOf(object apiserver.Object) (entries []secretEntry) {
	if secret, ok := object.(*corev1.Secret); ok {
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			setting := secret.Labels[api.LabelSecretType] != "" && slices.Contains(argoCDSettings, key)
			entries = append(entries, secretEntry{Key: key, Value: secret.Data[key], Setting: setting})
		}
	}
	return entries
}

// rememberSecret stores the entries of a Secret, and ignores any other object. A password in an old commit's
// values.yaml can be recognized only by the Secret that was rendered from it, which may have changed since.
func rememberSecret(w *world.World, object apiserver.Object) {
	for _, entry := range entriesOf(object) {
		table := store.RecordsIn[secretEntry](w.Store, secretEntriesTable)
		name := fmt.Sprintf("%x/%t", sha256.Sum256(entry.Value), entry.Setting)
		if _, known := table.Get(entry.Key, name); !known && table.Len() <= maxSecretEntries {
			table.Put(entry.Key, name, entry)
		}
	}
}

// hideSecrets replaces the values of Secrets in the steps with placeholders. It reads all the steps before it
// changes any, because a value may appear in a file long before it appears in a Secret.
func hideSecrets(w *world.World, view *store.View, steps []recordedStep) error {
	remembered := store.RecordsAt[secretEntry](view, secretEntriesTable)
	if remembered.Len() > maxSecretEntries {
		return fmt.Errorf("this cluster's Secrets have had more than %d values, which is too many to hide in a recording; reproduce the incident in a new cluster", maxSecretEntries)
	}
	found := &secretFinder{names: map[string]bool{}}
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
			found.entries = append(found.entries, entriesOf(secret)...)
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
