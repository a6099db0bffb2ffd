package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// ErrMissingObjects means that a partial clone lacks files of a revision, and that they could not be fetched.
var ErrMissingObjects = errors.New("this partial clone lacks files that the check needs")

// fetchTimeout bounds one fetch, in case a server or a credential helper never answers.
const fetchTimeout = 10 * time.Minute

// fetcher gets the trees and blobs that a partial clone lacks from its promisor remotes.
// Git would fetch them by itself, but one at a time and with the programs that the repository configures.
type fetcher struct {
	ctx        context.Context
	repository *repository
	remotes    []string
	offline    bool

	mutex sync.Mutex
	// results has the outcome for each commit whose files were asked for.
	results map[plumbing.Hash]error
}

// newFetcher returns nil unless the repository is a partial clone.
func newFetcher(ctx context.Context, r *repository, offline bool) *fetcher {
	remotes := r.config.promisorRemotes()
	if len(remotes) == 0 {
		return nil
	}
	return &fetcher{ctx: ctx, repository: r, remotes: remotes, offline: offline, results: map[plumbing.Hash]error{}}
}

// fetchFilesOf fetches the missing trees and blobs of a commit. It is safe for concurrent use.
func (f *fetcher) fetchFilesOf(commit plumbing.Hash) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if _, done := f.results[commit]; !done {
		f.results[commit] = f.fetchAll(func() ([]plumbing.Hash, error) { return f.missingFrom(commit) })
	}
	return f.results[commit]
}

func (f *fetcher) missingFrom(commit plumbing.Hash) (missing []plumbing.Hash, err error) {
	output, err := f.repository.git.run("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", commit.String(), "--")
	for line := range strings.FieldsSeq(output) {
		if hash, ok := strings.CutPrefix(line, "?"); ok {
			missing = append(missing, plumbing.NewHash(hash))
		}
	}
	return missing, err
}

// fetchAll fetches until listMissing returns nothing. That takes two round trips at most:
// one for missing trees, which come with their subtrees, and one for the blobs that they name.
func (f *fetcher) fetchAll(listMissing func() ([]plumbing.Hash, error)) error {
	const maxRoundTrips = 2
	for trips := 0; ; trips++ {
		missing, err := listMissing()
		switch {
		case err != nil || len(missing) == 0:
			return err
		case f.offline:
			return fmt.Errorf("%w, and the check is offline; run it once without --offline, or clone without --filter", ErrMissingObjects)
		case trips == maxRoundTrips:
			err = fmt.Errorf("the remote did not send the object %s", missing[0])
		default:
			err = f.fetchFromAnyRemote(missing)
		}
		if err != nil {
			return fmt.Errorf(`%w, and fetching them failed (%w); run "git fetch --refetch --no-filter %s" first, or clone without --filter`,
				ErrMissingObjects, err, f.remotes[0])
		}
	}
}

func (f *fetcher) fetchFromAnyRemote(hashes []plumbing.Hash) (err error) {
	for _, remote := range f.remotes {
		if err = f.fetch(remote, hashes); err == nil {
			break
		}
	}
	return err
}

// fetch adds one pack to the user's repository, and changes nothing else there.
func (f *fetcher) fetch(remote string, hashes []plumbing.Hash) error {
	settings := fetchConfig(f.repository.config, remote)
	scratch, err := newScratchRepository(f.repository, settings)
	if err != nil {
		return err
	}
	defer scratch.remove()
	g := scratch.git.without("GIT_ALLOW_PROTOCOL").with("GIT_OBJECT_DIRECTORY=" + f.repository.objectsDir())
	if protocols, ok := os.LookupEnv("GIT_ALLOW_PROTOCOL"); ok {
		g = g.with("GIT_ALLOW_PROTOCOL=" + protocols)
	}
	if ssh, ok := batchModeSSH(settings); ok {
		g = g.with("GIT_SSH_COMMAND=" + ssh)
	}
	ctx, cancel := context.WithTimeout(f.ctx, fetchTimeout)
	defer cancel()
	_, err = g.pipe(ctx, hashLines(hashes),
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", remote)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

// fetchConfig returns the settings for a fetch. The repository may say where the remote is and
// which HTTP headers it needs. Only the user's own configuration may name a program, such as a credential helper.
func fetchConfig(all config, remote string) config {
	prefix := "remote." + remote + "."
	settings := all.filter(func(s setting) bool {
		switch {
		case hasAnyPrefix(s.key, "http.", "url."), slices.Contains([]string{prefix + "url", prefix + "proxy", "core.sharedrepository"}, s.key):
			return true
		case strings.HasPrefix(s.key, "credential."):
			return !s.local || !strings.HasSuffix(s.key, ".helper")
		default:
			return !s.local && hasAnyPrefix(s.key, "core.sshcommand", "core.gitproxy", "ssh.", "protocol.")
		}
	})
	return append(settings,
		setting{key: prefix + "promisor", value: "true"},
		setting{key: "protocol.ext.allow", value: "never"},        // an ext:: URL is a command line
		setting{key: "fetch.negotiationalgorithm", value: "noop"}, // the remote must not assume that we have a commit's files
	)
}

// batchModeSSH returns the user's ssh command with the option that stops it from asking for a
// passphrase or about a host key. It returns false if the command is not OpenSSH's.
func batchModeSSH(settings config) (command string, ok bool) {
	command = cmp.Or(os.Getenv("GIT_SSH_COMMAND"), settings.get("core.sshcommand"))
	if command == "" && os.Getenv("GIT_SSH") == "" {
		command = "ssh"
	}
	program, _, _ := strings.Cut(command, " ")
	return command + " -o BatchMode=yes", strings.TrimSuffix(filepath.Base(strings.Trim(program, `"'`)), ".exe") == "ssh"
}
