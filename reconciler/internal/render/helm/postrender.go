package helm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/kustomize/api/filters/annotations"
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// PostRender describes how the output of a chart's templates is changed before it is stored.
type PostRender struct {
	// Overlays are applied in order.
	Overlays []Overlay
	// Labels and Annotations are then set on each object's own metadata.
	Labels, Annotations map[string]string
	Hooks               HookStrategy
}

// Overlay is a kustomization whose one resource is the output so far. Its patches must be inline.
type Overlay struct {
	Patches []types.Patch
	Images  []types.Image
}

// HookStrategy says how hooks are post-rendered.
type HookStrategy string

// The strategies, with Helm's names. The zero value means CombinedHooks.
const (
	CombinedHooks HookStrategy = "combined" // together with the other objects
	SeparateHooks HookStrategy = "separate" // on their own, so a hook may have the name of another object
	NoHooks       HookStrategy = "nohooks"  // not at all
)

// templateAnnotation carries the name of an object's template through the post-renderers. Patches can see it.
const templateAnnotation = "postrenderer.helm.sh/postrender-filename"

// templateOutput has YAML streams by the name of the template that made them.
type templateOutput map[string]string

func (o templateOutput) add(template, document string) {
	if o[template] != "" {
		o[template] += "\n---\n"
	}
	o[template] += document
}

func (p PostRender) run(output templateOutput) (templateOutput, error) {
	if cmp.Or(p.Hooks, CombinedHooks) == CombinedHooks {
		return p.runOn(output, "")
	}
	hooks, manifests, err := releaseutil.SortManifests(output, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	result, others := templateOutput{}, templateOutput{}
	for _, hook := range hooks {
		result.add(hook.Path, strings.ToValidUTF8(hook.Manifest, "\uFFFD"))
	}
	for _, m := range manifests {
		others.add(m.Name, m.Content)
	}
	if p.Hooks == SeparateHooks {
		if result, err = p.runOn(result, "hooks"); err != nil {
			return nil, err
		}
	}
	others, err = p.runOn(others, "manifests")
	for template, text := range others {
		result.add(template, text)
	}
	return result, err
}

// runOn post-renders one group of objects. The group's name is empty if it has all of them.
func (p PostRender) runOn(output templateOutput, group string) (templateOutput, error) {
	if len(output) == 0 {
		return output, nil
	}
	stream, err := output.annotatedStream()
	if err != nil {
		return nil, fmt.Errorf("error merging %s: %w", cmp.Or(group, "manifests"), err)
	}
	resources, err := p.transform([]byte(stream))
	if err == nil {
		output, err = byTemplate(resources, group)
	}
	if err != nil {
		return nil, fmt.Errorf("error while running post render on %s: %w", cmp.Or(group, "files"), err)
	}
	return output, nil
}

// annotatedStream returns all the objects as one stream, each with the name of its template.
func (o templateOutput) annotatedStream() (string, error) {
	var all []*kyaml.RNode
	for _, template := range slices.Sorted(maps.Keys(o)) {
		if strings.HasPrefix(path.Base(template), "_") {
			continue
		}
		for _, document := range splitDocuments(o[template]) {
			objects, err := kio.ParseAll(document)
			if err != nil {
				return "", fmt.Errorf("parsing %s: %w", template, err)
			}
			for _, object := range objects {
				if err := object.PipeE(kyaml.SetAnnotation(templateAnnotation, template)); err != nil {
					return "", fmt.Errorf("annotating %s: %w", template, err)
				}
			}
			all = append(all, objects...)
		}
	}
	return kio.StringAll(all)
}

// splitDocuments splits a stream where Helm does, which includes a "---" that has text after it on the same line.
func splitDocuments(stream string) []string {
	byKey := releaseutil.SplitManifests(stream)
	documents := slices.Collect(maps.Keys(byKey))
	sort.Sort(releaseutil.BySplitManifestsOrder(documents))
	for i, key := range documents {
		documents[i] = byKey[key]
	}
	return documents
}

func (p PostRender) transform(stream []byte) (resmap.ResMap, error) {
	for _, overlay := range p.Overlays {
		var err error
		if stream, err = overlay.build(stream); err != nil {
			return nil, err
		}
	}
	resources, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes(stream)
	if err != nil {
		return nil, err
	}
	field := func(path string) types.FsSlice { return types.FsSlice{{Path: path, CreateIfNotPresent: true}} }
	if err := resources.ApplyFilter(labels.Filter{Labels: p.Labels, FsSlice: field("metadata/labels")}); err != nil {
		return nil, err
	}
	return resources, resources.ApplyFilter(annotations.Filter{Annotations: p.Annotations, FsSlice: field("metadata/annotations")})
}

func (o Overlay) build(stream []byte) ([]byte, error) {
	const input = "helm-output.yaml"
	kustomization, err := json.Marshal(types.Kustomization{Resources: []string{input}, Patches: o.Patches, Images: o.Images})
	if err != nil {
		return nil, err
	}
	files := filesys.MakeFsInMemory()
	if err := cmp.Or(files.WriteFile(input, stream), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

// byTemplate is the reverse of annotatedStream. An object whose annotation a patch has removed gets a name of its own.
func byTemplate(resources resmap.ResMap, group string) (templateOutput, error) {
	output := templateOutput{}
	for i, object := range resources.Resources() {
		template := object.GetAnnotations()[templateAnnotation]
		if template == "" {
			template = fmt.Sprintf("%s-%d.yaml", strings.TrimSuffix("generated-by-postrender-"+group, "-"), i)
		}
		if err := cmp.Or(object.PipeE(kyaml.ClearAnnotation(templateAnnotation)), kyaml.ClearEmptyAnnotations(&object.RNode)); err != nil {
			return nil, err
		}
		text, err := object.AsYAML()
		if err != nil {
			return nil, err
		}
		output.add(template, string(text))
	}
	return output, nil
}
