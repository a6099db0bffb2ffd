package survey

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

// printed finds where a template writes a value out, with no default for it.
var printed = regexp.MustCompile(`\{\{-?\s*\$?\.Values\.([\w.]+)\s*(\|\s*s?quote\s*)?-?\}\}`)

// fillIn chooses the values for a chart that was found, and rendered with its defaults.
// Those are often not what anyone deploys: each environment has a file beside them,
// or the values come from outside git. Of several environments only one fits in a rehearsal.
func (s *Scout) fillIn(ctx context.Context, files *checkout.Revision, root *Root) error {
	environments, unset := environmentsOf(files, root.Path), unsetValues(files, root)
	incomplete := root.Fault != nil || len(unset) > 0 || !slices.ContainsFunc(root.objects, func(o Object) bool { return IsApp(o.Ref) })
	chosen := slices.IndexFunc(environments, func(file string) bool { return slices.Contains(s.Edited, path.Base(file)) })
	if chosen < 0 && incomplete && len(environments) > 0 {
		chosen = max(0, slices.IndexFunc(environments, func(file string) bool { return strings.Contains(path.Base(file), "prod") }))
	}
	if root.Unchecked = environments; chosen >= 0 {
		root.Path, root.Unchecked = environments[chosen], slices.Delete(slices.Clone(environments), chosen, chosen+1)
		return s.renderRoots(ctx, files, []*Root{root})
	}
	lack, err := s.lackOfValues(ctx, files, root, unset)
	if lack != "" {
		root.objects, root.Fault = nil, &reconciler.SourceFault{Message: lack}
	}
	return err
}

// lackOfValues says why a chart that renders with its defaults is still not what anyone deploys, or returns "".
func (s *Scout) lackOfValues(ctx context.Context, files *checkout.Revision, root *Root, unset []string) (string, error) {
	usesValues := func(o Object) bool {
		template, _ := files.Read(o.File) // a remote subchart's is not here
		return bytes.Contains(template, []byte(".Values"))
	}
	if !files.Has(path.Join(root.Path, "values.yaml")) && slices.ContainsFunc(root.objects, usesValues) {
		return "it has no values.yaml", nil
	}
	if len(unset) == 0 {
		return "", nil
	}
	f := &forest{apps: map[string]*App{}}
	apps := f.plant(root.objects)
	if err := s.grow(ctx, files, f); err != nil || !slices.ContainsFunc(apps, func(app *App) bool { return app.Fault != nil && app.Fault.Missing == "" }) {
		return "", err
	}
	return "nothing sets " + strings.Join(unset, ", "), nil
}

// environmentsOf returns the values files beside a chart's own.
func environmentsOf(files *checkout.Revision, chart string) []string {
	return slices.DeleteFunc(files.Files(), func(file string) bool {
		name := path.Base(file)
		return path.Dir(file) != chart || !strings.HasPrefix(name, "values") || name == "values.yaml" || path.Ext(name) != ".yaml" && path.Ext(name) != ".yml"
	})
}

// unsetValues returns those that a chart's defaults leave out or empty, although a template prints them unasked.
func unsetValues(files *checkout.Revision, root *Root) (unset []string) {
	var defaults map[string]any
	text, _ := files.Read(path.Join(root.Path, "values.yaml")) // it is optional
	_ = yaml.Unmarshal(text, &defaults)                        // rendering reports the fault
	for _, o := range root.objects {
		template, _ := files.Read(o.File) // a remote subchart's is not here
		for _, match := range printed.FindAllSubmatch(template, -1) {
			name := string(match[1])
			value, _, _ := unstructured.NestedFieldNoCopy(defaults, strings.Split(name, ".")...)
			asked := regexp.MustCompile(`\b(if|with)\b[^}]*\.Values\.` + regexp.QuoteMeta(name) + `\b`)
			if (value == nil || value == "") && !slices.Contains(unset, name) && !asked.Match(template) {
				unset = append(unset, name)
			}
		}
	}
	return unset
}
