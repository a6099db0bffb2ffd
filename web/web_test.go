package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

const (
	testToken = "open-sesame"
	testHost  = "127.0.0.1:8080"
	shopRepo  = "https://git.example.com/shop.git"

	shopManifests = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "registry.test:5000/web:1"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: database}
stringData: {password: hunter2}
`
	shopApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: .}
  destination: {name: in-cluster, namespace: default}
  syncPolicy: {automated: {}}
`
)

// site is a cluster with its HTTP handler.
type site struct {
	*sim.Cluster
	t       *testing.T
	handler http.Handler
}

func newEmptySite(t *testing.T) site { return siteWith(t, sim.Options{}) }

func siteWith(t *testing.T, options sim.Options) site {
	t.Helper()
	cluster, err := sim.New(options)
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	return site{Cluster: cluster, t: t, handler: Handler(cluster, testToken)}
}

// newSite returns a site that hosts the shop's repository.
func newSite(t *testing.T) site {
	t.Helper()
	s := newEmptySite(t)
	_, err := s.Commit(shopRepo, sim.Files{"shop.yaml": shopManifests})
	must(t, err)
	return s
}

// newShop returns a site on which the shop has been deployed.
func newShop(t *testing.T) site {
	t.Helper()
	s := newSite(t)
	must(t, s.Apply(shopApplication))
	s.wait()
	return s
}

func (s site) wait() { must(s.t, s.Advance(s.t.Context(), 30*time.Second)) }

func (s site) play(steps string) { s.t.Helper(); must(s.t, s.Play(s.t.Context(), steps)) }

// commit writes a file in the shop's repository, and sends a webhook.
func (s site) commit(path, text string) {
	s.t.Helper()
	s.play(fmt.Sprintf("- commit: {repo: %q, notify: true, files: {%q: %q}}", shopRepo, path, text))
}

// expectShop checks fields of the shop's Application, which are given in YAML's flow style.
func (s site) expectShop(fields string) {
	s.t.Helper()
	s.play("- expect: [{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, " + fields + "}]")
}

// send makes a request with only the given headers, which alternate between names and values.
func (s site) send(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, "http://"+testHost+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response := httptest.NewRecorder()
	s.handler.ServeHTTP(response, request)
	return response
}

// request makes an authenticated request: a POST if there is a body, and otherwise a GET.
func (s site) request(path, body string) *httptest.ResponseRecorder {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	return s.send(method, path, body, "Authorization", "Bearer "+testToken)
}

func requestJSON[T any](s site, path, body string) (answer T) {
	s.t.Helper()
	response := s.request(path, body)
	if response.Code != http.StatusOK {
		s.t.Fatalf("%s: status %d: %s", path, response.Code, response.Body)
	}
	must(s.t, json.Unmarshal(response.Body.Bytes(), &answer))
	return answer
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inWave returns a manifest of a Deployment, with the given image, in a sync wave.
func inWave(wave int, name, image string) string {
	return fmt.Sprintf(`
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[2]s, annotations: {argocd.argoproj.io/sync-wave: "%[1]d"}}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: main, image: %[3]q}]}
`, wave, name, image)
}
