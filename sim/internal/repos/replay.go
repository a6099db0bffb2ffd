package repos

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Replay returns the commits that, made with [Set.Commit], bring a branch to the
// same files as an update did, and to the same SHA if its history is a plain
// line. It reports false for an update that no commit can stand for. It needs the turn.
func (s *Set) Replay(update Update) ([]Commit, bool) {
	h := hostedIn(s.store, update.Repository)
	tip, err := object.GetCommit(h, update.New)
	if err != nil || !update.Ref.IsBranch() {
		return nil, false
	}
	from := update.Old
	if from.IsZero() && update.Ref != plumbing.Main {
		from = h.hashOf(plumbing.Main)
	}
	base, _ := object.GetCommit(h, from) // nil before the first commit
	var commits []Commit
	for _, next := range line(from, tip) {
		files, err := changedFiles(base, next)
		if err != nil {
			return nil, false
		}
		commit := Commit{
			URL: "https://" + update.Repository + ".git", Files: files, Message: strings.TrimSuffix(next.Message, "\n"),
			Author: stored(next.Author), Committer: stored(next.Committer),
		}
		if update.Ref != plumbing.Main {
			commit.Branch = update.Ref.Short()
		}
		commits, base = append(commits, commit), next
	}
	return commits, true
}

// line returns the commits after from up to tip, or just tip if no plain line joins them.
func line(from plumbing.Hash, tip *object.Commit) []*object.Commit {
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

func stored(signature object.Signature) string {
	var text bytes.Buffer
	_ = signature.Encode(&text) // writing to memory cannot fail
	return text.String()
}
