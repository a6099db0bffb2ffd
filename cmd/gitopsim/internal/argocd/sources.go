package argocd

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// sourceChoice selects one of an Application's sources, by name or by position counted from 1.
type sourceChoice struct {
	position int
	name     string
}

func addSourceChoice(f *pflag.FlagSet) *sourceChoice {
	c := &sourceChoice{}
	f.IntVar(&c.position, "source-position", 0, "position of the source to change in spec.sources, counted from 1")
	f.StringVar(&c.name, "source-name", "", "`name` of the source to change in spec.sources")
	return c
}

func (c sourceChoice) index(spec *api.ApplicationSpec) (int, error) {
	sources := spec.AllSources()
	switch {
	case c.position != 0 && c.name != "":
		return 0, errorf("Only one of source-position and source-name can be specified.")
	case c.name != "":
		if i := slices.IndexFunc(sources, func(source api.ApplicationSource) bool { return source.Name == c.name }); i >= 0 {
			return i, nil
		}
		return 0, failuref("Unknown source name '%s'", c.name)
	case c.position <= 0:
		return 0, errorf("Source position should be specified and must be greater than 0 for applications with multiple sources")
	case c.position > len(sources):
		return 0, errorf("Source position should be less than the number of sources in the application")
	}
	return c.position - 1, nil
}

// source returns the source to edit. The choice is ignored unless the Application uses spec.sources.
func (c sourceChoice) source(spec *api.ApplicationSpec) (*api.ApplicationSource, error) {
	if !spec.HasMultipleSources() {
		return ensure(&spec.Source), nil
	}
	i, err := c.index(spec)
	return &spec.Sources[i], err
}

// ensure returns an optional block, after creating it if it is nil.
func ensure[T any](block **T) *T {
	if *block == nil {
		*block = new(T)
	}
	return *block
}

// revisionFlags hold the flags that override the sources' target revisions.
type revisionFlags struct {
	single           string
	perSource, names []string
	positions        []int
}

func addRevisionFlags(f *pflag.FlagSet) *revisionFlags {
	r := &revisionFlags{}
	f.StringVar(&r.single, "revision", "", "use this `revision` instead of the target revision")
	f.StringArrayVar(&r.perSource, "revisions", nil, "a `revision` for each of --source-positions or --source-names (repeatable)")
	f.IntSliceVar(&r.positions, "source-positions", nil, "positions of the sources that --revisions apply to, counted from 1")
	f.StringArrayVar(&r.names, "source-names", nil, "the `name` of a source that --revisions apply to (repeatable)")
	return r
}

// forSources returns one revision per source, where "" means the source's target revision. It returns nil if
// no flag gives a revision.
func (r *revisionFlags) forSources(spec *api.ApplicationSpec) ([]string, error) {
	var choices []sourceChoice
	for _, position := range r.positions {
		choices = append(choices, sourceChoice{position: position})
	}
	for _, name := range r.names {
		choices = append(choices, sourceChoice{name: name})
	}
	switch {
	case r.single != "" && spec.HasMultipleSources():
		return nil, failuref("argocd cli does not work on multi-source app with --revision flag. Use --revisions and --source-positions instead.")
	case len(choices) != len(r.perSource):
		return nil, failuref("While using --revisions and --source-positions or --source-names, length of values for both flags should be same.")
	case r.single != "":
		return []string{r.single}, nil
	case len(choices) == 0:
		return nil, nil
	}
	revisions := make([]string, len(spec.AllSources()))
	for given, choice := range choices {
		i, err := choice.index(spec)
		if err != nil {
			return nil, err
		}
		revisions[i] = r.perSource[given]
	}
	return revisions, nil
}
