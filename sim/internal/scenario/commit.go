package scenario

import (
	"fmt"
	"io/fs"
	"maps"
	"os"

	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Commit is the step that commits to a hosted repository.
type Commit struct {
	Repo      string `yaml:"repo"`
	Branch    string `yaml:"branch,omitempty"`
	Tag       string `yaml:"tag,omitempty"`
	Message   string `yaml:"message,omitempty"`
	Author    string `yaml:"author,omitempty"`
	Committer string `yaml:"committer,omitempty"`
	// Password makes the repository private. Argo CD then needs a repository Secret with this password.
	Password string `yaml:"password,omitempty"`
	// Notify sends a webhook, which refreshes the Applications that track the branch.
	Notify bool `yaml:"notify,omitempty"`
	// Unread says that no app is meant to read the repository. Otherwise that is taken for a misspelt URL.
	Unread bool `yaml:"unread,omitempty"`
	// From is a folder whose files are committed, relative to the scenario file. Entries in Files override them.
	From  string             `yaml:"from,omitempty"`
	Files map[string]*string `yaml:"files,omitempty"`
}

func (c *Commit) validate() error { return require("repo", c.Repo != "") }

func (c *Commit) play(env stepEnv) error {
	commit := *c
	if c.From != "" {
		files, err := readFolder(env.path(c.From))
		if err != nil {
			return fmt.Errorf("from: %w", err)
		}
		maps.Copy(files, c.Files)
		commit.From, commit.Files = "", files
	}
	if _, err := commit.Apply(env.world); err != nil {
		return err
	}
	// A commit that names its committer replays a real push, as in a recording, so nobody typed its URL.
	if !c.Unread && c.Committer == "" && !env.allowUnreadRepos {
		env.session.addCommit(c.Repo, env.file, env.line)
	}
	return nil
}

// Apply commits c.Files, and returns the commit's SHA. It does not read c.From.
func (c *Commit) Apply(w *world.World) (sha string, err error) {
	err = w.Do(func() error {
		updates, err := w.Repos.Commit(repos.Commit{
			URL: c.Repo, Files: c.Files, Branch: c.Branch, Tag: c.Tag, Message: c.Message, Author: c.Author, Committer: c.Committer,
			Password: c.Password,
		}, w.Loop.Now())
		if err != nil {
			return err
		}
		sha = updates[0].New.String()
		recordStep(w, Step{Commit: c})
		return w.RecordRefUpdates(updates, c.Notify)
	})
	return sha, err
}

// readFolder reads the files in a folder and its subfolders, except for .git.
func readFolder(folder string) (map[string]*string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, size := map[string]*string{}, 0
	return files, fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git" || entry.IsDir():
			return nil
		}
		data, err := root.ReadFile(path)
		if size += len(data); size > maxSize {
			return fmt.Errorf("%s holds more than %d MiB; use --repo for a large repository", folder, maxSize>>20)
		}
		files[path] = new(string(data))
		return err
	})
}
