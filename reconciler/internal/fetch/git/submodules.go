package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// maxSubmodules limits the submodules of one revision, nested ones included.
const maxSubmodules = 1000

// mountSubmodules does the work of "git submodule update --init --recursive" for the repository that is at dir in
// files. It adds the number of submodules to count.
//
// A submodule that git would fail on fails the whole checkout. One that is only a missing input, such as a private
// repository, fails just the renders that read it.
func (r Repository) mountSubmodules(files *filetree.Tree, dir string, count *int) error {
	submodules, err := files.Submodules(dir)
	if err != nil || len(submodules) == 0 {
		return err
	}
	if *count += len(submodules); *count > maxSubmodules {
		return fmt.Errorf("repository has more than %d submodules", maxSubmodules)
	}
	declared, err := readGitmodules(files, dir)
	if errors.Is(err, fs.ErrNotExist) && dir == "." {
		return nil // without the file, Argo CD does not run "git submodule"
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &fetch.Error{Failure: fetch.BadSubmodule, Subject: submodules[0].Path, Err: err}
	}
	for _, submodule := range submodules {
		if declared[submodule.Path].skipped {
			continue
		}
		nested, err := r.mountSubmodule(files, submodule, declared[submodule.Path].url)
		if fetch.AsMissing(err) != nil {
			files.MountMissing(submodule.Path, err)
			continue
		}
		if err == nil {
			err = nested.mountSubmodules(files, submodule.Path, count)
		}
		if err != nil {
			// The submodule fails every render of the revision, so log it as read.
			_, _ = files.Stat(submodule.Path)
			return err
		}
	}
	return nil
}

// mountSubmodule fetches one submodule, and returns its repository.
func (r Repository) mountSubmodule(files *filetree.Tree, submodule filetree.Entry, url string) (Repository, error) {
	failed := func(err error) (Repository, error) {
		if fetch.AsMissing(err) == nil {
			err = &fetch.Error{Failure: fetch.BadSubmodule, Subject: submodule.Path, Err: err}
		}
		return Repository{}, err
	}
	if url == "" {
		return failed(fmt.Errorf("No url found for submodule path '%s' in .gitmodules", submodule.Path))
	}
	nested, err := r.openSubmodule(resolveSubmoduleURL(r.url, url))
	if err != nil {
		return failed(err)
	}
	// Every app of a repository checks it out, so a server that does not answer is not asked again for each of them.
	memory, key := nested.endpoint.Memory, nested.endpoint.MemoryKey("submodule "+submodule.Hash.String())
	if err := memory.Failure(key); err != nil && !nested.IsLocal() {
		return failed(err)
	}
	objects, commit, err := nested.commit(submodule.Hash.String())
	if err != nil {
		if missing := fetch.AsMissing(err); missing != nil && (missing.Reason == fetch.Unreachable || missing.Reason == fetch.Unauthenticated) {
			memory.Put(key, err)
		}
		return failed(err)
	}
	return nested, files.Mount(submodule.Path, objects, commit.TreeHash)
}

// openSubmodule opens a submodule with the login of its parent, as Argo CD does. A password, a token or a client
// certificate is not passed to another host, because anyone who can edit .gitmodules could collect it there.
func (r Repository) openSubmodule(url string) (Repository, error) {
	login, access := r.endpoint.Login, r.endpoint.Access
	if !sameServer(r.url, url) {
		login = remote.Login{SSHKey: login.SSHKey, Insecure: login.Insecure}
	}
	access.Credentials.LoginFor = func(string) remote.Login { return login }
	return Open(url, r.locals, access)
}

func sameServer(a, b string) bool {
	x, errX := transport.NewEndpoint(a)
	y, errY := transport.NewEndpoint(b)
	return errX == nil && errY == nil && x.Protocol == y.Protocol && strings.EqualFold(x.Host, y.Host) && x.Port == y.Port
}

// resolveSubmoduleURL resolves a URL that begins with "./" or "../" against the parent's URL, as git does. With the
// parent git@example.com:org/shop.git, "../lib.git" is git@example.com:org/lib.git.
func resolveSubmoduleURL(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	if scheme, rest, ok := strings.Cut(parent, "://"); ok {
		host, dir, _ := strings.Cut(rest, "/")
		return scheme + "://" + host + path.Join("/", dir, url)
	}
	if host, dir, ok := strings.Cut(parent, ":"); ok {
		return host + ":" + path.Join(dir, url)
	}
	return path.Join(parent, url)
}

// declaration is a section of .gitmodules.
type declaration struct {
	url string
	// skipped is set by "update = none".
	skipped bool
}

// readGitmodules returns the sections of a directory's .gitmodules, by the submodule's path from the root.
func readGitmodules(files filetree.FS, dir string) (map[string]declaration, error) {
	text, err := files.ReadFile(path.Join(dir, ".gitmodules"))
	if err != nil {
		return nil, err
	}
	parsed := config.New()
	if err := config.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF")))).Decode(parsed); err != nil {
		return nil, fmt.Errorf("bad config in .gitmodules: %w", err)
	}
	declared := map[string]declaration{}
	for _, section := range parsed.Section("submodule").Subsections {
		declared[path.Join(dir, section.Option("path"))] = declaration{section.Option("url"), section.Option("update") == "none"}
	}
	return declared, nil
}
