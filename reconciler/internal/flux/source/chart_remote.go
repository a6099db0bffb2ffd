package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

var chartName = regexp.MustCompile(`^([-a-z0-9]+/?\.?)+$`)

// remoteChart builds a HelmChart whose source is a HelmRepository.
type remoteChart struct {
	chartRequest
	repository chartRepository
}

func (c remoteChart) build() (builtChart, *failure) {
	built, failed := c.pull()
	if failed != nil && isMissing(failed.err, fetch.Unauthenticated) {
		failed = fetchFailed(sourcev1.AuthenticationFailedReason, "failed to authenticate with the Helm repository: %w", failed.err)
	}
	return built, failed
}

func (c remoteChart) pull() (builtChart, *failure) {
	name := c.Spec.Chart
	if !chartName.MatchString(name) {
		return builtChart{}, referenceError.of(fmt.Errorf("invalid chart name '%s': a valid name must be lower case letters and numbers "+
			"and MAY be separated with dashes (-), slashes (/) or periods (.)", name))
	}
	version, err := c.repository.resolve(name, c.Spec.Version)
	if err != nil {
		class := pullError
		if errors.Is(err, errChartReference) {
			class = referenceError
		}
		return builtChart{}, class.of(fmt.Errorf("failed to get chart version for remote reference: %w", err))
	}
	built, current, failed := c.start(name, version, false)
	if current || failed != nil {
		return built, failed
	}
	archive, err := c.repository.download(name, version)
	if err != nil {
		return built, pullError.of(fmt.Errorf("failed to download chart for remote reference: %w", err))
	}
	stored := content{Origin: controller.Origin{URL: fetch.Redact(c.repository.url)}, Archive: archive, IsChart: true}
	files, err := stored.fromArchive()
	if err == nil {
		_, err = readMetadata(files, ".")
	}
	if err != nil {
		return built, pullError.of(fmt.Errorf("failed to load chart metadata from written chart: %w", err))
	}
	stored.Files, failed = c.overrides(&built, files, ".", func(name string) ([]byte, error) {
		if !filetree.IsFile(files, name) {
			return nil, reworded(fs.ErrNotExist, "failed to merge chart values: no values file found at path '%s'", name)
		}
		return files.ReadFile(path.Clean(name))
	})
	if failed != nil {
		return built, failed
	}
	return built.finish(stored)
}
