package argocd

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// draft is a spec that flags are being applied to. Its methods make the blocks
// that they return, and it keeps the first thing that went wrong.
type draft struct {
	spec   *api.ApplicationSpec
	choice sourceChoice
	err    error
}

func (d *draft) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *draft) source() *api.ApplicationSource {
	source, err := d.choice.source(d.spec)
	d.fail(err)
	return source
}

func (d *draft) helm() *api.ApplicationSourceHelm { return ensure(&d.source().Helm) }

func (d *draft) kustomize() *api.ApplicationSourceKustomize { return ensure(&d.source().Kustomize) }

func (d *draft) directory() *api.ApplicationSourceDirectory { return ensure(&d.source().Directory) }

func (d *draft) policy() *api.SyncPolicy { return ensure(&d.spec.SyncPolicy) }

func (d *draft) automated(flag string) *api.SyncPolicyAutomated {
	if !d.spec.SyncPolicy.IsAutomated() {
		d.fail(failuref("Cannot set --%s: application not configured with automatic sync", flag))
	}
	return ensure(&d.policy().Automated)
}

// edits defines flags that each change a part of a spec, if they are given.
type edits struct {
	flags *pflag.FlagSet
	names []string
	steps []func(*draft) // one for each name
}

// apply makes the changes in the order in which the flags were defined.
func (e *edits) apply(spec *api.ApplicationSpec, choice sourceChoice) error {
	d := &draft{spec: spec, choice: choice}
	for i, flag := range e.names {
		if e.flags.Changed(flag) {
			e.steps[i](d)
		}
	}
	return d.err
}

func (e *edits) when(flag string, step func(*draft)) {
	e.names, e.steps = append(e.names, flag), append(e.steps, step)
}

func (e *edits) text(flag, usage string, field func(*draft) *string) {
	value := e.flags.String(flag, "", usage)
	e.when(flag, func(d *draft) { *field(d) = *value })
}

func (e *edits) toggle(flag, usage string, field func(*draft) *bool) {
	value := e.flags.Bool(flag, false, usage)
	e.when(flag, func(d *draft) { *field(d) = *value })
}

// list replaces a list with the values of a repeatable flag.
func (e *edits) list(flag, usage string, field func(*draft) *[]string) {
	values := e.flags.StringArray(flag, nil, usage+" (repeatable)")
	e.when(flag, func(d *draft) { *field(d) = *values })
}

// each takes the values of a repeatable flag one by one. The name may end in ",p" for a shorthand.
func (e *edits) each(name, usage string, step func(d *draft, value string)) {
	flag, shorthand, _ := strings.Cut(name, ",")
	values := e.flags.StringArrayP(flag, shorthand, nil, usage+" (repeatable)")
	e.when(flag, func(d *draft) {
		for _, value := range *values {
			step(d, value)
		}
	})
}

// pairs is each for values of the form KEY=VALUE.
func (e *edits) pairs(name, usage string, step func(d *draft, key, value string)) {
	e.each(name, usage+", as `KEY=VALUE`", func(d *draft, pair string) {
		key, value, err := splitPair(pair)
		d.fail(err)
		step(d, key, value)
	})
}

func splitPair(pair string) (key, value string, err error) {
	key, value, ok := strings.Cut(pair, "=")
	if !ok || key == "" {
		return "", "", failuref("Expected KEY=VALUE, but got: %s", pair)
	}
	return key, value, nil
}

// put replaces the item that has the same key, or else adds it.
func put[T any](items *[]T, item T, key func(T) string) {
	if i := slices.IndexFunc(*items, func(other T) bool { return key(other) == key(item) }); i >= 0 {
		(*items)[i] = item
	} else {
		*items = append(*items, item)
	}
}

func remove[T any](items *[]T, name string, key func(T) string) {
	*items = slices.DeleteFunc(*items, func(item T) bool { return key(item) == name })
}

func putEntry(entries *map[string]string, key, value string) {
	if *entries == nil {
		*entries = map[string]string{}
	}
	(*entries)[key] = value
}

// The keys of the lists that flags edit.

func itself(text string) string { return text }

func parameterName(p api.HelmParameter) string { return p.Name }

func fileParameterName(p api.HelmFileParameter) string { return p.Name }

func replicaName(r api.KustomizeReplica) string { return r.Name }

func variableName(v api.JsonnetVar) string { return v.Name }

// imageName is the image that an override such as "web=example.com/web:2" or "web:2" is for.
func imageName(override string) string {
	if name, _, renamed := strings.Cut(override, "="); renamed {
		return name
	}
	name, _, _ := strings.Cut(override, "@")
	if tag := strings.LastIndex(name, ":"); tag > strings.LastIndex(name, "/") {
		return name[:tag]
	}
	return name
}
