package sim

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

var fluxSeeds = flag.Int("flux-seeds", 8, "how many generated runs TestInvariantsOfFlux tries")

func TestInvariantsOfFlux(t *testing.T) {
	// The simulation uses only eight seeds; the generated steps supply the variety.
	var clusters [8]*Cluster
	for i := range clusters {
		clusters[i] = Start(t, Options{Seed: uint64(i + 1), With: []string{"flux"}}).Cluster
	}
	forEachSeed(t, *fluxSeeds, func(ctx context.Context, seed uint64) error {
		s := generateFlux(seed)
		if err := s.test(ctx, clusters[seed%8]); err != nil {
			return fmt.Errorf("%w\n%s%s", err, s.firstSteps, s.laterSteps)
		}
		return nil
	})
}

// generatedFluxRun has two Kustomizations, of which "second" depends on "first", and a HelmRelease. A manifest's
// wave is the index in folders of the one that it is in.
type generatedFluxRun struct {
	generatedRun
	// tracked has the objects that have been in an inventory since they were last created.
	tracked map[apiserver.Ref]bool
}

var folders = []string{"first", "second", "chart/templates"}

const fluxObjects = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: story},
spec: {interval: 2m, url: "` + storyRepo + `", ref: {branch: main}}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: first},
spec: {interval: 5m, timeout: 1m, prune: true, wait: true, path: first, targetNamespace: default, sourceRef: {kind: GitRepository, name: story}}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: second},
spec: {interval: 5m, prune: true, dependsOn: [{name: first}], path: second, targetNamespace: default, sourceRef: {kind: GitRepository, name: story}}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: story},
spec: {interval: 5m, timeout: 1m, driftDetection: {mode: enabled}, install: %s, upgrade: %[1]s,
chart: {spec: {chart: chart, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: story}}}}}`

func generateFlux(seed uint64) *generatedFluxRun {
	s := &generatedFluxRun{generatedRun: generatedRun{seed: seed, rng: rand.New(rand.NewPCG(seed, 2)), deployments: map[int][]manifest{}}}
	retries := pick(s.rng, "{strategy: {name: RetryOnFailure, retryInterval: 1m}}", "{remediation: {retries: -1}}")
	s.firstSteps = s.commit() + "- apply: " + strconv.Quote("---\n"+fmt.Sprintf(fluxObjects, retries)) + "\n" + s.fault() + s.advance() + s.event()
	for range 1 + s.rng.IntN(4) {
		s.laterSteps += s.event() + s.advance()
	}
	return s
}

func (s *generatedFluxRun) event() string {
	return pick(s.rng, s.commit, s.commit, s.fault, s.fault, s.manualEdit, s.untrackedObject, s.request)()
}

func (s *generatedFluxRun) request() string {
	return "- reconcile: {resource: " + pick(s.rng, "gitrepo/story", "ks/first", "ks/second", "hr/story", "hr/story, force: true") + "}\n"
}

// untrackedObject manually creates an object that has the labels of a Kustomization's own.
func (s *generatedFluxRun) untrackedObject() string {
	const labels = "kustomize.toolkit.fluxcd.io/name: first, kustomize.toolkit.fluxcd.io/namespace: default"
	return fmt.Sprintf("- apply: \"{apiVersion: v1, kind: ConfigMap, metadata: {name: stray-%d, labels: {%s}}}\"\n", s.rng.IntN(3), labels)
}

// commit rewrites the repository at a new version, with some objects added or dropped.
func (s *generatedFluxRun) commit() string {
	s.version++
	s.objects = nil
	files := `chart/Chart.yaml: "{apiVersion: v2, name: story, version: 1.0.0}"`
	for wave, folder := range folders {
		var documents []string
		for i, kind := range []string{"Deployment", "ConfigMap"} {
			if i != wave%2 && s.rng.IntN(3) == 0 {
				continue
			}
			m := manifest{kind, fmt.Sprintf("object-%d-%d", wave, i), wave}
			s.objects, documents = append(s.objects, m), append(documents, m.yaml(s.version))
			if kind == "Deployment" && wave == 0 {
				s.deployments[s.version] = append(s.deployments[s.version], m)
			}
		}
		files += fmt.Sprintf(", %s/all.yaml: %q", folder, strings.Join(documents, "\n---\n"))
	}
	return fmt.Sprintf("- commit: {repo: %q, notify: %t, files: {%s}}\n", storyRepo, s.rng.IntN(4) > 0, files)
}

func (s *generatedFluxRun) test(ctx context.Context, fresh *Cluster) error {
	c, err := fresh.Fork()
	if err != nil {
		return err
	}
	s.tracked = map[apiserver.Ref]bool{}
	return s.check(ctx, c, func(report func(error)) func(*world.Cluster, apiserver.Change) { return s.watcher(c.world, report) }, func() error {
		repaired, err := repairRelease(ctx, c)
		if err != nil {
			return err
		}
		return errors.Join(s.converged(repaired, len(folders)), s.matchesGit(repaired))
	})
}

// deadEnds are the two states that faults can leave a release in, and that the real Flux does not leave by itself
// either: a failed upgrade with no good release before it, and an uninstall that was interrupted.
var deadEnds = regexp.MustCompile(`MissingRollbackTarget|release with status 'uninstalling'`)

// repairRelease returns the cluster or, if its release is in a dead end, a settled copy in which an operator has
// deleted Helm's records and asked for a reset.
func repairRelease(ctx context.Context, c *Cluster) (*Cluster, error) {
	release, err := c.Get("default", "helmrelease/story")
	if err != nil || !deadEnds.MatchString(c.world.Flux.Status(release).Message) {
		return c, err
	}
	var steps string
	for _, secret := range c.world.Home.API.At(c.world.Store.Published()).List(schema.GroupKind{Kind: "Secret"}, "default") {
		steps += "- delete: {resource: secret/" + secret.GetName() + "}\n"
	}
	if c, err = c.Fork(); err != nil {
		return nil, err
	}
	return c, finish(ctx, c, steps+"- reconcile: {resource: hr/story, reset: true}\n")
}

// matchesGit checks that manual edits have been undone, and that what has left git has been pruned. Flux loses track
// of an object if the pass that created it failed, so that one may stay.
func (s *generatedFluxRun) matchesGit(c *Cluster) error {
	reader := c.world.Home.API.At(c.world.Store.Published())
	for ref, tracked := range s.tracked {
		if tracked && reader.Get(ref) != nil && !slices.ContainsFunc(s.objects, func(m manifest) bool { return m.name == ref.Name }) {
			return fmt.Errorf("%s has left git and was not pruned", ref)
		}
	}
	for _, m := range s.objects {
		fields := map[string]string{"Deployment": "spec: {replicas: 1}", "ConfigMap": "data: {colour: blue}"}[m.kind]
		session := scenario.NewSession(c.world)
		if err := session.Expect(context.Background(), assertion("default", m.kind+"/"+m.name, fields)); err != nil {
			return fmt.Errorf("drift was not corrected: %w", err)
		}
	}
	return nil
}

// watcher checks, at every write, the invariants about pruning and dependencies.
func (s *generatedFluxRun) watcher(w *world.World, report func(error)) func(*world.Cluster, apiserver.Change) {
	wasHealthy := map[int]bool{} // by version, for the Deployment of "first"
	return func(_ *world.Cluster, change apiserver.Change) {
		object := change.Latest()
		version, _ := strconv.Atoi(object.GetLabels()["version"])
		if d, ok := change.New.(*appsv1.Deployment); ok && d.Name == "object-0-0" && rolledOut(d) {
			wasHealthy[version] = true
		}
		if change.Ref.Kind == "Kustomization" {
			for _, ref := range w.Flux.ManagedObjects(object) {
				s.tracked[ref] = s.tracked[ref] || w.Home.API.Get(ref) != nil
			}
		}
		if change.New == nil {
			delete(s.tracked, change.Ref)
			if strings.HasPrefix(change.Ref.Name, "stray-") && change.Ref.Kind == "ConfigMap" {
				report(fmt.Errorf("%s pruned %s, which is in no inventory", change.Actor, change.Ref))
			}
		} else if change.Actor == "kustomize-controller" && strings.HasPrefix(change.Ref.Name, "object-1-") && change.Ref.Kind != "Event" && !wasHealthy[version] {
			report(fmt.Errorf("%s was applied at version %d before its dependency was healthy at that version", change.Ref, version))
		}
	}
}
