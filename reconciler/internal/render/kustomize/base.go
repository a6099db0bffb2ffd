package kustomize

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

// remoteEntry matches all that the library might take for a URL, up to the end of the host.
var remoteEntry = regexp.MustCompile(`(?i)^(?:git::)?((?:ssh|https?|file)://[^/]*/?|[a-z][a-z0-9-]*@[^/:]*[/:]?|github\.com[/:])`)

// base is a directory in a git repository.
type base struct{ repository, dir, ref string }

// parseBase reads the forms "HOST/org/repo//dir?ref=v1", "HOST/any/repo.git/dir" and "HOST/org/repo/dir".
func parseBase(entry string) (base, error) {
	location, query, _ := strings.Cut(entry, "?")
	parameters, _ := url.ParseQuery(query) // the library passes over a malformed query too
	match := remoteEntry.FindStringSubmatch(location)
	if match == nil {
		return base{}, fmt.Errorf("%s is not the URL of a git repository", remote.Redact(entry))
	}
	host, rest := match[1], location[len(match[0]):]
	if strings.EqualFold(host[:len(host)-1], "github.com") {
		host = "https://github.com/"
	}
	repository, dir := splitRepository(rest)
	if repository == "" || tree.Escapes(dir) {
		return base{}, fmt.Errorf("%s names no directory of a git repository", remote.Redact(entry))
	}
	return base{host + repository, dir, cmp.Or(parameters.Get("ref"), parameters.Get("version"))}, nil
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
	steps := strings.Split(rest, "/")
	cut := min(2, len(steps))
	return path.Join(steps[:cut]...), path.Join(steps[cut:]...)
}

// localEntry returns a local name for an entry of resources, components or the like.
func (b *build) localEntry(dir, entry string) (string, error) {
	if !remoteEntry.MatchString(entry) && !remote.IsHTTP(entry) {
		return entry, nil
	}
	if !remote.IsHTTP(entry) && b.view.Exists(path.Join(dir, entry)) {
		return "./" + entry, nil
	}
	local, err := b.fetchEntry(dir, entry)
	if err != nil {
		return "", fmt.Errorf("accumulating resources from '%s': %w", remote.Redact(entry), err)
	}
	return local, nil
}

// fetchEntry has to guess whether an HTTP URL is a file or a repository. It goes by the extension, then tries both.
func (b *build) fetchEntry(dir, entry string) (string, error) {
	location, _, _ := strings.Cut(entry, "?")
	if remote.IsHTTP(entry) && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(location)) {
		content, err := b.outside.Get(entry)
		return b.view.add(dir, content), err
	}
	mounted, err := b.mountBase(entry)
	if err == nil {
		return strings.Repeat("../", strings.Count(dir, "/")) + mounted[1:], nil
	}
	if remote.IsHTTP(entry) && remote.AsMissing(err) != nil && !strings.Contains(entry, ".git") && !strings.Contains(entry, "ref=") {
		if content, getErr := b.outside.Get(entry); getErr == nil && strings.Contains(string(content), "apiVersion") {
			return b.view.add(dir, content), nil
		}
	}
	return "", err
}

func (b *build) mountBase(entry string) (string, error) {
	wanted, err := parseBase(entry)
	if err != nil {
		return "", err
	}
	files, err := b.outside.Checkout(wanted.repository, wanted.ref)
	if err != nil {
		return "", err
	}
	return path.Join(b.view.mount(files), wanted.dir), nil
}
