package app

import (
	"errors"
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// bypassRefCache is a maximum age that no cached refs satisfy, not even refs that were listed at this
// instant.
const bypassRefCache = -time.Nanosecond

// Validate returns the error with which Argo CD's API server would reject an Application, which need not be
// stored. It does not change the simulation. If render is set, it also renders the sources and may release
// the world lock.
func (c *Controller) Validate(candidate *api.Application, render bool) error {
	if namespace := candidate.Namespace; namespace != api.Namespace && !c.Settings().ApplicationNamespaces.Match(namespace) {
		return fmt.Errorf("namespace '%s' is not permitted", namespace)
	}
	validation := project.Validate(c.home.Reader, c.Settings(), candidate)
	if len(validation.Conditions) > 0 {
		return errors.New(formatErrors(validation.Conditions))
	}
	if !render {
		return nil
	}
	app, target := &application{Application: *candidate, cache: &appCache{}}, renderTarget{Sources: candidate.Spec.AllSources()}
	var err error
	if target.Revisions, err = c.Resolve(candidate, nil); err == nil {
		view := *c
		view.repos = c.repos.ReadOnly()
		err = view.loadManifests(app, c.scope(app, validation), target, refreshTrigger{level: levelRecent}).err
	}
	sourceErr, isSourceErr := errors.AsType[*source.Error](err)
	switch {
	case err == nil:
		return nil
	case !isSourceErr:
		return fmt.Errorf("%s: %w", api.InvalidSpecError, err)
	case source.AsMissing(err) != nil:
		return fmt.Errorf("%s: repository not accessible: %w", api.InvalidSpecError, sourceErr.Err)
	}
	return fmt.Errorf("%s: Unable to generate manifests in %s: rpc error: code = Unknown desc = %w",
		api.InvalidSpecError, target.Sources[sourceErr.Source].Path, sourceErr.Err)
}

// Resolve returns the commit or version that each source's target revision resolves to now. If revisions has
// an entry for each source, the non-empty entries override the target revisions. Resolve does not change the
// simulation, but may release the world lock. Its error is a [*source.Error].
func (c *Controller) Resolve(app *api.Application, revisions []string) ([]string, error) {
	sources := renderTarget{Sources: app.Spec.AllSources(), Revisions: revisions}.pinnedSources()
	resolved := make([]string, len(sources))
	for i, src := range sources {
		var err error
		if resolved[i], err = c.repos.ReadOnly().Resolve(src, c.Credentials().ForProject(app.Spec.ProjectName()), bypassRefCache); err != nil {
			return nil, source.NewError(i, len(sources), err)
		}
	}
	return resolved, nil
}
