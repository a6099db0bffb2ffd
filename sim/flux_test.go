package sim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/gitopsim/gitopsim/sim"
)

const (
	fluxRepo   = "https://git.example.com/fleet.git"
	fluxSource = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet}, spec: {interval: 1m, url: "` + fluxRepo + `", ref: {branch: main}}}`
	// stuckPods keeps the pods of the image "stuck" from ever being ready.
	stuckPods = `{apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: stuck}, spec: {image: stuck, neverReady: true}}`
	isReady   = `status: {conditions: {contains: [{type: Ready, status: "True"}]}}`
)

func kustomization(name, more string) string {
	return fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s},
spec: {interval: 10m, prune: true, targetNamespace: default, sourceRef: {kind: GitRepository, name: fleet}, %s}}`, name, more)
}

func helmRelease(name, more string) string {
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s},
spec: {interval: 10m, chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: fleet}}}, %s}}`, name, more)
}

func deployment(name, image string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
spec:
  replicas: 1
  selector:
    matchLabels:
      app: %[1]s
  template:
    metadata:
      labels:
        app: %[1]s
    spec:
      containers:
      - name: main
        image: %[2]s
`, name, image)
}

// startFlux returns a cluster with Flux, a source, and the given objects. No time has passed.
func startFlux(t *testing.T, options sim.Options, objects ...string) *sim.Test {
	options.With = []string{"flux"}
	c := sim.Start(t, options)
	c.Commit(fluxRepo, sim.Files{
		"web/web.yaml": deployment("web", "web:1"), "stuck/stuck.yaml": deployment("stuck", "stuck"),
		"chart/Chart.yaml":         "{apiVersion: v2, name: shop, version: 1.0.0}",
		"chart/values.yaml":        "image: web:1",
		"chart/templates/web.yaml": deployment("{{ .Release.Name }}", "{{ .Values.image }}"),
	})
	for _, object := range append([]string{stuckPods, fluxSource}, objects...) {
		c.Apply(object)
	}
	return c
}

func appStates(t *testing.T, c *sim.Test) map[string]string {
	apps, err := c.Cluster.ToolAPI().Apps()
	must(t, err)
	states := map[string]string{}
	for _, app := range apps {
		states[app.Ref.Name] = string(app.Status.State)
		if app.Failure != nil {
			states[app.Ref.Name] += "/" + string(app.Failure.Reason)
		}
	}
	return states
}

func TestFluxSettlesWhateverFails(t *testing.T) {
	for want, app := range map[string]string{
		"Ready: a short interval":                 strings.Replace(kustomization("app", "path: web, wait: true"), "10m", "30s", 1),
		"Suspended":                               kustomization("app", "path: web, suspend: true"),
		"NotReady: a cycle":                       kustomization("app", "path: web, dependsOn: [{name: app}]"),
		"NotReady/SourceFailed: no path":          kustomization("app", "path: absent, retryInterval: 20s"),
		"NotReady: always waiting for health":     kustomization("app", "path: stuck, wait: true, timeout: 1m, retryInterval: 1s"),
		"Ready: a release":                        helmRelease("app", ""),
		"NotReady/SourceFailed: no values":        helmRelease("app", "valuesFrom: [{kind: Secret, name: absent}]"),
		"NotReady/SyncFailed: stalled":            helmRelease("app", "values: {image: stuck}"),
		"NotReady/SyncFailed: an error in a file": helmRelease("app", "values: {image: 'a: b'}"),
		"NotReady: retried for ever":              helmRelease("app", "values: {image: stuck}, install: {strategy: {name: RetryOnFailure}}, upgrade: {strategy: {name: RetryOnFailure}}"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			c := startFlux(t, sim.Options{}, app)
			c.Settle()
			if state, _, _ := strings.Cut(want, ":"); !strings.HasPrefix(appStates(t, c)["app"], state) {
				t.Errorf("the app is %s", appStates(t, c)["app"])
			}
		})
	}
}

func TestFluxDoesNotSettleWhileItKeepsReinstalling(t *testing.T) {
	c := startFlux(t, sim.Options{}, helmRelease("app", "timeout: 1m, values: {image: stuck}, install: {remediation: {retries: -1}}"))
	if err := c.Cluster.Settle(t.Context(), 30*time.Minute); !errors.Is(err, sim.ErrUnsettled) {
		t.Errorf("got %v", err)
	}
}

func TestSettlingWaitsForFluxToPollAndToCorrectDrift(t *testing.T) {
	c := startFlux(t, sim.Options{}, strings.Replace(kustomization("web", "path: web, wait: true"), "10m", "3h", 1))
	if c.Advance(2 * time.Second); appStates(t, c)["web"] != "Busy" {
		t.Errorf("during its first pass the app is %s", appStates(t, c)["web"])
	}
	c.Settle()
	c.Play("- scale: {resource: deployment/web, replicas: 4}")
	c.Settle()
	c.Expect("default", "deployment/web", "spec: {replicas: 1}")
	sha := c.Commit(fluxRepo, sim.Files{"web/web.yaml": deployment("web", "web:2")})
	c.Settle()
	c.Expect("default", "kustomization/web", "status: {lastAppliedRevision: 'main@sha1:"+sha+"'}")
}

func TestFluxCommands(t *testing.T) {
	c := startFlux(t, sim.Options{}, kustomization("web", "path: web"))
	c.Advance(10 * time.Second)
	const atVersion = "spec: {template: {spec: {containers: [{image: 'web:%d'}]}}}"
	release := func(version int) {
		c.Commit(fluxRepo, sim.Files{"web/web.yaml": deployment("web", fmt.Sprint("web:", version))})
	}

	release(2)
	c.Reconcile("default", "kustomization/web")
	c.Eventually(time.Second, "default", "deployment/web", fmt.Sprintf(atVersion, 2))

	must(t, c.Cluster.Flux().Suspend("default", "ks/web"))
	release(3)
	c.Settle()
	c.Expect("default", "deployment/web", fmt.Sprintf(atVersion, 2))
	must(t, c.Cluster.Flux().Resume("default", "ks/web"))
	c.Eventually(time.Second, "default", "deployment/web", fmt.Sprintf(atVersion, 3))

	c.Play(fmt.Sprintf("- commit: {repo: %q, notify: true, files: {web/web.yaml: %q}}", fluxRepo, deployment("web", "web:4")))
	c.Eventually(time.Second, "default", "deployment/web", fmt.Sprintf(atVersion, 4))
	replayRecording(t, c)

	assertErrorContains(t, c.Cluster.Flux().Reconcile("default", "ks/absent", sim.ReconcileOptions{}), "not found")
	assertErrorContains(t, sim.Start(t, sim.Options{}).Cluster.Flux().Suspend("default", "ks/web"), "does not have Flux")
}

func replayRecording(t *testing.T, c *sim.Test) (recording string) {
	t.Helper()
	data, err := c.Cluster.Record()
	must(t, err)
	file := filepath.Join(t.TempDir(), "recording.yaml")
	must(t, os.WriteFile(file, data, 0o600))
	sim.Replay(t, file)
	if !strings.Contains(string(data), "type: Ready") {
		t.Errorf("the recording expects nothing of Flux's apps:\n%s", data)
	}
	return string(data)
}

// The cluster is interrupted while a Kustomization waits for health, another for it, and a release for its pods.
func TestFluxContinuesAfterAForkARewindAndARestart(t *testing.T) {
	dir := t.TempDir()
	c := startFlux(t, sim.Options{Dir: dir}, kustomization("web", "path: web, wait: true"),
		kustomization("later", "path: web, namePrefix: later-, dependsOn: [{name: web}]"), helmRelease("shop", ""))
	c.Advance(2500 * time.Millisecond)
	if states := appStates(t, c); states["web"] != "Busy" || states["shop"] != "Busy" {
		t.Fatalf("the apps are %v", states)
	}
	const rest = 15 * time.Minute
	finish := func(c *sim.Test) string {
		c.Advance(rest)
		c.Expect("default", "kustomization/later", isReady)
		c.Expect("default", "helmrelease/shop", isReady)
		return c.Cluster.Digest()
	}
	want := finish(c.Fork(t))
	finish(c)
	must(t, c.Cluster.Rewind(t.Context(), rest))
	if got := finish(c); got != want {
		t.Errorf("after a rewind the digest is %s, and in a fork %s", got, want)
	}
	must(t, c.Cluster.Rewind(t.Context(), rest))
	must(t, c.Cluster.SaveSnapshot("interrupted"))
	saved, err := os.ReadFile(filepath.Join(dir, "snapshots", "interrupted.db"))
	must(t, err)
	other := t.TempDir()
	must(t, os.WriteFile(filepath.Join(other, "state.db"), saved, 0o600))
	if got := finish(sim.Start(t, sim.Options{Dir: other})); got != want {
		t.Errorf("after a restart the digest is %s, and in a fork %s", got, want)
	}
}

func TestWhyExplainsFlux(t *testing.T) {
	c := startFlux(t, sim.Options{}, kustomization("web", "path: web"), kustomization("stuck", "path: stuck, wait: true"),
		kustomization("second", "path: web, dependsOn: [{name: stuck}]"), kustomization("third", "path: web, dependsOn: [{name: second}]"),
		kustomization("hen", "path: web, dependsOn: [{name: egg}]"), kustomization("egg", "path: web, dependsOn: [{name: hen}]"),
		strings.Replace(kustomization("lost", "path: web"), "name: fleet", "name: flete", 1),
		helmRelease("shop", "timeout: 10s, values: {image: stuck}"), helmRelease("hen", ""))
	c.Advance(time.Minute)
	for object, want := range map[string]string{
		"stuck":  "Deployment default/stuck is InProgress (Available: 0/1); the wait times out in 8m",
		"third":  "it depends on Kustomization default/stuck, which is reconciling",
		"ks/hen": "its dependencies form a cycle: hen → egg → hen",
		"lost":   "its source GitRepository default/flete does not exist",
		"shop":   "it is stalled (RetriesExceeded): Helm install failed",
	} {
		if answer, err := c.Cluster.Why(sim.Question{Object: object}); err != nil || !strings.Contains(strings.Join(answer.Waiting, "\n"), want) {
			t.Errorf("%s waits for %q, %v; want %q", object, answer.Waiting, err, want)
		}
	}
	_, err := c.Cluster.Why(sim.Question{Object: "hen"})
	assertErrorContains(t, err, "write kustomization/hen or helmrelease/hen")
}

func TestWhyLeadsFromAPushToTheObjectThatFluxChanged(t *testing.T) {
	c := startFlux(t, sim.Options{}, kustomization("web", "path: web"))
	c.Advance(10 * time.Second)
	c.Play(fmt.Sprintf("- commit: {repo: %q, notify: true, files: {web/web.yaml: %q}}", fluxRepo, deployment("web", "web:2")))
	c.Advance(10 * time.Second)
	for _, object := range []string{"deployment/web", "web"} {
		answer, err := c.Cluster.Why(sim.Question{Object: object})
		must(t, err)
		if chain := answer.Chain; chain[0].Verb != "committed" || !strings.Contains(chain[len(chain)-1].Actor, "kustomize-controller") {
			t.Errorf("the causes of %s are %+v", object, chain)
		}
	}
}

func TestTheSeedSearchRunsFluxUnderFaults(t *testing.T) {
	scenario := load(t, "testdata/scenarios/faults/flux-recovers.yaml")[0]
	result, err := scenario.Search(t.Context(), sim.Options{}, sim.Search{Seeds: 4, Faults: true})
	if err != nil || !result.Passed {
		t.Errorf("%v %s %+v", err, result.Failure, result.Search)
	}
}

// Every secret value has the word "hush".
func TestFluxKeepsSecretsOutOfWhatIsPrinted(t *testing.T) {
	c := startFlux(t, sim.Options{})
	c.Commit(fluxRepo, sim.Files{
		"chart/templates/secret.yaml": "kind: Secret\napiVersion: v1\nmetadata: {name: '{{ .Release.Name }}'}\nstringData: {dsn: '{{ .Values.dsn }}', pin: '{{ .Values.db.pin }}'}",
		"chart/templates/guard.yaml":  `{{ if .Values.refuse }}{{ fail (print "cannot use " .Values.dsn " or " .Values.db.pin) }}{{ end }}`,
		"settings/settings.yaml":      "kind: ConfigMap\napiVersion: v1\nmetadata: {name: settings}\ndata:\n  line: use ${KEY} and ${API_TOKEN}",
	})
	deploy := func(round int, more string) {
		c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: inputs}, stringData: {KEY: hush-key-%d, values.yaml: "image: web:2\ndb: {pin: hush-pin-%[1]d}"}}`, round))
		c.Apply(helmRelease("shop", fmt.Sprintf("valuesFrom: [{kind: Secret, name: inputs}], values: {dsn: hush-dsn-%d, %s}", round, more)))
		c.Apply(kustomization("settings", fmt.Sprintf("path: settings, postBuild: {substitute: {API_TOKEN: hush-key-%d}, substituteFrom: [{kind: Secret, name: inputs}]}", round)))
		c.Advance(20 * time.Second)
	}
	deploy(1, "")
	deploy(2, "")
	c.Expect("default", "helmrelease/shop", isReady)
	deploy(3, "refuse: true")
	c.Expect("default", "helmrelease/shop", "status: {conditions: {contains: [{type: Ready, message: '...cannot use hush-dsn-3 or hush-pin-3...'}]}}")

	why, err := c.Cluster.Why(sim.Question{Object: "shop"})
	must(t, err)
	printed, err := json.MarshalIndent([]any{why, c.Cluster.Timeline(sim.Filter{}), controllerLogs(t, c)}, "", " ")
	must(t, err)
	if !strings.Contains(string(printed), "cannot use (hidden) or (hidden)") {
		t.Error("the chart's error is not shown")
	}
	if leaks := linesWith("hush", string(printed)); len(leaks) > 0 {
		t.Errorf("these lines have a secret value:\n%s", strings.Join(leaks, ""))
	}

	deploy(4, "")
	// The third round's value reached no Secret, so a recording cannot know it.
	leaks := slices.DeleteFunc(linesWith("hush", replayRecording(t, c)), func(line string) bool { return strings.Contains(line, "hush-dsn-3") })
	if len(leaks) > 0 {
		t.Errorf("these lines of the recording have a secret value:\n%s", strings.Join(leaks, ""))
	}
}

func TestFluxDeploysToASpokeAndItsRecordingReplays(t *testing.T) {
	const kubeconfig = `apiVersion: v1
kind: Config
current-context: the-context
contexts: [{name: the-context, context: {cluster: edge, user: deployer}}]
clusters: [{name: edge, cluster: {server: "https://edge.example.com", certificate-authority-data: aHVzaC1jZXJ0aWZpY2F0ZQ==}}]
users: [{name: deployer, user: {token: hush-token}}] # hush-comment`
	c := startFlux(t, sim.Options{},
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: edge}, stringData: {value.yaml: %q}}", kubeconfig),
		kustomization("web", "path: web, wait: true, kubeConfig: {secretRef: {name: edge}}"))
	c.Advance(time.Minute)
	c.Expect("default", "kustomization/web", isReady)
	if apps, err := c.Cluster.ToolAPI().Apps(); err != nil || apps[0].Destination.Server != "https://edge.example.com" {
		t.Errorf("the apps are %+v, %v", apps, err)
	}
	if leaks := linesWith("hush", replayRecording(t, c)); len(leaks) > 0 {
		t.Errorf("these lines of the recording have a secret value:\n%s", strings.Join(leaks, ""))
	}

	c.Play(`- cluster: edge
  apply: "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: buckets.source.toolkit.fluxcd.io},
    spec: {group: source.toolkit.fluxcd.io, scope: Namespaced, names: {kind: Bucket, plural: buckets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}"`)
	if notices := strings.Join(c.Cluster.Notices(), "\n"); !strings.Contains(notices, "in edge: Flux is modelled only in the home cluster") {
		t.Errorf("the notices are %q", notices)
	}
}

func controllerLogs(t *testing.T, c *sim.Test) (lines []string) {
	pods := kubernetes.NewForConfigOrDie(c.RESTConfig()).CoreV1().Pods("flux-system")
	list, err := pods.List(t.Context(), metav1.ListOptions{})
	must(t, err)
	for _, pod := range list.Items {
		log, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(t.Context())
		if err != nil || !strings.Contains(string(log), `"controllerKind"`) {
			t.Errorf("the log of %s is %q, %v", pod.Name, log, err)
		}
		lines = append(lines, strings.Split(string(log), "\n")...)
	}
	return lines
}
