package appset

import (
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/generate"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// gitReader reads repositories for the git generators of one reconciliation. It resolves each revision once,
// so that all generators see the same commit.
type gitReader struct {
	*Controller
	// fresh bypasses the ref cache.
	fresh   bool
	commits map[generate.Revision]string
}

func (r *gitReader) Directories(at generate.Revision) (directories []string, err error) {
	err = r.read(at, func(commit string, credentials source.Credentials) (err error) {
		directories, err = r.sources.Directories(at.RepoURL, commit, credentials)
		return err
	})
	return directories, err
}

func (r *gitReader) Files(at generate.Revision, include func(path string) bool) (files []source.File, err error) {
	err = r.read(at, func(commit string, credentials source.Credentials) (err error) {
		files, err = r.sources.Files(at.RepoURL, commit, credentials, include)
		return err
	})
	return files, err
}

func (r *gitReader) read(at generate.Revision, read func(commit string, credentials source.Credentials) error) error {
	credentials, maxRefAge := r.installation.Credentials().ForProject(at.Project), r.installation.Settings().Timers.RefCache
	if r.fresh {
		maxRefAge = 0
	}
	var err error
	commit, known := r.commits[at]
	if !known {
		commit, err = r.repos.Resolve(api.ApplicationSource{RepoURL: at.RepoURL, TargetRevision: at.Revision}, credentials, maxRefAge)
		if err != nil {
			// Argo CD's message also omits the revision before the colon.
			return fmt.Errorf("rpc error: code = Internal desc = unable to resolve git revision : %w", err)
		}
		r.commits[at] = commit
	}
	r.host.Unlocked(func() { err = read(commit, credentials) })
	if err != nil {
		return fmt.Errorf("rpc error: code = Internal desc = unable to checkout git repo %s with revision %s: %w", at.RepoURL, commit, err)
	}
	return nil
}
