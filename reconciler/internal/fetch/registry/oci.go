package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/versions"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
)

const (
	scheme         = "oci://"
	chartLayerType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	maxTags        = 100_000
)

// IsOCI reports whether a URL has the scheme of an OCI registry.
func IsOCI(url string) bool { return strings.HasPrefix(url, scheme) }

// IsDigest reports whether a revision names an artifact by its content.
func IsDigest(revision string) bool { return strings.HasPrefix(revision, "sha256:") }

// Artifact is a repository in an OCI registry.
type Artifact struct{ endpoint remote.Endpoint }

// NewArtifact finds the repository at a URL, with or without its scheme.
func NewArtifact(access remote.Access, url string) Artifact {
	url = strings.TrimPrefix(url, scheme)
	if bare := access.Endpoint(url); bare.URL != url {
		return Artifact{bare}
	}
	return Artifact{access.Endpoint(scheme + url)}
}

// Tags lists the tags, as versions: a tag cannot hold "+", so Helm writes "_" for it.
func (a Artifact) Tags(ctx context.Context) ([]string, error) {
	text, err := a.endpoint.Latest("tags", a.fetcher(func(repository *orasremote.Repository) ([]byte, error) {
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

// Digest returns what a tag, or the highest tag in a range of versions, points at now.
func (a Artifact) Digest(ctx context.Context, revision string) (string, error) {
	if versions.IsRange(revision) {
		tags, err := a.Tags(ctx)
		if err != nil {
			return "", fmt.Errorf("error fetching tags: %w", err)
		}
		if revision, err = versions.Best(revision, "", tags); err != nil {
			return "", fmt.Errorf("no version for constraints: %w", err)
		}
	}
	digest, err := a.endpoint.Latest("digest "+revision, a.fetcher(func(repository *orasremote.Repository) ([]byte, error) {
		found, err := repository.Resolve(ctx, asTag(revision))
		return []byte(found.Digest), a.classify(err)
	}))
	if err != nil {
		return "", fmt.Errorf("cannot get digest for revision %s: %w", revision, err)
	}
	return string(digest), nil
}

func asTag(version string) string { return strings.ReplaceAll(version, "+", "_") }

// Pull returns the files of the artifact with a digest, or of a chart's version.
func (a Artifact) Pull(ctx context.Context, reference string) (*tree.Tree, error) {
	layer, err := a.layer(ctx, reference)
	if err != nil {
		return nil, err
	}
	archive, err := a.blob(ctx, layer)
	if err != nil {
		return nil, err
	}
	return unpack(archive, layer.MediaType == chartLayerType)
}

func (a Artifact) archive(ctx context.Context, reference string) ([]byte, error) {
	layer, err := a.layer(ctx, reference)
	if err != nil {
		return nil, err
	}
	return a.blob(ctx, layer)
}

// layer finds the one layer that holds files.
func (a Artifact) layer(ctx context.Context, reference string) (ocispec.Descriptor, error) {
	text, err := a.endpoint.Once("manifest "+reference, a.fetcher(func(repository *orasremote.Repository) ([]byte, error) {
		_, text, err := oras.FetchBytes(ctx, repository, asTag(reference), oras.DefaultFetchBytesOptions)
		return text, a.classify(err)
	}))
	var manifest ocispec.Manifest
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	var archives []ocispec.Descriptor
	for _, layer := range manifest.Layers {
		for _, suffix := range []string{"tar+gzip", "tar.gzip", "tar"} {
			if strings.HasSuffix(layer.MediaType, suffix) {
				archives = append(archives, layer)
			}
		}
	}
	if len(archives) != 1 {
		return ocispec.Descriptor{}, fmt.Errorf("expected only a single oci content layer, got %d", len(archives))
	}
	switch layer := archives[0]; layer.MediaType {
	case chartLayerType, ocispec.MediaTypeImageLayer, ocispec.MediaTypeImageLayerGzip:
		return layer, nil
	default:
		return layer, fmt.Errorf("oci layer media type %s is not in the list of allowed media types", layer.MediaType)
	}
}

func (a Artifact) blob(ctx context.Context, layer ocispec.Descriptor) ([]byte, error) {
	if layer.Size > remote.MaxFileSize {
		return nil, a.endpoint.Unreachable(&limit.SizeError{What: a.endpoint.Name, Size: remote.MaxFileSize})
	}
	return a.endpoint.Once("blob "+string(layer.Digest), a.fetcher(func(repository *orasremote.Repository) ([]byte, error) {
		archive, err := content.FetchAll(ctx, repository, layer)
		return archive, a.classify(err)
	}))
}

// fetcher puts off making a client until the cache has been tried. A mirror
// whose URL begins with http:// is a registry without TLS.
func (a Artifact) fetcher(fetch func(*orasremote.Repository) ([]byte, error)) func() ([]byte, error) {
	return func() ([]byte, error) {
		protocol, name, hasScheme := strings.Cut(a.endpoint.URL, "://")
		if !hasScheme {
			name = a.endpoint.URL
		}
		repository, err := orasremote.NewRepository(name)
		if err != nil {
			return nil, err
		}
		login := a.endpoint.Login
		repository.PlainHTTP = login.PlainHTTP || protocol == "http"
		repository.Client = &auth.Client{
			Client:     a.endpoint.Client(),
			Credential: auth.StaticCredential(repository.Reference.Registry, auth.Credential{Username: login.Username, Password: login.Password}),
		}
		return fetch(repository)
	}
}

func (a Artifact) classify(err error) error {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return a.endpoint.Refused(response.StatusCode, err)
	}
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return a.endpoint.Unauthenticated()
	case errors.Is(err, errdef.ErrNotFound), errors.Is(err, errdef.ErrInvalidReference):
		return err
	default:
		return a.endpoint.Unreachable(err)
	}
}
