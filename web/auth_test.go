package web

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
)

func TestEveryRouteNeedsTheCredential(t *testing.T) {
	s := newShop(t)
	wrong := [][]string{
		nil,
		{"Accept", "text/html"},
		{"Authorization", "Bearer "},
		{"Authorization", "Bearer " + testToken + "x"},
		{"Cookie", "gitopsim-8080=" + testToken},
	}
	parameter := regexp.MustCompile(`\{\w+\}|\*`)
	var answering, refusing []string
	must(t, chi.Walk(s.handler.(chi.Routes), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		for _, headers := range wrong {
			response := s.send(method, parameter.ReplaceAllString(route, "shop"), "", headers...)
			if response.Code == http.StatusUnauthorized {
				refusing = append(refusing, route)
			} else {
				answering = append(answering, route)
			}
			if contentSecurityPolicy := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(contentSecurityPolicy, "default-src 'none'") || strings.Contains(contentSecurityPolicy, "unsafe") {
				t.Errorf("%s %s has the policy %q", method, route, contentSecurityPolicy)
			}
		}
		return nil
	}))
	slices.Sort(answering)
	if got := slices.Compact(answering); !slices.Equal(got, []string{"/healthz", "/version"}) {
		t.Errorf("without the credential, %q answer", got)
	}
	if !slices.Contains(refusing, "/api/apps/{namespace}/{name}/sync") {
		t.Errorf("the walk did not reach nested routes: %q", slices.Compact(refusing))
	}
}

func TestEveryRouteRefusesAnotherOrigin(t *testing.T) {
	s := newSite(t)
	parameter := regexp.MustCompile(`\{\w+\}|\*`)
	must(t, chi.Walk(s.handler.(chi.Routes), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		response := s.send(method, parameter.ReplaceAllString(route, "shop"), "", "Authorization", "Bearer "+testToken, "Origin", "https://elsewhere.example")
		if response.Code != http.StatusForbidden {
			t.Errorf("%s %s: status %d", method, route, response.Code)
		}
		return nil
	}))
}

func TestSignIn(t *testing.T) {
	s := newSite(t)
	if page := s.send(http.MethodGet, "/login?token=guess", ""); page.Header().Get("Set-Cookie") != "" || !strings.Contains(page.Body.String(), "gitopsim up") {
		t.Errorf("a wrong token gave the headers %v and the page %s", page.Header(), page.Body)
	}

	response := s.send(http.MethodGet, "/login?token="+testToken, "")
	if response.Code != http.StatusSeeOther || response.Header().Get("Location") != "/" {
		t.Fatalf("status %d to %q, want a redirect to /", response.Code, response.Header().Get("Location"))
	}
	cookie, err := http.ParseSetCookie(response.Header().Get("Set-Cookie"))
	must(t, err)
	if cookie.Name != "gitopsim-8080" || !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, testToken) {
		t.Errorf("the cookie is %s", cookie)
	}
	for path, want := range map[string]int{
		"/": http.StatusOK, "/applications/shop": http.StatusOK, "/applications/team/shop": http.StatusOK, "/timeline": http.StatusOK,
		"/static/main.js": http.StatusOK, "/api/fleet": http.StatusOK, "/static/css/": http.StatusNotFound, "/static/absent.js": http.StatusNotFound,
	} {
		if got := s.send(http.MethodGet, path, "", "Cookie", cookie.Name+"="+cookie.Value).Code; got != want {
			t.Errorf("%s with the cookie: status %d, want %d", path, got, want)
		}
	}
}

func TestHostAndOrigin(t *testing.T) {
	s := newSite(t)
	for _, test := range []struct {
		host, origin string
		want         int
	}{
		{testHost, "", http.StatusOK},
		{testHost, "http://" + testHost, http.StatusOK},
		{"localhost:8080", "http://localhost:8080", http.StatusOK},
		{"[::1]:8080", "", http.StatusOK},
		{"rebound.example:8080", "http://rebound.example:8080", http.StatusForbidden},
		{"127.0.0.1.example:8080", "", http.StatusForbidden},
		{testHost, "https://elsewhere.example", http.StatusForbidden},
		{testHost, "http://127.0.0.1:9090", http.StatusForbidden},
		{testHost, "null", http.StatusForbidden},
	} {
		before := s.Now()
		got := s.send(http.MethodPost, "/api/clock/advance", `{"duration": "1s"}`, "Authorization", "Bearer "+testToken, "Host", test.host, "Origin", test.origin).Code
		if acted := s.Now().After(before); got != test.want || acted != (test.want == http.StatusOK) {
			t.Errorf("Host %q, Origin %q: status %d, want %d; the clock moved: %t", test.host, test.origin, got, test.want, acted)
		}
	}
}

func TestSecretsAreMasked(t *testing.T) {
	s := newShop(t)
	must(t, s.Play(t.Context(), `- patch: {resource: secret/database, merge: {stringData: {password: swordfish}}}`))
	s.wait()
	values := regexp.MustCompile(`hunter2|aHVudGVyMg|swordfish|c3dvcmRmaXNo`)
	for path, body := range map[string]string{
		"/api/apps/argocd/shop": "",
		"/api/objects/get":      `{"object": {"kind": "Secret", "namespace": "default", "name": "database"}}`,
		"/api/history/timeline": `{"kind": "Secret"}`,
		"/api/history/why":      `{"object": "secret/database"}`,
	} {
		if answer := s.request(path, body).Body.String(); !strings.Contains(answer, "password") || values.MatchString(answer) {
			t.Errorf("%s should show the key and not its value: %s", path, answer)
		}
	}
}
