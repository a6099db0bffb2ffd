package checkout_test

import (
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

func TestRevisionSyntax(t *testing.T) {
	clone := newClone(t, "")
	clone.sh(`git -C ../origin branch release/1 v1; git fetch -q
		git checkout -qb side v1; git commit -q --allow-empty -m side; git checkout -q main; git commit -q --allow-empty -m third`)
	first, second, third := clone.sh("git rev-parse main~2"), clone.sh("git rev-parse main~"), clone.sh("git rev-parse main")
	c := clone.open()
	for name, want := range map[string]string{
		"HEAD": third, "@": third, "main^": second, "main~2": first, "v1": first, first[:8]: first, "refs/heads/main": third,
		"main@{upstream}": second, "@{u}~": first, "main@{1}": second, "@{-1}^": first, ":/second": second, "HEAD^{/first}": first,
		"origin": second, "release/1": first, "release/1^0": first, "side...main": first, "side...": first,
	} {
		if got := at(t, c, name).Commit.String(); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	for _, name := range []string{"", "nowhere", "side@{upstream}", "main@{9}", "main~9", "main..side", "^main", "main:app", "--all", "--output=x", "main...nowhere"} {
		_, err := c.At(name)
		wantError(t, err, "unknown revision")
	}
	_, err := c.At("nowhere")
	wantError(t, err, `unknown revision "nowhere"; fetch it first`)
	_, err = c.At("side@{upstream}")
	wantError(t, err, "no upstream configured")

	for name, want := range map[string]string{
		"side": "side", "origin/main": "main", "main@{upstream}": "main", "@{-1}": "side", "release/1": "release/1", "side...HEAD": "side", "v1": "", "main~": "", first: "", "--all": "",
	} {
		equalList(t, c.BranchNamed(name), want)
	}
	equal(t, c.Lacks(at(t, c, "side")), true)
	equal(t, c.Lacks(at(t, c, "v1")), false)
}

func TestWhichBranchesFollowTheChange(t *testing.T) {
	clone := newClone(t, "")
	clone.sh(`cd ../origin; git branch merged v1; git checkout -qb prod; git commit -q --allow-empty -m prod; git branch named; git checkout -q main
		cd ../clone; git fetch -q; git branch prod v1; git checkout -qb feature`)
	c := clone.open()
	refs, err := c.Refs("named")
	must(t, err)
	equalList(t, refs.Following, "feature main merged named")
	repository := c.WorkingTree().Repository(refs)
	for name, want := range map[plumbing.ReferenceName]string{
		"refs/heads/main": c.WorkingTree().Commit.String(), "refs/heads/prod": clone.sh("git rev-parse origin/prod"), "refs/tags/v1": clone.sh("git rev-parse v1"),
	} {
		ref, err := repository.Reference(name)
		must(t, err)
		equal(t, ref.Hash().String(), want)
	}

	commits, err := repository.IterEncodedObjects(plumbing.CommitObject)
	must(t, err)
	messages := map[string]bool{}
	must(t, object.NewCommitIter(repository, commits).ForEach(func(c *object.Commit) error { messages[c.Message] = true; return nil }))
	equal(t, len(messages), 3)
}

func TestABranchWithoutCommits(t *testing.T) {
	f := newFolder(t)
	f.sh("git init -q -b trunk; echo x >x")
	c := f.open()
	equalList(t, c.WorkingTree().Files(), "x")
	refs, err := c.Refs()
	must(t, err)
	equalList(t, refs.Following, "main master trunk")
	_, err = c.At("HEAD")
	wantError(t, err, "unknown revision")
}

func TestWhichClonesMayLackRevisions(t *testing.T) {
	for flags, want := range map[string]bool{
		"": false, "--filter=blob:none": false, "--depth 1 --no-single-branch": true, "--single-branch": true, "-c remote.origin.fetch=^refs/heads/wip": true,
	} {
		if got := newClone(t, flags).open().Partial; got != want {
			t.Errorf("git clone %s: Partial is %t", flags, got)
		}
	}
}

func TestRemotesHaveBothSpellings(t *testing.T) {
	f := newFolder(t)
	f.sh("git init -q; git remote add my.fork work:deploy; git config url.https://git.example.com/.insteadOf work:")
	equalList(t, f.open().Remotes, "https://git.example.com/deploy work:deploy")
}

func TestReplacementRefsAreIgnored(t *testing.T) {
	clone := newClone(t, "")
	clone.sh("git replace HEAD:app/a.yaml v1:app/a.yaml")
	c, err := checkout.Open(clone.dir)
	must(t, err)
	equal(t, read(t, at(t, c, "HEAD"), "app/a.yaml"), "two\n")
}
