package kustomize

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/sops"
)

// This file stands in for the generator plugins that decrypt files with sops: ksops and SopsSecretGenerator.

// hashSuffixAnnotation is the library's own mark for an object whose name gets a hash suffix.
const hashSuffixAnnotation = konfig.ConfigAnnoDomain + "/needsHashSuffix"

func isKsops(configuration *resource.Resource) bool {
	return strings.EqualFold(configuration.GetKind(), "ksops")
}

func isSopsGenerator(configuration *resource.Resource) bool {
	gvk := configuration.GetGvk()
	return isKsops(configuration) ||
		(gvk.Group == "goabout.com" || gvk.Group == "kustomize.freightdog.com") && (gvk.Kind == "SopsSecretGenerator" || gvk.Kind == "SopsSecret")
}

// sopsSecret describes a Secret that is made from encrypted files. It is an entry of ksops' secretFrom, or the whole
// configuration of a SopsSecretGenerator.
type sopsSecret struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Type     string            `json:"type"`
	// Each entry of Files and BinaryFiles is PATH or KEY=PATH, and gives one key. Each file in Envs gives many.
	Files       []string `json:"files"`
	BinaryFiles []string `json:"binaryFiles"`
	Envs        []string `json:"envs"`
}

// sopsConfig is the configuration of either plugin. For ksops, Files lists encrypted manifests.
type sopsConfig struct {
	sopsSecret
	SecretFrom []sopsSecret `json:"secretFrom"`

	Behavior              string `json:"behavior"`
	DisableNameSuffixHash bool   `json:"disableNameSuffixHash"`
}

// sopsGenerator is one run of a plugin.
type sopsGenerator struct {
	*build
	plugins *inlinedPlugins
	// dir is the kustomization's directory, to which the plugin's paths are relative.
	dir string
	// configFile is the path of the plugin's configuration in the tree, or "".
	configFile string
}

// addSopsGenerator adds what a sops generator would give, with placeholders for the encrypted values. entry is the
// item of the kustomization's generators that has the configuration.
func (b *build) addSopsGenerator(plugins *inlinedPlugins, dir, entry string, configuration *resource.Resource) error {
	g := sopsGenerator{build: b, plugins: plugins, dir: dir, configFile: b.fs.treePath(path.Join(dir, entry))}
	var config sopsConfig
	text, err := configuration.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, &config)
	}
	switch {
	case err != nil:
		err = render.NewError(render.BuildFailed, err).At(g.configFile, 0)
	case isKsops(configuration):
		err = g.runKsops(config)
	default:
		err = g.runSecretGenerator(config)
	}
	if err != nil {
		return fmt.Errorf("generator %s %s: %w", configuration.GetKind(), configuration.GetName(), err)
	}
	return nil
}

func (g sopsGenerator) runKsops(config sopsConfig) error {
	if config.Files == nil && config.SecretFrom == nil {
		return render.NewError(render.BuildFailed, errors.New("it has neither files nor secretFrom")).At(g.configFile, 0)
	}
	for _, name := range config.Files {
		if err := g.addManifests(name); err != nil {
			return err
		}
	}
	for _, secret := range config.SecretFrom {
		if err := g.addSecret(secret); err != nil {
			return err
		}
	}
	return nil
}

func (g sopsGenerator) runSecretGenerator(config sopsConfig) error {
	secret := config.sopsSecret
	delete(secret.Metadata.Annotations, konfig.IgnoredByKustomizeAnnotation)
	delete(secret.Metadata.Annotations, "config.kubernetes.io/function")
	metav1.SetMetaDataAnnotation(&secret.Metadata, sops.NeedsHashAnnotation, strconv.FormatBool(!config.DisableNameSuffixHash))
	if config.Behavior != "" {
		metav1.SetMetaDataAnnotation(&secret.Metadata, sops.BehaviorAnnotation, config.Behavior)
	}
	return g.addSecret(secret)
}

// readSops reads an encrypted file and passes it to parse. A plugin is not bound by the load restrictions.
func (g sopsGenerator) readSops(name string, parse func(sops.File) error) error {
	location := path.Join(g.dir, name)
	content, err := g.fs.readOriginal(location)
	if err != nil {
		return render.NewError(render.BuildFailed, fmt.Errorf("error reading %q: %w", name, err)).At(g.configFile, g.lineOf(name))
	}
	file := sops.File{Path: strings.TrimPrefix(location, Root+"/"), Content: content}
	if err := parse(file); err != nil {
		return render.NewError(render.BuildFailed, fmt.Errorf("%s: %w", name, err)).At(g.fs.treePath(location), render.YAMLErrorLine(err))
	}
	g.notices = append(g.notices, file.Path+" is not decrypted: placeholders take the place of the values that sops has encrypted")
	return nil
}

// lineOf returns the first line of the configuration that has a text, or 0.
func (g sopsGenerator) lineOf(text string) int {
	content, _ := g.fs.mounts[Root].ReadFile(g.configFile) // an inline configuration has no file
	if before, _, found := bytes.Cut(content, []byte(text)); found {
		return bytes.Count(before, []byte("\n")) + 1
	}
	return 0
}

func (g sopsGenerator) addManifests(name string) error {
	return g.readSops(name, func(file sops.File) error {
		objects, err := file.Objects()
		if err != nil {
			return err
		}
		for _, object := range objects {
			if object.NameIsMadeUp {
				g.notices = append(g.notices, fmt.Sprintf("the name of a %s in %s is encrypted, so it is named %s", object.GetKind(), file.Path, object.GetName()))
			}
			if err := g.add(object.Unstructured, g.fs.treePath(path.Join(g.dir, name))); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g sopsGenerator) addSecret(secret sopsSecret) error {
	values := map[string]sops.Value{}
	for _, name := range secret.Envs {
		err := g.readSops(name, func(file sops.File) error {
			variables, err := file.Variables()
			maps.Copy(values, variables)
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, entry := range slices.Concat(secret.Files, secret.BinaryFiles) {
		key, name, named := strings.Cut(entry, "=")
		if !named {
			key, name = path.Base(entry), entry
		}
		err := g.readSops(name, func(file sops.File) (err error) {
			values[key], err = file.Value()
			return err
		})
		if err != nil {
			return err
		}
	}

	data := map[string]any{}
	for key, text := range sops.Placeholders(secret.Type, values) {
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "data": data}}
	if secret.Type != "" {
		object.Object["type"] = secret.Type
	}
	object.SetName(secret.Metadata.Name)
	object.SetNamespace(secret.Metadata.Namespace)
	object.SetLabels(secret.Metadata.Labels)
	object.SetAnnotations(secret.Metadata.Annotations)
	return g.add(object, g.configFile)
}

// add adds a generated object to the build, as its annotations ask. file is where the object was written, or "".
func (g sopsGenerator) add(object *unstructured.Unstructured, file string) error {
	if file != "" {
		g.fs.generated = append(g.fs.generated, render.Manifest{Object: object.Object, File: file})
	}
	annotation := func(key string) string {
		value, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", key)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
		return value
	}
	needsHash, _ := strconv.ParseBool(annotation(sops.NeedsHashAnnotation))
	if behavior := annotation(sops.BehaviorAnnotation); behavior == "merge" || behavior == "replace" {
		return g.addAsGenerator(object, behavior, needsHash)
	}
	if needsHash {
		if err := unstructured.SetNestedField(object.Object, "enabled", "metadata", "annotations", hashSuffixAnnotation); err != nil {
			return err
		}
	}
	text, err := json.Marshal(object.Object)
	g.plugins.resources = append(g.plugins.resources, g.fs.addFile(g.dir, text))
	return err
}

// addAsGenerator adds an object through a built-in generator, because only a generator can merge or replace.
func (g sopsGenerator) addAsGenerator(object *unstructured.Unstructured, behavior string, needsHash bool) error {
	if !sops.HoldsData(object) {
		return sops.NeedsDecryption("the behavior %s of a %s is not modelled", behavior, object.GetKind())
	}
	data, err := sops.Data(object)
	if err != nil {
		return err
	}
	var files []string
	for _, key := range slices.Sorted(maps.Keys(data)) {
		files = append(files, key+"="+g.fs.addFile(g.dir, data[key]))
	}
	text, err := json.Marshal(map[string]any{
		"apiVersion": konfig.BuiltinPluginApiVersion, "kind": object.GetKind() + "Generator",
		"metadata": map[string]any{"name": fmt.Sprint("sops-", len(g.plugins.inline))},
		"name":     object.GetName(), "namespace": object.GetNamespace(), "behavior": behavior, "type": object.Object["type"], "files": files,
		"options": map[string]any{
			"labels": object.GetLabels(), "annotations": object.GetAnnotations(), "immutable": object.Object["immutable"], "disableNameSuffixHash": !needsHash,
		},
	})
	g.plugins.inline = append(g.plugins.inline, string(text))
	return err
}
