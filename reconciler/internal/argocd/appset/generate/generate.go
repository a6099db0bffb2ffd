// Package generate works out which Applications an ApplicationSet stands for:
// generators give parameters, and the template makes an Application of each set
// of them. It only reads. Its errors are worded as Argo CD's are.
package generate

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/expand"
)

// maxParams is the most sets of parameters that a generator, or all of an ApplicationSet's, may give.
const maxParams = 10_000

// ErrTooMany is the error for exceeding maxParams.
var ErrTooMany = fmt.Errorf("gitopsim generates at most %d sets of parameters; narrow the generators with selectors or split the ApplicationSet", maxParams)

// maxDepth is how deep matrix and merge generators may nest.
const maxDepth = 2

type params = expand.Params

// Home reads the cluster that Argo CD runs in. An apiserver.Reader is one.
type Home interface {
	Get(ref apiserver.Ref) apiserver.Object
	List(kind schema.GroupKind, namespace string) []apiserver.Object
	Resolve(name string) (apiserver.Resource, bool)
}

// Run is one evaluation of an ApplicationSet.
type Run struct {
	Set    *api.ApplicationSet
	Home   Home
	Git    Git
	Engine *expand.Engine
	// NewFileGlobs stops a single star in a git file pattern at a slash.
	NewFileGlobs bool
}

// Batch is what one generator gave.
type Batch struct {
	// Template is the generator's own, or nil.
	Template *api.ApplicationTemplate
	Params   []expand.Params
}

// Parameters runs the set's generators.
func (r *Run) Parameters() ([]Batch, error) {
	var all []Batch
	total := 0
	for i := range r.Set.Spec.Generators {
		batches, err := r.batches(&r.Set.Spec.Generators[i], nil, 0)
		if err != nil {
			return nil, err
		}
		for _, batch := range batches {
			total += len(batch.Params)
		}
		if total > maxParams {
			return nil, ErrTooMany
		}
		all = append(all, batches...)
	}
	return all, nil
}

// variant is one of the kinds of generator that an entry holds.
type variant struct {
	api.Override
	generate func() ([]params, error)
}

func (r *Run) variants(g *api.Generator, depth int) []variant {
	var found []variant
	add := func(override api.Override, generate func() ([]params, error)) {
		found = append(found, variant{override, generate})
	}
	if g.List != nil {
		add(g.List.Override, func() ([]params, error) { return r.list(g.List) })
	}
	if g.Clusters != nil {
		add(g.Clusters.Override, func() ([]params, error) { return r.clusters(g.Clusters) })
	}
	if g.Git != nil {
		add(g.Git.Override, func() ([]params, error) { return r.git(g.Git) })
	}
	if g.SCMProvider != nil {
		add(g.SCMProvider.Override, func() ([]params, error) { return r.repositories(g.SCMProvider) })
	}
	if g.ClusterDecisionResource != nil {
		add(g.ClusterDecisionResource.Override, func() ([]params, error) { return r.decisions(g.ClusterDecisionResource) })
	}
	if g.PullRequest != nil {
		add(g.PullRequest.Override, func() ([]params, error) { return r.pullRequests(g.PullRequest) })
	}
	if g.Matrix != nil && depth < maxDepth {
		add(g.Matrix.Override, func() ([]params, error) { return r.matrix(g.Matrix, depth+1) })
	}
	if g.Merge != nil && depth < maxDepth {
		add(g.Merge.Override, func() ([]params, error) { return r.merge(g.Merge, depth+1) })
	}
	if g.Plugin != nil {
		add(g.Plugin.Override, func() ([]params, error) { return r.plugin(g.Plugin) })
	}
	return found
}

// batches runs one entry of a list of generators. outer holds the parameters of
// a matrix's first generator, which the second may use; its selector may not.
func (r *Run) batches(g *api.Generator, outer params, depth int) ([]Batch, error) {
	keep, err := parseSelector(g.Selector)
	if err != nil {
		return nil, fmt.Errorf("error parsing label selector: %w", err)
	}
	if len(outer) > 0 {
		if g, err = expand.Copy(r.Engine, g, outer); err != nil {
			return nil, fmt.Errorf("failed to replace parameters in generator: %w", err)
		}
	}
	var batches []Batch
	for _, variant := range r.variants(g, depth) {
		all, err := variant.generate()
		if err != nil {
			return nil, err
		}
		if len(all) > maxParams {
			return nil, ErrTooMany
		}
		batches = append(batches, Batch{Template: variant.Template, Params: keep.filter(all)})
	}
	return batches, nil
}

// child runs a generator inside a matrix or merge, where its template is ignored.
func (r *Run) child(g *api.Generator, outer params, depth int) ([]params, error) {
	batches, err := r.batches(g, outer, depth)
	switch {
	case err != nil:
		return nil, fmt.Errorf("child generator returned an error on parameter generation: %w", err)
	case len(batches) == 0:
		return nil, errors.New("child generator generated no parameters")
	case len(batches) > 1:
		return nil, errors.New("found more than one generator in matrix.Generators")
	}
	return batches[0].Params, nil
}

// serviceInterval spares the rate limits of outside services.
const serviceInterval = 30 * time.Minute

// Interval is how often generators are run again unprompted, or zero for never.
// usual is the interval of git and cluster decision generators that give none.
func Interval(generators []api.Generator, usual time.Duration) time.Duration {
	var shortest time.Duration
	offer := func(interval time.Duration) {
		if interval > 0 && (shortest == 0 || interval < shortest) {
			shortest = interval
		}
	}
	poll := func(polled api.Polled, interval time.Duration) {
		if seconds := polled.RequeueAfterSeconds; seconds != nil {
			interval = time.Duration(*seconds) * time.Second
		}
		offer(interval)
	}
	for _, g := range generators {
		if g.Git != nil {
			poll(g.Git.Polled, usual)
		}
		if g.ClusterDecisionResource != nil {
			poll(g.ClusterDecisionResource.Polled, usual)
		}
		if g.SCMProvider != nil {
			poll(g.SCMProvider.Polled, serviceInterval)
		}
		if g.PullRequest != nil {
			poll(g.PullRequest.Polled, serviceInterval)
		}
		if g.Plugin != nil {
			poll(g.Plugin.Polled, serviceInterval)
		}
		offer(Interval(children(g), usual))
	}
	return shortest
}

// Uses reports whether any generator, at any depth, passes a test.
func Uses(generators []api.Generator, test func(api.Generator) bool) bool {
	for _, g := range generators {
		if test(g) || Uses(children(g), test) {
			return true
		}
	}
	return false
}

func children(g api.Generator) []api.Generator {
	var inner []api.Generator
	if g.Matrix != nil {
		inner = append(inner, g.Matrix.Generators...)
	}
	if g.Merge != nil {
		inner = append(inner, g.Merge.Generators...)
	}
	return inner
}
