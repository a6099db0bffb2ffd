package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/store"
)

// storageURL is where the real controller serves its artifacts. Nothing is served there in the simulation.
const storageURL = "http://source-controller.flux-system.svc.cluster.local./"

// storage keeps the content of each source's artifact.
type storage struct {
	env *controller.Env
	// contents is keyed by source and digest. A source has at most two: its newest artifact, and the one before, which
	// its status still names if the last write failed.
	contents store.Records[content]
	// trees has the files of the artifact that each source has stored or served last.
	trees map[apiserver.Ref]cachedTree
}

type cachedTree struct {
	digest string
	files  *filetree.Tree
}

func newStorage(env *controller.Env) *storage {
	return &storage{env: env, contents: store.RecordsIn[content](env.Store, "flux/artifacts"), trees: map[apiserver.Ref]cachedTree{}}
}

func (s *storage) content(source apiserver.Ref, artifact *meta.Artifact) (content, bool) {
	if artifact == nil {
		return content{}, false
	}
	return s.contents.Get(source.String(), artifact.Digest)
}

func (s *storage) has(source apiserver.Ref, artifact *meta.Artifact) bool {
	_, ok := s.content(source, artifact)
	return ok
}

// newArtifact is an artifact that is ready to be stored.
type newArtifact struct {
	revision, fileName, digest string
	content                    content
	// files is the result of the content, if that has been built.
	files *filetree.Tree
}

// digestOf stands in for the digest of a tree's tarball.
func digestOf(files *filetree.Tree) string {
	hash := files.Hash()
	return digestOfBytes(hash[:])
}

func digestOfBytes(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// put stores an artifact in place of the current one, which may be nil, and returns it as a status has it.
func (s *storage) put(source apiserver.Ref, current *meta.Artifact, next newArtifact) *meta.Artifact {
	previous, hasPrevious := s.content(source, current)
	s.remove(source)
	if hasPrevious {
		s.contents.Put(source.String(), current.Digest, previous)
	}
	s.contents.Put(source.String(), next.digest, next.content)
	if next.files != nil {
		s.trees[source] = cachedTree{next.digest, next.files}
	}
	name := artifactPath(source, next.fileName)
	return &meta.Artifact{Revision: next.revision, Digest: next.digest, Path: name, URL: storageURL + name, LastUpdateTime: s.env.Timestamp()}
}

func artifactPath(source apiserver.Ref, fileName string) string {
	return path.Join(strings.ToLower(source.Kind), source.Namespace, source.Name, fileName)
}

// latestURL returns the status.url of a source.
func latestURL(source apiserver.Ref, fileName string) string {
	return storageURL + artifactPath(source, fileName)
}

func (s *storage) remove(source apiserver.Ref) {
	s.contents.Clear(source.String())
	delete(s.trees, source)
}

// Files implements [controller.Artifacts].
func (s *storage) Files(source *controller.Source) (*filetree.Tree, error) {
	stored, ok := s.content(source.Ref, source.Artifact)
	if !ok && source.Ref.GroupKind() == controller.ExternalArtifact {
		return nil, fetch.Missingf(fetch.NotModelled, source.Ref.String(), "%s was not made by an ArtifactGenerator, so gitopsim cannot read it", source.Ref)
	} else if !ok {
		return nil, errors.New("the artifact of " + source.Ref.String() + " is not in storage")
	}
	cached := s.trees[source.Ref]
	if cached.digest != source.Artifact.Digest {
		build := stored.builder(s.env)
		var err error
		if s.env.Host.Unlocked(func() { cached.files, err = build() }); err != nil {
			return nil, err
		}
		cached.digest = source.Artifact.Digest
		s.trees[source.Ref] = cached
	}
	return cached.files.WithEmptyLog(), nil
}

// Origin implements [controller.Artifacts].
func (s *storage) Origin(source *controller.Source) controller.Origin {
	stored, _ := s.content(source.Ref, source.Artifact)
	return stored.Origin
}

// Locate implements [controller.Artifacts].
func (s *storage) Locate(source *controller.Source, name string) controller.Location {
	stored, _ := s.content(source.Ref, source.Artifact)
	return stored.locate(path.Clean(name))
}
