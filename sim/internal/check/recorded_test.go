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

// recordedCases has those that are not simply sound.
func recordedCases() map[string]recordedCase {
	return map[string]recordedCase{
		"admission-policy":       fault(0, ": refused", "ValidatingAdmissionPolicy"),
		"allow-empty":            fault(1, ": drifts", "wipe out all resources"),
		"annotation-too-long":    fault(0, ": refused", "Too long"),
		"app-of-apps":            fault(0, "app-of-apps: converges", "app-of-apps-frontend: invalid"),
		"bad-path":               fault(0, ": invalid", "app path does not exist"),
		"bad-revision":           fault(0, ": invalid", "unable to resolve"),
		"broken-yaml":            fault(1, ": invalid", "render new=true app/", "!prune"),
		"claim-deadlock":         fault(0, ": stalls", "app/data-persistentvolumeclaim.yaml:1: wave -1 waits for PersistentVolumeClaim data, which binds only when Deployment web in wave 0 mounts it"),
		"crd-with-object":        fault(1, ": refused", "is invalid"),
		"create-namespace":       fault(0, ": refused", "not found"),
		"custom-health":          {0, []string{": unknown", "whose operator does not run here", "outcome=incomplete"}},
		"default-retries":        fault(0, ": refused"),
		"drift-stays":            sound(1),
		"env-number":             fault(0, ": refused", "cannot unmarshal number"),
		"fix-is-blocked":         fault(0, ": degraded", "exits with code"),
		"helm-random":            fault(0, ": drifts", "differently at each render, in data."),
		"hook-fails":             fault(0, ": degraded", "the PreSync hook Job"),
		"hook-lacks-account":     fault(0, ": stalls", "the PreSync phase waits for Job", "it needs ServiceAccount", "which comes only in wave 0"),
		"hook-reruns":            sound(1),
		"hpa-fight":              fault(0, ": fights", "selfHeal and HorizontalPodAutoscaler web fight over Deployment web", "spec.replicas"),
		"immutable-job":          fault(1, ": refused", "field is immutable"),
		"immutable-selector":     fault(1, ": refused", "app/web-deployment.yaml:9: ", "spec.selector", "field is immutable", "not applied Deployment"),
		"job-ttl":                fault(0, ": drifts", "ttl-after-finished-controller"),
		"kustomize":              sound(1, "create ConfigMap", "restarts Deployment"),
		"missing-crd":            sound(0, "the CRD of VaultSecret"),
		"label-tracking":         fault(0, ": drifts", "ConfigMap impostor is no longer in git"),
		"no-prune":               fault(1, ": drifts", "is no longer in git, and is not pruned", "0 not pruned "),
		"polling":                sound(1, " update "),
		"project-fence":          fault(0, ": converges", "is not permitted in project", "do not match any of the allowed destinations", "which does not exist"),
		"project-kinds":          fault(0, ": refused", "is not permitted in project"),
		"prune":                  sound(1, " prune "),
		"prune-confirm":          fault(1, ": stalls", "waits for a person to confirm"),
		"prune-last":             sound(1, " prune "),
		"quota":                  fault(0, ": degraded", "exceeded quota"),
		"refused-apply":          fault(1, ": refused", "is invalid"),
		"repeated-resource":      sound(0, "appeared 2 times"),
		"replicas-removed":       sound(1, "dip {Deployment replicas-removed/web 5 1 1}"),
		"retry-backoff":          fault(0, ": refused"),
		"rollout-stalls":         fault(1, ": degraded", "cannot be pulled"),
		"shared-resource":        sound(0),
		"stray-json":             fault(0, ": invalid", ".json"),
		"string-data-key":        sound(1, "(hidden)"),
		"succeeded-but-degraded": fault(0, ": degraded"),
		"suspended":              sound(0, "is suspended"),
		"sync-window":            fault(0, ": stalls", "denies every sync"),
		"unknown-field":          fault(0, ": drifts", "its kind has no field spec.template.spec.containers[0].imagePullPolcy"),
		"unknown-field-ssa":      fault(0, ": refused", "field not declared in schema"),
		"wave-deadline":          fault(0, ": degraded", "the sync fails in wave"),
	}
}

func TestRecordedCasesAsRepositories(t *testing.T) {
	names, err := filepath.Glob("../../../fixtures/recorded/*.yaml")
	if err != nil || len(names) == 0 {
		t.Fatal("no recordings:", err)
	}
	for _, file := range names {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			must(t, err)
			s, err := scenario.Parse(file, text)
			must(t, err)
			c, listed := recordedCases()[name]
			if !listed {
				c = sound(0)
			}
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
