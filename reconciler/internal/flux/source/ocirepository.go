package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/google/go-containerregistry/pkg/name"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// ociFetch is the part of an OCIRepository's pass that runs without the world lock.
type ociFetch struct {
	repository *sourcev1.OCIRepository
	access     remote.Access
	registry   registry.Artifact
}

func (r *reconciler) reconcileOCIRepository(p *pass[*sourcev1.OCIRepository]) (success, *failure) {
	spec, status := p.Object.Spec, &p.Object.Status
	noticeAccess(p, spec.Provider, spec.ProxySecretRef, spec.Verify != nil)
	if err := checkOCIURL(spec.URL); err != nil {
		return success{}, fetchFailed(sourcev1.URLInvalidReason, "URL validation failed for '%s': %w", spec.URL, err).then(stall)
	}
	artifact, annotations, failed := r.fetchOCI(p.Object, spec.Insecure)
	if failed != nil && spec.Insecure && isMissing(failed.err, fetch.Unreachable) {
		// An insecure registry may also have TLS, with a certificate that is not verified.
		artifact, annotations, failed = r.fetchOCI(p.Object, false)
	}
	if failed != nil {
		return success{}, failed
	}
	if artifact != nil {
		status.Artifact = r.storage.put(p.Ref, status.Artifact, *artifact)
		status.Artifact.Metadata, status.Artifact.Size = maps.Clone(annotations), new(int64(len(artifact.content.Archive)))
		status.ObservedIgnore, status.ObservedLayerSelector, status.URL = spec.Ignore, spec.LayerSelector, latestURL(p.Ref, "latest.tar.gz")
	}
	return ociSuccess(spec.URL, status.Artifact), nil
}

// fetchOCI is [ociFetch.run] with the OCIRepository's credentials. It releases the world lock.
func (r *reconciler) fetchOCI(repository *sourcev1.OCIRepository, plainHTTP bool) (artifact *newArtifact, annotations map[string]string, failed *failure) {
	credentials, err := r.ociCredentials(repository, plainHTTP)
	if err != nil {
		return nil, nil, fetchFailed(sourcev1.AuthenticationFailedReason, "%w", err)
	}
	job := ociFetch{repository: repository, access: r.env.Access(credentials)}
	job.registry = registry.NewArtifact(job.access, repository.Spec.URL)
	r.env.Host.Unlocked(func() { artifact, annotations, failed = job.run() })
	return artifact, annotations, failed
}

func isMissing(err error, reason fetch.MissingReason) bool {
	missing := fetch.AsMissing(err)
	return missing != nil && missing.Reason == reason
}

func ociSuccess(url string, artifact *meta.Artifact) success {
	stored := fmt.Sprintf("stored artifact with revision '%s' from '%s'", artifact.Revision, url)
	if source, revision := artifact.Metadata[ocispec.AnnotationSource], artifact.Metadata[ocispec.AnnotationRevision]; source != "" && revision != "" {
		stored += fmt.Sprintf(", origin source '%s', origin revision '%s'", source, revision)
	}
	return success{
		ready:     note{meta.SucceededReason, fmt.Sprintf("stored artifact for digest '%s'", artifact.Revision)},
		stored:    note{newArtifactReason, stored},
		unchanged: upToDate(artifact.Revision),
	}
}

// checkOCIURL refuses, among others, a URL with a tag or with a capital letter in its path.
func checkOCIURL(url string) error {
	if !registry.IsOCI(url) {
		return errors.New("URL must be in format 'oci://<domain>/<org>/<repo>'")
	}
	_, err := name.NewRepository(strings.TrimPrefix(fetch.Redact(url), sourcev1.OCIRepositoryPrefix))
	return err
}

// ociCredentials takes the login from the first pull Secret that has one for the registry.
func (r *reconciler) ociCredentials(repository *sourcev1.OCIRepository, plainHTTP bool) (remote.Credentials, error) {
	spec, namespace := repository.Spec, repository.Namespace
	pullSecrets := []corev1.LocalObjectReference{{Name: nameOf(spec.SecretRef)}}
	if spec.ServiceAccountName != "" {
		ref := apiserver.Ref{Kind: "ServiceAccount", Namespace: namespace, Name: spec.ServiceAccountName}
		account, ok := r.env.Home.Get(ref).(*corev1.ServiceAccount)
		if !ok {
			return remote.Credentials{}, fmt.Errorf("failed to get credential: %w", controller.NotFound(ref))
		}
		pullSecrets = append(pullSecrets, account.ImagePullSecrets...)
	}
	var login remote.Login
	for _, ref := range pullSecrets {
		keys, err := readSecret(r.env, namespace, ref.Name)
		if err != nil {
			return remote.Credentials{}, fmt.Errorf("failed to get credential: failed to get secret '%s/%s': %w", namespace, ref.Name, err)
		}
		login = cmp.Or(login, registryLogin(keys, spec.URL))
	}
	tls, err := readSecret(r.env, namespace, nameOf(spec.CertSecretRef))
	if err != nil {
		return remote.Credentials{}, fmt.Errorf("failed to generate transport for '%s': %w", spec.URL, err)
	}
	login.PlainHTTP, login.Insecure = plainHTTP, spec.Insecure && spec.CertSecretRef == nil
	return credentialsFor(spec.URL, login, tls), nil
}

// run returns the new artifact with its manifest's annotations, or nil if the OCIRepository has it already.
func (f ociFetch) run() (*newArtifact, map[string]string, *failure) {
	spec, status := f.repository.Spec, f.repository.Status
	revision, digest, failed := f.resolve()
	if failed != nil || status.Artifact.HasRevision(revision) && ptr.Equal(spec.Ignore, status.ObservedIgnore) && ptr.Equal(spec.LayerSelector, status.ObservedLayerSelector) {
		return nil, nil, failed
	}
	artifact, annotations, failed := f.build(revision, digest)
	if failed != nil && !status.Artifact.HasRevision(revision) {
		failed.building = note{"NewRevision", fmt.Sprintf("new revision '%s' for '%s'", revision, referenceOf(spec.URL, revision))}
	}
	return artifact, annotations, failed
}

// referenceOf returns "HOST/NAME:TAG" for a revision with a tag, and otherwise "HOST/NAME@DIGEST".
func referenceOf(url, revision string) string {
	repository := strings.TrimPrefix(fetch.Redact(url), sourcev1.OCIRepositoryPrefix)
	if tag, _, tagged := strings.Cut(revision, "@"); tagged {
		return repository + ":" + tag
	}
	return repository + "@" + revision
}

// build makes the artifact from a layer of the manifest with a digest.
func (f ociFetch) build(revision, digest string) (*newArtifact, map[string]string, *failure) {
	spec := f.repository.Spec
	layer, failed := f.pull(digest)
	if failed != nil {
		return nil, nil, failed
	}
	artifact := &newArtifact{
		revision: revision, fileName: digest + ".tar.gz", digest: digestOfBytes(layer.Data),
		content: content{Origin: controller.Origin{URL: spec.URL}, Archive: layer.Data},
	}
	if f.repository.GetLayerOperation() == sourcev1.OCILayerCopy {
		return artifact, layer.Annotations, nil
	}
	artifact.content.Ignore = new(ptr.Deref(spec.Ignore, ""))
	files, err := artifact.content.fromArchive()
	if err != nil {
		return nil, nil, fetchFailed(sourcev1.OCILayerOperationFailedReason, "failed to extract layer contents from artifact: %w", err)
	}
	artifact.files, artifact.digest = files, digestOf(files)
	return artifact, layer.Annotations, nil
}

// resolve finds the manifest that spec.ref asks for. The first of digest, semver and tag that is set decides.
func (f ociFetch) resolve() (revision, digest string, failed *failure) {
	url, ref := f.repository.Spec.URL, ptr.Deref(f.repository.Spec.Reference, sourcev1.OCIRepositoryRef{})
	if ref.Digest != "" {
		if !registry.IsDigest(ref.Digest) {
			return "", "", fetchFailed(sourcev1.OCIPullFailedReason, "failed to determine artifact digest: cannot parse hash: %q", ref.Digest)
		}
		return ref.Digest, ref.Digest, nil
	}
	tag := cmp.Or(ref.Tag, "latest")
	var err error
	if ref.SemVer != "" {
		if tag, err = f.highestTag(ref); err != nil {
			return "", "", fetchFailed(sourcev1.ReadOperationFailedReason, "failed to determine the artifact tag for '%s': %w", url, err)
		}
	}
	digest, err = controller.Download(f.access, url, "digest "+tag, func(ctx context.Context) (string, error) { return f.registry.Digest(ctx, tag) })
	if err != nil {
		if fetch.AsMissing(err) == nil {
			err = unknownRevision(tag, "%s", err)
		}
		return "", "", fetchFailed(sourcev1.OCIPullFailedReason, "failed to determine artifact digest: %w", err)
	}
	return tag + "@" + digest, digest, nil
}

func (f ociFetch) highestTag(ref sourcev1.OCIRepositoryRef) (string, error) {
	versions, err := controller.Download(f.access, f.repository.Spec.URL, "tags", f.registry.Tags)
	if err != nil {
		return "", err
	}
	filter, err := regexp.Compile(ref.SemverFilter)
	if err != nil {
		return "", err
	}
	constraint, err := semver.NewConstraint(ref.SemVer)
	if err != nil {
		return "", fmt.Errorf("semver '%s' parse error: %w", ref.SemVer, err)
	}
	version, err := highestVersion(constraint, slices.DeleteFunc(slices.Clone(versions), func(version string) bool {
		// A tag's "_" stands for "+" only if the layer that is selected is a chart.
		tag := registry.AsTag(version)
		return !filter.MatchString(tag) || tag != version && f.repository.GetLayerMediaType() != registry.ChartLayerType
	}))
	if err != nil {
		return "", reworded(err, "no match found for semver: %s", ref.SemVer)
	}
	return registry.AsTag(version), nil
}

func (f ociFetch) pull(digest string) (registry.Layer, *failure) {
	url, mediaType := f.repository.Spec.URL, f.repository.GetLayerMediaType()
	layer, err := controller.Download(f.access, url, "layer "+digest+" "+mediaType, func(ctx context.Context) (registry.Layer, error) {
		return f.registry.PullLayer(ctx, digest, mediaType)
	})
	switch absent, ok := errors.AsType[*fetch.Error](err); {
	case err == nil:
		return layer, nil
	case !ok || absent.Failure != fetch.NoSuchLayer:
		return layer, fetchFailed(sourcev1.OCIPullFailedReason, "failed to pull artifact from '%s': %w", url, err)
	case mediaType == "":
		return layer, fetchFailed(sourcev1.OCILayerOperationFailedReason, "no layers found in artifact")
	}
	return layer, fetchFailed(sourcev1.OCILayerOperationFailedReason, "failed to find layer with media type '%s' in artifact", mediaType)
}
