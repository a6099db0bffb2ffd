package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
)

// recordedCase is what becomes of a recording when its commits and what it applies are a repository.
type recordedCase struct {
	// changes is how many of the commits that follow the first apply make up the change; 0 checks without a base.
	changes int
	want    []string
}

func fault(changes int, want ...string) recordedCase {
	return recordedCase{changes, append(want, "outcome=fail")}
}

func sound(changes int, want ...string) recordedCase {
	return recordedCase{changes, append(want, "outcome=pass", "!: unknown")}
}

// recordedCases has the recordings that make sense as a repository. The others depend on what a person does to
// the cluster.
func recordedCases() map[string]recordedCase {
	cases := map[string]recordedCase{
		"admission-policy":            fault(0, ": refused", "ValidatingAdmissionPolicy"),
		"allow-empty":                 fault(1, ": drifts", "wipe out all resources"),
		"annotation-too-long":         fault(0, ": refused", "Too long"),
		"app-of-apps":                 fault(0, "app-of-apps: converges", "app-of-apps-frontend: invalid"),
		"app-wide-options":            fault(1, ": drifts", "is not pruned"),
		"bad-path":                    fault(0, ": invalid", "app path does not exist"),
		"bad-revision":                fault(0, ": invalid", "unable to resolve"),
		"broken-yaml":                 fault(1, ": invalid", "render new=true app/", "!prune"),
		"budget-both-limits":          fault(0, ": refused", "PodDisruptionBudget"),
		"child-empty-lists":           fault(0, ": drifts", "spec.ignoreDifferences"),
		"child-kustomize-switches":    fault(0, ": drifts", "spec.source.kustomize"),
		"child-renamed":               sound(1),
		"claim-deadlock":              fault(0, ": stalls", "app/data-persistentvolumeclaim.yaml:1: wave -1 waits for PersistentVolumeClaim data, which binds only when Deployment web in wave 0 mounts it"),
		"claim-smaller-in-git":        fault(1, ": refused", "PersistentVolumeClaim data cannot be compared"),
		"crd-new-version":             sound(1),
		"crd-stored-version":          fault(1, ": refused", "status.storedVersions"),
		"crd-with-object":             fault(1, ": refused", "is invalid"),
		"create-namespace":            fault(0, ": refused", "not found"),
		"cron-renamed-too-long":       fault(1, ": refused", "metadata.name"),
		"custom-health":               sound(0, "assumed healthy, because nothing gives them a status here: Widget."),
		"default-retries":             fault(0, ": refused"),
		"defaults-in-a-list":          fault(0, "defaults-in-a-list-server: drifts", "spec.backends[0].weight"),
		"drift-stays":                 sound(1),
		"empty-health-holds-wave":     sound(0, "assumed healthy, because nothing gives them a status here: Widget."),
		"env-number":                  fault(0, ": refused", "cannot unmarshal number"),
		"exported-manifest":           fault(1, ": refused", "the object has been modified"),
		"fix-is-blocked":              fault(0, ": degraded", "exits with code"),
		"generate-paths":              sound(1, "it reads base/settings.yaml, which its manifest-generate-paths leave out"),
		"helm-random":                 fault(0, ": drifts", "differently at each render, in data."),
		"hook-conversion":             sound(1),
		"hook-fails":                  fault(0, ": degraded", "the PreSync hook Job"),
		"hook-foreign-finalizer":      fault(1, ": stalls", "held by the finalizer"),
		"hook-lacks-account":          fault(0, ": stalls", "the PreSync phase waits for Job", "it needs ServiceAccount", "which comes only in wave 0"),
		"hook-reruns":                 sound(1),
		"hpa-fight":                   fault(0, ": fights", "selfHeal and HorizontalPodAutoscaler web fight over Deployment web", "spec.replicas"),
		"hpa-metric-order":            sound(1),
		"immutable-by-rule":           fault(1, ": refused", "size is fixed"),
		"immutable-job":               fault(1, ": refused", "field is immutable"),
		"immutable-selector":          fault(1, ": refused", "app/web-deployment.yaml:9: ", "spec.selector", "field is immutable", "not applied Deployment"),
		"job-ttl":                     fault(0, ": drifts", "ttl-after-finished-controller"),
		"kustomize":                   sound(1, "create ConfigMap", "restarts Deployment"),
		"kustomize-labels":            fault(0, ": invalid", "label team already in kustomization file"),
		"label-tracking":              fault(0, ": drifts", "ConfigMap impostor is no longer in git"),
		"missing-crd":                 sound(0, "the CRD of VaultSecret"),
		"missing-names":               fault(0, "cannot use generate name with apply", "Kind=ConfigMap is missing"),
		"namespace-leaves-git":        sound(1),
		"no-prune":                    fault(1, ": drifts", "is no longer in git, and is not pruned", "0 not pruned "),
		"polling":                     sound(1, " update "),
		"pre-delete-no-namespace":     fault(0, ": refused", "not found"),
		"project-fence":               fault(0, ": converges", "is not permitted in project", "do not match any of the allowed destinations", "which does not exist"),
		"project-kinds":               fault(0, ": refused", "is not permitted in project"),
		"prune":                       sound(1, " prune "),
		"prune-confirm":               fault(1, ": stalls", "waits for a person to confirm"),
		"prune-last":                  sound(1, " prune "),
		"prune-waves":                 fault(1, ": stalls", "held by the finalizer"),
		"quota":                       fault(0, ": degraded", "exceeded quota"),
		"quota-stops-surge":           fault(1, ": degraded", "exceeded quota"),
		"recurse-hides-kustomization": fault(1, ": refused", "could not find kustomize.config.k8s.io/Kustomization"),
		"ref-other-revision":          fault(0, "cannot reference a different revision", "not one of the available sources"),
		"ref-with-path":               fault(0, ": invalid", "values.yaml"),
		"refused-apply":               fault(1, ": refused", "is invalid"),
		"repeated-resource":           sound(0, "appeared 2 times"),
		"replace-empty-cluster-ip":    sound(1),
		"replace-with-hooks":          sound(1),
		"replicas-removed":            sound(1, "dip {Deployment replicas-removed/web 5 1 1}"),
		"respect-ignored-images":      fault(1, ": refused", "image: Required value"),
		"retry-backoff":               fault(0, ": refused"),
		"retry-takes-fix":             fault(0, ": refused", "must be between 1 and 65535"),
		"role-binding-changes":        sound(1),
		"rollout-anti-affinity":       {1, []string{": unknown", "anti-affinity", "outcome=incomplete"}},
		"rollout-stalls":              fault(1, ": degraded", "cannot be pulled"),
		"same-port-twice":             fault(1, "Service client ends without the port 53/UDP", "!Service server ends without"),
		"server-diff-immutable":       fault(1, ": refused", "ConfigMap settings cannot be compared"),
		"server-diff-new-field":       fault(1, ": refused", "Widget w cannot be compared"),
		"server-diff-selector":        fault(1, ": refused", "Deployment web cannot be compared"),
		"service-second-port":         fault(1, ": refused", "spec.ports[0].name"),
		"set-duplicate-names":         fault(0, ": invalid", "duplicate name"),
		"set-values-of-two-types":     fault(0, "-matrix: invalid", "-merge: invalid", "controller panics"),
		"shared-resource":             sound(0),
		"sources-override":            sound(0, "appeared 2 times"),
		"ssa-opt-out":                 sound(1),
		"stateful-claim-leaves-git":   sound(1),
		"stray-json":                  fault(0, ": invalid", ".json"),
		"string-data-key":             sound(1, "(hidden)"),
		"succeeded-but-degraded":      fault(0, ": degraded"),
		"suspended":                   sound(0, "is suspended"),
		"sync-window":                 fault(0, ": stalls", "denies every sync"),
		"unknown-field":               fault(0, ": drifts", "its kind has no field spec.template.spec.containers[0].imagePullPolcy"),
		"unknown-field-ssa":           fault(0, ": refused", "field not declared in schema"),
		"unrelated-commit-heals":      sound(1),
		"wave-deadline":               fault(0, ": degraded", "the sync fails in wave"),
		"window-manual-sync":          fault(0, ": stalls", "denies every sync"),
	}
	for _, name := range []string{
		"added-field", "capabilities-watchable", "cascade", "directory-filters", "duplicate-port", "equal-spellings",
		"external-urls", "file-forms", "first-sync", "helm-null-values", "helm-values", "hook-account-stays", "hook-policies",
		"hooks", "hpa-follows-load", "ignore-by-selection", "ignore-differences", "jsonnet", "manual-sync", "multi-source",
		"null-metadata", "ordered-children", "other-kinds", "post-delete", "pre-delete-account", "respect-ignored",
		"revisions", "self-heal", "self-managed-cascade", "server-side-apply", "set-dependent-matrix", "set-list",
		"set-matrix", "set-rolling", "set-template-patch", "stateful-order", "stuck-finalizer", "waves",
	} {
		cases[name] = sound(0)
	}
	return cases
}

func TestRecordedCasesAsRepositories(t *testing.T) {
	for name, c := range recordedCases() {
		file := filepath.Join("../../../fixtures/recorded", name+".yaml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			must(t, err)
			s, err := scenario.Parse(file, text)
			must(t, err)
			r, options := asRepository(t, s, c.changes)
			expect(t, r.check(options), c.want...)
		})
	}
}

// asRepository commits all that precedes the first Application as the base, with what is applied as its root.
func asRepository(t *testing.T, s *scenario.Scenario, changes int) (repository, check.Options) {
	repositories := map[string]repository{}
	options, root, deployed := check.Options{Repos: map[string]string{}}, "", false
	var own repository
	for _, step := range s.Steps {
		switch {
		case step.Commit != nil && (!deployed || changes > 0):
			r, known := repositories[step.Commit.Repo]
			if !known {
				r = newRepository(t, step.Commit.Repo)
				repositories[step.Commit.Repo], options.Repos[step.Commit.Repo] = r, r.dir
			}
			if own.git == nil {
				own = r
			}
			if deployed {
				options.Base, changes = "HEAD", changes-1
				r.write(filesOf(step.Commit.Files))
			} else {
				r.replay(step.Commit)
			}
		case deployed:
		case step.Patch != nil: // only argocd-cm is patched before anything is deployed
			data, err := yaml.Marshal(step.Patch.Merge.Data)
			must(t, err)
			root += fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: argocd}\n%s", data)
		case step.Apply != nil:
			root += "---\n" + string(*step.Apply)
			if deployed = strings.Contains(root, "kind: Application"); deployed {
				own.commit(files{"by-hand.yaml": root})
			}
		}
	}
	return own, options
}

func filesOf(texts map[string]*string) files {
	all := files{}
	for name, text := range texts {
		if all[name] = ""; text != nil {
			all[name] = *text + "\n"
		}
	}
	return all
}

func (r repository) replay(commit *scenario.Commit) {
	hash := r.commit(filesOf(commit.Files))
	if commit.Tag != "" {
		_, err := r.git.CreateTag(commit.Tag, hash, nil)
		must(r, err)
	}
	if commit.Branch != "" {
		must(r, r.git.Storer.SetReference(plumbing.NewHashReference(plumbing.NewBranchReferenceName(commit.Branch), hash)))
	}
}
