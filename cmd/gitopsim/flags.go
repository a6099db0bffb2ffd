package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/sim"
)

// sourceFlags adds the flags that say where sources and health checks come from.
func sourceFlags(flags *pflag.FlagSet, options *sim.Options) {
	options.Repos, options.Mirrors = map[string]string{}, map[string]string{}
	flags.Var(mapFlag{options.Repos, "URL=DIR"}, "repo", "read the repository at URL from the local git repository in DIR (repeatable)")
	flags.Var(mapFlag{options.Mirrors, "PREFIX=URL"}, "mirror", "when fetching, replace PREFIX at the start of a URL with URL (repeatable)")
	flags.StringVar(&options.CacheDir, "cache-dir", "", "`folder` for downloads (default: gitopsim in the user's cache folder)")
	flags.StringVar(&options.HealthChecks, "health-checks", "", "`folder` of Lua health checks, laid out as GROUP/KIND/health.lua")
}

// mapFlag is a repeatable KEY=VALUE flag. Unlike pflag's StringToString, it does not split at commas.
type mapFlag struct {
	values map[string]string
	form   string
}

func (f mapFlag) String() string { return "" }

func (f mapFlag) Type() string { return f.form }

func (f mapFlag) Set(text string) error {
	key, value, _ := strings.Cut(text, "=")
	if key == "" || value == "" {
		return fmt.Errorf("expected %s", f.form)
	}
	f.values[key] = value
	return nil
}

// enumFlag is a flag whose value must be in a fixed list.
type enumFlag[T ~string] struct {
	value *T
	words []T
}

func oneOf[T ~string](value *T, words ...T) enumFlag[T] { return enumFlag[T]{value, words} }

func (f enumFlag[T]) String() string { return string(*f.value) }

func (f enumFlag[T]) Type() string {
	var words []string
	for _, word := range f.words {
		words = append(words, string(word))
	}
	return strings.Join(words, "|")
}

func (f enumFlag[T]) Set(text string) error {
	if !slices.Contains(f.words, T(text)) {
		return fmt.Errorf("expected one of %s", f.Type())
	}
	*f.value = T(text)
	return nil
}
