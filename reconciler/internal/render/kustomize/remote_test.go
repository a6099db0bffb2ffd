package kustomize

import "testing"

func TestParseRemoteBase(t *testing.T) {
	for entry, want := range map[string]remoteBase{
		"github.com/org/repo/deploy/base?ref=v1":                {"https://github.com/org/repo", "deploy/base", "v1"},
		"https://git.example.com/org/repo":                      {"https://git.example.com/org/repo", "", ""},
		"https://git.example.com/a/b/c//base?timeout=9&ref=a/b": {"https://git.example.com/a/b/c", "base", "a/b"},
		"git::https://git.example.com/a/b/c.git/base?version=2": {"https://git.example.com/a/b/c.git", "base", "2"},
		"git@git.example.com:org/repo.git//base":                {"git@git.example.com:org/repo.git", "base", ""},
		"ssh://git@git.example.com:2222/org/repo/base":          {"ssh://git@git.example.com:2222/org/repo", "base", ""},
		"https://git.example.com/org/team/_git/repo/base":       {"https://git.example.com/org/team/_git/repo", "base", ""},
		"https://git.example.com/org/repo//../other":            {},
		"https://git.example.com":                               {},
	} {
		if got, err := parseRemoteBase(entry); got != want || (err != nil) != (want == remoteBase{}) {
			t.Errorf("%s is %+v with the error %v, want %+v", entry, got, err, want)
		}
	}
}
