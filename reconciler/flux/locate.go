package flux

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// Location is a path in a git repository.
type Location = controller.Location

// Locate returns where a path of a source's artifact came from, or the zero value if that is not git. It follows a
// GitRepository's includes, a HelmChart's folder and an ArtifactGenerator's copies. In a generated artifact, only
// files can be located.
func (f *Flux) Locate(ref apiserver.Ref, path string) Location {
	source, err := f.env.Source(ref)
	if err != nil {
		return Location{}
	}
	return f.env.Artifacts.Locate(source, path)
}
