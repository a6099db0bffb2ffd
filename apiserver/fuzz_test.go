package apiserver

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// No request may make the server panic.
func FuzzRequests(f *testing.F) {
	const maps = "/api/v1/namespaces/default/configmaps"
	for _, seed := range [][4]string{
		{"GET", maps + "?limit=-1&continue=e30&labelSelector=a+in+(", "", ""},
		{"GET", maps + "?watch=1&resourceVersion=99999999999999999999&timeoutSeconds=x", "", ""},
		{"GET", maps + "?fieldSelector=a%3Db&resourceVersionMatch=Exact", "application/json;as=Table;v=v1;g=meta.k8s.io", ""},
		{"GET", "/apis//v1/../%2e%2e/namespaces/%00", "*/*;q=x", ""},
		{"GET", "/api/v1/namespaces/default/pods/a/log?tailLines=-5&sinceTime=never", "", ""},
		{"GET", "/openapi/v3/apis/none/v1", "", ""},
		{"POST", maps + "?dryRun=Some", "application/yaml", "metadata: {name: a}"},
		{"POST", maps, "application/vnd.kubernetes.protobuf", "k8s\x00\x0a\xff"},
		{"POST", maps, "application/json", `{"metadata": null, "data": []}`},
		{"PUT", "/api/v1/namespaces/default/finalize", "application/json", "null"},
		{"PATCH", "/api/v1/namespaces/default", "application/json-patch+json", `[{"op": "move", "from": "", "path": "/a"}]`},
		{"PATCH", "/api/v1/namespaces/default?fieldManager=f", "application/apply-patch+yaml", "&a [*a]"},
		{"DELETE", maps + "?propagationPolicy=Sideways&gracePeriodSeconds=-1", "", "{"},
	} {
		f.Add(seed[0], seed[1], seed[2], seed[3])
	}
	handler := newTestServer(f).Handler(testToken)
	f.Fuzz(func(t *testing.T, method, target, mediaType, body string) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond) // ends a watch
		defer cancel()
		r, err := http.NewRequestWithContext(ctx, method, "https://127.0.0.1/"+strings.TrimPrefix(target, "/"), strings.NewReader(body))
		if err != nil {
			return
		}
		r.Header = http.Header{"Authorization": {"Bearer " + testToken}, "Accept": {mediaType, "*/*"}, "Content-Type": {mediaType}}
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		if result := w.Body.String(); strings.Contains(result, "runtime error") || strings.Contains(result, "interface conversion") {
			t.Errorf("%s %s: %d %s", method, target, w.Code, result)
		}
	})
}
