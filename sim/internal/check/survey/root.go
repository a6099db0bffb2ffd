package survey

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
)

// Root is a file, a folder, a kustomization or a chart that is applied by hand.
type Root struct {
	// Path is from the repository's root. That of a values file beside a Chart.yaml means the chart with those values.
	Path       string
	Namespace  string
	ValueFiles []string
	Values     map[string]any
	// Outside and URL are set for a root that is not in the checkout.
	Outside *checkout.Revision
	URL     string

	// Fault is why it could not be rendered. Guessed is set if that may be for want of values that nobody gave.
	Fault   *reconciler.SourceError
	Guessed bool
	// Unchecked has the values files of the other environments of a chart that was found.
	Unchecked []string

	objects []Object
	// foundChart is set for a chart whose values nobody has named.
	foundChart bool
	// members are a kustomization's files that hold Applications.
	members []string
}

// application returns one that renders the root.
func (r *Root) application(files *checkout.Revision) (*api.Application, error) {
	files = cmp.Or(r.Outside, files)
	source := api.ApplicationSource{RepoURL: cmp.Or(r.URL, origin.Checkout), Path: r.Path}
	valueFiles, has := r.ValueFiles, func(name string) bool { return files.Has(path.Join(source.Path, name)) }
	isFile := !files.IsFolder(r.Path)
	if isFile {
		source.Path = path.Dir(r.Path)
	}
	switch name := path.Base(r.Path); {
	case isFile && isKustomization(name):
	case has("Chart.yaml") && (!isFile || isChartFile(name)):
		if isFile && name != "Chart.yaml" {
			valueFiles = slices.Concat([]string{name}, valueFiles)
		}
		values, err := json.Marshal(r.Values)
		if err != nil {
			return nil, err
		}
		source.Helm = &api.ApplicationSourceHelm{ValueFiles: valueFiles, SkipTests: true}
		if r.Values != nil {
			source.Helm.ValuesObject = &runtime.RawExtension{Raw: values}
		}
	case isFile:
		source.Directory = &api.ApplicationSourceDirectory{Include: glob.QuoteMeta(name)}
	case !has("kustomization.yaml") && !has("kustomization.yml") && !has("Kustomization"):
		source.Directory = &api.ApplicationSourceDirectory{Recurse: true, Exclude: "{.gitopsim.yaml,.github/*}"}
	}
	return &api.Application{
		ObjectMeta: metav1.ObjectMeta{Name: wrapper(path.Base(source.Path), source).Name, Namespace: api.Namespace},
		Spec:       api.ApplicationSpec{Source: &source, Destination: api.ApplicationDestination{Namespace: cmp.Or(r.Namespace, api.Namespace)}},
	}, nil
}

// isTemplate reports whether a root that was found and cannot be read is input for another tool.
func (r *Root) isTemplate(files *checkout.Revision) bool {
	text, _ := files.Read(r.Path) // a folder has none
	return bytes.Contains(text, []byte("{{")) && !bytes.Contains(text, []byte("ApplicationSet"))
}
