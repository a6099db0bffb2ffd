package kustomization

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/guard"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/kustomize"
)

// workDir returns the folder into which the real controller would unpack the artifact. Errors quote it, so it must be
// the same in every run.
func workDir(k *kustomizev1.Kustomization) string {
	return fmt.Sprintf("/tmp/kustomization-%d", crc32.ChecksumIEEE([]byte(k.Namespace+"/"+k.Name)))
}

// open finds a Kustomization's path in its source's artifact. It may release the world lock. If the path does not
// exist, the result has the Files all the same.
func (c *Controller) open(k *kustomizev1.Kustomization, source *controller.Source) (guard.Source, error) {
	files, err := c.env.Files(source)
	if err != nil {
		return guard.Source{}, err
	}
	// A path cannot lead out of the artifact: ".." at its root is ignored.
	dir := c.env.Guarded(files, path.Join(".", path.Join("/", k.Spec.Path)))
	if c.flags().NoRemoteBases {
		dir.Fetcher = noRemoteBases{dir.Fetcher}
	}
	if _, err = files.Stat(dir.Dir); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("kustomization path not found: stat %s: %w", path.Join(workDir(k), dir.Dir), errors.Unwrap(err))
		err = &causeError{cause: PathNotFound, error: err}
	}
	return dir, err
}

// noRemoteBases downloads single files, but no git repository.
type noRemoteBases struct{ render.Fetcher }

func (noRemoteBases) Checkout(url, _ string) (filetree.FS, error) {
	return nil, fmt.Errorf("kustomize-controller runs with --no-remote-bases, so it cannot use %s", url)
}

// build returns a Kustomization's objects. It may release the world lock. After an error, the result still says what
// was read.
func (c *Controller) build(k *kustomizev1.Kustomization, dir guard.Source) (*built, error) {
	inputs := c.postBuildInputs(k)
	keyErr := c.requireDecryptionSecret(k)
	output := c.kustomizeCached(dir, buildOptions(k))
	failed, _ := errors.AsType[*render.Error](output.err)
	if keyErr != nil && (failed == nil || failed.Failure != render.GenerateFailed) {
		return &built{reads: output.reads}, keyErr
	}
	if failed != nil {
		return &built{reads: output.reads}, buildError(*failed, workDir(k))
	}
	result := c.postBuildCached(dir, output, inputs)
	return result, result.err
}

// requireDecryptionSecret does not look at the keys, because nothing is really decrypted.
func (c *Controller) requireDecryptionSecret(k *kustomizev1.Kustomization) error {
	if k.Spec.Decryption == nil || k.Spec.Decryption.SecretRef == nil {
		return nil
	}
	if ref := (apiserver.Ref{Kind: "Secret", Namespace: k.Namespace, Name: k.Spec.Decryption.SecretRef.Name}); c.env.Home.Get(ref) == nil {
		return controller.NotFound(ref)
	}
	return nil
}

// buildError gives a copy of the renderer's error Flux's words.
func buildError(err render.Error, workDir string) error {
	if err.Message = strings.ReplaceAll(err.Message, kustomize.Root, workDir); err.Failure != render.GenerateFailed {
		err.Message = "kustomize build failed: " + err.Message
	}
	return &err
}

func buildOptions(k *kustomizev1.Kustomization) kustomize.Options {
	spec := k.Spec
	overlay := &kustomize.Overlay{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix,
		Components: spec.Components, IgnoreMissingComponents: spec.IgnoreMissingComponents,
	}
	for _, option := range spec.BuildMetadata {
		overlay.BuildMetadata = append(overlay.BuildMetadata, string(option))
	}
	for _, image := range spec.Images {
		overlay.Images = append(overlay.Images, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	for _, patch := range spec.Patches {
		converted := types.Patch{Patch: patch.Patch}
		if t := patch.Target; t != nil {
			id := resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace}
			converted.Target = &types.Selector{ResId: id, LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector}
		}
		overlay.Patches = append(overlay.Patches, converted)
	}
	return kustomize.Options{
		Overlay: overlay, DecryptSources: spec.Decryption != nil,
		Flags: kustomize.Flags{NoLoadRestrictions: true, Reorder: ptr.To(string(krusty.ReorderOptionNone))},
	}
}
