package web

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsim/gitopsim/sim"
)

type hostedFile struct{ Blob, Text, ReadOnly string }

func (s site) readFile(path string) hostedFile {
	s.t.Helper()
	return requestJSON[hostedFile](s, "/api/repositories/file", fmt.Sprintf(`{"repository": %q, "path": %q}`, shopRepo, path))
}

func TestEditorCommitActsAsAPush(t *testing.T) {
	s := newShop(t)
	file := s.readFile("shop.yaml")
	sha := requestJSON[string](s, "/api/repositories/commit", fmt.Sprintf(`{"repository": "git.example.com/shop", "path": "shop.yaml", "base": %q, "text": %q}`,
		file.Blob, strings.Replace(file.Text, "replicas: 3", "replicas: 4", 1)))
	s.wait()
	s.expectShop(`status: {sync: {status: Synced, revision: "` + sha + `"}}`)

	branch := requestJSON[struct {
		Name    string
		Files   []string
		Commits []struct{ SHA, Subject string }
	}](s, "/api/repositories/branch", `{"repository": "`+shopRepo+`"}`)
	if branch.Name != "main" || !slices.Equal(branch.Files, []string{"shop.yaml"}) || len(branch.Commits) != 2 || branch.Commits[0].SHA != sha || branch.Commits[0].Subject != "Update shop.yaml" {
		t.Errorf("the branch is %+v", branch)
	}

	recording, err := s.RecordWithSecrets() // a placeholder in a file would change the SHA
	must(t, err)
	path := filepath.Join(t.TempDir(), "edit.yaml")
	sameCommit := `- expect: [{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, status: {sync: {revision: "` + sha + `"}}}]`
	must(t, os.WriteFile(path, append(recording, sameCommit...), 0o600))
	sim.Replay(t, path)
}

func TestEditorRefuses(t *testing.T) {
	s := newSite(t)
	_, err := s.Commit(shopRepo, sim.Files{"logo.png": "\x89PNG\x00", "docs/README": "hello"})
	must(t, err)
	logo, readme := s.readFile("logo.png"), s.readFile("docs/README")
	if logo.ReadOnly == "" || logo.Text != "" {
		t.Errorf("a binary file is read as %+v", logo)
	}
	before := currentUpdate(s.Cluster)
	for fields, want := range map[string]string{
		`"repository": "git.example.com/typo", "path": "a", "text": ""`:         "hosted repository git.example.com/typo: not found",
		`"branch": "typo", "path": "a", "text": ""`:                             "branch typo of",
		`"path": "../a", "text": ""`:                                            "not a path inside a repository",
		`"path": ".git/config", "text": ""`:                                     "not a path inside a repository",
		`"text": ""`:                                                            "not a path inside a repository",
		`"path": "docs", "text": ""`:                                            "it is a folder",
		`"path": "absent", "delete": true`:                                      "there is no such file",
		`"path": "docs/README", "text": "mine"`:                                 "already exists",
		`"path": "docs/README", "text": "mine", "base": "` + logo.Blob + `"`:    "has changed in git",
		`"path": "docs/README", "delete": true, "base": "` + logo.Blob + `"`:    "has changed in git",
		`"path": "docs/README", "base": "` + readme.Blob + `"`:                  "give either",
		`"path": "docs/README", "text": "hello", "base": "` + readme.Blob + `"`: "nothing to commit",
		`"path": "logo.png", "text": "", "base": "` + logo.Blob + `"`:           "not UTF-8 text",
		`"path": "big", "text": "` + strings.Repeat("x", 300<<10) + `"`:         "larger than 256 KiB",
	} {
		response := s.request("/api/repositories/commit", `{"repository": "`+shopRepo+`", `+fields+`}`)
		if response.Code < http.StatusBadRequest || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%.80s: status %d, %s; want an error with %q", fields, response.Code, response.Body, want)
		}
	}
	if currentUpdate(s.Cluster) != before {
		t.Error("a refused commit changed the cluster")
	}
}
