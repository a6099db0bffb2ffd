package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/download"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/schemas"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// knowledge is what one revision says about the real clusters: their facts, and the schemas of their custom resources.
type knowledge struct {
	// files has the names of the facts files, and facts their content, by the same keys.
	files   config.Facts
	facts   map[string]*facts.Facts
	schemas *schemas.Catalogues
}

// readKnowledge sets p.known, and p.trustedKnown if the change edits the facts or the schemas.
func (p *Plan) readKnowledge(ctx context.Context, trusted config.Config) (err error) {
	given, tracked := p.locateGivenFacts()
	if p.known, err = p.knowledgeOf(ctx, p.config, p.head.files, given, tracked); err != nil || p.base == nil {
		return err
	}
	edited := slices.ContainsFunc(p.head.files.Changed(p.base.files), func(file string) bool {
		return slices.Contains(slices.Collect(maps.Values(p.known.files)), file) && (given == "" || tracked) ||
			slices.ContainsFunc(p.config.Schemas, func(l schemas.Location) bool { return !l.IsURL() && discover.Within(file, l.Prefix()) })
	})
	if edited || !maps.Equal(trusted.Facts, p.config.Facts) || !slices.Equal(trusted.Schemas, p.config.Schemas) {
		p.trustedKnown, _ = p.knowledgeOf(ctx, trusted, p.base.files, given, tracked) // the change may be what adds or repairs them
	}
	return nil
}

// locateGivenFacts returns the file of the option Facts. If it is a committed file, and so one that a change can
// edit, the name is its path in the checkout.
func (p *Plan) locateGivenFacts() (name string, tracked bool) {
	if p.options.Facts == "" || p.base == nil {
		return p.options.Facts, false
	}
	absolute, _ := filepath.Abs(p.options.Facts) // an empty path is in no checkout
	candidates := []string{absolute}
	if resolved, err := checkout.Resolve(absolute); err == nil {
		candidates = append(candidates, resolved)
	}
	committed, err := p.checkout.At("HEAD")
	for _, candidate := range candidates {
		if path, inside := p.checkout.Locate(candidate); inside && (p.base.files.Has(path) || err == nil && committed.Has(path)) {
			return path, true
		}
	}
	return p.options.Facts, false
}

// knowledgeOf reads what a revision's configuration names. With an error, it still returns all that it could read.
func (p *Plan) knowledgeOf(ctx context.Context, c config.Config, files *checkout.Revision, given string, tracked bool) (*knowledge, error) {
	network := download.Network{CacheDir: p.sources.CacheDir, Offline: p.sources.Offline, Mirrors: p.sources.Mirrors, AllowHost: p.sources.AllowHost}
	k := &knowledge{files: config.Facts{}, facts: map[string]*facts.Facts{}, schemas: &schemas.Catalogues{
		Locations: c.Schemas, Files: files, Download: func(url string) ([]byte, error) { return network.IfPresent(ctx, url) },
	}}
	var errs []error
	for _, location := range c.Schemas {
		if !location.IsURL() && !files.IsFolder(location.Prefix()) {
			errs = append(errs, fmt.Errorf("%s: schemas: %s is not a folder, or git ignores it", config.FileName, location.Prefix()))
		}
	}
	maps.Copy(k.files, c.Facts)
	if given != "" {
		maps.DeleteFunc(k.files, func(key, _ string) bool { return !strings.HasPrefix(key, config.ClusterPrefix) })
		k.files[config.EveryEnvironment] = given
	}
	for _, key := range slices.Sorted(maps.Keys(k.files)) {
		var err error
		if name := k.files[key]; name == given && !tracked {
			k.facts[key], err = facts.ReadFile(name)
		} else {
			k.facts[key], err = readFacts(files, name)
		}
		if err == nil {
			if _, err = k.facts[key].ServedAPIs(p.options.KubeVersion); err != nil {
				err = fmt.Errorf("%s: %w; give a later one with --kube-version", k.files[key], err)
			}
		}
		if errs = append(errs, err); err != nil {
			delete(k.facts, key)
		}
	}
	return k, errors.Join(errs...)
}

func readFacts(files *checkout.Revision, name string) (*facts.Facts, error) {
	if !files.Has(name) {
		return nil, fmt.Errorf("the facts file %s does not exist, or git ignores it; give a file that is not in git with --facts", name)
	}
	text, err := files.Read(name)
	if err != nil {
		return nil, err
	}
	return facts.Parse(name, text)
}

// keyFor returns the key of the facts for one of a revision's environments, or "".
func (k *knowledge) keyFor(e *discover.Environment, isOnly bool) string {
	named := k.files.Environments()
	if slices.Contains(named, e.Name) {
		return e.Name
	}
	// An environment that is rehearsed alone has no name, so its roots must say which one it is.
	inPaths := slices.DeleteFunc(slices.Clone(named), func(name string) bool {
		return !slices.ContainsFunc(e.Roots, func(root *discover.Root) bool { return strings.Contains(asWords(root.Key), asWords(name)) })
	})
	switch {
	case isOnly && len(inPaths) == 1:
		return inPaths[0]
	case k.files[config.EveryEnvironment] != "":
		return config.EveryEnvironment
	case isOnly && len(named) == 1:
		return named[0]
	}
	return ""
}

// asWords returns "-clusters-eu-prod-yaml-" for "clusters/eu_prod.yaml".
func asWords(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return "-" + strings.Join(words, "-") + "-"
}

// clustersOf returns the facts of an environment's clusters, by name or address, and the APIs that they serve. The
// key is that of the environment's own facts.
func (k *knowledge) clustersOf(key, kubeVersion string) (map[string]*facts.Facts, map[string]apiserver.APIs) {
	byCluster, apis := map[string]*facts.Facts{}, map[string]apiserver.APIs{"": {Version: kubeVersion}}
	for other, known := range k.facts {
		if cluster, isCluster := strings.CutPrefix(other, config.ClusterPrefix); isCluster {
			byCluster[strings.TrimRight(cluster, "/")] = known
		}
	}
	if known := k.facts[key]; known != nil {
		byCluster[world.HomeName] = known
	}
	for cluster, known := range byCluster {
		apis[cluster], _ = known.ServedAPIs(kubeVersion) // knowledgeOf has tried it
	}
	return byCluster, apis
}

// checkFactsAreUsed refuses a key under facts that names nothing while something goes without facts. That is most
// likely a misspelling, after which the check would only guess.
func (p *Plan) checkFactsAreUsed(environments []Environment) error {
	unused := slices.Sorted(maps.Keys(p.known.files))
	var without []string
	for i, e := range environments {
		key := p.known.keyFor(p.head.environments[i], len(environments) == 1)
		used := []string{key}
		if key == "" {
			without = append(without, cmp.Or(e.Name, "the only environment"))
		}
		for _, cluster := range e.World.Clusters()[1:] {
			keys := []string{config.ClusterPrefix + cluster.Name, config.ClusterPrefix + cluster.Server, config.ClusterPrefix + cluster.Server + "/"}
			if used = append(used, keys...); !slices.ContainsFunc(keys, func(key string) bool { return p.known.files[key] != "" }) {
				without = append(without, config.ClusterPrefix+cluster.Name)
			}
		}
		unused = slices.DeleteFunc(unused, func(key string) bool { return slices.Contains(used, key) })
	}
	for _, key := range unused {
		alike := slices.DeleteFunc(sortedSet(without), func(name string) bool {
			return strings.HasPrefix(name, config.ClusterPrefix) != strings.HasPrefix(key, config.ClusterPrefix)
		})
		if len(alike) > 0 && key != config.EveryEnvironment {
			return fmt.Errorf("%s: facts: nothing is called %q, and there are no facts for %s", config.FileName, key, strings.Join(alike, ", "))
		}
	}
	return nil
}

// knowledgeAssumptions says which facts and which Kubernetes version the rehearsal went by.
func (p *Plan) knowledgeAssumptions() (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(p.known.facts)) {
		who := "the environment " + key
		if cluster, isCluster := strings.CutPrefix(key, config.ClusterPrefix); isCluster {
			who = "the cluster " + cluster
		} else if key == config.EveryEnvironment {
			who = "the cluster"
		}
		lines = append(lines, fmt.Sprintf("%s is still as %s says, with Kubernetes %s", who, p.known.files[key], p.known.facts[key].KubernetesVersion))
	}
	for _, e := range p.head.environments {
		if len(p.known.files.Environments()) > 0 && p.known.keyFor(e, len(p.head.environments) == 1) == "" {
			lines = append(lines, fmt.Sprintf("the environment %s has no facts, so what its cluster has is guessed", cmp.Or(e.Name, "default")))
		}
	}
	if version := p.options.KubeVersion; version != "" {
		lines = append(lines, fmt.Sprintf("the clusters serve the API versions of Kubernetes %s, as far as %s knows them, and validate fields as that release does", version, apiserver.KubernetesVersion))
	}
	if p.trustedKnown != nil {
		lines = append(lines, "the change edits the facts or the schemas, so it was also rehearsed with those of the base")
	}
	return lines
}
