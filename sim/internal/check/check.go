// Package check rehearses a repository, or a change to it.
//
// It works in two steps. [Prepare] reads the checkout, renders everything at the
// base and at the working tree, fetches what that needs, and decides what the
// clusters are assumed to have. [Plan.Rehearse] then plays that out in a new
// world, with no network, and may be called for any number of seeds.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/stage"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Options says what to check. The zero value checks the current folder.
type Options struct {
	// Dir is the checkout, or the folder in it in which to look for roots.
	Dir string
	// Base is the revision that is converged before the working tree is committed; empty means none.
	Base string
	// Roots are the files and folders that a person would apply by hand; without any they are looked for.
	Roots []string
	// App is a glob that selects the apps to report on. All are rehearsed.
	App string
	// EmptyCluster assumes nothing that the configuration does not list.
	EmptyCluster bool
	// FailOnUnknown makes a new unknown verdict fail the run.
	FailOnUnknown bool
	// Seed defaults to 1, Profile to stock, and Horizon, which bounds the base and the change each, to one virtual hour.
	Seed    uint64
	Profile reconciler.Profile
	Horizon time.Duration

	// Offline fetches nothing, and uses only what is in the cache.
	Offline bool
	// AllowHosts are globs of hosts that a change may fetch from although its base does not.
	AllowHosts []string
	// Repos, Mirrors, CacheDir and HealthChecks are as for a cluster.
	Repos, Mirrors         map[string]string
	CacheDir, HealthChecks string

	// Progress, if set, is told in a few words what is being done.
	Progress func(string)
}

// Plan is a repository made ready to be rehearsed. It does not change.
type Plan struct {
	options Options
	config  config.Config
	origins *origin.Map
	sources engine.Sources
	// base is nil if there is none.
	base, head *act
	// behind is set if the base has commits that the change lacks.
	behind bool
}

// act is one revision, and what the clusters are given for it.
type act struct {
	files  *checkout.Revision
	survey *survey.Survey
	setup  assume.Setup
}

// Prepare does all of a check that does not depend on the seed.
func Prepare(ctx context.Context, options Options) (*Plan, error) {
	if _, err := glob.Compile(options.App); err != nil {
		return nil, fmt.Errorf("%q is not a glob: %w", options.App, err)
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	options.Dir, options.Profile = cmp.Or(options.Dir, "."), cmp.Or(options.Profile, reconciler.Stock)
	options.Progress("reading the checkout")
	c, err := checkout.Open(options.Dir)
	if err != nil {
		return nil, err
	}
	p := &Plan{options: options, head: &act{files: c.WorkingTree()}}
	if p.config, err = readConfig(c, p.head.files); err != nil {
		return nil, err
	}
	trusted := p.config
	if options.Base != "" {
		p.base = &act{}
		if p.base.files, err = c.At(options.Base); err != nil {
			return nil, err
		}
		p.behind = c.Lacks(p.base.files)
		trusted, _ = readConfig(c, p.base.files) // a change may be the repair of a broken one
	}
	hosts := origin.NewHosts(slices.Concat(options.AllowHosts, trusted.AllowHosts))
	if err := p.route(c, trusted, hosts); err != nil {
		return nil, err
	}
	return p, p.survey(ctx, c, trusted, hosts)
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
		parsed, err := config.Parse(text)
		if err != nil {
			return config.Config{}, fmt.Errorf("%s: %w", name, err)
		}
		for i := range parsed.Roots {
			parsed.Roots[i].Path = path.Join(folder, parsed.Roots[i].Path)
		}
		return parsed, nil
	}
	return config.Config{}, nil
}

// route says where URLs lead. Only the base's configuration can send a request anywhere.
func (p *Plan) route(c *checkout.Checkout, trusted config.Config, hosts *origin.Hosts) error {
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
	p.sources = engine.Sources{
		CacheDir: p.options.CacheDir, Offline: p.options.Offline, Mirrors: mirrors, AllowHost: hosts.Allow,
	}
	refs, err := c.Refs(slices.Concat(p.config.Branches, c.BranchNamed(p.options.Base))...)
	if err == nil {
		p.origins, err = origin.New(c, refs, own, p.options.Repos)
	}
	return err
}

func (p *Plan) newWorld(seed uint64, view *origin.View, offline bool) (*world.World, error) {
	sources := p.sources
	sources.Repositories, sources.Offline = view, offline
	return world.New(world.Origin{Seed: seed, Profile: p.options.Profile}, world.Config{Sources: sources, HealthChecks: p.options.HealthChecks})
}

func (p *Plan) survey(ctx context.Context, c *checkout.Checkout, trusted config.Config, hosts *origin.Hosts) error {
	roots, err := p.roots(c)
	if err != nil {
		return err
	}
	scout := &survey.Scout{
		View: p.origins.View(p.head.files), Scope: c.Scope, Empty: p.options.EmptyCluster,
		Name: filepath.Base(filepath.Join(c.Folder, c.Scope)), Progress: p.options.Progress,
	}
	if scout.World, err = p.newWorld(1, scout.View, p.options.Offline); err != nil {
		return err
	}
	in := assume.Input{Config: p.config, Empty: p.options.EmptyCluster, New: scout.World.Home.API.At(scout.World.Store.Published())}
	var known []*unstructured.Unstructured
	if p.base != nil {
		for _, file := range p.head.files.Edited(p.base.files) {
			scout.Edited = append(scout.Edited, path.Base(file))
		}
		// The base is first rendered while any host is allowed, so nothing of the change's configuration may reach it.
		earlier := roots
		if len(p.options.Roots) == 0 {
			earlier = configuredRoots(trusted)
		}
		if p.base.survey, known, err = look(ctx, scout, p.base.files, earlier, trusted, nil); err != nil {
			return err
		}
		hosts.Close(p.base.files, slices.Concat(p.base.survey.Sources(), slices.Collect(maps.Values(p.sources.Mirrors))))
		if !reflect.DeepEqual(trusted, p.config) {
			if p.base.survey, known, err = look(ctx, scout, p.base.files, orElse(earlier, roots), p.config, known); err != nil {
				return err
			}
		}
	}
	if p.head.survey, _, err = look(ctx, scout, p.head.files, roots, p.config, known); err != nil {
		return err
	}
	if p.base != nil {
		ofBase := in
		ofBase.Survey, ofBase.Change = p.base.survey, p.head.survey
		p.base.setup, in.Base = assume.For(ofBase), p.base.survey
	}
	in.Survey = p.head.survey
	p.head.setup = assume.For(in)
	if len(p.head.survey.Roots) == 0 && (p.base == nil || len(p.base.survey.Roots) == 0) {
		return errors.New("there is nothing to check: no Application, chart, kustomization or manifest is in " + p.options.Dir + "; name the roots with --root")
	}
	return nil
}

func orElse(roots, others []survey.Root) []survey.Root {
	if len(roots) > 0 {
		return roots
	}
	return others
}

// look surveys a revision again while that finds settings that the scout did not
// know, since they can change what is rendered and generated.
func look(ctx context.Context, scout *survey.Scout, files *checkout.Revision, roots []survey.Root, c config.Config, known []*unstructured.Unstructured,
) (s *survey.Survey, settings []*unstructured.Unstructured, err error) {
	const passes = 3
	for range passes {
		if s, err = scout.Take(ctx, files, roots); err != nil {
			return nil, nil, err
		}
		settings = slices.DeleteFunc(assume.Settings(s, c), func(o *unstructured.Unstructured) bool { return o.GetKind() == "AppProject" })
		if reflect.DeepEqual(settings, known) {
			break
		}
		known = settings
		err = scout.World.Do(func() error {
			for _, object := range slices.Concat([]*unstructured.Unstructured{assume.Namespace(s.Home)}, settings) {
				_ = stage.Put(scout.World.Home, object) // the rehearsal reports a refusal
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return s, settings, nil
}
