package helmrelease

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// chart is a HelmRelease's chart with its values.
type chart struct {
	env    *controller.Env
	object *helmv2.HelmRelease

	values   helm.Values
	source   *controller.Source
	files    *filetree.Tree
	metadata storage.ChartMetadata
	// ociDigest is the digest of the artifact, if the chart comes from an OCIRepository.
	ociDigest string
	// extraAPIs are added to those of the cluster in .Capabilities.
	extraAPIs []string
	// notices describe what had to be left out or made up.
	notices []string
}

// load does nothing if the chart is loaded already. It may release the world lock.
func (c *chart) load() error {
	if c.files != nil {
		return nil
	}
	if err := c.loadValues(); err != nil {
		return action.Describe(action.StepValues, err)
	}
	if err := c.loadFiles(); err != nil {
		return action.About(FailedObject{Ref: sourceOf(c.object)}, err)
	}
	return c.addDigestToVersion()
}

func (c *chart) loadValues() (err error) {
	c.values, c.notices, err = mergeValues(c.object, c.env.Home.Get)
	return err
}

func (c *chart) configDigest() string {
	config, _ := json.Marshal(c.values) // the values were decoded from JSON or YAML
	return storage.ConfigDigest(config)
}

func (c *chart) loadFiles() (err error) {
	ref := sourceOf(c.object)
	if c.source, err = c.env.Source(ref); err != nil {
		return err
	}
	if c.source.Artifact == nil {
		return fmt.Errorf("%s does not have an artifact", ref)
	}
	files, err := c.env.Chart(c.source)
	if err != nil {
		return err
	}
	text, err := files.ReadFile("Chart.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("Chart.yaml file is missing")
	}
	if err = cmp.Or(err, yamltext.Unmarshal(text, &c.metadata)); err != nil {
		return fmt.Errorf("cannot load Chart.yaml: %w", err)
	}
	c.files = files
	return nil
}

// addDigestToVersion makes each push of an OCI artifact a new version of its chart, even under the same tag.
func (c *chart) addDigestToVersion() (err error) {
	kind, revision := c.source.Ref.GroupKind(), c.source.Artifact.Revision
	if kind == controller.OCIRepository || kind == controller.ExternalArtifact && strings.Contains(revision, ":") {
		var version string
		version, c.ociDigest, err = versionWithDigest(c.metadata.Version, revision)
		if !flagsOf(c.env).Gates[controller.DisableChartDigestTracking] {
			c.metadata.Version = version
		}
	}
	return err
}

// versionWithDigest returns "1.2.3+0123456789ab" and "sha256:0123456789abcd…" for the revision
// "1.2.3@sha256:0123456789abcd…". A tag that is a version must be the chart's. Any other tag stays part of the digest.
func versionWithDigest(chartVersion, revision string) (version, digest string, err error) {
	parsed, err := semver.NewVersion(chartVersion)
	if err != nil {
		return "", "", fmt.Errorf("invalid chart version %s", chartVersion)
	}
	tag, digest, _ := strings.Cut(revision, "@")
	if tagged, notVersion := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")); notVersion != nil {
		digest = revision
	} else if !tagged.Equal(parsed) {
		return "", "", fmt.Errorf("artifact revision %s does not match chart version %s", tag, chartVersion)
	}
	_, hash, _ := strings.Cut(digest, ":")
	if len(hash) < shortHashLength {
		return "", "", fmt.Errorf("invalid artifact revision %s", revision)
	}
	withHash, err := parsed.SetMetadata(hash[:shortHashLength])
	return withHash.String(), digest, err
}
