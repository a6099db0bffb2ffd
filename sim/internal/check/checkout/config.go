package checkout

import (
	"fmt"
	"slices"
	"strings"
)

// setting is one value of git's configuration. The first and last parts of its key are in lower case.
type setting struct {
	key, value string
	// local is set if the value comes from the repository, and not from the user or the system.
	local bool
}

// config is git's configuration, in the order in which git reads it.
type config []setting

func readConfig(g git) (config, error) {
	output, err := g.run("config", "--list", "--show-scope", "-z")
	if err != nil {
		return nil, err
	}
	var all config
	for record := range slices.Chunk(splitNUL(output), 2) {
		key, value, hasValue := strings.Cut(record[len(record)-1], "\n")
		if !hasValue {
			value = "true"
		}
		all = append(all, setting{key: key, value: value, local: record[0] == "local" || record[0] == "worktree"})
	}
	return all, nil
}

func (c config) all(key string) (values []string) {
	for _, s := range c {
		if s.key == key {
			values = append(values, s.value)
		}
	}
	return values
}

// get returns a key's last value, which is the one that git uses, or "".
func (c config) get(key string) string {
	if values := c.all(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (c config) isTrue(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(c.get(key)))
}

func (c config) filter(keep func(setting) bool) config {
	return slices.DeleteFunc(slices.Clone(c), func(s setting) bool { return !keep(s) })
}

// environment returns the variables that pass this configuration to git.
func (c config) environment() []string {
	variables := []string{fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(c))}
	for i, s := range c {
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return variables
}

// remotes returns the names of the remotes that have a URL.
func (c config) remotes() (names []string) {
	for _, s := range c {
		if rest, ok := strings.CutPrefix(s.key, "remote."); ok {
			if name, ok := strings.CutSuffix(rest, ".url"); ok && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// promisorRemotes returns the remotes from which a partial clone gets the objects that it lacks.
func (c config) promisorRemotes() []string {
	return slices.DeleteFunc(c.remotes(), func(name string) bool {
		return !c.isTrue("remote."+name+".promisor") && c.get("remote."+name+".partialclonefilter") == "" && c.get("extensions.partialclone") != name
	})
}

// omitsBranches reports whether some remote's refspecs fetch only some of its branches.
func (c config) omitsBranches() bool {
	return slices.ContainsFunc(c.remotes(), func(name string) bool {
		refspecs := c.all("remote." + name + ".fetch")
		fetchesAll := slices.ContainsFunc(refspecs, func(s string) bool {
			return hasAnyPrefix(strings.TrimPrefix(s, "+"), "refs/heads/*:", "refs/*:")
		})
		excludes := slices.ContainsFunc(refspecs, func(s string) bool { return strings.HasPrefix(s, "^") })
		return len(refspecs) > 0 && !fetchesAll || excludes
	})
}
