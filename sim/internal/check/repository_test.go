package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

const remote = "https://git.example.com/team/deploy.git"

// files maps paths to their text. An empty text removes the file.
type files map[string]string

// repository is a checkout in a temporary folder.
type repository struct {
	testing.TB
	dir string
	git *git.Repository
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRepository(t testing.TB, url string) repository {
	r := repository{TB: t, dir: t.TempDir()}
	var err error
	r.git, err = git.PlainInitWithOptions(r.dir, &git.PlainInitOptions{InitOptions: git.InitOptions{DefaultBranch: plumbing.Main}})
	must(t, err)
	_, err = r.git.CreateRemote(&gitconfig.RemoteConfig{Name: "origin", URLs: []string{url}})
	must(t, err)
	return r
}

func (r repository) write(all files) {
	for name, text := range all {
		name = filepath.Join(r.dir, name)
		if text == "" {
			must(r, os.Remove(name))
			continue
		}
		must(r, os.MkdirAll(filepath.Dir(name), 0o755))
		must(r, os.WriteFile(name, []byte(text), 0o644))
	}
}

func (r repository) commit(all files) plumbing.Hash {
	r.write(all)
	worktree, err := r.git.Worktree()
	must(r, err)
	must(r, worktree.AddWithOptions(&git.AddOptions{All: true}))
	hash, err := worktree.Commit("Change", &git.CommitOptions{Author: &object.Signature{Name: "Test", When: time.Unix(0, 0)}, AllowEmptyCommits: true})
	must(r, err)
	return hash
}

// try is offline unless the options have a cache folder.
func (r repository) try(options check.Options) (*report.Report, error) {
	if options.Dir = r.dir; options.CacheDir == "" {
		options.CacheDir, options.Offline = r.TempDir(), true
	}
	plan, err := check.Prepare(r.Context(), options)
	if err != nil {
		return nil, err
	}
	return plan.First.Report, nil
}

func (r repository) check(options check.Options) *report.Report {
	r.Helper()
	result, err := r.try(options)
	must(r, err)
	return result
}

// digest has a line for each app, finding, step, restart, dip and assumption.
func digest(result *report.Report) string {
	var out strings.Builder
	for _, app := range result.Apps {
		fmt.Fprintf(&out, "%s: %s\n", strings.TrimSuffix(app.Name+" in "+app.Environment, " in "), app.Verdict)
		for _, f := range app.Findings {
			fmt.Fprintf(&out, "  %s new=%t %s: %s\n", f.Rule, f.New, f.Location(), f.Cause)
		}
		for _, step := range app.Plan {
			fmt.Fprintf(&out, "  %s %d %s %s %s\n%s", step.Phase, step.Wave, step.Action, step.Object, step.Note, step.Diff)
		}
		for _, workload := range app.Restarts {
			fmt.Fprintf(&out, "  restarts %s\n", workload)
		}
		for _, dip := range app.Dips {
			fmt.Fprintf(&out, "  dip %v\n", dip)
		}
	}
	for _, file := range result.Files {
		fmt.Fprintf(&out, "file %s %v checked=%t\n", file.Path, file.Apps, file.Checked)
	}
	impact := result.Impact
	fmt.Fprintf(&out, "added=%v removed=%v changed=%v deleted=%v recreated=%v outages=%v\n",
		impact.AppsAdded, impact.AppsRemoved, impact.AppsChanged, impact.Deleted, impact.Recreated, impact.Outages)
	fmt.Fprintf(&out, "outcome=%s passed=%t\nroots=%v\n%s\n", result.Outcome, result.Passed, result.Roots, strings.Join(result.Assumptions, "\n"))
	return out.String()
}

// expect wants each text in the digest, apart from those that begin with "!", which it wants absent.
func expect(t testing.TB, result *report.Report, wanted ...string) {
	t.Helper()
	got := digest(result)
	for _, text := range wanted {
		if bare, absent := strings.CutPrefix(text, "!"); strings.Contains(got, bare) == absent {
			t.Fatalf("want %q in:\n%s", text, got)
		}
	}
}

const automated = "syncPolicy: {automated: {prune: true, selfHeal: true}, syncOptions: [CreateNamespace=true]}"

// application deploys the folder of its name to the namespace of its name.
func application(name, more string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec:
  project: default
  source: {repoURL: "%[2]s", targetRevision: main, path: %[1]s}
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  %[3]s
`, name, remote, more)
}

// deployment takes more fields for its container, and then for its pod.
func deployment(container, pod string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "web:1", %s}], %s}
`, container, pod)
}

func edit(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
