package web

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

const webDeployment = `{"group": "apps", "kind": "Deployment", "namespace": "default", "name": "web"}`

func TestAppListAndClusterInfo(t *testing.T) {
	s := newShop(t)
	rows := requestJSON[[]appRow](s, "/api/fleet", "")
	if len(rows) != 1 || rows[0].At.IsZero() || rows[0].Message == "" || len(rows[0].Revision) != 40 {
		t.Fatalf("the list is %+v", rows)
	}
	want := appRow{
		Group: "argoproj.io", Kind: "Application", Message: rows[0].Message, Revision: rows[0].Revision,
		Namespace: "argocd", Name: "shop", Project: "default", Destination: destination{Name: "in-cluster", Namespace: "default"},
		RepoURL: shopRepo, Path: ".", Automated: true, Sync: "Synced", Health: "Healthy", Phase: "Succeeded", At: rows[0].At,
	}
	if diff := cmp.Diff(want, rows[0]); diff != "" {
		t.Error(diff)
	}
	wantInfo := clusterInfo{
		Projects: []string{"default"}, Servers: map[string]string{"in-cluster": "https://kubernetes.default.svc"}, Repositories: []string{"git.example.com/shop"},
	}
	if diff := cmp.Diff(wantInfo, requestJSON[clusterInfo](s, "/api/setting", "")); diff != "" {
		t.Error(diff)
	}
}

func TestEventsAndLogs(t *testing.T) {
	s := newShop(t)
	events := requestJSON[[]event](s, "/api/objects/events", `{"objects": [`+webDeployment+`]}`)
	if len(events) != 1 || events[0].Reason != "ScalingReplicaSet" {
		t.Errorf("the Deployment's events are %+v", events)
	}
	pod, err := json.Marshal(s.Timeline(sim.Filter{Kind: "Pod", Namespace: "default"})[0].Object)
	must(t, err)
	if lines := requestJSON[[]logLine](s, "/api/objects/log", `{"container": "main", "object": `+string(pod)+`}`); len(lines) == 0 {
		t.Errorf("%s has printed nothing", pod)
	}
}

func TestCommitMessages(t *testing.T) {
	s := newSite(t)
	must(t, s.Play(t.Context(), `- commit: {repo: "`+shopRepo+`", message: Say hello, files: {README: hello}}`))
	must(t, s.Apply(shopApplication))
	s.wait()
	revision := requestJSON[struct{ Application api.Application }](s, "/api/apps/argocd/shop", "").Application.Status.Sync.Revision
	request := func(url, revision string) string { return `{"repoURL": "` + url + `", "revision": "` + revision + `"}` }
	if message := requestJSON[string](s, "/api/commit", request(shopRepo, revision)); strings.TrimSpace(message) != "Say hello" {
		t.Errorf("the message is %q", message)
	}
	for _, body := range []string{request(shopRepo, "1.2.3"), request("https://git.example.com/other.git", revision)} {
		if response := s.request("/api/commit", body); response.Code != http.StatusNotFound {
			t.Errorf("%s: status %d, %s", body, response.Code, response.Body)
		}
	}
}

func TestTroubleIsRecorded(t *testing.T) {
	s := newShop(t)
	requestJSON[struct{}](s, "/api/trouble/scale", `{"replicas": 1, "object": `+webDeployment+`}`)
	requestJSON[struct{}](s, "/api/trouble/load", `{"cpu": "750m", "object": `+webDeployment+`}`)
	requestJSON[struct{}](s, "/api/trouble/image", `{"object": `+webDeployment+`}`)
	requestJSON[struct{}](s, "/api/trouble/delete", `{"object": {"kind": "Secret", "namespace": "default", "name": "database"}}`)
	s.wait()
	const outcome = `
- expect:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}
  - {apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: load.default.web}, spec: {cpu: 750m, selector: {matchLabels: {app: web}}}}
  - apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web}}
    status: {containerStatuses: [{image: "registry.test:5000/web:broken", state: {waiting: {reason: "...ImagePull..."}}}]}
- absent:
  - {apiVersion: v1, kind: Secret, metadata: {name: database}}
`
	must(t, s.Play(t.Context(), outcome))

	recording, err := s.Record()
	must(t, err)
	file := filepath.Join(t.TempDir(), "trouble.yaml")
	must(t, os.WriteFile(file, append(recording, outcome...), 0o600))
	sim.Replay(t, file)
}

func TestTroubleIsRefused(t *testing.T) {
	s := newShop(t)
	before := s.ToolAPI().Revision()
	for _, test := range []struct{ route, body, want string }{
		{"scale", `{"object": ` + webDeployment + `}`, "replicas is missing"},
		{"scale", `{"replicas": -1, "object": ` + webDeployment + `}`, "greater than or equal to 0"},
		{"load", `{"cpu": "lots", "object": ` + webDeployment + `}`, "write it like 500m"},
		{"image", `{"object": {"kind": "Secret", "namespace": "default", "name": "database"}}`, "has no pod template"},
		{"delete", `{"object": {"kind": "Pod", "namespace": "default", "name": "gone"}}`, "Pod default/gone: not found"},
		{"delete", `{"cluster": "mars", "object": ` + webDeployment + `}`, "there is no cluster"},
	} {
		if response := s.request("/api/trouble/"+test.route, test.body); response.Code < http.StatusBadRequest || !strings.Contains(response.Body.String(), test.want) {
			t.Errorf("%s %s: status %d, %s; want an error with %q", test.route, test.body, response.Code, response.Body, test.want)
		}
	}
	if s.ToolAPI().Revision() != before {
		t.Error("a refused request changed the cluster")
	}
}

func TestUntagged(t *testing.T) {
	for image, want := range map[string]string{
		"nginx": "nginx", "nginx:1": "nginx", "registry.test:5000/web": "registry.test:5000/web", "registry.test:5000/web:1@sha256:abc": "registry.test:5000/web",
	} {
		if got := untagged(image); got != want {
			t.Errorf("untagged(%q) = %q, want %q", image, got, want)
		}
	}
}

func TestStreamReportsChanges(t *testing.T) {
	s := newSite(t)
	server := httptest.NewServer(s.handler)
	defer server.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/api/stream", nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+testToken)
	response, err := server.Client().Do(request)
	must(t, err)
	defer response.Body.Close()

	lines := bufio.NewScanner(response.Body)
	awaitUpdate := func(matches func(streamUpdate) bool) (p streamUpdate) {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				if must(t, json.Unmarshal([]byte(data), &p)); matches(p) {
					return p
				}
			}
		}
		t.Fatalf("the stream ended: %v", lines.Err())
		return p
	}
	first := awaitUpdate(func(streamUpdate) bool { return true })
	must(t, s.Apply(shopApplication))
	s.wait()
	if later := awaitUpdate(func(p streamUpdate) bool { return p.Now.Sub(first.Now) == 30*time.Second }); later.Revision <= first.Revision || later.Sequence <= first.Sequence {
		t.Errorf("%+v does not follow %+v", later, first)
	}
}

func TestTimelineFileIsSelfContained(t *testing.T) {
	const markup = `</script><img src=x>`
	var page strings.Builder
	must(t, WriteTimeline(&page, markup, []sim.Change{{Sequence: 1, Text: markup}}))
	text := page.String()
	if strings.Contains(text, markup) {
		t.Error("markup reached the file as it was")
	}
	if outside := regexp.MustCompile(`(?m)^(import|export) |<link |<script [^>]*src=|url\(`).FindString(text); outside != "" {
		t.Errorf("the file refers to another with %q", outside)
	}
	_, data, _ := strings.Cut(text, `id="changes">`)
	var changes []sim.Change
	must(t, json.NewDecoder(strings.NewReader(data)).Decode(&changes))
	if len(changes) != 1 || changes[0].Text != markup {
		t.Errorf("the file holds %+v", changes)
	}

	// Concatenated modules share one scope, where declaring a name twice is a syntax error.
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^(?:const|let|function) (\w+)`).FindAllStringSubmatch(text, -1) {
		if slices.Contains(names, match[1]) {
			t.Errorf("two modules declare %s", match[1])
		}
		names = append(names, match[1])
	}
}
