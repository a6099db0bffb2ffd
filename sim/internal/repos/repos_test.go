package repos_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/store"
)

const url = "https://example.com/team/app.git"

func TestEveryFormOfAURLGivesTheSameName(t *testing.T) {
	for _, form := range []string{url, "git@Example.com:team/app", "ssh://git@example.com:22/team/app.git/", "http://me@example.com/team/app"} {
		if got := repos.NormalizeURL(form); got != "example.com/team/app" {
			t.Errorf("%s: got %s", form, got)
		}
	}
}

type files = map[string]*string

func TestCommits(t *testing.T) {
	s := store.New()
	set, _ := repos.New(s, nil)
	for _, step := range []struct {
		commit  repos.Commit
		errText string
	}{
		{commit: repos.Commit{Tag: "v1", Files: files{"a/b/c": ptr.To("1"), "a.txt": ptr.To("2"), "a/d": ptr.To("3")}}},
		{commit: repos.Commit{Branch: "next", Files: files{"a/d": ptr.To("4")}}},
		{commit: repos.Commit{Files: files{"a/b/c": nil}}},
		{repos.Commit{Files: files{"a/b/c": nil}}, "cannot remove a/b/c: there is no such file"},
		{repos.Commit{Files: files{"a": ptr.To("")}}, "cannot write a: it is a folder"},
		{repos.Commit{Files: files{"a/d/e": ptr.To("")}}, "cannot write below a/d: it is a file"},
		{repos.Commit{Files: files{"../x": ptr.To("")}}, `"../x" is not a path inside a repository; write it like app/web.yaml`},
		{repos.Commit{Tag: "v1"}, "tag 'v1' already exists"},
	} {
		step.commit.URL = url
		errText := ""
		if _, err := set.Commit(step.commit, time.Unix(0, 0)); err != nil {
			errText = err.Error()
		}
		if errText != step.errText {
			t.Errorf("got the error %q, want %q", errText, step.errText)
		}
	}
	s.Seal()
	_ = s.Flush()

	repository, _ := set.Open(url)
	for ref, want := range map[plumbing.ReferenceName]map[string]string{
		"HEAD":            {"a.txt": "2", "a/d": "3"},
		"refs/tags/v1":    {"a.txt": "2", "a/d": "3", "a/b/c": "1"},
		"refs/heads/next": {"a.txt": "2", "a/d": "4", "a/b/c": "1"},
	} {
		if diff := cmp.Diff(want, contents(t, repository, ref)); diff != "" {
			t.Errorf("%s: %s", ref, diff)
		}
	}
}

func contents(t *testing.T, repository storer.Storer, name plumbing.ReferenceName) map[string]string {
	ref, err := storer.ResolveReference(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	commit, _ := object.GetCommit(repository, ref.Hash())
	all, _ := commit.Files()
	texts := map[string]string{}
	_ = all.ForEach(func(file *object.File) (err error) {
		texts[file.Name], err = file.Contents()
		return err
	})
	return texts
}

func TestAMalformedPushIsReportedToGit(t *testing.T) {
	set, _ := repos.New(store.New(), nil)
	push, err := set.ReadPush(url, strings.NewReader("0009hello"))
	if err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	if updates := set.ApplyPush(push); len(updates) > 0 || push.WriteReport(&report) != nil || !strings.Contains(report.String(), "unpack reading the push: ") {
		t.Errorf("got the updates %v and the report %q", updates, report.String())
	}
}
