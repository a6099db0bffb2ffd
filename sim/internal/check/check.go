// Package check rehearses a repository, or a change to it.
//
// The rehearsal is the only witness. Package discover finds the roots and sorts them into environments, package
// run deploys each environment in a world of its own, package assume supplies what git does not give, and
// package rules turns what happened into findings. Packages argocd and flux hold all that is particular to
// one engine.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/gobwas/glob"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/rules"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Options says what to check. The zero value checks the current folder.
type Options struct {
	// Dir is the checkout, or the folder in it in which to look for roots.
	Dir string
	// Base is the revision that is converged before the working tree is committed. Empty means none.
	Base string
	// Roots are the files and folders that a person would apply by hand. If there are none, they are looked for.
	Roots []string
	// App is a glob that selects the apps to report on. All apps are rehearsed.
	App string
	// EmptyCluster assumes nothing that neither git nor the configuration has.
	EmptyCluster bool
	// Facts names a file that says what the cluster has. It is used for every environment, in place of the
	// configuration's facts.
	Facts string
	// KubeVersion, such as "1.33", sets which API versions are served and what charts see.
	KubeVersion string
	// FailOnUnknown makes a failure of an incomplete check, and AllowIncomplete lets one pass.
	FailOnUnknown, AllowIncomplete bool
	// Seed defaults to 1, and Profile to stock.
	Seed    uint64
	Profile reconciler.Profile
	// Horizon bounds the virtual time of the base, and again that of the change. It defaults to an hour.
	Horizon time.Duration
	// Offline fetches nothing, and uses only what is in the cache.
	Offline bool
	// AllowHosts are globs of hosts that a change may fetch from although its base does not.
	AllowHosts []string
	// Repos, Mirrors, CacheDir and HealthChecks are as for a cluster.
	Repos, Mirrors         map[string]string
	CacheDir, HealthChecks string
	// Progress, if it is set, is told in a few words what is being done. Several goroutines may call it.
	Progress func(string)
}

// Plan is a repository that has been rehearsed once, and can be rehearsed again with other seeds.
type Plan struct {
	// First is the rehearsal with the seed of the options. It made all the downloads and all the guesses.
	First *Rehearsal

	options  Options
	checkout *checkout.Checkout
	config   config.Config
	// known is what the working tree says about the real clusters. If the base says otherwise, that is trustedKnown, and
	// underTrusted has the apps as a rehearsal with it shows them.
	known, trustedKnown *knowledge
	underTrusted        []report.App

	origins *origin.Map
	hosts   *origin.Hosts
	sources engine.Sources
	cache   *reconciler.SourceCache
	// base is nil if there is none.
	base, head *revision
}

// Prepare reads the checkout, and rehearses it with the first seed.
func Prepare(ctx context.Context, options Options) (*Plan, error) {
	if _, err := glob.Compile(options.App); err != nil {
		return nil, fmt.Errorf("%q is not a glob: %w", options.App, err)
	}
	if options.FailOnUnknown && options.AllowIncomplete {
		return nil, errors.New("--fail-on-unknown and --allow-incomplete contradict each other; give one")
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	options.Dir, options.Profile = cmp.Or(options.Dir, "."), cmp.Or(options.Profile, reconciler.Stock)
	options.Seed, options.Horizon = cmp.Or(options.Seed, 1), cmp.Or(options.Horizon, world.DefaultHorizon)
	if options.KubeVersion != "" {
		var err error
		if options.KubeVersion, err = apiserver.ParseVersion(options.KubeVersion); err != nil {
			return nil, err
		}
	}
	options.Progress("reading the checkout")
	var bootstrap sync.WaitGroup
	defer bootstrap.Wait()
	bootstrap.Go(world.PrepareTemplate)
	c, err := checkout.OpenWith(ctx, options.Dir, checkout.Options{Offline: options.Offline})
	if err != nil {
		return nil, err
	}
	p := &Plan{options: options, checkout: c, head: &revision{files: c.WorkingTree()}, cache: reconciler.NewSourceCache()}
	defer p.cache.Wait()
	if p.config, err = readConfig(c, p.head.files); err != nil {
		return nil, err
	}
	trusted := p.config
	if options.Base != "" {
		p.base = &revision{}
		if p.base.files, err = c.At(options.Base); err != nil {
			return nil, err
		}
		trusted, _ = readConfig(c, p.base.files) // a change may be the repair of a broken configuration
		p.config.Protect = append(p.config.Protect, trusted.Protect...)
	}
	if err := p.route(trusted); err != nil {
		return nil, err
	}
	if err := p.readKnowledge(ctx, trusted); err != nil {
		return nil, err
	}
	bootstrap.Wait()
	first, err := p.rehearseFirst(ctx, trusted)
	if err == nil {
		err = p.checkFactsAreUsed(first.Environments)
	}
	if err == nil && p.trustedKnown != nil {
		first, err = p.compareWithTrusted(ctx, first)
	}
	p.First = first
	return p, err
}

func readConfig(c *checkout.Checkout, files *checkout.Revision) (config.Config, error) {
	for _, folder := range []string{c.Scope, "."} {
		name := path.Join(folder, config.FileName)
		if !files.Has(name) {
			continue
		}
		text, err := files.Read(name)
		if err != nil {
			return config.Config{}, err
		}
		parsed, err := config.Parse(text, rules.Names())
		if err != nil {
			return config.Config{}, fmt.Errorf("%s: %w", name, err)
		}
		for i := range parsed.Roots {
			parsed.Roots[i].Path = path.Join(folder, parsed.Roots[i].Path)
		}
		parsed.Relocate(folder)
		return parsed, nil
	}
	return config.Config{}, nil
}

// route decides where URLs lead. Only the trusted configuration, which is the base's, can send a request anywhere.
func (p *Plan) route(trusted config.Config) error {
	var own []string
	for url, to := range p.config.Repositories {
		if to == config.ThisCheckout {
			own = append(own, url)
		}
	}
	mirrors := map[string]string{}
	maps.Copy(mirrors, trusted.Repositories)
	maps.DeleteFunc(mirrors, func(_, to string) bool { return to == config.ThisCheckout })
	maps.Copy(mirrors, p.options.Mirrors)
	p.hosts = origin.NewHosts(slices.Concat(p.options.AllowHosts, trusted.AllowHosts))
	p.sources = engine.Sources{CacheDir: p.options.CacheDir, Offline: p.options.Offline, Mirrors: mirrors, AllowHost: p.hosts.Allow, Cache: p.cache}
	refs, err := p.checkout.Refs(slices.Concat(p.config.Branches, p.checkout.BranchNamed(p.options.Base))...)
	if err == nil {
		p.origins, err = origin.New(p.checkout, refs, own, p.options.Repos)
	}
	return err
}
