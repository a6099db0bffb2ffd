package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// isRefOnly reports whether a source only provides files for other sources, and has no manifests of its own.
func isRefOnly(src api.ApplicationSource) bool {
	return src.Ref != "" && src.Path == "" && src.Chart == ""
}

// checkoutRefSources checks out the sources whose files this source refers to as "$ref/path".
func (j *job) checkoutRefSources() (map[string]checkout, error) {
	if j.src.Helm == nil || !j.MultiSource && len(j.Sources) == 1 && j.src.Ref == "" {
		return nil, nil
	}
	paths := slices.Clone(j.src.Helm.ValueFiles)
	for _, parameter := range j.src.Helm.FileParameters {
		paths = append(paths, parameter.Path)
	}
	checkouts := map[string]checkout{}
	firstRefs := map[string]api.ApplicationSource{} // by the repository's URL
	for _, path := range paths {
		name, _, _ := strings.Cut(path, "/")
		if _, done := checkouts[name]; done || !strings.HasPrefix(name, "$") {
			continue
		}
		var err error
		if checkouts[name], err = j.checkoutRefSource(name, firstRefs); err != nil {
			return nil, err
		}
	}
	return checkouts, nil
}

// checkoutRefSource adds the source to firstRefs, if it is the first to be used in its repository.
func (j *job) checkoutRefSource(name string, firstRefs map[string]api.ApplicationSource) (checkout, error) {
	i := slices.IndexFunc(j.Sources, func(src api.ApplicationSource) bool { return src.Ref != "" && src.Ref == name[1:] })
	if i < 0 {
		return checkout{}, unknownRefError(name, j.Sources)
	}
	refSource := j.Sources[i]
	if refSource.Chart != "" {
		return checkout{}, errors.New("source has a 'chart' field defined, but Helm charts are not yet not supported for 'ref' sources")
	}
	if repoTypeOf(refSource) != gitRepo {
		return checkout{}, fmt.Errorf("failed to get git client for repo %s", fetch.Redact(refSource.RepoURL))
	}
	// Argo CD compares the revisions as they are written, so HEAD differs from main.
	if first, ok := firstRefs[normalizeURL(refSource.RepoURL)]; !ok {
		firstRefs[normalizeURL(refSource.RepoURL)] = refSource
	} else if first.TargetRevision != refSource.TargetRevision {
		return checkout{}, fmt.Errorf("cannot reference multiple revisions for the same repository (%s references %q while $%s references %q)",
			name, refSource.TargetRevision, first.Ref, first.TargetRevision)
	}
	c, err := j.track(j.service.checkout(refSource, j.Revisions[i], j.Credentials))
	if err != nil {
		return checkout{}, err
	}
	// Argo CD has only one working copy of each repository, so it cannot read two revisions at once.
	if repoTypeOf(j.src) == gitRepo && normalizeURL(refSource.RepoURL) == normalizeURL(j.src.RepoURL) && c.revision != j.revision {
		return checkout{}, fmt.Errorf("cannot reference a different revision of the same repository (%s references %q which resolves to %q while the application references %q which resolves to %q)",
			name, refSource.TargetRevision, c.revision, j.src.TargetRevision, j.revision)
	}
	return c, nil
}

func unknownRefError(name string, sources []api.ApplicationSource) error {
	var known []string
	for _, src := range sources {
		if src.Ref != "" {
			known = append(known, "$"+src.Ref)
		}
	}
	if len(known) == 0 {
		return fmt.Errorf("source referenced %q, but no source has a 'ref' field defined", name)
	}
	return fmt.Errorf("source referenced %q, which is not one of the available sources (%s)", name, strings.Join(known, ", "))
}
