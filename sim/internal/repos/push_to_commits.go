package repos

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// CommitsFor returns the commits that reproduce a ref update when they are passed to [Set.Commit]. The branch
// gets the same files, and also the same SHA if the pushed history is linear. It returns false for an update
// that commits cannot reproduce, such as a tag or a deletion. The caller must hold the world lock.
func (s *Set) CommitsFor(update RefUpdate) ([]Commit, bool) {
	h := hostedIn(s.store, update.Repository)
	tip, err := object.GetCommit(h, update.New)
	if err != nil || !update.Ref.IsBranch() {
		return nil, false
	}
	from := update.Old
	if from.IsZero() && update.Ref != plumbing.Main {
		from = h.hashOf(plumbing.Main)
	}
	base, _ := object.GetCommit(h, from) // nil if there was no commit yet
	var commits []Commit
	for _, next := range linearHistory(from, tip) {
		files, err := changedFiles(base, next)
		if err != nil {
			return nil, false
		}
		commit := Commit{
			URL: "https://" + update.Repository + ".git", Files: files, Message: strings.TrimSuffix(next.Message, "\n"),
			Author: encodeSignature(next.Author), Committer: encodeSignature(next.Committer),
		}
		if update.Ref != plumbing.Main {
			commit.Branch = update.Ref.Short()
		}
		commits, base = append(commits, commit), next
	}
	return commits, true
}

// linearHistory returns the commits after from, up to and including tip. If there is a merge between the two,
// or from is not an ancestor of tip, it returns only tip.
func linearHistory(from plumbing.Hash, tip *object.Commit) []*object.Commit {
	var commits []*object.Commit
	for commit := tip; commit.NumParents() < 2; {
		commits = append(commits, commit)
		parent, err := commit.Parent(0)
		if (err != nil && from.IsZero()) || (err == nil && parent.Hash == from) {
			slices.Reverse(commits)
			return commits
		}
		if err != nil {
			break
		}
		commit = parent
	}
	return []*object.Commit{tip}
}

func changedFiles(base, next *object.Commit) (map[string]*string, error) {
	var before *object.Tree
	after, err := next.Tree()
	if err == nil && base != nil {
		before, err = base.Tree()
	}
	if err != nil {
		return nil, err
	}
	changes, err := object.DiffTree(before, after)
	if err != nil {
		return nil, err
	}
	files := map[string]*string{}
	for _, change := range changes {
		if change.To.Name == "" {
			files[change.From.Name] = nil
			continue
		}
		file, err := after.File(change.To.Name)
		if err != nil {
			return nil, err
		}
		text, err := file.Contents()
		if err != nil {
			return nil, err
		}
		files[change.To.Name] = &text
	}
	return files, nil
}

func encodeSignature(signature object.Signature) string {
	var text bytes.Buffer
	_ = signature.Encode(&text) // writing to memory cannot fail
	return text.String()
}
