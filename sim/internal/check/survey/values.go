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
	chart, environments := root.Path, environmentsOf(files, root.Path)
	chosen, proven := s.filled[chart]
	if proven = proven && files.Has(chosen); !proven {
		chosen = s.choose(files, root, environments)
	}
	root.Path, root.Unchecked = chosen, slices.DeleteFunc(environments, func(file string) bool { return file == chosen })
	if chosen != chart {
		if err := s.renderRoots(ctx, files, []*Root{root}); err != nil {
			return err
		}
	} else if !proven && root.Fault == nil {
		lack, err := s.lackOfValues(ctx, files, root)
		if err != nil {
			return err
		}
		if lack != "" {
			root.objects, root.Fault = nil, &reconciler.SourceError{Message: lack}
		}
	}
	if root.Guessed = root.Fault != nil && !proven; root.Fault == nil {
		s.filled[chart] = chosen
	}
	return nil
}

// choose returns the values file of one of a chart's environments, or the chart itself for its defaults.
func (s *Scout) choose(files *checkout.Revision, root *Root, environments []string) string {
	if i := slices.IndexFunc(environments, func(file string) bool { return slices.Contains(s.Edited, path.Base(file)) }); i >= 0 {
		return environments[i]
	}
	complete := slices.ContainsFunc(root.objects, func(o Object) bool { return IsApp(o.Ref) }) && len(unsetValues(files, root)) == 0
	if complete || len(environments) == 0 {
		return root.Path
	}
	return environments[max(0, slices.IndexFunc(environments, func(file string) bool { return strings.Contains(path.Base(file), "prod") }))]
}

// lackOfValues says why a chart that renders with its defaults is still not what anyone deploys, or returns "".
func (s *Scout) lackOfValues(ctx context.Context, files *checkout.Revision, root *Root) (string, error) {
	usesValues := func(o Object) bool {
		template, _ := files.Read(o.File) // a remote subchart's is not here
		return bytes.Contains(template, []byte(".Values"))
	}
	if !files.Has(path.Join(root.Path, "values.yaml")) && slices.ContainsFunc(root.objects, usesValues) {
		return "it has no values.yaml", nil
	}
	unset := unsetValues(files, root)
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
