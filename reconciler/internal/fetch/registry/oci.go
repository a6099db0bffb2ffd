package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

const (
	scheme = "oci://"
	// ChartLayerType is the media type of the layer that holds a chart.
	ChartLayerType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	// legacyChartLayerType was written by Helm before 3.7. Helm still pulls it, but it is not an OCI source's type.
	legacyChartLayerType = "application/tar+gzip"
	maxTags              = 100_000
)

// IsOCI reports whether a URL has the scheme of an OCI registry.
func IsOCI(url string) bool { return strings.HasPrefix(url, scheme) }

// IsDigest reports whether a revision names an artifact by its content.
func IsDigest(revision string) bool { return strings.HasPrefix(revision, "sha256:") }

// Artifact is a repository in an OCI registry.
type Artifact struct{ endpoint remote.Endpoint }

// NewArtifact returns the repository at a URL, which may omit "oci://". A mirror may match either spelling.
func NewArtifact(access remote.Access, url string) Artifact {
	url = strings.TrimPrefix(url, scheme)
	if bare := access.Endpoint(url); bare.URL != url {
		return Artifact{bare}
	}
	return Artifact{access.Endpoint(scheme + url)}
}

// Tags lists the tags as versions. A tag cannot contain "+", so Helm writes "_" in its place, which Tags reverses.
func (a Artifact) Tags(ctx context.Context) ([]string, error) {
	text, err := a.endpoint.FetchMutable("tags", withClient(func(repository *orasremote.Repository) ([]byte, error) {
		var all []string
		err := repository.Tags(ctx, "", func(page []string) error {
			if all = append(all, page...); len(all) > maxTags {
				return fmt.Errorf("%s has more than %d tags", a.endpoint.Name, maxTags)
			}
			return nil
		})
		return []byte(strings.Join(all, "\n")), a.classify(err)
	}))
	return strings.Fields(strings.ReplaceAll(string(text), "_", "+")), err
}

// Digest returns the digest that a tag points to.
func (a Artifact) Digest(ctx context.Context, tag string) (string, error) {
	digest, err := a.endpoint.FetchMutable("digest "+tag, withClient(func(repository *orasremote.Repository) ([]byte, error) {
		found, err := repository.Resolve(ctx, AsTag(tag))
		return []byte(found.Digest), a.classify(err)
	}))
	return string(digest), err
}

// AsTag returns the tag of a version.
func AsTag(version string) string { return strings.ReplaceAll(version, "+", "_") }

// Pull returns the files of the artifact with a digest or tag.
func (a Artifact) Pull(ctx context.Context, reference string) (*filetree.Tree, error) {
	manifest, err := a.manifest(ctx, reference)
	if err != nil {
		return nil, err
	}
	layer, err := contentLayer(manifest)
	if err != nil {
		return nil, err
	}
	archive, err := a.blob(ctx, layer)
	if err != nil {
		return nil, err
	}
	return unpack(archive, layer.MediaType == ChartLayerType)
}

// Layer is one layer of an artifact.
type Layer struct {
	Data []byte
	// Annotations are those of the artifact's manifest.
	Annotations map[string]string
}

// PullLayer returns the first layer that has a media type, or the first of all if mediaType is empty.
func (a Artifact) PullLayer(ctx context.Context, reference, mediaType string) (Layer, error) {
	manifest, err := a.manifest(ctx, reference)
	if err != nil {
		return Layer{}, err
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return mediaType == "" || layer.MediaType == mediaType })
	if i < 0 {
		return Layer{}, &fetch.Error{Failure: fetch.NoSuchLayer, Subject: mediaType}
	}
	data, err := a.blob(ctx, manifest.Layers[i])
	return Layer{Data: data, Annotations: manifest.Annotations}, err
}

// chartArchive returns the chart that "helm pull" would download. Helm takes the last chart layer and ignores the rest.
func (a Artifact) chartArchive(ctx context.Context, version string) ([]byte, error) {
	manifest, err := a.manifest(ctx, version)
	if err != nil {
		return nil, err
	}
	for _, layer := range slices.Backward(manifest.Layers) {
		if layer.MediaType == ChartLayerType || layer.MediaType == legacyChartLayerType {
			return a.blob(ctx, layer)
		}
	}
	return nil, fmt.Errorf("manifest does not contain a layer with mediatype %s", ChartLayerType)
}

// manifest returns the manifest with a digest or tag. A tag can be pushed again, so the registry is asked for it.
func (a Artifact) manifest(ctx context.Context, reference string) (manifest ocispec.Manifest, err error) {
	download := withClient(func(repository *orasremote.Repository) ([]byte, error) {
		_, text, err := oras.FetchBytes(ctx, repository, AsTag(reference), oras.DefaultFetchBytesOptions)
		return text, a.classify(err)
	})
	var text []byte
	if IsDigest(reference) {
		text, err = a.endpoint.FetchImmutable(remote.Immutable{
			Kind: "manifest", Digest: reference, Download: download,
			Head: head(ctx, reference, func(r *orasremote.Repository) content.Resolver { return r.Manifests() }),
		})
	} else {
		text, err = a.endpoint.FetchOnce("manifest "+reference, download)
	}
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	return manifest, err
}

// contentLayer returns the layer that holds an artifact's files. There must be exactly one.
func contentLayer(manifest ocispec.Manifest) (ocispec.Descriptor, error) {
	var archives []ocispec.Descriptor
	for _, layer := range manifest.Layers {
		for _, suffix := range []string{"tar+gzip", "tar.gzip", "tar"} {
			if strings.HasSuffix(layer.MediaType, suffix) {
				archives = append(archives, layer)
			}
		}
	}
	if len(archives) != 1 {
		return ocispec.Descriptor{}, &fetch.Error{Failure: fetch.WrongLayerCount, Subject: strconv.Itoa(len(archives))}
	}
	switch layer := archives[0]; layer.MediaType {
	case ChartLayerType, ocispec.MediaTypeImageLayer, ocispec.MediaTypeImageLayerGzip:
		return layer, nil
	default:
		return layer, &fetch.Error{Failure: fetch.UnsupportedLayer, Subject: layer.MediaType}
	}
}

func (a Artifact) blob(ctx context.Context, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > remote.MaxFileSize {
		return nil, a.endpoint.UnreachableError(&limit.SizeError{What: a.endpoint.Name, Size: remote.MaxFileSize})
	}
	return a.endpoint.FetchImmutable(remote.Immutable{
		Kind: "blob", Digest: string(layer.Digest),
		Download: withClient(func(repository *orasremote.Repository) ([]byte, error) {
			archive, err := content.FetchAll(ctx, repository, layer)
			return archive, a.classify(err)
		}),
		Head: head(ctx, string(layer.Digest), func(r *orasremote.Repository) content.Resolver { return r.Blobs() }),
	})
}

// head returns a function that asks whether a repository's store of manifests or blobs has a digest.
func head(ctx context.Context, digest string, store func(*orasremote.Repository) content.Resolver) func(remote.Endpoint) error {
	return func(endpoint remote.Endpoint) error {
		repository, err := newClient(endpoint)
		if err == nil {
			_, err = store(repository).Resolve(ctx, digest)
		}
		return err
	}
}

// withClient returns a download function for the cache, so that the registry client is created only if it is needed.
func withClient(download func(*orasremote.Repository) ([]byte, error)) remote.Download {
	return func(endpoint remote.Endpoint) ([]byte, error) {
		repository, err := newClient(endpoint)
		if err != nil {
			return nil, err
		}
		return download(repository)
	}
}

// newClient returns a client for a repository. A mirror whose URL begins with http:// is a registry without TLS.
func newClient(endpoint remote.Endpoint) (*orasremote.Repository, error) {
	protocol, name, hasScheme := strings.Cut(endpoint.URL, "://")
	if !hasScheme {
		name = endpoint.URL
	}
	repository, err := orasremote.NewRepository(name)
	if err != nil {
		return nil, err
	}
	login := endpoint.Login
	repository.PlainHTTP = login.PlainHTTP || protocol == "http"
	repository.Client = &auth.Client{
		Client:     endpoint.Client(),
		Credential: auth.StaticCredential(repository.Reference.Registry, auth.Credential{Username: login.Username, Password: login.Password}),
	}
	return repository, nil
}

// classify turns an error into a missing input, unless it shows that the user's reference is wrong.
func (a Artifact) classify(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return a.endpoint.StatusError(response.StatusCode, err)
	}
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return a.endpoint.AuthError()
	case errors.Is(err, errdef.ErrNotFound), errors.Is(err, errdef.ErrInvalidReference):
		return err
	default:
		return a.endpoint.UnreachableError(err)
	}
}
