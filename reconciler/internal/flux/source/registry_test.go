package source_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

const (
	chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	fluxLayer  = "application/vnd.cncf.flux.content.v1.tar+gzip"
)

// server has the chart "web" in a Helm repository at /charts and in a registry as charts/web, and manifests in the
// registry as shop.
type server struct {
	*httptest.Server
	// registry is the server's URL with the scheme oci, and digests has the digest of each of shop's tags.
	registry string
	digests  map[string]string
	// indexed has the versions that index.yaml lists.
	indexed []string
}

func newServer(t *testing.T, start func(http.Handler) *httptest.Server) *server {
	mux, s := http.NewServeMux(), &server{digests: map[string]string{}, indexed: []string{"1.0.0", "1.2.0", "2.0.0-rc.1"}}
	for _, version := range []string{"1.0.0", "1.2.0", "1.3.0", "2.0.0-rc.1"} {
		packaged := fetchtest.Archive(t, files{"web/Chart.yaml": chartYAML("web", version), "web/values.yaml": "colour: blue", "web/large.yaml": "size: large"})
		fetchtest.Static(mux, "/charts/web-"+version+".tgz", "application/gzip", packaged)
		fetchtest.Push(t, mux, "charts/web", version, chartLayer, packaged)
	}
	mux.HandleFunc("/charts/index.yaml", func(w http.ResponseWriter, _ *http.Request) {
		index := "apiVersion: v1\nentries:\n  web:\n"
		for _, version := range s.indexed {
			index += fmt.Sprintf("  - {name: web, version: %s, urls: [web-%[1]s.tgz]}\n", version)
		}
		_, _ = w.Write([]byte(index))
	})
	for _, tag := range []string{"latest", "1.0.0", "1.1.0-rc.1", "1.1.0", "v2026.01.05"} {
		s.digests[tag] = fetchtest.Push(t, mux, "shop", tag, fluxLayer, fetchtest.Archive(t, files{"app/a.yaml": tag, "logo.png": ""}))
	}
	fetchtest.Static(mux, "/v2/charts/web/tags/list", "application/json", []byte(`{"tags": ["1.0.0", "1.2.0", "2.0.0-rc.1"]}`))
	fetchtest.Static(mux, "/v2/shop/tags/list", "application/json", []byte(`{"tags": ["latest", "1.0.0", "1.1.0-rc.1", "1.1.0", "1.2.0_7", "v2026.01.05"]}`))
	fetchtest.Static(mux, "/v2/charts/prefixed/tags/list", "application/json", []byte(`{"tags": ["v1.0.0"]}`))
	fetchtest.Static(mux, "/other/index.yaml", "application/json", []byte(`{"message": "no such repository"}`))
	s.Server = start(mux)
	t.Cleanup(s.Close)
	s.registry = "oci://" + s.Listener.Addr().String()
	return s
}

func (c *cluster) repositoryChart(repository apiserver.Ref, spec string) apiserver.Ref {
	return c.create("HelmChart", "", "sourceRef: {kind: HelmRepository, name: %s}, %s", repository.Name, spec)
}

const (
	pulled    = "ChartPullSucceeded: pulled 'web' chart with version "
	noVersion = "failed to get chart version for remote reference: "
)

func TestHelmRepository(t *testing.T) {
	c, s := newCluster(t), newServer(t, httptest.NewServer)
	c.online()
	repository := c.create("HelmRepository", "", "url: '%s/charts'", s.URL)
	c.expectReady(repository, "Succeeded: stored artifact: revision 'sha256:...'")
	for _, test := range [][2]string{
		{"chart: web", pulled + "'1.2.0'"},
		{"chart: web, version: 1.0.0", pulled + "'1.0.0'"},
		{"chart: web, version: '>=1.0.0-0', reconcileStrategy: Revision", pulled + "'2.0.0-rc.1'"},
		{"chart: web, valuesFiles: [values.yaml, ./large.yaml]", "ChartPackageSucceeded: packaged 'web' chart with version '1.2.0+1' and merged values files [values.yaml ./large.yaml]"},
		{"chart: web, valuesFiles: [small.yaml]", "stalled ValuesFilesError: values files merge error: failed to merge chart values: no values file found at path 'small.yaml'"},
		{"chart: web, version: 3.x", "stalled InvalidChartReference: invalid chart reference: " + noVersion + "no 'web' chart with version matching '3.x' found"},
		{"chart: wbe", "stalled InvalidChartReference: invalid chart reference: " + noVersion + "no chart name found"},
		{"chart: ./web", "stalled InvalidChartReference: invalid chart reference: invalid chart name './web': ..."},
	} {
		c.expectReady(c.repositoryChart(repository, test[0]), test[1])
	}
	c.expectText(c.repositoryChart(repository, "chart: web, valuesFiles: [values.yaml, large.yaml]"), "values.yaml", "colour: blue\nsize: large\n")

	// A chart sees a new version only once its repository has fetched the index again.
	newest := c.repositoryChart(repository, "chart: web, version: 1.x")
	s.indexed = append(s.indexed, "1.3.0")
	c.reconcile(newest)
	c.expectReady(newest, pulled+"'1.2.0'")
	c.reconcile(repository)
	c.expectReady(newest, pulled+"'1.3.0'")
	c.expectFiles(newest, "Chart.yaml", "large.yaml", "values.yaml")

	c.expectMissing(c.create("HelmRepository", "", "url: '%s/chrats'", s.URL), "")
	c.expectReady(c.create("HelmRepository", "", "url: '%s/other'", s.URL), "IndexationFailed: ...: no API version specified")
	c.expectReady(c.create("HelmRepository", "", "url: '%s/charts'", s.registry), "stalled URLInvalid: invalid Helm repository URL: 'oci' URL scheme ...")
	s.Close()
	c.reconcile(repository)
	c.expectMissing(repository, fetch.Unreachable)
	c.expectFiles(newest, "Chart.yaml", "large.yaml", "values.yaml")
}

func TestHelmRepositoryOfTypeOCI(t *testing.T) {
	c, s := newCluster(t), newServer(t, httptest.NewServer)
	c.online()
	repository := c.create("HelmRepository", "", "type: oci, insecure: true, url: '%s/charts'", s.registry)
	stored := c.Home.Get(repository).(*unstructured.Unstructured)
	if status, _ := stored.Object["status"].(map[string]any); len(status) > 0 || len(stored.GetFinalizers()) > 0 {
		t.Errorf("it has a status or a finalizer: %v", stored.Object)
	}
	c.expectReady(c.repositoryChart(repository, "chart: web, version: 1.x"), pulled+"'1.2.0'")
	c.expectReady(c.repositoryChart(repository, "chart: web, version: 3.x"), "ChartPullError: chart pull error: "+noVersion+"could not locate a version matching provided version string 3.x")
	c.expectReady(c.repositoryChart(repository, "chart: prefixed, version: 1.x"), "ChartPullError: ...: unable to locate any tags in provided repository: oci://.../charts/prefixed")
	absent := c.repositoryChart(repository, "chart: web, version: 3.0.0")
	c.expectReady(absent, "ChartPullError: chart pull error: failed to download chart for remote reference: ...")
	c.expectMissing(absent, "")
}

func TestOCIRepository(t *testing.T) {
	c, s := newCluster(t), newServer(t, httptest.NewServer)
	c.online()
	create := func(name, spec string) apiserver.Ref {
		return c.create("OCIRepository", "", "insecure: true, url: '%s/%s', %s", s.registry, name, spec)
	}
	stored := func(tag string) string {
		return "Succeeded: stored artifact for digest '" + tag + "@" + s.digests[tag] + "'"
	}
	for _, test := range [][2]string{
		{"", stored("latest")},
		{"ref: {tag: 1.0.0}", stored("1.0.0")},
		{"ref: {tag: 1.0.0, semver: 1.x}", stored("1.1.0")},
		{"ref: {semver: '>=2026'}", stored("v2026.01.05")},
		{"ref: {semver: '>=1.0.0-0', semverFilter: '-rc'}", stored("1.1.0-rc.1")},
		{"ref: {semver: 1.x, digest: '" + s.digests["1.0.0"] + "'}", "Succeeded: stored artifact for digest '" + s.digests["1.0.0"] + "'"},
		{"ref: {tag: absent}", "OCIArtifactPullFailed: failed to determine artifact digest: ..."},
		{"ref: {semver: 2.x}", "ReadOperationFailed: failed to determine the artifact tag for '...': no match found for semver: 2.x"},
		{"layerSelector: {mediaType: text/plain}", "OCIArtifactLayerOperationFailed: failed to find layer with media type 'text/plain' in artifact"},
	} {
		c.expectReady(create("shop", test[0]), test[1])
	}
	c.expectReady(create("shop:1.0.0", ""), "stalled URLInvalid: ... repository can only contain the characters `...`: shop:1.0.0")
	c.expectReady(create("Shop", ""), "stalled URLInvalid: ... repository can only contain the characters `...`: Shop")
	c.expectFiles(create("shop", ""), "app/a.yaml")
	c.expectFiles(create("shop", "ignore: app/"), "logo.png")
	for _, operation := range []string{"copy", "extract"} {
		c.expectText(create("charts/web", "ref: {tag: 1.2.0}, layerSelector: {operation: "+operation+", mediaType: "+chartLayer+"}"), "Chart.yaml", "1.2.0")
	}
}

func TestAnOCIRepositoryThatCannotPullANewRevisionIsOutdated(t *testing.T) {
	c, s := newCluster(t), newServer(t, httptest.NewServer)
	c.online()
	shop := c.create("OCIRepository", "", "insecure: true, url: '%s/shop'", s.registry)
	c.Patch(shop, "spec: {ref: {tag: 1.0.0}, layerSelector: {mediaType: text/plain}}")
	c.Advance(time.Second)
	want := fmt.Sprintf("new revision '1.0.0@%s' for '%s/shop:1.0.0'", s.digests["1.0.0"], s.Listener.Addr())
	if outdated := controller.Condition(c.source(shop), "ArtifactOutdated"); outdated == nil || outdated.Message != want {
		t.Errorf("ArtifactOutdated is %+v, want the message %q", outdated, want)
	}
	c.expectFiles(shop, "app/a.yaml")
}

func TestAnInsecureOCIRepositoryAcceptsAnyCertificate(t *testing.T) {
	c, s := newCluster(t), newServer(t, httptest.NewTLSServer)
	c.online()
	c.expectMissing(c.create("OCIRepository", "", "url: '%s/shop'", s.registry), fetch.Unreachable)
	c.expectFiles(c.create("OCIRepository", "", "insecure: true, url: '%s/shop'", s.registry), "app/a.yaml")
}

func TestRegistryCredentials(t *testing.T) {
	c := newCluster(t)
	s := newServer(t, func(handler http.Handler) *httptest.Server {
		return httptest.NewTLSServer(fetchtest.Protected(handler))
	})
	c.online()
	c.secret("tls", fmt.Sprintf("ca.crt: %q", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
	c.secret("login", "username: deploy, password: sesame")
	c.secret("pull", fmt.Sprintf(`.dockerconfigjson: '{"auths": {"%s": {"auth": "ZGVwbG95OnNlc2FtZQ=="}}}'`, strings.TrimPrefix(s.URL, "https://")))
	c.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: puller}, imagePullSecrets: [{name: pull}]}")
	create := func(kind, url, spec string) apiserver.Ref {
		return c.create(kind, "", "url: '%s', certSecretRef: {name: tls}, %s", url, spec)
	}
	c.expectMissing(create("HelmRepository", s.URL+"/charts", ""), fetch.Unauthenticated)
	c.expectMissing(create("OCIRepository", s.registry+"/shop", ""), fetch.Unauthenticated)
	c.expectFiles(create("OCIRepository", s.registry+"/shop", "secretRef: {name: pull}"), "app/a.yaml")
	c.expectFiles(create("OCIRepository", s.registry+"/shop", "serviceAccountName: puller"), "app/a.yaml")
	for _, repository := range []apiserver.Ref{
		create("HelmRepository", s.URL+"/charts/", "secretRef: {name: login}"),
		create("HelmRepository", s.registry+"/charts", "type: oci, secretRef: {name: login}"),
		create("HelmRepository", s.registry+"/charts", "type: oci, secretRef: {name: pull}"),
	} {
		c.expectReady(c.repositoryChart(repository, "chart: web"), pulled+"'1.2.0'")
	}

	// A dependency uses the credentials of the HelmRepository with its URL, and the version in the lock file.
	dependency := func(version string) string {
		return fmt.Sprintf("dependencies: [{name: web, version: %s, repository: '%s/charts'}]", version, s.registry)
	}
	c.shop(files{"Chart.yaml": chartYAML("app", "1.0.0") + dependency("1.x"), "Chart.lock": dependency("1.0.0")})
	app := c.gitChart("chart: ./")
	c.Advance(time.Second)
	c.expectText(app, "charts/web-1.0.0/Chart.yaml", "1.0.0")

	refused := c.repositoryChart(create("HelmRepository", s.registry+"/charts", "type: oci"), "chart: web")
	c.expectReady(refused, "AuthenticationFailed: failed to authenticate with the Helm repository: chart pull error: ...")
	c.expectMissing(refused, fetch.Unauthenticated)
}
