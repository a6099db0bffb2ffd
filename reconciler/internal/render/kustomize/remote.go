package kustomize

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// remoteEntry matches every entry that the library might treat as a URL, up to the end of the host.
var remoteEntry = regexp.MustCompile(`(?i)^(?:git::)?((?:ssh|https?|file)://[^/]*/?|[a-z][a-z0-9-]*@[^/:]*[/:]?|github\.com[/:])`)

// remoteBase is a directory in a git repository, at a ref.
type remoteBase struct{ repository, dir, ref string }

// parseRemoteBase parses the forms "HOST/org/repo//dir?ref=v1", "HOST/any/repo.git/dir" and "HOST/org/repo/dir".
func parseRemoteBase(entry string) (remoteBase, error) {
	location, query, _ := strings.Cut(entry, "?")
	parameters, _ := url.ParseQuery(query) // the library also ignores a malformed query
	match := remoteEntry.FindStringSubmatch(location)
	if match == nil {
		return remoteBase{}, fmt.Errorf("%s is not the URL of a git repository", fetch.Redact(entry))
	}
	host, rest := match[1], location[len(match[0]):]
	if strings.EqualFold(host[:len(host)-1], "github.com") {
		host = "https://github.com/"
	}
	repository, dir := splitRepository(rest)
	if repository == "" || filetree.Escapes(dir) {
		return remoteBase{}, fmt.Errorf("%s names no directory of a git repository", fetch.Redact(entry))
	}
	return remoteBase{host + repository, dir, cmp.Or(parameters.Get("ref"), parameters.Get("version"))}, nil
}

func splitRepository(rest string) (repository, dir string) {
	if before, after, azure := strings.Cut(rest, "_git/"); azure {
		name, dir, _ := strings.Cut(after, "/")
		return before + "_git/" + name, strings.TrimPrefix(dir, "/")
	}
	if repository, dir, ok := strings.Cut(rest, "//"); ok {
		return repository, dir
	}
	if repository, dir, ok := strings.Cut(rest, ".git"); ok {
		return repository + ".git", strings.TrimPrefix(dir, "/")
	}
	elements := strings.Split(rest, "/")
	cut := min(2, len(elements))
	return path.Join(elements[:cut]...), path.Join(elements[cut:]...)
}

// localEntry returns a local path for an entry of resources, components or a list of plugins. It fetches a remote
// entry.
func (b *build) localEntry(dir, entry string) (string, error) {
	if !remoteEntry.MatchString(entry) && !fetch.IsHTTP(entry) {
		return entry, nil
	}
	if !fetch.IsHTTP(entry) && b.fs.Exists(path.Join(dir, entry)) {
		return "./" + entry, nil
	}
	local, err := b.fetchEntry(dir, entry)
	if err != nil {
		return "", fmt.Errorf("accumulating resources from '%s': %w", fetch.Redact(entry), err)
	}
	return local, nil
}

// fetchEntry fetches a remote entry. An HTTP URL may be a file or a repository. It is a file if it has the extension
// of a manifest. Otherwise it is tried as a repository first, and then as a file.
func (b *build) fetchEntry(dir, entry string) (string, error) {
	location, _, _ := strings.Cut(entry, "?")
	if fetch.IsHTTP(entry) && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(location)) {
		content, err := b.fetcher.Get(entry)
		return b.fs.addFile(dir, content), err
	}
	mounted, err := b.mountBase(entry)
	if err == nil {
		return strings.Repeat("../", strings.Count(dir, "/")) + mounted[1:], nil
	}
	if fetch.IsHTTP(entry) && fetch.AsMissing(err) != nil && !strings.Contains(entry, ".git") && !strings.Contains(entry, "ref=") {
		if content, getErr := b.fetcher.Get(entry); getErr == nil && strings.Contains(string(content), "apiVersion") {
			return b.fs.addFile(dir, content), nil
		}
	}
	return "", err
}

func (b *build) mountBase(entry string) (string, error) {
	base, err := parseRemoteBase(entry)
	if err != nil {
		return "", err
	}
	files, err := b.fetcher.Checkout(base.repository, base.ref)
	if err != nil {
		return "", err
	}
	return path.Join(b.fs.mount(files), base.dir), nil
}
