package sim_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

const scenarioHeader = "apiVersion: gitopsim.dev/v1alpha1\nkind: Scenario\nsteps:\n"

const production = `
{apiVersion: v1, kind: Namespace, metadata: {name: prod}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: prod}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: main, image: "web:1", resources: {requests: {cpu: 0.5}}}
      - {name: proxy, image: "proxy:1"}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: prod}, data: {colour: blue, workers: "4"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: prod}, stringData: {password: open sesame}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: prod}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

// Partial objects and steps for the cluster that startProduction returns.
const (
	webID      = "apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: prod}"
	settingsID = "apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: prod}"
	claimID    = "apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: prod}"
	loginID    = "apiVersion: v1, kind: Secret, metadata: {name: login, namespace: prod}"
	// outage takes the Deployment to no pod, and then back to three.
	outage = `
- scale: {resource: deployment/web, namespace: prod, replicas: 0}
- advance: 1m
- scale: {resource: deployment/web, namespace: prod, replicas: 3}
- advance: 1m`
	widgetCRD = `
- apply: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
      - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
- advance: 10s
- apply: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: big}, size: 9}"`
)

func startProduction(t testing.TB) *sim.Test {
	c := sim.Start(t, sim.Options{})
	c.Apply("---" + production)
	c.Advance(time.Minute)
	return c
}

// playAll plays each key in a copy of the cluster. The value is a part of its error, or "" if it must pass.
func playAll(t *testing.T, cases map[string]string) {
	t.Helper()
	base := startProduction(t)
	for steps, want := range cases {
		err := base.Fork(t).Cluster.Play(t.Context(), steps)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", steps, err, want)
		}
	}
}

func TestEveryAssertionRejectsWhatTheSchemaRulesOut(t *testing.T) {
	t.Parallel()
	const metadata = "metadata: {name: web, namespace: prod}"
	identities := map[string]string{
		"apiVersion: apps/v1, kind: Deploymnet, " + metadata:                   "no kind Deploymnet in apps/v1; did you mean Deployment in apps/v1?",
		"apiVersion: apps/v1, kind: deployment, " + metadata:                   "did you mean Deployment in apps/v1?",
		"apiVersion: v1, kind: Deployment, " + metadata:                        "did you mean Deployment in apps/v1?",
		"apiVersion: apps/v1beta1, kind: Deployment, " + metadata:              "did you mean Deployment in apps/v1?",
		"apiVersion: apps/v1, kind: Gadget, " + metadata:                       "the cluster has no kind Gadget in apps/v1",
		"apiVersion: argoproj.io/v1alpha1, kind: Aplication, " + metadata:      "did you mean Application in argoproj.io/v1alpha1?",
		"apiVersion: argoproj.oi/v1alpha1, kind: Application, " + metadata:     "did you mean Application in argoproj.io/v1alpha1?",
		"apiVersion: argoproj.io/v1, kind: Application, " + metadata:           "did you mean Application in argoproj.io/v1alpha1?",
		"apiVersion: apps/v1, kind: Deployment, metadata: {nmae: web}":         "Deployment has no field metadata.nmae; did you mean name?",
		"apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {x: y}": "AppProject has no field metadata.x",
	}
	const app = "apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}"
	fields := map[string]string{
		webID + ", status: {availableReplica: 0}":              "has no field status.availableReplica; did you mean availableReplicas?",
		webID + ", status: {conditons: null}":                  "did you mean conditions?",
		webID + ", status: {conditions: [{tpye: Available}]}":  "has no field status.conditions.tpye; did you mean type?",
		webID + ", status: {conditions: {contains: [{a: b}]}}": "has no field status.conditions.a",
		webID + ", status: {conditions: {contains: []}}":       "contains needs at least one item",
		webID + ", status: {conditions: {type: Available}}":    "status.conditions is a list",
		webID + ", status: {conditions: [{status: False}]}":    "status.conditions.status is text; put its value in quotes",
		webID + ", status: {conditions: [{status: 'false'}]}":  "only one of True, False, Unknown",
		webID + ", spec: {replicas: '=>1'}":                    "spec.replicas is a number",
		webID + ", spec: {paused: maybe}":                      "spec.paused is true or false",
		loginID + ", stringData: {password: open sesame}":      "stringData is never stored",
		loginID + ", data: {password: open sesame}":            "write its value in base64",
		app + ", status: {health: {status: Degarded}}":         `status.health.status is never "Degarded"`,
		app + ", status: {health: Degraded}":                   "status.health is a map",
		app + ", status: {helth: {status: Degraded}}":          "did you mean health?",
	}
	cases := map[string]string{}
	for _, form := range []string{"- expect: [{%s}]", "- never: [{%s}]", "- always: [{%s}]", "- eventually: {within: 1s, expect: [{%s}]}", "- {expect: [{%s}], fails: ...}"} {
		for _, partials := range []map[string]string{identities, fields} {
			for partial, want := range partials {
				cases[fmt.Sprintf(form, partial)] = want
			}
		}
	}
	for _, form := range []string{"- absent: [{%s}]", "- eventually: {within: 1s, absent: [{%s}]}"} {
		for partial, want := range identities {
			cases[fmt.Sprintf(form, partial)] = want
		}
	}
	cases["- never:\n  - apiVersion: apps/v1\n    kind: Deployment\n    metadata: {}\n    status:\n      redyReplicas: 1"] = "steps:6: "
	cases["- eventually: {within: 1s, absent: [{"+webID+", spec: {replicas: 9}}]}"] = `so it would ignore "spec"`
	cases["- never: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: big}, sise: 9}]"+widgetCRD] = "did you mean size?"
	cases["- never: [{apiVersion: example.com/v1, kind: Widgit, metadata: {name: big}}]"+widgetCRD] = "did you mean Widget in example.com/v1?"
	cases["- never: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: big}, size: '>8'}]"+widgetCRD] = "size was 9"
	cases["- never: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: big}, size: '>9'}]"+widgetCRD] = ""
	playAll(t, cases)
}

func TestASlipInWhichObjectIsMeantFails(t *testing.T) {
	t.Parallel()
	const deployment, pod = "apiVersion: apps/v1, kind: Deployment, metadata: ", "apiVersion: v1, kind: Pod, metadata: "
	cases := map[string]string{
		"- never: [{" + deployment + "{name: wbe, namespace: prod}, spec: {replicas: 9}}]":   "Deployment prod/wbe never existed, so this `never` step checked nothing; did you mean Deployment prod/web?",
		"- never: [{" + deployment + "{name: web}, spec: {replicas: 9}}]":                    "Deployment default/web never existed, so this `never` step checked nothing; did you mean Deployment prod/web?",
		"- never: [{" + deployment + "{name: api, namespace: prod}, spec: {replicas: 9}}]":   "never existed",
		"- never: [{" + pod + "{namespace: prod, labels: {a: b}}, status: {phase: Failed}}]": "Pod with the labels a=b in prod never existed",
		"- never: [{apiVersion: example.com/v1, kind: Widget, metadata: {}, size: 1}]":       "the cluster has no kind Widget",
		"- always: [{" + deployment + "{name: web}}]":                                        "did not exist, which an `always` step forbids; did you mean Deployment prod/web?",
		"- expect: [{" + deployment + "{name: wbe, namespace: prod}}]":                       "was not found; did you mean Deployment prod/web?",
		"- never: [{" + settingsID + ", data: {colur: blue}}]":                               "did you mean colour?",
		"- expect: [{" + settingsID + ", data: {colur: null}}]":                              "did you mean colour?",
		"- always: [{" + settingsID + ", data: {colur: null}}]":                              "did you mean colour?",
		"- never: [{" + webID + ", status: {conditions: [{type: Availabel}]}}]":              "did you mean Available?",
		"- never: [{" + settingsID + ", data: {debug: 'true'}}]":                             "",
	}
	for _, form := range []string{"- absent: [{%s}]", "- never: [{%s}]", "- eventually: {within: 1s, absent: [{%s}]}"} {
		for partial, want := range map[string]string{
			deployment + "{name: wbe, namespace: prod}":                                "did you mean Deployment prod/web?",
			deployment + "{name: web, namespace: prdo}":                                "did you mean Deployment prod/web?",
			deployment + "{name: web}":                                                 "metadata.namespace is left out",
			deployment + "{}":                                                          "metadata.namespace is left out",
			pod + "{labels: {app: web}}":                                               "metadata.namespace is left out",
			pod + "{namespace: prod, labels: {app: wbe}}":                              "did you mean Pod prod/web-",
			pod + "{namespace: prod, labels: {apq: web}}":                              "did you mean Pod prod/web-",
			pod + "{namespace: prod, labels: {app: w...}}":                             "Pod prod/web-",
			pod + "{namespace: prod, name: web-...}":                                   "Pod prod/web-",
			deployment + "{name: web, namespace: ...}":                                 "Deployment prod/web",
			"apiVersion: v1, kind: Namespace, metadata: {name: prod, namespace: prod}": "Namespace prod",

			// These rightly never exist.
			deployment + "{name: api, namespace: prod}":                       "",
			deployment + "{name: web2, namespace: prod}":                      "",
			deployment + "{name: web, namespace: default}":                    "",
			deployment + "{name: web, namespace: staging}":                    "",
			"apiVersion: example.com/v1, kind: Widget, metadata: {name: a}":   "",
			"apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {}":   "",
			"apiVersion: serving.knative.dev/v1, kind: Service, metadata: {}": "",
		} {
			cases[fmt.Sprintf(form, partial)] = want
		}
	}
	// A field of the schema is no typo, even if the object has one that is spelt almost the same.
	cases[fmt.Sprintf("- apply: %q\n", shopApplication)+
		"- expect: [{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, spec: {sources: null}}]"] = ""
	// A name is no typo if a manifest has it, even a later one.
	cases["- absent: [{apiVersion: v1, kind: ConfigMap, metadata: {name: setting, namespace: prod}}]\n"+
		`- commit: {repo: example.com/a, files: {a.yaml: "name: setting"}}`] = ""
	playAll(t, cases)
}

func TestNeverCatchesEveryFormOfTheForbiddenState(t *testing.T) {
	t.Parallel()
	cases := map[string]string{}
	for fields, forbidden := range map[string]bool{
		"spec: {replicas: '>1'}":                                       true,
		"spec: {replicas: '<=5'}":                                      true,
		"spec: {replicas: '< 6'}":                                      true,
		"spec: {replicas: '!=3'}":                                      true,
		"spec: {replicas: '3'}":                                        true,
		"spec: {replicas: '>3'}":                                       false,
		"spec: {paused: false}":                                        true,
		"spec: {paused: 'false'}":                                      true,
		"spec: {paused: true}":                                         false,
		"status: {availableReplicas: 0}":                               true,
		"status: {readyReplicas: '0'}":                                 true,
		"status: {conditions: [{type: Available, status: 'False'}]}":   true,
		"status: {conditions: [{type: Progressing, status: 'False'}]}": false,
		"spec: {template: {spec: {containers: [{image: 'proxy:1'}]}}}": true,
		"spec: {template: {spec: {containers: [{image: 'proxy:2'}]}}}": false,
		"spec: {template: {spec: {containers: [{resources: {requests: {cpu: '0.5'}}}]}}}":  true,
		"spec: {template: {spec: {containers: [{resources: {requests: {cpu: 0.5}}}]}}}":    true,
		"spec: {template: {spec: {containers: [{resources: {requests: {cpu: '>1'}}}]}}}":   false,
		"spec: {template: {spec: {containers: [{securityContext: {privileged: false}}]}}}": true,
	} {
		steps := "- never: [{" + webID + ", " + fields + "}]" + outage
		if cases[steps] = ""; forbidden {
			cases[steps] = "which a `never` step forbids"
		}
	}
	cases["- never: [{"+settingsID+", data: {workers: '>3'}}]"] = `data.workers was "4"`
	cases["- never: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: prod, deletionTimestamp: ...}}]\n"+
		"- delete: {resource: cm/settings, namespace: prod}"] = "metadata.deletionTimestamp was"
	playAll(t, cases)
}

func TestAlways(t *testing.T) {
	t.Parallel()
	const (
		pods     = "- always: [{apiVersion: v1, kind: Pod, metadata: {namespace: prod, labels: {app: web}}, status: {phase: Running}}]"
		scale    = "\n- scale: {resource: deployment/web, namespace: prod, replicas: 2}\n- advance: 1m"
		recreate = "\n- delete: {resource: %s, namespace: prod}\n- advance: 1m\n- apply: %q\n- advance: 1m"
	)
	playAll(t, map[string]string{
		"- always: [{" + webID + ", status: {availableReplicas: '>=2'}}]" + scale:                   "",
		"- always: [{" + webID + ", status: {availableReplicas: '>=2'}}]" + outage:                  "did not match an `always` step:\n  status.availableReplicas: want >= 2, got nothing",
		"- always: [{" + webID + ", spec: {replicas: 2}}]" + scale:                                  "spec.replicas: want 2, got 3",
		"- always: [{" + claimID + "}]" + outage:                                                    "",
		pods + scale:                                                                                "",
		pods + outage:                                                                               "it was deleted",
		"- always: [{" + claimID + "}]" + fmt.Sprintf(recreate, "pvc/data", "---"+production):       "steps:1: PersistentVolumeClaim prod/data: at 1m0s it was deleted, which an `always` step forbids",
		"- always: [{" + settingsID + "}]" + fmt.Sprintf(recreate, "cm/settings", "---"+production): "it was deleted",
	})
}

func TestExpectNamesEachMismatch(t *testing.T) {
	t.Parallel()
	cases := map[string]string{}
	for fields, want := range map[string]string{
		"spec: {replicas: 7, paused: true}":                                      "Deployment prod/web does not match:\n  spec.paused: want true, got nothing\n  spec.replicas: want 7, got 3\n",
		"status: {conditions: [{type: Available}]}":                              "status.conditions: want 1 item, got 2",
		"status: {conditions: {contains: [{type: Available}]}}":                  "",
		"status: {conditions: {contains: {type: Available, status: 'True'}}}":    "",
		"status: {conditions: {contains: [{type: Available, status: 'False'}]}}": `status.conditions[type=Available].status: want "False", got "True"`,
		"status: {conditions: {contains: [{type: ReplicaFailure}]}}":             `status.conditions: want an item {"type":"ReplicaFailure"}, got none`,
		"status: {unavailableReplicas: 0}":                                       "",
		"spec: {template: {spec: {automountServiceAccountToken: false}}}":        "automountServiceAccountToken: want false, got nothing",
	} {
		cases["- expect: [{"+webID+", "+fields+"}]"] = want
	}
	cases["- expect: [{"+settingsID+", data: {debug: 'false'}}]"] = `data.debug: want "false", got nothing`
	playAll(t, cases)
}

// writeFiles writes files into a new folder, and returns the folder.
func writeFiles(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func TestACommitThatNoAppReadsFails(t *testing.T) {
	t.Parallel()
	const (
		start = scenarioHeader + "- commit: {repo: '" + shopRepo + "', files: {README: hello}}\n- apply: {file: app.yaml}\n"
		end   = "- advance: 10s\n- absent: [{apiVersion: v1, kind: Secret, metadata: {name: leaked}}]\n"
	)
	for commit, want := range map[string]string{
		"repo: https://git.example.com/shpo.git":               "main.yaml:6: no app reads the repository https://git.example.com/shpo.git, so this commit tests nothing; did you mean git.example.com/shop?",
		"repo: https://elsewhere.test/a.git":                   "give its commit step unread: true",
		"repo: https://git.example.com/shpo.git, unread: true": "",
		"repo: 'git@git.example.com:shop'":                     "",
	} {
		dir := writeFiles(t, map[string]string{"app.yaml": shopApplication, "main.yaml": start + "- commit: {" + commit + ", files: {a: b}}\n" + end})
		result, err := load(t, dir)[0].Run(t.Context(), sim.Options{})
		must(t, err)
		if result.Passed != (want == "") || !strings.Contains(result.Failure, want) {
			t.Errorf("%s:\ngot  %s\nwant %s", commit, result.Failure, want)
		}
	}
}

// recordingTB collects the failures of a test that is meant to fail.
type recordingTB struct {
	*testing.T
	failures []string
	cleanups []func()
}

func (r *recordingTB) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }

func (r *recordingTB) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recordingTB) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func TestAssertionsFromGo(t *testing.T) {
	t.Parallel()
	base := startProduction(t)
	for _, test := range []struct {
		want string
		run  func(c *sim.Test)
	}{
		{"", func(c *sim.Test) {
			c.Always("prod", "pvc/data", "")
			c.Never("prod", "secret/leaked", "")
			c.Never("prod", "deployment/web", "status: {availableReplicas: 0}")
			c.Play("- scale: {resource: deployment/web, namespace: prod, replicas: 5}")
			c.Eventually(time.Minute, "prod", "deployment/web", "status: {readyReplicas: '>4', conditions: {contains: [{type: Available}]}}")
			c.Absent("prod", "deployment/api")
		}},
		{"Never: Deployment prod/web: at 1m0s status.availableReplicas was not set", func(c *sim.Test) {
			c.Never("prod", "deployment/web", "status: {availableReplicas: 0}")
			c.Play(outage)
		}},
		{"which a `never` step forbids", func(c *sim.Test) {
			c.Play("- never: [{" + webID + ", spec: {replicas: 0}}]")
			must(t, c.Cluster.Play(t.Context(), outage))
		}},
		{"it was deleted", func(c *sim.Test) {
			c.Always("prod", "pvc/data", "")
			c.Play("- delete: {resource: pvc/data, namespace: prod}")
		}},
		{"never existed", func(c *sim.Test) { c.Never("prod", "deployment/wbe", "spec: {replicas: 0}") }},
		{"metadata.namespace is left out", func(c *sim.Test) { c.Absent("", "deployment/web") }},
		{"Deployment prod/web exists", func(c *sim.Test) { c.Absent("prod", "deployment/web") }},
		{"spec.replicas: want 7, got 3", func(c *sim.Test) { c.Expect("prod", "deployment/web", "spec: {replicas: 7}") }},
		{"did you mean paused?", func(c *sim.Test) { c.Expect("prod", "deployment/web", "spec: {pasued: false}") }},
		{`the fields name "api"`, func(c *sim.Test) { c.Expect("prod", "deployment/web", "metadata: {name: api}") }},
		{"the expectation is empty", func(c *sim.Test) { c.Expect("prod", "deployment/web", "") }},
		{"after 1s, Deployment prod/web does not match", func(c *sim.Test) { c.Eventually(time.Second, "prod", "deployment/web", "spec: {replicas: 7}") }},
		{"no app reads the repository", func(c *sim.Test) {
			c.Commit(shopRepo, sim.Files{"a": "b"})
			c.Absent("prod", "deployment/api")
		}},
	} {
		recorded := &recordingTB{T: t}
		test.run(base.Fork(recorded))
		for _, cleanup := range recorded.cleanups {
			cleanup()
		}
		if got := strings.Join(recorded.failures, "\n"); len(recorded.failures) != min(len(test.want), 1) || !strings.Contains(got, test.want) {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}

func TestALabWhoseCheckIsVacuousIsNotSolved(t *testing.T) {
	t.Parallel()
	loadLab := func(solved string) (*sim.Lab, error) {
		return sim.LoadLab(writeFiles(t, map[string]string{
			"task.txt": "Delete web.", "prod.yaml": "---" + production,
			"scene.yaml": scenarioHeader + "- apply: {file: prod.yaml}", "solved.yaml": scenarioHeader + solved,
		}))
	}
	if _, err := loadLab("- advance: 1m"); err == nil || !strings.Contains(err.Error(), "checks nothing") {
		t.Errorf("a check without assertions: got %v", err)
	}
	for partial, want := range map[string]string{
		"kind: Deploymnet, metadata: {name: web, namespace: prod}": "did you mean Deployment",
		"kind: Deployment, metadata: {name: web}":                  "metadata.namespace is left out",
	} {
		lab, err := loadLab("- absent: [{apiVersion: apps/v1, " + partial + "}]")
		must(t, err)
		c := sim.Start(t, sim.Options{}).Cluster
		must(t, c.SetScene(t.Context(), lab))
		if err := c.VerifyLab(t.Context()); err == nil || errors.Is(err, sim.ErrUnsolved) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", partial, err)
		}
	}
}

func TestUpdateKeepsMatchersAndLeavesMistakesAlone(t *testing.T) {
	t.Parallel()
	update := func(fields string) (string, error) {
		file := filepath.Join(writeFiles(t, map[string]string{
			"prod.yaml": "---" + production, "main.yaml": scenarioHeader + "- apply: {file: prod.yaml}\n- expect: [{" + webID + ", " + fields + "}]\n",
		}), "main.yaml")
		_, err := load(t, file)[0].Update(t.Context(), sim.Options{})
		text, _ := os.ReadFile(file)
		return string(text), err
	}
	text, err := update("spec: {template: {spec: {containers: {contains: [{name: proxy, image: old}]}}}}")
	if err != nil || !strings.Contains(text, "contains:") || !strings.Contains(text, "proxy:1") || strings.Contains(text, "web:1") {
		t.Errorf("got %v and\n%s", err, text)
	}
	if text, err := update("spec: {replica: 3}"); err == nil || !strings.Contains(text, "replica: 3") {
		t.Errorf("got %v and\n%s", err, text)
	}
}
