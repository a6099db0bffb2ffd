// Package generate computes the Applications of an ApplicationSet. Generators produce sets of parameters, and
// the template turns each set into an Application. The package writes nothing, and its error messages match
// Argo CD's.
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

// maxParams limits the sets of parameters that one generator may produce, and also the total of an
// ApplicationSet.
const maxParams = 10_000

// ErrTooManyParams is the error for exceeding maxParams.
var ErrTooManyParams = fmt.Errorf("gitopsim generates at most %d sets of parameters; narrow the generators with selectors or split the ApplicationSet", maxParams)

// maxDepth is how deeply matrix and merge generators may be nested.
const maxDepth = 2

type params = expand.Params

// ClusterReader reads the home cluster, in which Argo CD runs. An apiserver.Reader implements it.
type ClusterReader interface {
	Get(ref apiserver.Ref) apiserver.Object
	List(kind schema.GroupKind, namespace string) []apiserver.Object
	Resolve(name string) (apiserver.Resource, bool)
}

// Run is one evaluation of an ApplicationSet.
type Run struct {
	Set      *api.ApplicationSet
	Home     ClusterReader
	Git      Git
	Expander *expand.Expander
	// NewFileGlobs selects Argo CD's newer globbing for the git file generator, in which * does not match a
	// slash.
	NewFileGlobs bool
}

// Output is the output of one generator.
type Output struct {
	// Template is the generator's template override, or nil.
	Template *api.ApplicationTemplate
	Params   []expand.Params
}

// Parameters runs the set's generators.
func (r *Run) Parameters() ([]Output, error) {
	var all []Output
	total := 0
	for i := range r.Set.Spec.Generators {
		outputs, err := r.runEntry(&r.Set.Spec.Generators[i], nil, 0)
		if panicked, ok := errors.AsType[*PanicError](err); ok {
			return nil, panicked // no generator gets to add its own words to a panic
		}
		if err != nil {
			return nil, err
		}
		for _, output := range outputs {
			total += len(output.Params)
		}
		if total > maxParams {
			return nil, ErrTooManyParams
		}
		all = append(all, outputs...)
	}
	return all, nil
}

// boundGenerator is one generator of a list entry, ready to run. An entry normally sets exactly one.
type boundGenerator struct {
	api.Override
	generate func() ([]params, error)
}

func (r *Run) bindGenerators(g *api.Generator, depth int) []boundGenerator {
	var found []boundGenerator
	add := func(override api.Override, generate func() ([]params, error)) {
		found = append(found, boundGenerator{override, generate})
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
		add(g.SCMProvider.Override, func() ([]params, error) { return r.scmRepositories(g.SCMProvider) })
	}
	if g.ClusterDecisionResource != nil {
		add(g.ClusterDecisionResource.Override, func() ([]params, error) { return r.clusterDecisions(g.ClusterDecisionResource) })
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

// runEntry runs one entry of a generators list. For the second generator of a matrix, outer holds parameters
// from the first. They are substituted into the generator, but not into its selector.
func (r *Run) runEntry(g *api.Generator, outer params, depth int) ([]Output, error) {
	keep, err := parseSelector(g.Selector)
	if err != nil {
		return nil, fmt.Errorf("error parsing label selector: %w", err)
	}
	if len(outer) > 0 {
		if g, err = expand.Copy(r.Expander, g, outer); err != nil {
			return nil, fmt.Errorf("failed to replace parameters in generator: %w", err)
		}
	}
	var outputs []Output
	for _, generator := range r.bindGenerators(g, depth) {
		all, err := generator.generate()
		if err != nil {
			return nil, err
		}
		if len(all) > maxParams {
			return nil, ErrTooManyParams
		}
		outputs = append(outputs, Output{Template: generator.Template, Params: keep.filter(all)})
	}
	return outputs, nil
}

// runNested runs a generator inside a matrix or merge generator. Its template override is ignored.
func (r *Run) runNested(g *api.Generator, outer params, depth int) ([]params, error) {
	outputs, err := r.runEntry(g, outer, depth)
	switch {
	case err != nil:
		return nil, fmt.Errorf("child generator returned an error on parameter generation: %w", err)
	case len(outputs) == 0:
		return nil, errors.New("child generator generated no parameters")
	case len(outputs) > 1:
		return nil, errors.New("found more than one generator in matrix.Generators")
	}
	return outputs[0].Params, nil
}

// serviceInterval is the default poll interval for external services. It is long because they have rate
// limits.
const serviceInterval = 30 * time.Minute

// PollInterval returns how often the generators must be polled, or zero for never. defaultInterval applies to
// git and clusterDecisionResource generators that do not set requeueAfterSeconds.
func PollInterval(generators []api.Generator, defaultInterval time.Duration) time.Duration {
	var shortest time.Duration
	consider := func(interval time.Duration) {
		if interval > 0 && (shortest == 0 || interval < shortest) {
			shortest = interval
		}
	}
	poll := func(polled api.Polled, interval time.Duration) {
		if seconds := polled.RequeueAfterSeconds; seconds != nil {
			interval = time.Duration(*seconds) * time.Second
		}
		consider(interval)
	}
	for _, g := range generators {
		if g.Git != nil {
			poll(g.Git.Polled, defaultInterval)
		}
		if g.ClusterDecisionResource != nil {
			poll(g.ClusterDecisionResource.Polled, defaultInterval)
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
		consider(PollInterval(nestedGenerators(g), defaultInterval))
	}
	return shortest
}

// Uses reports whether test returns true for any generator, including nested ones.
func Uses(generators []api.Generator, test func(api.Generator) bool) bool {
	for _, g := range generators {
		if test(g) || Uses(nestedGenerators(g), test) {
			return true
		}
	}
	return false
}

func nestedGenerators(g api.Generator) []api.Generator {
	var inner []api.Generator
	if g.Matrix != nil {
		inner = append(inner, g.Matrix.Generators...)
	}
	if g.Merge != nil {
		inner = append(inner, g.Merge.Generators...)
	}
	return inner
}
