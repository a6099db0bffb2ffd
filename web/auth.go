package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// contentSecurityPolicy lets a page load only the files that this server embeds, and never turn a string into markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func securityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// requireLocalOrigin rejects a Host that is not loopback, which stops DNS rebinding, and a request from a page of
// another origin. SameSite cookies are not enough, because they treat every port of this machine as the same site.
func requireLocalOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback(requestHost(r).Hostname()):
			writeError(w, http.StatusForbidden, fmt.Errorf("the host %q is not served; use 127.0.0.1 or localhost", r.Host))
		case origin != "" && origin != "http://"+r.Host:
			writeError(w, http.StatusForbidden, fmt.Errorf("a page from %q may not use this cluster", origin))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func requestHost(r *http.Request) *url.URL { return &url.URL{Host: r.Host} }

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}

// credential is the cluster's token, which a browser exchanges for a cookie.
type credential string

// cookie returns the session cookie. Its value is derived from the token and is not the token itself, because a
// browser sends it to every port of the host, and it must not give access to the Kubernetes API. Its name includes
// the port, so that two clusters do not overwrite each other's cookie.
func (c credential) cookie(r *http.Request) *http.Cookie {
	mac := hmac.New(sha256.New, []byte(c))
	mac.Write([]byte("dashboard"))
	return &http.Cookie{
		Name: "gitopsim-" + requestHost(r).Port(), Value: hex.EncodeToString(mac.Sum(nil)),
		Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
	}
}

func (c credential) authenticates(r *http.Request) bool {
	given, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if _, password, ok := r.BasicAuth(); ok {
		given = password
	}
	if equalSecret(given, string(c)) {
		return true
	}
	want := c.cookie(r)
	got, err := r.Cookie(want.Name)
	return err == nil && equalSecret(got.Value, want.Value)
}

func equalSecret(given, secret string) bool {
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// signIn sets the cookie, and redirects so that the token does not stay in the address bar.
func (c credential) signIn(w http.ResponseWriter, r *http.Request) {
	if !equalSecret(r.URL.Query().Get("token"), string(c)) {
		serveSignInPage(w)
		return
	}
	http.SetCookie(w, c.cookie(r))
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (c credential) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case c.authenticates(r):
			next.ServeHTTP(w, r)
		case strings.Contains(r.Header.Get("Accept"), "text/html"):
			serveSignInPage(w)
		default:
			if strings.HasPrefix(r.URL.Path, "/git/") {
				w.Header().Set("WWW-Authenticate", `Basic realm="gitopsim"`) // git sends a password only when asked
			}
			writeError(w, http.StatusUnauthorized, errors.New("this needs the cluster's credential"))
		}
	})
}
