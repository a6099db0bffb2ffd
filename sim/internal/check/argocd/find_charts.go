package argocd

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

const valuesRemedy = "name the root with its values, under roots in .gitopsim.yaml or as --root CHART/values-prod.yaml"

// printedValue finds where a template writes a value out, with no default for it.
var printedValue = regexp.MustCompile(`\{\{-?\s*\$?\.Values\.([\w.]+)\s*(\|\s*s?quote\s*)?-?\}\}`)

// variantsOf returns the ways in which a chart of Applications is deployed, given the chart as its defaults
// render it. Often nobody deploys the defaults: each environment has a values file beside them, or the values
// come from outside git.
func (f *Finder) variantsOf(ctx context.Context, defaults *discover.Root, base *discover.Found) ([]*discover.Root, error) {
	var variants []*discover.Root
	for _, file := range f.Files.Files() {
		name := path.Base(file)
		if path.Dir(file) == defaults.Path && strings.HasPrefix(name, "values") && name != "values.yaml" && slices.Contains([]string{".yaml", ".yml"}, path.Ext(name)) {
			variants = append(variants, f.newRoot(discover.Source{Path: file}))
		}
	}
	if err := f.Render(ctx, variants); err != nil {
		return nil, err
	}
	givesApps := slices.ContainsFunc(defaults.Objects, func(o state.Object) bool { return isApp(o.Ref) })
	complete := givesApps && len(f.unsetValues(defaults)) == 0
	if wasKnown := base != nil && slices.ContainsFunc(base.Roots, func(r *discover.Root) bool { return r.Entry == defaults.Entry }); wasKnown {
		complete = base.Root(defaults.Key) != nil // a change is deployed as its base was
	}
	if complete || len(variants) == 0 {
		variants = append([]*discover.Root{defaults}, variants...)
	}
	for _, variant := range variants {
		variant.Shares = []string{defaults.Entry}
		before := base.Root(variant.Key)
		switch provenByBase := rendered(before) && len(before.UnsetValues) == 0; {
		case provenByBase || variant.Error != nil && variant.Error.Missing:
		case variant.Error != nil && !rendered(before):
			needValues(variant, variant.Error.Message)
		case variant == defaults && f.lacksDefaults(variant):
			needValues(variant, "it has no values.yaml")
		default:
			variant.UnsetValues = f.unsetValues(variant)
		}
	}
	return variants, nil
}

// needValues marks a root as a template that cannot be filled in.
func needValues(root *discover.Root, why string) {
	root.Objects, root.Error = nil, &state.SourceError{
		Message: "it is a template of Applications that cannot be filled in without values: " + why,
		Reason:  state.ValuesUnavailable, Missing: true, Remedy: valuesRemedy,
	}
}

func (f *Finder) lacksDefaults(chart *discover.Root) bool {
	return !f.Files.Has(path.Join(chart.Folder(), "values.yaml")) && slices.ContainsFunc(chart.Objects, func(o state.Object) bool {
		template, _ := f.Files.Read(o.File) // a remote subchart's template is not here
		return bytes.Contains(template, []byte(".Values"))
	})
}

// unsetValues returns the values that a chart's files leave out or empty, although a template prints them
// without testing for them first.
func (f *Finder) unsetValues(chart *discover.Root) (unset []string) {
	isSet := func(name string) bool {
		return slices.ContainsFunc([]string{path.Join(chart.Folder(), "values.yaml"), chart.Path}, func(file string) bool {
			var values map[string]any
			text, _ := f.Files.Read(file)         // both are optional
			_ = yamltext.Unmarshal(text, &values) // rendering reports the error
			value, _, _ := unstructured.NestedFieldNoCopy(values, strings.Split(name, ".")...)
			return value != nil && value != ""
		})
	}
	seen := map[string]bool{}
	for _, o := range chart.Objects {
		template, _ := f.Files.Read(o.File) // a remote subchart's template is not here
		for _, match := range printedValue.FindAllSubmatch(template, -1) {
			name := string(match[1])
			if seen[name] || regexp.MustCompile(`\b(if|with)\b[^}]*\.Values\.`+regexp.QuoteMeta(name)+`\b`).Match(template) {
				continue
			}
			if seen[name] = true; !isSet(name) {
				unset = append(unset, name)
			}
		}
	}
	return unset
}
