package flux

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
)

var (
	fluxVersion = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?[\w.]*fluxcd\.(controlplane\.)?io/`)
	// instanceValues matches the values of the chart that makes a FluxInstance.
	instanceValues = regexp.MustCompile(`(?ms)^instance:.*^\s+sync:`)
)

func mentionsFlux(text []byte) bool {
	return bytes.Contains(text, []byte("fluxcd.")) && fluxVersion.Match(text) || bytes.Contains(text, []byte("instance:")) && instanceValues.Match(text)
}

// declaration is a document in a file that mentions Flux, as it is written.
type declaration struct {
	spec
	file    string
	content map[string]any
}

// declarations works out, from the text of a revision alone, which files a Kustomization leads to. Discovery uses
// it, and so does the accounting for an app that cannot be rendered.
type declarations struct {
	files  *checkout.Revision
	names  []string
	byFile map[string][]declaration
	inputs map[string][]string
	// inHelmfiles is nil until it is needed.
	inHelmfiles map[string]string
}

func newDeclarations(files *checkout.Revision) *declarations {
	return &declarations{files: files, byFile: map[string][]declaration{}, inputs: map[string][]string{}}
}

// in returns the documents of a file that mentions Flux, up to the first that is malformed.
func (d *declarations) in(file string) []declaration {
	if known, read := d.byFile[file]; read || !discover.IsDocument(file) || discover.IsKustomization(file) {
		return known
	}
	d.byFile[file] = nil
	text, err := discover.ReadText(d.files, file)
	if err != nil || !mentionsFlux(text) || yamltext.Check(text) != nil {
		return nil
	}
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096); ; {
		var object unstructured.Unstructured
		if decoder.Decode(&object.Object) != nil {
			return d.byFile[file]
		}
		d.byFile[file] = append(d.byFile[file], declaration{specOf(apiserver.RefTo(&object), &object), file, object.Object})
	}
}

// below returns the files in a folder and in its subfolders.
func (d *declarations) below(folder string) []string {
	if d.names == nil {
		d.names = d.files.Files()
	}
	if folder == "." {
		return d.names
	}
	first, _ := slices.BinarySearch(d.names, folder+"/")
	end, _ := slices.BinarySearch(d.names, folder+"0") // the character after the slash
	return d.names[first:end]
}

// inputsOf returns the files that kustomize-controller reads to build a folder.
func (d *declarations) inputsOf(folder string) []string {
	if known, listed := d.inputs[folder]; listed {
		return known
	}
	var inputs, kustomized []string
	for _, file := range d.below(folder) {
		if discover.IsKustomization(file) {
			kustomized = append(kustomized, path.Dir(file))
		}
	}
	isInside := func(file string) func(string) bool {
		return func(other string) bool { return other != file && discover.Within(file, other) }
	}
	for _, file := range d.below(folder) {
		if extension := path.Ext(file); (extension == ".yaml" || extension == ".yml") && !slices.ContainsFunc(kustomized, isInside(file)) {
			inputs = append(inputs, file)
		}
	}
	for _, outer := range kustomized {
		if !slices.ContainsFunc(kustomized, isInside(outer)) {
			inputs = append(inputs, discover.InputsOf(d.files, outer).Files()...)
		}
	}
	d.inputs[folder] = inputs
	return inputs
}

// ownInputs returns the files that an app would read if its source were this revision. A path with a variable in
// it stands for all that is below its fixed part.
func (d *declarations) ownInputs(app spec) []string {
	folder := app.folder()
	if fixed, _, varies := strings.Cut(folder, "${"); varies {
		return d.below(path.Dir(fixed + "x"))
	}
	if app.Chart.Spec.Chart != "" {
		if !d.files.Has(path.Join(folder, "Chart.yaml")) {
			return nil
		}
		inputs := discover.InputsOf(d.files, folder)
		files := slices.DeleteFunc(slices.Clone(d.below(".")), func(file string) bool { return !inputs.Has(file) })
		for _, file := range app.Chart.Spec.ValuesFiles {
			files = append(files, path.Clean(file))
		}
		return files
	}
	inputs := slices.Clone(d.inputsOf(folder))
	for _, component := range app.Components {
		inputs = append(inputs, d.inputsOf(path.Join(folder, component))...)
	}
	return inputs
}

// reach returns the files that an app would read, and those that the apps which they declare would, all the way down.
// It follows an app only if readsCheckout is true for it.
func (d *declarations) reach(app spec, readsCheckout func(spec) bool) []string {
	reached := map[string]bool{}
	for queue := []spec{app}; len(queue) > 0; queue = queue[1:] {
		for _, file := range d.ownInputs(queue[0]) {
			if reached[file] {
				continue
			}
			reached[file] = true
			for _, child := range d.in(file) {
				if isApp(child.owner) && child.source().Name != "" && readsCheckout(child.spec) {
					queue = append(queue, child.spec)
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(reached))
}

var namespaceLine = regexp.MustCompile(`(?m)^[\s-]*namespace:\s*["']?([a-z0-9-]+)`)

// helmfileNamespaces returns the namespaces that the revision's helmfiles name, each with the first such file.
func (d *declarations) helmfileNamespaces() map[string]string {
	if d.inHelmfiles != nil {
		return d.inHelmfiles
	}
	d.inHelmfiles = map[string]string{}
	for _, file := range slices.Backward(d.below(".")) {
		if !strings.Contains(file, "helmfile") {
			continue
		}
		text, _ := discover.ReadText(d.files, file) // a file that cannot be read names nothing
		for _, match := range namespaceLine.FindAllSubmatch(text, -1) {
			d.inHelmfiles[string(match[1])] = file
		}
	}
	return d.inHelmfiles
}
