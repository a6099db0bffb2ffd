package discover

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// Environment is one installation of a GitOps engine, with what is applied to it by hand.
type Environment struct {
	// Name is made of the words that tell the environment's roots from those of the others, such as "prod".
	Name     string
	Roots    []*Root
	Settings []*Root
	// Assumptions says which of several definitions of a setting was chosen.
	Assumptions []string

	words []string
}

// Installation returns the namespace of the environment's engine, or "" if the environment has no roots.
func (e *Environment) Installation() string {
	if len(e.Roots) == 0 {
		return ""
	}
	return e.Roots[0].Installation
}

// Has reports whether the root with a key is applied in the environment. The environment may be nil.
func (e *Environment) Has(key string) bool {
	return e != nil && slices.ContainsFunc(e.Roots, func(r *Root) bool { return r.Key == key })
}

// Environments sorts a revision's roots into environments. Roots that would collide in one cluster go to
// different environments, which are named by the words in which their paths differ: apps/dev and apps/prod
// give "dev" and "prod". Any other root goes to the environments that its path names, or else to all.
func (f *Found) Environments(c *Corrections) []*Environment {
	var installations []string
	byInstallation := map[string][]*Root{}
	for _, root := range f.Topmost() {
		if c.deployed[root.Key] {
			continue
		}
		if byInstallation[root.Installation] == nil {
			installations = append(installations, root.Installation)
		}
		byInstallation[root.Installation] = append(byInstallation[root.Installation], root)
	}
	var all []*Environment
	for _, installation := range installations {
		for _, e := range f.separate(byInstallation[installation], c) {
			if len(installations) > 1 {
				e.Name = strings.TrimSuffix(installation+"-"+e.Name, "-")
			}
			all = append(all, e)
		}
	}
	f.addUndeployed(all, c)
	f.addSettings(all)
	return all
}

func (f *Found) separate(roots []*Root, c *Corrections) (all []*Environment) {
	var shared []*Root
	for _, group := range f.collidingGroups(roots, c) {
		if len(group) == 1 {
			shared = append(shared, group[0])
			continue
		}
		for _, root := range group {
			words := distinctWords(root, group)
			i := slices.IndexFunc(all, func(e *Environment) bool { return slices.Equal(e.words, words) && f.collision(e, root, c) == nil })
			if i < 0 {
				i, all = len(all), append(all, &Environment{Name: freeName(all, words, root), words: words})
			}
			all[i].Roots = append(all[i].Roots, root)
		}
	}
	if len(all) == 0 {
		return []*Environment{{Roots: shared}}
	}
	for _, root := range shared {
		for _, e := range namedBy(root, all) {
			e.Roots = append(e.Roots, root)
		}
	}
	return all
}

// claims returns what a root takes for itself in a cluster. Two roots collide if they have a claim in common.
func (f *Found) claims(root *Root, c *Corrections) []string {
	claims := slices.Concat(root.Shares, c.collisions[root.Key])
	for _, r := range append(f.descendants(root), root) {
		for _, app := range r.Apps {
			claims = append(claims, app.String())
		}
	}
	return claims
}

// collidingGroups partitions roots so that any two that collide are in one group.
func (f *Found) collidingGroups(roots []*Root, c *Corrections) (groups [][]*Root) {
	groupOf := make([]int, len(roots))
	firstToClaim := map[string]int{}
	for i, root := range roots {
		groupOf[i] = i
		for _, claim := range f.claims(root, c) {
			first, claimed := firstToClaim[claim]
			if !claimed {
				firstToClaim[claim] = i
			} else if from, to := max(groupOf[i], groupOf[first]), min(groupOf[i], groupOf[first]); from != to {
				for j := range i + 1 {
					if groupOf[j] == from {
						groupOf[j] = to
					}
				}
			}
		}
	}
	groups = make([][]*Root, len(roots))
	for i, root := range roots {
		groups[groupOf[i]] = append(groups[groupOf[i]], root)
	}
	return slices.DeleteFunc(groups, func(group []*Root) bool { return group == nil })
}

// collision returns the root of an environment with which another root would collide, or nil.
func (f *Found) collision(e *Environment, root *Root, c *Corrections) *Root {
	claims := f.claims(root, c)
	for _, other := range e.Roots {
		if slices.ContainsFunc(f.claims(other, c), func(claim string) bool { return slices.Contains(claims, claim) }) {
			return other
		}
	}
	return nil
}

// wordsOf splits a root's path, and the names of its values files, into words.
func wordsOf(root *Root) []string {
	words := strings.FieldsFunc(strings.ToLower(root.Key), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.DeleteFunc(words, func(word string) bool { return slices.Contains([]string{"yaml", "yml", "json", "values"}, word) })
}

// distinctWords returns the words of a root that not all of its group have.
func distinctWords(root *Root, group []*Root) []string {
	return slices.DeleteFunc(wordsOf(root), func(word string) bool {
		return !slices.ContainsFunc(group, func(other *Root) bool { return !slices.Contains(wordsOf(other), word) })
	})
}

func freeName(taken []*Environment, words []string, root *Root) string {
	wanted := cmp.Or(strings.Join(words, "-"), strings.TrimSuffix(path.Base(root.Path), path.Ext(root.Path)), "default")
	name := wanted
	for n := 2; slices.ContainsFunc(taken, func(e *Environment) bool { return e.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	return name
}

// affinity is the number of words in an environment's name, if a root's path has them all, or else 0.
func affinity(e *Environment, root *Root) int {
	words := wordsOf(root)
	if slices.ContainsFunc(e.words, func(word string) bool { return !slices.Contains(words, word) }) {
		return 0
	}
	return len(e.words)
}

// namedBy returns the environments that a root's path names best. If it names none, that is all of them.
func namedBy(root *Root, all []*Environment) []*Environment {
	best := 0
	for _, e := range all {
		best = max(best, affinity(e, root))
	}
	return slices.DeleteFunc(slices.Clone(all), func(e *Environment) bool { return affinity(e, root) < best })
}

// addUndeployed adds the roots that seemed to be deployed by an app, and that a rehearsal showed are not.
func (f *Found) addUndeployed(all []*Environment, c *Corrections) {
	for _, e := range all {
		for _, top := range e.Roots {
			for _, root := range f.descendants(top) {
				if c.undeployed[root.Key] && !e.Has(root.Key) {
					e.Roots = append(e.Roots, root)
				}
			}
		}
	}
}

// addSettings gives each environment one definition of each setting, preferring a file whose path names it.
func (f *Found) addSettings(all []*Environment) {
	for _, e := range all {
		chosen := map[apiserver.Ref]state.Object{}
		for _, root := range e.Roots {
			for _, o := range root.Objects {
				chosen[o.Ref] = o
			}
		}
		candidates := slices.DeleteFunc(slices.Clone(f.Settings), func(r *Root) bool { return e.Has(r.Key) || !slices.Contains(namedBy(r, all), e) })
		slices.SortStableFunc(candidates, func(a, b *Root) int { return cmp.Compare(affinity(e, b), affinity(e, a)) })
		for _, candidate := range candidates {
			own := *candidate
			own.Objects = slices.DeleteFunc(slices.Clone(candidate.Objects), func(o state.Object) bool {
				first, repeated := chosen[o.Ref]
				if !repeated {
					chosen[o.Ref] = o
				} else if first.File != o.File {
					e.Assumptions = append(e.Assumptions, fmt.Sprintf("%s is as %s has it, and not as %s does", o.Ref, first.File, o.File))
				}
				return repeated
			})
			if len(own.Objects) > 0 || own.Error != nil {
				e.Settings = append(e.Settings, &own)
			}
		}
	}
}

// EnvironmentsAfter returns the environments of a change. The first are those of the base, in the same order
// and with the same roots as far as those still exist. Any further environment is new.
func (f *Found) EnvironmentsAfter(base *Found, earlier []*Environment, c *Corrections) []*Environment {
	all := make([]*Environment, len(earlier))
	for i, e := range earlier {
		all[i] = &Environment{Name: e.Name, words: e.words}
		for _, old := range e.Roots {
			if root := f.Root(old.Key); root != nil {
				all[i].Roots = append(all[i].Roots, root)
			}
		}
	}
	var unplaced []*Root
	for _, root := range f.Topmost() {
		wasRoot := slices.ContainsFunc(base.Roots, func(old *Root) bool { return old.Key == root.Key })
		if !wasRoot && !c.deployed[root.Key] && !f.place(root, all, c) {
			unplaced = append(unplaced, root)
		}
	}
	if len(unplaced) > 0 {
		all = f.addNewEnvironments(all, unplaced, c)
	}
	f.addUndeployed(all, c)
	f.addSettings(all)
	return all
}

// place adds a new root to the environments in which it collides with nothing, and reports whether there were any.
func (f *Found) place(root *Root, all []*Environment, c *Corrections) (placed bool) {
	for _, e := range namedBy(root, all) {
		other := f.collision(e, root, c)
		// A copy of a file that keeps its app's name is more likely a mistake than a second installation.
		isCopy := other != nil && len(all) == 1 && root.IsFile() && other.IsFile() && root.Folder() == other.Folder() &&
			slices.ContainsFunc(root.Apps, func(app apiserver.Ref) bool { return slices.Contains(other.Apps, app) })
		if other == nil || isCopy {
			e.Roots, placed = append(e.Roots, root), true
		}
	}
	return placed
}

func (f *Found) addNewEnvironments(all []*Environment, unplaced []*Root, c *Corrections) []*Environment {
	existing := len(all)
	for _, fresh := range f.Environments(c) {
		if slices.ContainsFunc(unplaced, func(r *Root) bool { return fresh.Has(r.Key) }) {
			all = append(all, &Environment{Name: freeName(all, []string{fresh.Name}, fresh.Roots[0]), Roots: fresh.Roots, words: fresh.words})
		} else if existing == 1 && all[0].Name == "" { // the base's only environment needed no name until now
			all[0].Name, all[0].words = fresh.Name, fresh.words
		}
	}
	return all
}
