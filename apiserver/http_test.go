package apiserver

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

const testToken = "secret"

// httpTestServer is a testServer that serves HTTP, with a client that uses protobuf.
type httpTestServer struct {
	*testServer
	url string
	kubernetes.Interface
}

func serve(t *testing.T, configure ...func(*Config)) httpTestServer {
	b := newTestServer(t, configure...)
	server := httptest.NewServer(b.Handler(testToken))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL, BearerToken: testToken, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf}}
	return httpTestServer{b, server.URL, kubernetes.NewForConfigOrDie(config)}
}

// do runs work with the world lock held.
func (s httpTestServer) do(work func()) { s.check(s.Do(work)) }

// send makes a request with the administrator's token. The headers are pairs of name and value, and may
// replace the token.
func (s httpTestServer) send(method, path, body string, headers ...string) (int, string) {
	s.t.Helper()
	r, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	s.check(err)
	r.Header.Set("Authorization", "Bearer "+testToken)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	s.check(err)
	defer response.Body.Close()
	result, err := io.ReadAll(response.Body)
	s.check(err)
	return response.StatusCode, string(result)
}

func (s httpTestServer) putConfigMap(name, tier string) {
	manifest := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {tier: %s}}}", name, tier)
	s.must(s.client.Patch(Ref{Kind: "ConfigMap", Namespace: "default", Name: name}, applyPatch(manifest)))
}

func TestOnlyHealthAndVersionNeedNoToken(t *testing.T) {
	s := serve(t)
	for path, want := range map[string]int{
		"/healthz": 200, "/livez": 200, "/readyz": 200, "/version": 200,
		"/": 401, "/api": 401, "/apis/apps/v1": 401, "/api/v1/secrets": 401, "/openapi/v2": 401, "/openapi/v3": 401, "/nowhere": 401,
	} {
		if code, _ := s.send(http.MethodGet, path, "", "Authorization", "Bearer wrong"); code != want {
			t.Errorf("%s: got %d, want %d", path, code, want)
		}
	}
}

func TestAWatchFollowsItsSelector(t *testing.T) {
	s := serve(t)
	s.do(func() { s.putConfigMap("a", "gold") })
	events, err := s.CoreV1().ConfigMaps("default").Watch(t.Context(), metav1.ListOptions{
		LabelSelector: "tier=gold", AllowWatchBookmarks: true,
		SendInitialEvents: ptr.To(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	})
	s.check(err)
	defer events.Stop()
	s.do(func() {
		s.putConfigMap("b", "tin")
		s.putConfigMap("b", "gold")
		s.must(s.client.Patch(Ref{Kind: "ConfigMap", Namespace: "default", Name: "b"}, mergePatch(`{"data":{"a":"b"}}`)))
		s.putConfigMap("a", "tin")
	})
	for _, want := range []string{"ADDED a map[]", "BOOKMARK  map[k8s.io/initial-events-end:true]", "ADDED b map[]", "MODIFIED b map[]", "DELETED a map[]"} {
		event := <-events.ResultChan()
		object := event.Object.(*corev1.ConfigMap)
		s.equal(fmt.Sprint(event.Type, " ", object.Name, " ", object.Annotations), want)
	}
}

func TestCompactedRevisionsExpire(t *testing.T) {
	s := serve(t)
	configMaps := s.CoreV1().ConfigMaps("default")
	s.do(func() {
		s.putConfigMap("a", "gold")
		s.putConfigMap("b", "gold")
	})
	first, err := configMaps.List(t.Context(), metav1.ListOptions{Limit: 1})
	s.check(err)

	s.do(func() {
		s.putConfigMap("b", "tin")
		s.putConfigMap("c", "tin")
	})
	second, err := configMaps.List(t.Context(), metav1.ListOptions{Continue: first.Continue})
	s.check(err)
	s.equal([]any{len(second.Items), second.Items[0].Labels["tier"]}, []any{1, "gold"})

	for range 3 {
		s.do(func() {
			for range 10_000 {
				s.store.Put(s.key(Ref{Kind: "Filler"}), &corev1.ConfigMap{}, nil)
			}
		})
	}
	if _, err = configMaps.List(t.Context(), metav1.ListOptions{Continue: first.Continue}); !apierrors.IsResourceExpired(err) {
		t.Errorf("continuing gave %v", err)
	}
	events, err := configMaps.Watch(t.Context(), metav1.ListOptions{ResourceVersion: first.ResourceVersion})
	s.check(err)
	defer events.Stop()
	event := <-events.ResultChan()
	s.equal([]any{event.Type, event.Object.(*metav1.Status).Code}, []any{watch.Error, int32(http.StatusGone)})
}

func TestAgesAreVirtual(t *testing.T) {
	s := serve(t)
	s.do(func() {
		s.create(widgetCRD)
		s.create(blueWidget)
		s.create(webPod)
		s.clock = s.clock.Add(90 * time.Minute)
	})
	for _, path := range []string{"/api/v1/pods", "/apis/example.com/v1/widgets"} {
		if _, table := s.send(http.MethodGet, path, "", "Accept", "application/json;as=Table;v=v1;g=meta.k8s.io"); !strings.Contains(table, `"90m"`) {
			t.Errorf("%s: %s", path, table)
		}
	}
}

func TestDiscoveryAndOpenAPIIncludeCRDs(t *testing.T) {
	s := serve(t)
	s.do(func() { s.create(widgetCRD) })
	_, lists, err := s.Discovery().ServerGroupsAndResources()
	s.check(err)
	s.equal(strings.Contains(fmt.Sprint(lists), "widgets/scale"), true)

	v2, err := s.Discovery().OpenAPISchema()
	s.check(err)
	names := map[string]bool{}
	for _, model := range v2.GetDefinitions().GetAdditionalProperties() {
		names[model.GetName()] = true
	}
	s.equal(names["com.example.v1.Widget"] && names["io.k8s.api.apps.v1.Deployment"], true)

	paths, err := s.Discovery().OpenAPIV3().Paths()
	s.check(err)
	for path, model := range map[string]string{"apis/example.com/v1": "com.example.v1.Widget", "apis/batch/v1": "io.k8s.api.batch.v1.Job"} {
		document, err := paths[path].Schema(runtime.ContentTypeJSON)
		s.check(err)
		s.equal(strings.Contains(string(document), `"`+model+`"`), true)
	}
}

func TestOversizedBodiesAreRefused(t *testing.T) {
	s := serve(t)
	aliases := "a0: &a0 [" + strings.Repeat("x", 1000) + "]\n"
	for i := 1; i < 30; i++ {
		aliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for body, want := range map[string]int{
		strings.Repeat(" ", 4<<20): http.StatusRequestEntityTooLarge,
		aliases:                    http.StatusRequestEntityTooLarge,
		"a: &a [*a]":               http.StatusBadRequest,
		`{"a":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "}": http.StatusBadRequest,
		strings.Repeat("[", 1<<20): http.StatusBadRequest,
		"null":                     http.StatusUnprocessableEntity,
	} {
		if code, result := s.send(http.MethodPost, "/api/v1/namespaces/default/configmaps", body, "Content-Type", "application/yaml"); code != want {
			t.Errorf("%.20q: got %d, want %d: %.200s", body, code, want, result)
		}
	}
}

// printingPods returns the same log for every container.
type printingPods struct{ lines []LogLine }

func (p *printingPods) Log(*corev1.Pod, string, bool) ([]LogLine, error) { return p.lines, nil }
func (*printingPods) Usage(*corev1.Pod) map[string]corev1.ResourceList   { return nil }

func TestAFollowedLogEndsWithItsContainer(t *testing.T) {
	pods := &printingPods{[]LogLine{{testStart, "one"}, {testStart, "two"}}}
	s := serve(t, func(c *Config) { c.Pods = pods })
	ref := RefTo(s.parse(webPod))
	setState := func(state string) {
		patch := mergePatch(`{"status":{"containerStatuses":[{"name":"main","state":{"` + state + `":{}}}]}}`)
		patch.Subresource = "status"
		s.must(s.client.Patch(ref, patch))
	}
	s.do(func() {
		s.create(webPod)
		s.check(s.client.Bind(ref, "node-1"))
		setState("running")
	})
	stream, err := s.CoreV1().Pods("default").GetLogs("web", &corev1.PodLogOptions{Follow: true, TailLines: ptr.To[int64](1)}).Stream(t.Context())
	s.check(err)
	defer stream.Close()
	log := bufio.NewReader(stream)
	first, err := log.ReadString('\n')
	s.check(err)
	s.do(func() {
		pods.lines = append(pods.lines, LogLine{testStart, "three"})
		setState("terminated")
	})
	remainder, err := io.ReadAll(log)
	s.check(err)
	s.equal(first+string(remainder), "two\nthree\n")

	_, result := s.send(http.MethodPost, "/api/v1/namespaces/default/pods/web/exec", "")
	s.equal(strings.Contains(result, "no container runs"), true)
}
