package checkout_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

func TestAPartialCloneFetchesInFewRoundTrips(t *testing.T) {
	for _, test := range []struct {
		flags, script string
		fetches       int
	}{
		{"--filter=blob:none", "", 1},
		{"--filter=tree:0", "", 2},
		{"--filter=blob:none --sparse", "", 2}, // one for the working tree and one for the base
		{"--filter=tree:0 --sparse", "git sparse-checkout set --sparse-index app", 3},
		{"--filter=blob:none --depth 2 --origin upstream", "", 1},
	} {
		t.Run(test.flags, func(t *testing.T) {
			t.Parallel()
			clone := newClone(t, test.flags)
			clone.sh(test.script)
			before := clone.snapshot()
			c := clone.open()
			base := at(t, c, "HEAD~")
			equalList(t, c.WorkingTree().Changed(base), "app/a.yaml lib/deep/c.yaml")
			readAll(t, base)
			readAll(t, c.WorkingTree())
			fetches := 0
			for _, name := range clone.writtenSince(before) {
				if !strings.Contains(name, ".git/objects/pack") {
					t.Errorf("%s was written", name)
				} else if strings.HasSuffix(name, ".promisor") {
					fetches++
				}
			}
			equal(t, fetches, test.fetches)
			clone.sh("git fsck --no-progress")

			c, err := checkout.OpenWith(t.Context(), clone.dir, checkout.Options{Offline: true})
			must(t, err)
			readAll(t, at(t, c, "HEAD~"))
		})
	}
}

func TestAPinnedRevisionIsFetchedWhenItIsRead(t *testing.T) {
	clone := newClone(t, "--filter=tree:0")
	repository := clone.open().WorkingTree().Repository(checkout.Refs{})
	commit, err := object.GetCommit(repository, plumbing.NewHash(clone.sh("git rev-parse HEAD~")))
	must(t, err)
	file, err := commit.File("lib/deep/c.yaml")
	must(t, err)
	content, err := file.Contents()
	must(t, err)
	equal(t, content, "old\n")
	_, err = object.GetCommit(repository, plumbing.NewHash(strings.Repeat("1", 40)))
	equal(t, err, plumbing.ErrObjectNotFound)
}

func TestOfflineNothingIsFetched(t *testing.T) {
	clone := newClone(t, "--filter=tree:0")
	before := clone.snapshot()
	c, err := checkout.OpenWith(t.Context(), clone.dir, checkout.Options{Offline: true})
	must(t, err)
	readAll(t, at(t, c, "HEAD"))
	_, err = c.At("v1")
	wantError(t, err, "partial clone", "without --offline")
	equal(t, errors.Is(err, checkout.ErrMissingObjects), true)
	equalList(t, clone.writtenSince(before), "")

	_, err = checkout.OpenWith(t.Context(), newClone(t, "--filter=blob:none --sparse").dir, checkout.Options{Offline: true})
	equal(t, errors.Is(err, checkout.ErrMissingObjects), true)
}

func TestAFailedFetchNamesACureThatWorks(t *testing.T) {
	clone := newClone(t, "--filter=blob:none")
	clone.sh("mv ../origin ../moved")
	const cure = "git fetch --refetch --no-filter origin"
	_, err := clone.open().At("v1")
	wantError(t, err, "partial clone", "does not appear to be a git repository", cure)
	clone.sh("mv ../moved ../origin; " + cure + "; mv ../origin ../moved")
	readAll(t, at(t, clone.open(), "v1"))
}

func TestAFetchSendsConfiguredHeadersAndAsksForNoPassword(t *testing.T) {
	var token atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token.Store(r.Header.Get("X-Token"))
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	clone := newClone(t, "--filter=blob:none")
	clone.sh(plantProgram + `git config credential.helper "$P"; git config core.askPass "$P"; git config http.extraHeader 'X-Token: ci'
		git remote set-url origin ` + server.URL)
	t.Setenv("GIT_ASKPASS", clone.in("../program").dir)
	t.Setenv("no_proxy", "*")
	_, err := clone.open().At("v1")
	wantError(t, err, "terminal prompts disabled")
	equal(t, token.Load(), any("ci"))
	equal(t, clone.sh("cat ../ran"), "")

	// The user's own credential helper is asked.
	clone.sh(`git config -f ../global credential.helper "$PWD/../program"`)
	t.Setenv("GIT_CONFIG_GLOBAL", clone.in("../global").dir)
	_, err = clone.open().At("v1")
	wantError(t, err, "terminal prompts disabled")
	clone.sh("grep -q ' get' ../ran")
}

func TestAFetchRunsOnlyTheUsersSSHInBatchMode(t *testing.T) {
	clone := newClone(t, "--filter=blob:none")
	clone.sh(plantProgram + `mkdir ../bin; cp "$P" ../bin/ssh; git config core.sshCommand "$P"; git remote set-url origin ssh://git.invalid/repo`)
	t.Setenv("PATH", clone.in("../bin").dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	_, err := clone.open().At("v1")
	equal(t, errors.Is(err, checkout.ErrMissingObjects), true)
	clone.sh("grep -q 'bin/ssh -o BatchMode=yes' ../ran; ! grep program ../ran")

	clone.sh(plantProgram + `git config protocol.ext.allow always; git remote set-url origin "ext::$P"`)
	_, err = clone.open().At("v1")
	wantError(t, err, "transport 'ext' not allowed")
	equal(t, clone.sh("cat ../ran"), "")
}

func TestCancellingStopsAFetch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c, err := checkout.OpenWith(ctx, newClone(t, "--filter=blob:none").dir, checkout.Options{})
	must(t, err)
	cancel()
	_, err = c.At("v1")
	equal(t, errors.Is(err, context.Canceled), true)
}
