package argocd

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// specEditor holds the spec that flags are being applied to. Its accessors create the block that they return
// if it is missing. It records the first error.
type specEditor struct {
	spec   *api.ApplicationSpec
	choice sourceChoice
	err    error
}

func (d *specEditor) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *specEditor) source() *api.ApplicationSource {
	source, err := d.choice.source(d.spec)
	d.fail(err)
	return source
}

func (d *specEditor) helm() *api.ApplicationSourceHelm { return ensure(&d.source().Helm) }

func (d *specEditor) kustomize() *api.ApplicationSourceKustomize {
	return ensure(&d.source().Kustomize)
}

func (d *specEditor) directory() *api.ApplicationSourceDirectory {
	return ensure(&d.source().Directory)
}

func (d *specEditor) policy() *api.SyncPolicy { return ensure(&d.spec.SyncPolicy) }

func (d *specEditor) automated(flag string) *api.SyncPolicyAutomated {
	if !d.spec.SyncPolicy.IsAutomated() {
		d.fail(failuref("Cannot set --%s: application not configured with automatic sync", flag))
	}
	return ensure(&d.policy().Automated)
}

// editFlags defines flags that each change one part of a spec when they are set.
type editFlags struct {
	flags *pflag.FlagSet
	names []string
	steps []func(*specEditor) // steps[i] applies the flag names[i]
}

// apply makes the changes in the order in which the flags were defined.
func (e *editFlags) apply(spec *api.ApplicationSpec, choice sourceChoice) error {
	d := &specEditor{spec: spec, choice: choice}
	for i, flag := range e.names {
		if e.flags.Changed(flag) {
			e.steps[i](d)
		}
	}
	return d.err
}

// onFlag registers the change to make when the flag is set.
func (e *editFlags) onFlag(flag string, step func(*specEditor)) {
	e.names, e.steps = append(e.names, flag), append(e.steps, step)
}

func (e *editFlags) stringFlag(flag, usage string, field func(*specEditor) *string) {
	value := e.flags.String(flag, "", usage)
	e.onFlag(flag, func(d *specEditor) { *field(d) = *value })
}

func (e *editFlags) boolFlag(flag, usage string, field func(*specEditor) *bool) {
	value := e.flags.Bool(flag, false, usage)
	e.onFlag(flag, func(d *specEditor) { *field(d) = *value })
}

// listFlag defines a repeatable flag whose values replace a list.
func (e *editFlags) listFlag(flag, usage string, field func(*specEditor) *[]string) {
	values := e.flags.StringArray(flag, nil, usage+" (repeatable)")
	e.onFlag(flag, func(d *specEditor) { *field(d) = *values })
}

// repeatedFlag defines a repeatable flag and calls step for each value. The name may include a shorthand, as
// in "parameter,p".
func (e *editFlags) repeatedFlag(name, usage string, step func(d *specEditor, value string)) {
	flag, shorthand, _ := strings.Cut(name, ",")
	values := e.flags.StringArrayP(flag, shorthand, nil, usage+" (repeatable)")
	e.onFlag(flag, func(d *specEditor) {
		for _, value := range *values {
			step(d, value)
		}
	})
}

// keyValueFlag is repeatedFlag for values of the form KEY=VALUE.
func (e *editFlags) keyValueFlag(name, usage string, step func(d *specEditor, key, value string)) {
	e.repeatedFlag(name, usage+", as `KEY=VALUE`", func(d *specEditor, pair string) {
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

// upsertBy replaces the item that has the same key, or appends the item if there is none.
func upsertBy[T any](items *[]T, item T, key func(T) string) {
	if i := slices.IndexFunc(*items, func(other T) bool { return key(other) == key(item) }); i >= 0 {
		(*items)[i] = item
	} else {
		*items = append(*items, item)
	}
}

func removeBy[T any](items *[]T, name string, key func(T) string) {
	*items = slices.DeleteFunc(*items, func(item T) bool { return key(item) == name })
}

func putEntry(entries *map[string]string, key, value string) {
	if *entries == nil {
		*entries = map[string]string{}
	}
	(*entries)[key] = value
}

// Key functions for upsertBy and removeBy.

func identity(text string) string { return text }

func parameterName(p api.HelmParameter) string { return p.Name }

func fileParameterName(p api.HelmFileParameter) string { return p.Name }

func replicaName(r api.KustomizeReplica) string { return r.Name }

func variableName(v api.JsonnetVar) string { return v.Name }

// imageName returns the name of the image that a Kustomize override applies to: "web" for both
// "web=example.com/web:2" and "web:2".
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
