package sim_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/gitopsim/gitopsim/sim"
)

const settingsConfigMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {webhook: "yes"}}, data: {colour: blue}}`

// serveWebhook starts a webhook on loopback, and returns its clientConfig.
func serveWebhook(t *testing.T, handler http.Handler) string {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return fmt.Sprintf("{url: %q, caBundle: %q}", server.URL+"/admit", base64.StdEncoding.EncodeToString(authority))
}

func admissionHandler(t *testing.T, answer func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Error(err)
			return
		}
		response := answer(review.Request)
		response.UID = review.Request.UID
		if err := json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: &response}); err != nil {
			t.Error(err)
		}
	}
}

func patchResponse(patch string) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch)}
}

// webhookConfiguration returns a configuration with one webhook, which matches objects labelled webhook=yes.
func webhookConfiguration(kind, name, clientConfig, more string) string {
	return fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: %sWebhookConfiguration
metadata: {name: %s}
webhooks:
- name: %[2]s.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  objectSelector: {matchLabels: {webhook: "yes"}}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}]
  clientConfig: %s
  %s`, kind, name, clientConfig, more)
}

func TestAWebhookMayCallTheAPIBack(t *testing.T) {
	t.Parallel()
	c := sim.Start(t, sim.Options{})
	api := kubernetes.NewForConfigOrDie(c.RESTConfig())
	hook := serveWebhook(t, admissionHandler(t, func(request *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		err := api.CoreV1().Secrets(request.Namespace).Delete(t.Context(), "ticket", metav1.DeleteOptions{})
		return admissionv1.AdmissionResponse{Allowed: err == nil, Result: &metav1.Status{Message: "no ticket for " + request.Name}}
	}))
	c.Apply(webhookConfiguration("Validating", "tickets", hook, ""))

	assertErrorContains(t, c.Cluster.Apply(settingsConfigMap), `admission webhook "tickets.example.com" denied the request: no ticket for settings`)
	c.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: ticket}}`)
	c.Apply(settingsConfigMap)
}

func TestAWriteDuringAWebhookCallIsNotLost(t *testing.T) {
	t.Parallel()
	c := sim.Start(t, sim.Options{})
	c.Apply(settingsConfigMap)
	var interfered atomic.Bool
	c.Apply(webhookConfiguration("Validating", "slow", serveWebhook(t, admissionHandler(t, func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		if !interfered.Swap(true) {
			if err := c.Cluster.Play(t.Context(), "[{patch: {resource: cm/settings, namespace: default, merge: {data: {size: large}}}}]"); err != nil {
				t.Error(err)
			}
		}
		return admissionv1.AdmissionResponse{Allowed: true}
	})), ""))

	c.Play("[{patch: {resource: cm/settings, namespace: default, merge: {data: {colour: red}}}}]")
	c.Expect("default", "cm/settings", "data: {colour: red, size: large}")
}

func TestAMutatingWebhookIsInvokedAgainIfNeeded(t *testing.T) {
	for policy, want := range map[string]string{"Never": "blue", "IfNeeded": "red"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			c := sim.Start(t, sim.Options{})
			always := func(patch string) string {
				return serveWebhook(t, admissionHandler(t, func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse { return patchResponse(patch) }))
			}
			c.Apply(webhookConfiguration("Mutating", "a-copy", always(`[{"op": "copy", "from": "/data/colour", "path": "/data/seen"}]`), "reinvocationPolicy: "+policy))
			c.Apply(webhookConfiguration("Mutating", "b-paint", always(`[{"op": "add", "path": "/data/colour", "value": "red"}]`), ""))

			c.Apply(settingsConfigMap)
			c.Expect("default", "cm/settings", "data: {colour: red, seen: "+want+"}")
		})
	}
}

func TestAWebhookMutatesACustomResource(t *testing.T) {
	t.Parallel()
	c := sim.Start(t, sim.Options{})
	c.Apply(webhookConfiguration("Mutating", "describe", serveWebhook(t, admissionHandler(t, func(*admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		return patchResponse(`[{"op": "add", "path": "/spec/image", "value": "mutated"}, {"op": "add", "path": "/spec/unknown", "value": 1}]`)
	})), ""))

	c.Apply(`{apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: shop, labels: {webhook: "yes"}}, spec: {}}`)
	c.Expect("", "podbehavior/shop", "spec: {image: mutated}")
	if spec := c.Get("", "podbehavior/shop").Object["spec"].(map[string]any); spec["unknown"] != nil {
		t.Errorf("the unknown field was kept: %v", spec)
	}
}

func TestABrokenWebhookFollowsItsFailurePolicy(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	t.Cleanup(elsewhere.Close)
	respondWith := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for want, handler := range map[string]http.Handler{
		"the server responded with the status code 307": http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect),
		"failed to call webhook: invalid character":     respondWith("<html>"),
		"webhook response was absent":                   respondWith("{}"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			c := sim.Start(t, sim.Options{})
			hook := serveWebhook(t, handler)
			c.Apply(webhookConfiguration("Validating", "broken", hook, "failurePolicy: Fail"))
			err := c.Cluster.Apply(settingsConfigMap)
			assertErrorContains(t, err, `Internal error occurred: failed calling webhook "broken.example.com"`)
			assertErrorContains(t, err, want)

			c.Apply(webhookConfiguration("Validating", "broken", hook, "failurePolicy: Ignore"))
			c.Apply(settingsConfigMap)
		})
	}
}

func TestAWebhookThatCannotRunIsReported(t *testing.T) {
	t.Parallel()
	c := sim.Start(t, sim.Options{})
	c.Apply(`{apiVersion: v1, kind: Service, metadata: {name: policy}, spec: {ports: [{port: 443}]}}`)
	c.Apply(webhookConfiguration("Mutating", "policy", "{service: {namespace: default, name: policy}}", ""))
	c.Apply(settingsConfigMap)

	mentions := func(notice string) bool {
		return strings.Contains(notice, `admission webhook "policy.example.com" is not called`)
	}
	if notices := c.Cluster.Notices(); !slices.ContainsFunc(notices, mentions) {
		t.Errorf("the webhook was passed in silence: %q", notices)
	}
}

func assertErrorContains(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
