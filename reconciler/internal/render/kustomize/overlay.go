package kustomize

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/sops"
)

// Overlay is written into the top kustomization, as Flux does with the spec of a Kustomization. If the directory has no
// kustomization, one is generated from the files below it.
type Overlay struct {
	// These replace the kustomization's own, unless they are empty.
	Namespace, NamePrefix, NameSuffix string
	BuildMetadata                     []string
	// An image replaces the whole entry with its name.
	Images []types.Image
	// Patches and Components are appended.
	Patches                 []types.Patch
	Components              []string
	IgnoreMissingComponents bool
}

// writeOverlay puts the top kustomization, with the overlay in it, where the library will read it.
func (b *build) writeOverlay() error {
	top, err := b.fs.stat(b.topDir)
	if err != nil {
		return err
	}
	name := b.kustomizationIn(top.Path)
	var k types.Kustomization
	if name != "" {
		k, err = b.readLeniently(name)
	} else {
		name = path.Join(top.Path, konfig.DefaultKustomizationFileName())
		k, err = b.generate(top)
	}
	if err == nil {
		err = b.applyOverlay(&k, top.Path)
	}
	if err != nil {
		return render.NewError(render.GenerateFailed, err).At(b.fs.lastRead, render.YAMLErrorLine(err))
	}
	text, err := yaml.Marshal(k)
	if err == nil {
		b.overlayFile = name
		b.fs.added[name], err = b.rewriteKustomization(top.Path, text)
	}
	return err
}

// kustomizationIn returns the path of a directory's kustomization, or "".
func (b *build) kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if entry, err := b.fs.stat(path.Join(dir, name)); err == nil && entry.Kind == filetree.File {
			return path.Join(dir, name)
		}
	}
	return ""
}

// readLeniently drops the unknown fields that Kustomize itself would refuse.
func (b *build) readLeniently(name string) (k types.Kustomization, err error) {
	text, err := b.fs.readOriginal(name)
	if err == nil {
		err = yaml.Unmarshal(text, &k)
	}
	if len(k.Resources) == 0 {
		// Flux sets this so that Kustomize does not refuse an empty file. It also shows on generated objects.
		k.BuildMetadata = []string{types.OriginAnnotations}
	}
	return k, err
}

// generate lists every YAML file below a directory. A directory with a kustomization is listed, and not entered.
func (b *build) generate(top filetree.Entry) (k types.Kustomization, err error) {
	if top.Kind != filetree.Dir {
		return k, fmt.Errorf("open %s: not a directory <nil>", path.Join(top.Path, konfig.DefaultKustomizationFileName()))
	}
	_, files, dir, _ := b.fs.split(top.Path) // the directory has been found in the tree
	err = filetree.Walk(files, dir, func(entry filetree.Entry) error {
		name := path.Join(Root, entry.Path)
		resource := "." + strings.TrimPrefix(name, top.Path)
		switch extension, isDir := path.Ext(name), entry.Kind == filetree.Dir || entry.Kind == filetree.Submodule; {
		case isDir && b.kustomizationIn(name) != "":
			k.Resources = append(k.Resources, resource)
			return fs.SkipDir
		case !isDir && (extension == ".yaml" || extension == ".yml"):
			k.Resources = append(k.Resources, resource)
			return b.checkManifests(name)
		}
		return nil
	})
	if len(k.Resources) == 0 {
		k.Namespace = "_placeholder" // Kustomize refuses an empty kustomization
	}
	return k, err
}

func (b *build) checkManifests(name string) (err error) {
	text, err := b.fs.readOriginal(name)
	if err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("recovered from panic while parsing YAML file %s: %v", path.Base(name), cause)
		}
	}()
	if _, err := provider.NewDepProvider().GetResourceFactory().SliceFromBytes(text); err != nil {
		return fmt.Errorf("failed to decode Kubernetes YAML from %s: %w", name, err)
	}
	return nil
}

var notLocal = regexp.MustCompile(`(?i)^(/|file:///|(git::|gh:|git@|github\.com[:/]|(ssh|https?)://).)`)

func (b *build) applyOverlay(k *types.Kustomization, dir string) error {
	overlay := b.Overlay
	k.APIVersion, k.Kind = cmp.Or(k.APIVersion, types.KustomizationVersion), cmp.Or(k.Kind, types.KustomizationKind)
	k.Namespace = cmp.Or(overlay.Namespace, k.Namespace)
	k.NamePrefix, k.NameSuffix = cmp.Or(overlay.NamePrefix, k.NamePrefix), cmp.Or(overlay.NameSuffix, k.NameSuffix)
	k.Patches = append(k.Patches, overlay.Patches...)
	if len(overlay.BuildMetadata) > 0 {
		k.BuildMetadata = overlay.BuildMetadata
	}
	for _, image := range overlay.Images {
		if i := slices.IndexFunc(k.Images, func(own types.Image) bool { return own.Name == image.Name }); i >= 0 {
			k.Images[i] = image
		} else {
			k.Images = append(k.Images, image)
		}
	}
	for _, component := range overlay.Components {
		if notLocal.MatchString(component) {
			return fmt.Errorf("component path '%s' must be local and relative", component)
		}
		if !overlay.IgnoreMissingComponents || b.fs.Exists(path.Join(dir, component)) {
			k.Components = append(k.Components, component)
		}
	}
	return nil
}

// decryptSources puts placeholders in the encrypted files that the library has to parse: patches, and the env files of
// Secrets.
func (b *build) decryptSources(dir string, k *types.Kustomization) {
	var names []string
	for _, generator := range k.SecretGenerator {
		names = append(names, generator.EnvSources...)
	}
	for _, patch := range k.Patches {
		names = append(names, patch.Path)
	}
	for _, name := range names {
		if b.fs.treePath(path.Join(dir, name)) == "" {
			continue
		}
		if content, err := b.fs.readOriginal(path.Join(dir, name)); err == nil && sops.IsEncrypted(content) {
			b.fs.added[path.Join(dir, name)] = sops.File{Path: name, Content: content}.Plaintext()
		}
	}
}
