package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/registry"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// reconcileHelmRepository downloads a repository's index. The index stays in the download cache, where HelmCharts read
// it. A repository of the type oci has no index, and no passes.
func (r *reconciler) reconcileHelmRepository(p *pass[*sourcev1.HelmRepository]) (success, *failure) {
	address, status := p.Object.Spec.URL, &p.Object.Status
	if registry.IsOCI(address) {
		return success{}, invalidRepositoryURL(errors.New("'oci' URL scheme cannot be used with 'default' HelmRepository type"))
	}
	repository, failed := r.openChartRepository(p.Object)
	if failed != nil {
		return success{}, failed
	}
	var index registry.IndexFile
	var err error
	p.Host.Unlocked(func() {
		index, err = controller.Download(repository.access, address, "index", repository.chart("").DownloadIndex)
	})
	if download, ok := errors.AsType[*fetch.Error](err); ok {
		return success{}, fetchFailed(meta.FailedReason, "failed to fetch Helm repository index: failed to cache index to temporary file: %w", download.Err)
	} else if err != nil {
		return success{}, fetchFailed(sourcev1.IndexationFailedReason, "failed to load Helm repository from index YAML: %w", err)
	}
	if index.APIVersion == "" {
		return success{}, fetchFailed(sourcev1.IndexationFailedReason, "failed to load Helm repository from index YAML: failed to load index: no API version specified")
	}
	revision := fmt.Sprintf("sha256:%x", index.SHA256)
	if !status.Artifact.HasRevision(revision) {
		status.Artifact = r.storage.put(p.Ref, status.Artifact, newArtifact{
			revision: revision, digest: revision, fileName: fmt.Sprintf("index-%x.yaml", index.SHA256),
			content: content{Origin: controller.Origin{URL: fetch.Redact(address)}},
		})
		status.Artifact.Size, status.URL = &index.Size, latestURL(p.Ref, "index.yaml")
	}
	return success{
		ready:     note{meta.SucceededReason, fmt.Sprintf("stored artifact: revision '%s'", revision)},
		stored:    note{newArtifactReason, fmt.Sprintf("stored fetched index of size %s from '%s'", humanSize(index.Size), fetch.Redact(address))},
		unchanged: upToDate(revision),
	}, nil
}

// humanSize formats a number of bytes with four digits and a decimal unit: "43.61kB".
func humanSize(bytes int64) string {
	size, units := float64(bytes), []string{"B", "kB", "MB", "GB"}
	for ; size >= 1000 && len(units) > 1; size /= 1000 {
		units = units[1:]
	}
	return fmt.Sprintf("%.4g%s", size, units[0])
}

func invalidRepositoryURL(err error) *failure {
	return fetchFailed(sourcev1.URLInvalidReason, "invalid Helm repository URL: %w", err).then(stall)
}

// chartRepository is a Helm repository or an OCI registry, with its credentials. It does not need the world lock.
type chartRepository struct {
	url             string
	access          remote.Access
	passCredentials bool
	// indexed is true if a HelmRepository keeps the index in the download cache up to date.
	indexed bool
}

func (r *reconciler) openChartRepository(repository *sourcev1.HelmRepository) (chartRepository, *failure) {
	spec := repository.Spec
	if _, err := url.Parse(spec.URL); err != nil {
		return chartRepository{}, invalidRepositoryURL(err)
	}
	if spec.Type == sourcev1.HelmRepositoryTypeOCI && !registry.IsOCI(spec.URL) {
		return chartRepository{}, fetchFailed(meta.FailedReason, "failed to construct Helm client: invalid OCI registry URL: %s", spec.URL).then(stall)
	}
	credentials, err := r.helmCredentials(repository)
	if err != nil {
		return chartRepository{}, fetchFailed(sourcev1.AuthenticationFailedReason, "%w", err)
	}
	return chartRepository{url: spec.URL, access: r.env.Access(credentials), passCredentials: spec.PassCredentials, indexed: true}, nil
}

func (r *reconciler) helmCredentials(repository *sourcev1.HelmRepository) (remote.Credentials, error) {
	spec, namespace := repository.Spec, repository.Namespace
	tls, err := readSecret(r.env, namespace, nameOf(spec.CertSecretRef))
	if err != nil {
		return remote.Credentials{}, fmt.Errorf("failed to get TLS authentication secret '%s/%s': %w", namespace, spec.CertSecretRef.Name, err)
	}
	keys, err := readSecret(r.env, namespace, nameOf(spec.SecretRef))
	if err != nil {
		return remote.Credentials{}, fmt.Errorf("failed to get authentication secret '%s/%s': %w", namespace, spec.SecretRef.Name, err)
	}
	login, err := basicLogin(keys)
	if err != nil {
		return remote.Credentials{}, fmt.Errorf("failed to detect authentication methods: secret '%s/%s': %w", namespace, spec.SecretRef.Name, err)
	}
	if registry.IsOCI(spec.URL) {
		login = cmp.Or(registryLogin(keys, spec.URL), login)
		login.PlainHTTP = spec.Insecure
	}
	if spec.CertSecretRef == nil {
		tls = keys
	}
	return credentialsFor(spec.URL, login, tls), nil
}

func (c chartRepository) chart(name string) registry.Chart {
	return registry.Chart{Access: c.access, Repository: c.url, Name: name, PassCredentials: c.passCredentials}
}

// errChartReference is part of the error for a chart or version that an index does not have.
var errChartReference = errors.New("invalid chart reference")

// resolve returns the version that is spelled like the one wanted, or else the highest that meets it as a constraint.
func (c chartRepository) resolve(name, wanted string) (string, error) {
	if registry.IsOCI(c.url) {
		return c.resolveTag(name, wanted)
	}
	list := c.chart(name).Versions
	if c.indexed {
		list = c.chart(name).IndexedVersions
	}
	available, err := controller.Download(c.access, c.url, "versions "+name, list)
	if absent, ok := errors.AsType[*fetch.Error](err); ok && absent.Failure == fetch.ChartNotInIndex {
		return "", reworded(errors.Join(errChartReference, err), "no chart name found")
	} else if err != nil {
		return "", err
	}
	version, err := pickVersion(wanted, available, fmt.Sprintf("no '%s' chart with version matching '%s' found", name, wanted))
	if err != nil {
		return "", reworded(errors.Join(errChartReference, err), "%s", err)
	}
	return version, nil
}

// resolveTag does not ask the registry about an exact version.
func (c chartRepository) resolveTag(name, wanted string) (string, error) {
	if _, err := parseVersion(wanted); err == nil {
		return wanted, nil
	}
	tags, err := controller.Download(c.access, c.url, "versions "+name, c.chart(name).Versions)
	if err != nil {
		return "", fmt.Errorf("could not get tags for %q: %w", name, err)
	}
	// Helm lists only the tags that are strictly versions, so a range never finds "v1.2.3".
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		_, err := semver.StrictNewVersion(tag)
		return err != nil
	})
	if len(tags) == 0 {
		location := strings.TrimSuffix(c.url, "/") + "/" + name
		return "", unknownRevision(wanted, "could not get tags for %q: unable to locate any tags in provided repository: %s", name, location)
	}
	return pickVersion(wanted, tags, "could not locate a version matching provided version string "+wanted)
}

// pickVersion fails with the text noMatch if no version fits.
func pickVersion(wanted string, available []string, noMatch string) (string, error) {
	if slices.Contains(available, wanted) {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", err
	}
	version, err := highestVersion(constraint, available)
	if err != nil {
		return "", reworded(err, "%s", noMatch)
	}
	return version, nil
}

// download returns the archive of an exact version.
func (c chartRepository) download(name, version string) ([]byte, error) {
	return controller.Download(c.access, c.url, fmt.Sprint("chart ", name, " ", version, " ", c.passCredentials), func(ctx context.Context) ([]byte, error) {
		return c.chart(name).Archive(ctx, version)
	})
}

// dependencyRepositories returns the function that opens the repository of a chart's dependency. It uses the
// credentials of a HelmRepository with that URL in the namespace, if there is one, and does not need the world lock.
func (r *reconciler) dependencyRepositories(namespace string) func(address string) (chartRepository, error) {
	type opened struct {
		repository chartRepository
		failed     *failure
	}
	known := map[string]opened{}
	for _, stored := range slices.Backward(r.env.Home.List(controller.HelmRepository, namespace)) {
		if declared, err := controller.Get[*sourcev1.HelmRepository](r.env, controller.SourceRef(sourcev1.HelmRepositoryKind, namespace, stored.GetName())); err == nil {
			repository, failed := r.openChartRepository(declared)
			known[strings.TrimRight(declared.Spec.URL, "/")] = opened{repository, failed}
		}
	}
	anonymous := r.env.Access(remote.Credentials{})
	return func(address string) (chartRepository, error) {
		switch found, ok := known[strings.TrimRight(address, "/")]; {
		case strings.HasPrefix(address, "@"):
			return chartRepository{}, fmt.Errorf("aliased repository dependency is not supported: %s", address)
		case !registry.IsOCI(address) && !fetch.IsHTTP(address):
			return chartRepository{}, fmt.Errorf("invalid dependency repository URL: %s", address)
		case !ok:
			return chartRepository{url: address, access: anonymous}, nil
		case found.failed != nil:
			return chartRepository{}, fmt.Errorf("failed to get chart repository for URL '%s': %w", address, found.failed.err)
		default:
			return found.repository, nil
		}
	}
}
