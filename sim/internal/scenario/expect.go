package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

const maxHistoryEntries = 8

// expectStep lists partial objects. Each must match a live object.
type expectStep []yamlValue

func (e *expectStep) validate() error { return validatePartials(*e) }

func (e *expectStep) play(env stepEnv) error {
	reader := env.reader()
	for _, partial := range *e {
		t := targetOf(partial)
		want, err := env.checkSchema(reader, t)
		if err != nil {
			return err
		}
		found, err := t.find(reader)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(found, func(got any) bool { return matches(want, got) })
		switch {
		case len(found) == 0:
			return errorAt(t.Line, "%s was not found%s%s", t.describe(reader), t.suggest(reader), env.history(t.ref(reader)))
		case i < 0:
			got := found[closest(want, found)]
			return errorAt(t.Line, "%s does not match:%s%s", refOf(got), describeMismatches(want, got), env.history(refOf(got)))
		}
		// A misspelt key passes if it is expected to be missing.
		keys := keySpelling{}
		keys.observe("", want, found[i])
		env.checkAtEnd(func() error { return keys.mistake(env, t) })
	}
	return nil
}

// holds reports whether every partial object matches. Unlike play, it does not build a failure message.
func (e *expectStep) holds(env stepEnv) bool {
	reader := env.reader()
	return !slices.ContainsFunc(*e, func(partial yamlValue) bool {
		t := targetOf(partial)
		want, _ := env.checkSchema(reader, t) // play reports these errors
		found, _ := t.find(reader)
		return !slices.ContainsFunc(found, func(got any) bool { return matches(want, got) })
	})
}

// absentStep lists objects that must not exist.
type absentStep []yamlValue

// validate rejects fields that the step would ignore, because the scenario's author expects them to be
// checked.
func (a *absentStep) validate() error {
	if err := validatePartials(*a); err != nil {
		return err
	}
	for _, partial := range *a {
		for _, key := range slices.Sorted(maps.Keys(partial.Data.(object))) {
			if key != "apiVersion" && key != "kind" && key != "metadata" {
				return errorAt(partial.Line, "an absent step selects objects only by their metadata, so it would ignore %q; use a never step to forbid a field value", key)
			}
		}
	}
	return nil
}

func (a *absentStep) play(env stepEnv) error {
	reader := env.reader()
	for _, partial := range *a {
		t := targetOf(partial)
		if _, err := env.checkSchema(reader, t); err != nil {
			return err
		}
		switch got, err := firstPresent(reader, t); {
		case err != nil:
			return err
		case got != nil:
			return errorAt(t.Line, "%s exists%s", refOf(got), env.history(refOf(got)))
		}
		similar := lookalikes{}
		for _, live := range reader.List(t.kind.GroupKind(), "") {
			similar.observe(env, reader, t, live, t.fields())
		}
		env.checkAtEnd(func() error { return similar.mistake(env, t) })
	}
	return nil
}

// holds reports whether none of the objects exists. Unlike play, it does not build a failure message.
func (a *absentStep) holds(env stepEnv) bool {
	return !slices.ContainsFunc(*a, func(partial yamlValue) bool {
		got, _ := firstPresent(env.reader(), targetOf(partial)) // play reports the error
		return got != nil
	})
}

// firstPresent returns an object that an absent step forbids, or nil. An exact name is enough to identify one.
func firstPresent(reader apiserver.Reader, t target) (any, error) {
	found, err := t.find(reader)
	for _, got := range found {
		if t.namesOneObject() || (matcher{forbidding: true}).matches(t.fields(), got) {
			return got, nil
		}
	}
	return nil, err
}

// history returns the latest journal entries for an object, as text to append to a failure message.
func (env stepEnv) history(ref apiserver.Ref) string { return env.historyUntil(ref, env.world.Now()) }

func (env stepEnv) historyUntil(ref apiserver.Ref, end time.Time) string {
	if env.omitHistory {
		return ""
	}
	var entries []string
	view := env.world.Store.Published()
	masker := env.world.Masker(view)
	for entry := range journal.At(view).Backward() {
		if entry.Ref == ref && entry.Cluster == env.cluster.Name && !entry.Time.After(end) {
			entries = append(entries, fmt.Sprintf("\n  %9s  %s", env.elapsed(entry.Time), entry.Masked(masker)))
		}
		if len(entries) == maxHistoryEntries {
			break
		}
	}
	if len(entries) == 0 {
		return ""
	}
	slices.Reverse(entries)
	return fmt.Sprintf("\nrecent changes to this object, up to %s:%s", env.elapsed(end), strings.Join(entries, ""))
}

func (env stepEnv) elapsed(at time.Time) string { return at.Sub(env.world.Origin.Start).String() }
