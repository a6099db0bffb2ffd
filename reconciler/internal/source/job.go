package source

import (
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/source/directory"
	"github.com/gitopsim/gitopsim/reconciler/internal/source/manifest"
	"github.com/gitopsim/gitopsim/reconciler/internal/source/remote"
)

func (s *Service) renderSource(request *Request, i int) (Rendered, error) {
	src := request.Sources[i]
	if src.Path == "" && src.Chart == "" && src.Ref != "" {
		return Rendered{Revision: request.Revisions[i]}, nil
	}
	files, revision, err := s.git.Checkout(src.RepoURL, request.Revisions[i])
	if err != nil {
		return Rendered{}, err
	}
	dir, err := appDir(files, src.Path)
	if err != nil {
		return Rendered{}, err
	}
	src, tool, err := detect(files, dir, src, request)
	if err != nil {
		return Rendered{}, err
	}
	if tool != api.SourceDirectory {
		return Rendered{}, remote.Missingf(NotModelled, string(tool), "%s sources are not rendered", tool)
	}
	var options api.ApplicationSourceDirectory
	if src.Directory != nil {
		options = *src.Directory
	}
	found, err := directory.Render(files, dir, options)
	if err == nil {
		found, err = manifest.Flatten(found)
	}
	return Rendered{Type: tool, Revision: revision, Manifests: found}, err
}
