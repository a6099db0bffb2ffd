//go:build conformance

package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// These tests run the steps of action.yml, and the GitLab recipe, against a stand-in for GitHub on loopback.

func TestActionConformance(t *testing.T) {
	job := newActionJob(t)
	// The first page of comments is full, and a stranger has copied the action's marker into each.
	for range 100 {
		job.github.add("User", "<!-- gitopsim check Y2hlY2svLg== -->")
	}
	ownComment := func(want string) {
		t.Helper()
		if own := job.github.comments[100:]; len(own) != 1 || !strings.Contains(own[0].Body, want) {
			t.Fatalf("want one comment with %q, got %+v", want, own)
		}
	}

	job.push("-1")
	run := job.run(map[string]string{"args": "--offline --app '*'"})
	run.expect(t, 1, "::error file=web.yaml")
	ownComment(job.github.comments[0].Body + "\n### gitopsim check: FAIL")
	if !strings.Contains(run.summary, "### gitopsim check: FAIL") || run.outputs["outcome"] != "fail" {
		t.Errorf("the summary is %q and the outputs are %v", run.summary, run.outputs)
	}
	if sarif, _ := os.ReadFile(run.outputs["sarif"]); !strings.Contains(string(sarif), `"ruleId": "apply"`) {
		t.Errorf("the SARIF report is %s", sarif)
	}

	// A commit that lands on the base branch meanwhile is not part of the change.
	job.push("2")
	job.shell(`git checkout -q main; echo '{apiVersion: v1, kind: Namespace, metadata: {name: data}}' > data.yaml
		git add .; git commit -qm Data; git push -q origin main; git checkout -q change`)
	job.run(map[string]string{"version": "v1.2.0"}).expect(t, 0, "PASS")
	ownComment("gitopsim check: PASS")

	job.run(map[string]string{"sha256": strings.Repeat("0", 64)}).expect(t, 2, "the checksum of gitopsim_v1.2.0_linux_amd64.tar.gz is")
	ownComment("could not run")
	job.run(map[string]string{"version": "v9.9.9"}).expect(t, 2, "is the version v9.9.9 released?")

	job.github.readOnly = true
	job.run(nil).expect(t, 0, "cannot write the comment")

	job.shell("git checkout -q main")
	job.run(nil).expect(t, 2, "the checkout lacks the pull request's commit")

	job.github.archive = append(job.github.archive, 0)
	job.run(nil).expect(t, 2, "the checksum of")
}

func TestGitLabRecipeConformance(t *testing.T) {
	page, err := os.ReadFile(moduleRoot + "/docs/ci.md")
	noError(t, err)
	var recipe map[string]struct {
		Before []string `yaml:"before_script"`
		Script []string
	}
	noError(t, yaml.Unmarshal(regexp.MustCompile("(?s)```yaml\n(gitopsim:.*?)```").FindSubmatch(page)[1], &recipe))

	job := newActionJob(t)
	job.push("-1")
	job.env = append(job.env, "RELEASE="+job.github.url+"/releases/latest/download", "CI_PROJECT_DIR="+job.checkout, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main")
	output, status := job.bash(strings.Join(append(recipe["gitopsim"].Before, recipe["gitopsim"].Script...), "\n"))
	actionRun{log: output, status: status}.expect(t, 1, "FAIL: 1 new problem")
	job.shell("grep -q '<failure' gitopsim.xml")
}

// actionJob is a job's runner, with a checkout of the pull request's branch.
type actionJob struct {
	t        *testing.T
	github   *fakeGitHub
	checkout string
	env      []string
	head     string
}

func newActionJob(t *testing.T) *actionJob {
	program, err := exec.LookPath("gitopsim")
	noError(t, err)
	home := t.TempDir()
	// The program is taken off the PATH, so that only the one in the archive can be found.
	job := &actionJob{t: t, checkout: home, env: []string{
		"PATH=" + strings.TrimPrefix(os.Getenv("PATH"), filepath.Dir(program)+":"), "HOME=" + home, "TMPDIR=" + home,
	}}
	job.shell(`mkdir gitopsim_v1.2.0_linux_amd64; ln -s ` + program + ` gitopsim_v1.2.0_linux_amd64/gitopsim
		tar -czf archive gitopsim_v1.2.0_linux_amd64
		git config --global user.name Test; git config --global user.email test@example.com
		git init -q --bare -b main origin; git init -q -b main checkout; git -C checkout remote add origin ../origin`)
	archive, err := os.ReadFile(filepath.Join(home, "archive"))
	noError(t, err)
	job.github, job.checkout = startFakeGitHub(t, archive), filepath.Join(home, "checkout")
	job.push("1")
	job.shell("git push -q origin main; git checkout -qb change")
	return job
}

// push commits a Deployment with that many replicas.
func (j *actionJob) push(replicas string) {
	j.head = j.shell(`echo '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: ` + replicas + `,
		selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}' > web.yaml
		git add .; git commit -qm Web; git rev-parse HEAD`)
}

func (j *actionJob) bash(script string, env ...string) (output string, status int) {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = j.checkout, append(append([]string{}, j.env...), env...)
	text, _ := cmd.CombinedOutput()
	return strings.TrimSpace(string(text)), cmd.ProcessState.ExitCode()
}

func (j *actionJob) shell(script string) string {
	j.t.Helper()
	output, status := j.bash(script)
	if status != 0 {
		j.t.Fatalf("%s\n%s", script, output)
	}
	return output
}

type actionRun struct {
	log, summary string
	status       int
	outputs      map[string]string
}

func (r actionRun) expect(t *testing.T, status int, text string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.log, text) {
		t.Fatalf("want status %d and %q, got status %d and:\n%s", status, text, r.status, r.log)
	}
}

// run runs the action's steps as a runner would. After a failure, only the steps that have a condition run.
func (j *actionJob) run(inputs map[string]string) (run actionRun) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				If, Run string
				Env     map[string]string
			}
		}
	}
	root, err := filepath.Abs(moduleRoot)
	noError(j.t, err)
	text, err := os.ReadFile(filepath.Join(root, "action.yml"))
	noError(j.t, err)
	noError(j.t, yaml.Unmarshal(text, &action))

	given := map[string]string{"releases-url": j.github.url + "/releases", "token": "job-token"}
	maps.Copy(given, inputs)
	temp := j.t.TempDir()
	read := func(name string) string { text, _ := os.ReadFile(filepath.Join(temp, name)); return string(text) }
	event := fmt.Sprintf(`{"pull_request": {"number": 7, "base": {"ref": "main"}, "head": {"sha": %q}}}`, j.head)
	noError(j.t, os.WriteFile(filepath.Join(temp, "event"), []byte(event), 0o600))
	run.outputs = map[string]string{}
	for _, step := range action.Runs.Steps {
		if run.status != 0 && step.If == "" {
			continue
		}
		env := []string{
			"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP=" + temp, "GITHUB_ACTION_PATH=" + root, "GITHUB_JOB=check", "GITHUB_RUN_ID=1",
			"GITHUB_API_URL=" + j.github.url, "GITHUB_SERVER_URL=" + j.github.url, "GITHUB_REPOSITORY=ops/shop", "GITHUB_EVENT_PATH=" + temp + "/event",
			"GITHUB_PATH=" + temp + "/path", "GITHUB_OUTPUT=" + temp + "/output", "GITHUB_STEP_SUMMARY=" + temp + "/summary",
		}
		for name, expression := range step.Env {
			expression = strings.Trim(expression, "${} ")
			value := run.outputs[strings.TrimPrefix(expression, "steps.check.outputs.")]
			if input, ok := strings.CutPrefix(expression, "inputs."); ok {
				value = cmp.Or(given[input], action.Inputs[input].Default)
			}
			env = append(env, name+"="+value)
		}
		output, status := j.bash("PATH=$PATH:"+strings.TrimSpace(read("path"))+"\n"+step.Run, env...)
		run.log, run.status = run.log+output+"\n", cmp.Or(run.status, status)
		for line := range strings.Lines(read("output")) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			run.outputs[name] = value
		}
	}
	run.summary = read("summary")
	return run
}

// fakeGitHub serves the release v1.2.0, and the comments of the pull request ops/shop#7.
type fakeGitHub struct {
	url      string
	archive  []byte
	comments []issueComment
	readOnly bool
}

type issueComment struct {
	ID   int               `json:"id"`
	User map[string]string `json:"user"`
	Body string            `json:"body"`
}

func (g *fakeGitHub) add(userType, body string) {
	g.comments = append(g.comments, issueComment{len(g.comments), map[string]string{"type": userType}, body})
}

func startFakeGitHub(t *testing.T, archive []byte) *fakeGitHub {
	const name = "gitopsim_v1.2.0_linux_amd64.tar.gz"
	g, mux := &fakeGitHub{archive: archive}, http.NewServeMux()
	mux.HandleFunc("GET /releases/latest/download/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/releases/download/v1.2.0/"+r.PathValue("file"), http.StatusFound)
	})
	mux.HandleFunc("GET /releases/download/v1.2.0/checksums.txt", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "%x  gitopsim_v1.2.0_darwin_arm64.tar.gz\n%x  %s\n", sha256.Sum256(nil), sha256.Sum256(archive), name)
	})
	mux.HandleFunc("GET /releases/download/v1.2.0/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(g.archive) })
	mux.HandleFunc("GET /repos/ops/shop/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		_ = writeJSON(w, g.comments[min(100*(page-1), len(g.comments)):min(100*page, len(g.comments))])
	})
	write := func(w http.ResponseWriter, r *http.Request) {
		var comment issueComment
		if g.readOnly || r.Header.Get("Authorization") != "Bearer job-token" || json.NewDecoder(r.Body).Decode(&comment) != nil {
			w.WriteHeader(http.StatusForbidden)
		} else if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
			g.comments[id].Body = comment.Body
		} else {
			g.add("Bot", comment.Body)
		}
	}
	mux.HandleFunc("POST /repos/ops/shop/issues/7/comments", write)
	mux.HandleFunc("PATCH /repos/ops/shop/issues/comments/{id}", write)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}
