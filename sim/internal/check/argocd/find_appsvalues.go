package argocd

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// Terraform and install scripts often create the first Application and its project with Argo's chart
// argocd-apps. Then git has only that chart's values: each entry is a spec, with the metadata beside its fields.

var appsValuesKey = regexp.MustCompile(`(?m)^(applications|applicationsets):`)

// isAppsValues reports whether a file looks like values for the argocd-apps chart.
func isAppsValues(text []byte) bool {
	return bytes.Contains(text, []byte("repoURL")) && bytes.Contains(text, []byte("destination")) && appsValuesKey.Match(text) &&
		bytes.Contains(text, []byte("project")) && !bytes.Contains(text, []byte("apiVersion"))
}

// appsValuesRoot returns the objects that the argocd-apps chart makes of a values file.
func (f *Finder) appsValuesRoot(file string) *discover.Root {
	root := &discover.Root{Source: discover.Source{Path: file}, Key: file, Entry: file, Reads: func(name string) bool { return name == file }}
	values, err := f.readValues(file)
	if err != nil {
		root.Error = &state.SourceError{Message: err.Error(), Reason: state.RenderFailed, Place: report.Place{File: file}}
		return root
	}
	for _, section := range []struct {
		key  string
		kind schema.GroupKind
	}{{"projects", api.AppProjectKind}, {"applications", api.ApplicationKind}, {"applicationsets", api.ApplicationSetKind}} {
		entries := entriesOf(values[section.key])
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			o := state.NewObject(fromAppsValues(section.kind, name, entries[name]), f.World.Home.API.At(f.World.Store.Published()), api.Namespace)
			o.File = file
			root.Objects = append(root.Objects, o)
		}
	}
	return root
}

func (f *Finder) readValues(file string) (values map[string]any, err error) {
	text, err := f.Files.Read(file)
	if err == nil {
		err = yamltext.Check(text)
	}
	if err == nil {
		text, err = yaml.YAMLToJSON(text)
	}
	if err == nil {
		err = json.UnmarshalCaseSensitivePreserveInts(text, &values)
	}
	return values, err
}

// entriesOf reads a section by name. It is a map since version 2 of the chart, and was a list before.
func entriesOf(section any) map[string]map[string]any {
	entries := map[string]map[string]any{}
	switch section := section.(type) {
	case map[string]any:
		for name, entry := range section {
			if fields, ok := entry.(map[string]any); ok {
				entries[name] = fields
			}
		}
	case []any:
		for _, entry := range section {
			fields, _ := entry.(map[string]any)
			if name, ok := fields["name"].(string); ok {
				entries[name] = fields
			}
		}
	}
	return entries
}

func fromAppsValues(kind schema.GroupKind, name string, entry map[string]any) *unstructured.Unstructured {
	spec, metadata := runtime.DeepCopyJSON(entry), map[string]any{}
	for key, field := range map[string]string{"finalizers": "finalizers", "additionalLabels": "labels", "additionalAnnotations": "annotations"} {
		if value := spec[key]; value != nil {
			metadata[field] = value
		}
		delete(spec, key)
	}
	namespace, _ := spec["namespace"].(string)
	delete(spec, "namespace")
	delete(spec, "name")
	return assume.NewObject("v1alpha1", apiserver.RefIn(kind, cmp.Or(namespace, api.Namespace), name), map[string]any{"metadata": metadata, "spec": spec})
}
