package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

// borrow checks out the other sources whose files this one names as "$ref/path".
func (j *job) borrow() (map[string]*tree.Tree, error) {
	if j.src.Helm == nil || len(j.Sources) == 1 && j.src.Ref == "" {
		return nil, nil
	}
	paths := slices.Clone(j.src.Helm.ValueFiles)
	for _, parameter := range j.src.Helm.FileParameters {
		paths = append(paths, parameter.Path)
	}
	lent := map[string]*tree.Tree{}
	for _, path := range paths {
		name, _, _ := strings.Cut(path, "/")
		if !strings.HasPrefix(name, "$") || lent[name] != nil {
			continue
		}
		var err error
		if lent[name], err = j.borrowFrom(name); err != nil {
			return nil, err
		}
	}
	return lent, nil
}

func (j *job) borrowFrom(name string) (*tree.Tree, error) {
	i := slices.IndexFunc(j.Sources, func(src api.ApplicationSource) bool { return src.Ref != "" && src.Ref == name[1:] })
	if i < 0 {
		return nil, unknownRef(name, j.Sources)
	}
	lender := j.Sources[i]
	if lender.Chart != "" {
		return nil, errors.New("source has a 'chart' field defined, but Helm charts are not yet not supported for 'ref' sources")
	}
	files, revision, err := j.service.checkout(lender, j.Revisions[i], j.Credentials)
	if err != nil {
		return nil, err
	}
	// Argo CD has one working copy of each repository.
	if originOf(j.src) == fromGit && remote.Normalize(lender.RepoURL) == remote.Normalize(j.src.RepoURL) && revision != j.revision {
		return nil, fmt.Errorf("cannot reference a different revision of the same repository (%s references %q which resolves to %q while the application references %q which resolves to %q)",
			name, lender.TargetRevision, revision, j.src.TargetRevision, j.revision)
	}
	return files, nil
}

func unknownRef(name string, sources []api.ApplicationSource) error {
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
