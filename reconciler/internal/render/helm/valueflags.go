package helm

import (
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// ValueFlags are the flags of helm that give values, in rising precedence. They are parsed as part of the render,
// because a short flag such as --set a[65535][65535]=1 can use much memory.
type ValueFlags []ValueFlag

// ValueFlag is one use of a flag. Name is the name of a values file, or the key that is set.
type ValueFlag struct {
	Kind    FlagKind
	Name    string
	Content []byte
}

// FlagKind says how a [ValueFlag] is parsed.
type FlagKind int

// The kinds of flag.
const (
	ValuesFile   FlagKind = iota // --values
	InlineValues                 // --values, for text that is not a file of its own
	Set                          // --set
	SetString                    // --set-string
	SetFile                      // --set-file
)

// parse merges the flags. The error is a [*render.Error].
func (flags ValueFlags) parse() (Values, error) {
	values := Values{}
	for _, flag := range flags {
		err := flag.apply(&values)
		if err != nil && flag.Kind == ValuesFile {
			return nil, render.NewError(render.InvalidValues, err).At(flag.Name, render.YAMLErrorLine(err))
		} else if err != nil {
			return nil, render.NewError(render.InvalidValues, err)
		}
	}
	return values, nil
}

func (f ValueFlag) apply(values *Values) error {
	switch f.Kind {
	case Set:
		return values.Set(f.Name, string(f.Content))
	case SetString:
		return values.SetString(f.Name, string(f.Content))
	case SetFile:
		return values.SetFile(f.Name, f.Content)
	default:
		return values.Merge(fetch.Redact(f.Name), f.Content)
	}
}

// CheckValues returns the keys that the chart in a directory does not know, with a list for each flag that holds YAML.
// It renders nothing.
func CheckValues(files filetree.FS, dir string, flags ValueFlags, fetcher render.Fetcher) ([][]string, error) {
	values, err := flags.parse()
	if err != nil {
		return nil, err
	}
	loaded, err := Load(files, dir)
	if err == nil {
		err = loaded.BuildDependencies(fetcher)
	}
	if err != nil {
		return nil, err
	}
	known := loaded.KnownValues(values)
	var unknown [][]string
	for _, flag := range flags {
		if flag.Kind == ValuesFile || flag.Kind == InlineValues {
			unknown = append(unknown, known.UnknownKeys(flag.Content))
		}
	}
	return unknown, nil
}
