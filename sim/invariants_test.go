package sim

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/seedsearch"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

var invariantSeeds = flag.Int("seeds", 40, "how many generated runs TestInvariants tries")

func TestInvariants(t *testing.T) {
	forEachSeed(t, *invariantSeeds, func(ctx context.Context, seed uint64) error {
		s := generate(seed)
		if err := s.test(ctx); err != nil {
			return fmt.Errorf("profile %s: %w\n%s%s", s.profile, err, s.firstSteps, s.laterSteps)
		}
		return nil
	})
}

func forEachSeed(t *testing.T, count int, try func(ctx context.Context, seed uint64) error) {
	seeds, err := Search{Seeds: count}.seeds(1)
	if err != nil {
		t.Fatal(err)
	}
	_, err = seedsearch.Each(t.Context(), seeds, func(ctx context.Context, seed uint64) (bool, error) {
		if err := try(ctx, seed); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		return true, nil
	})
	if err != nil {
		t.Error(err)
	}
}

// generatedRun is a generated run of one app, as scenario steps: commits, manual edits and faults.
type generatedRun struct {
	seed                   uint64
	profile                Profile
	firstSteps, laterSteps string

	rng         *rand.Rand
	version     int
	objects     []manifest         // in git now
	deployments map[int][]manifest // the Deployments of each version
}

type manifest struct {
	kind, name string
	wave       int
}

const (
	storyRepo = "https://git.example.com/story.git"
	storyApp  = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: story, namespace: argocd}, spec: {project: default,
source: {repoURL: "` + storyRepo + `", path: .}, destination: {name: in-cluster, namespace: default},
syncPolicy: {automated: {prune: true, selfHeal: true}, retry: {limit: -1}}}}`
)

func generate(seed uint64) *generatedRun {
	s := &generatedRun{seed: seed, rng: rand.New(rand.NewPCG(seed, 1)), deployments: map[int][]manifest{}}
	s.profile = pick(s.rng, Strict, Stock)
	s.firstSteps = s.commit() + "- apply: " + strconv.Quote(storyApp) + "\n" + s.fault() + s.advance() + s.event()
	for range 1 + s.rng.IntN(4) {
		s.laterSteps += s.event() + s.advance()
	}
	return s
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func (s *generatedRun) event() string {
	return pick(s.rng, s.commit, s.fault, s.fault, s.manualEdit, s.untrackedObject)()
}

func (s *generatedRun) advance() string { return fmt.Sprintf("- advance: %dms\n", s.rng.IntN(9000)) }

func (s *generatedRun) fault() string {
	return fmt.Sprintf("- fault: {kind: %s, after: %dms, for: %ds}\n", pick(s.rng, world.FaultKinds()...), s.rng.IntN(4000), 1+s.rng.IntN(20))
}

// commit rewrites the repository at a new version, with some objects added, dropped or moved to another wave.
func (s *generatedRun) commit() string {
	s.version++
	s.objects = nil
	var documents []string
	for i, kind := range []string{"Deployment", "ConfigMap", "Deployment", "ConfigMap", "Job"} {
		if i > 0 && s.rng.IntN(3) == 0 {
			continue
		}
		m := manifest{kind, fmt.Sprintf("object-%d", i), s.rng.IntN(3)}
		s.objects, documents = append(s.objects, m), append(documents, m.yaml(s.version))
		if kind == "Deployment" {
			s.deployments[s.version] = append(s.deployments[s.version], m)
		}
	}
	return fmt.Sprintf("- commit: {repo: %q, notify: %t, files: {all.yaml: %q}}\n", storyRepo, s.rng.IntN(4) > 0, strings.Join(documents, "\n---\n"))
}

func (m manifest) yaml(version int) string {
	head := func(apiVersion, annotations string) string {
		return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, labels: {version: '%d'}, annotations: {%s: '%d'%s}}\n",
			apiVersion, m.kind, m.name, version, api.AnnotationSyncWave, m.wave, annotations)
	}
	containers := fmt.Sprintf("containers: [{name: main, image: 'app:%d'}]", version)
	switch m.kind {
	case "Deployment":
		return head("apps/v1", "") + fmt.Sprintf("spec: {replicas: 1, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}}", m.name, containers)
	case "Job":
		return head("batch/v1", ", "+api.AnnotationHook+": Sync") + "spec: {template: {spec: {restartPolicy: Never, " + containers + "}}}"
	}
	return head("v1", "") + "data: {colour: blue}"
}

// manualEdit manually edits an object, which may not exist yet. It never touches the hook: a Job that is being deleted
// starts no pod and is kept by its finalizer, so the real Argo CD would wait forever too.
func (s *generatedRun) manualEdit() string {
	switch m := pick(s.rng, s.objects...); {
	case m.kind == "Job":
		return s.untrackedObject()
	case m.kind == "Deployment" && s.rng.IntN(2) == 0:
		return fmt.Sprintf("- scale: {resource: deployment/%s, replicas: %d}\n", m.name, s.rng.IntN(4))
	case m.kind == "ConfigMap":
		return fmt.Sprintf("- patch: {resource: configmap/%s, merge: {data: {colour: red}}}\n", m.name)
	default:
		return fmt.Sprintf("- delete: {resource: %s/%s}\n", m.kind, m.name)
	}
}

// untrackedObject manually creates an object, sometimes with the tracking id of one of the app's objects.
func (s *generatedRun) untrackedObject() string {
	annotations := pick(s.rng, "", api.AnnotationTrackingID+": 'story:/ConfigMap:default/object-1'")
	return fmt.Sprintf("- apply: \"{apiVersion: v1, kind: ConfigMap, metadata: {name: stray-%d, annotations: {%s}}}\"\n", s.rng.IntN(3), annotations)
}

func (s *generatedRun) test(ctx context.Context) error {
	// The simulation uses only eight seeds; the generated steps supply the variety.
	c, err := New(Options{Seed: 1 + s.seed%8, Profile: s.profile})
	if err != nil {
		return err
	}
	return s.check(ctx, c, s.watcher, func() error { return s.converged(c, 1) })
}

// check plays the run under a watcher, calls atEnd, and then plays the later steps again from a snapshot.
func (s *generatedRun) check(ctx context.Context, c *Cluster, watcher func(report func(error)) func(*world.Cluster, apiserver.Change), atEnd func() error) error {
	var violations []error
	stop := c.world.Watch(watcher(func(err error) { violations = append(violations, err) }))
	if err := cmp.Or(play(ctx, c, s.firstSteps), c.SaveSnapshot("middle"), finish(ctx, c, s.laterSteps), errors.Join(violations...), atEnd()); err != nil {
		return err
	}
	stop()
	first := c.Digest()
	if err := cmp.Or(c.RestoreSnapshot("middle"), finish(ctx, c, s.laterSteps)); err != nil {
		return err
	}
	if again := c.Digest(); again != first {
		return fmt.Errorf("a restore and the same inputs give the digest %s, not %s", again, first)
	}
	return nil
}

// converged checks that the cluster has that many apps, all ready, and every object at the last version.
func (s *generatedRun) converged(c *Cluster, count int) error {
	apps, err := c.world.Apps()
	if err != nil || len(apps) != count {
		return errors.Join(fmt.Errorf("there are %d apps, not %d", len(apps), count), err)
	}
	for _, app := range apps {
		if app.Status.State != engine.Ready {
			return fmt.Errorf("the apps do not converge: %s %s", app.Ref, app.Status.Message)
		}
	}
	for _, m := range s.objects {
		if live, err := c.Get("default", m.kind+"/"+m.name); m.kind != "Job" && (err != nil || live.GetLabels()["version"] != strconv.Itoa(s.version)) {
			return fmt.Errorf("the apps do not converge: %s is not at version %d", m.name, s.version)
		}
	}
	return nil
}

// play runs steps one at a time. It ignores the error from editing an object that does not exist.
func play(ctx context.Context, c *Cluster, steps string) error {
	for step := range strings.Lines(steps) {
		if err := c.Play(ctx, step); err != nil && !strings.HasSuffix(err.Error(), "not found") {
			return err
		}
	}
	return nil
}

func finish(ctx context.Context, c *Cluster, steps string) error {
	if err := play(ctx, c, steps); err != nil {
		return err
	}
	if err := c.Settle(ctx, 2*time.Hour); err != nil {
		return fmt.Errorf("the app does not converge: %w", err)
	}
	return nil
}

// watcher checks, at every write, the invariants about pruning and waves.
func (s *generatedRun) watcher(report func(error)) func(*world.Cluster, apiserver.Change) {
	type release struct {
		name    string
		version int
	}
	wasHealthy := map[release]bool{}
	return func(_ *world.Cluster, change apiserver.Change) {
		object := change.Latest()
		version, _ := strconv.Atoi(object.GetLabels()["version"])
		if d, ok := change.New.(*appsv1.Deployment); ok && rolledOut(d) {
			wasHealthy[release{d.Name, version}] = true
		}
		if change.New == nil && change.Ref.Kind == "ConfigMap" && strings.HasPrefix(change.Ref.Name, "stray-") {
			report(fmt.Errorf("%s pruned %s, which is untracked", change.Actor, change.Ref))
		}
		if change.Actor != "argocd-controller" || change.New == nil || object.GetDeletionTimestamp() != nil {
			return
		}
		wave, _ := strconv.Atoi(object.GetAnnotations()[api.AnnotationSyncWave])
		for _, m := range s.deployments[version] {
			if m.wave < wave && !wasHealthy[release{m.name, version}] {
				report(fmt.Errorf("wave %d started with %s before %s, of wave %d, was healthy at version %d", wave, change.Ref, m.name, m.wave, version))
			}
		}
	}
}

func rolledOut(d *appsv1.Deployment) bool {
	status := d.Status
	return status.ObservedGeneration == d.Generation && status.UpdatedReplicas >= *d.Spec.Replicas &&
		status.Replicas == status.UpdatedReplicas && status.AvailableReplicas >= status.UpdatedReplicas
}
