package remote

import (
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/moby/sys/atomicwriter"
)

// Network is the policy for all downloads.
type Network struct {
	// CacheDir keeps downloads between runs; empty means the user's cache folder.
	CacheDir string
	Offline  bool
	// Mirrors replaces the beginning of a URL before it is fetched.
	Mirrors map[string]string
	// AllowHost, if set, is asked about each host name before it is contacted.
	AllowHost func(host string) bool
	// Timeout bounds each download.
	Timeout time.Duration
}

// Access is the network as one app may use it.
type Access struct {
	Network
	Credentials Credentials
}

// Endpoint is a remote thing, with all that is needed to reach it.
type Endpoint struct {
	// Name is the URL as it was written, without any password.
	Name string
	// URL is where it is fetched from.
	URL   string
	Login Login
	Access
}

// Endpoint applies the mirror with the longest matching prefix, and finds the login.
func (a Access) Endpoint(address string) Endpoint {
	e := Endpoint{Name: Redact(address), URL: address, Login: a.Credentials.For(address), Access: a}
	longest := 0
	for prefix, mirror := range a.Mirrors {
		rest, ok := strings.CutPrefix(address, prefix)
		if ok && len(prefix) > longest {
			e.URL, longest = mirror+rest, len(prefix)
		}
	}
	return e
}

var userInfo = regexp.MustCompile(`(?i)\b(https?://)[^/@\s]+@`)

// Redact hides the passwords and tokens that are written into URLs.
func Redact(text string) string { return userInfo.ReplaceAllString(text, "$1") }

// Permit says whether a host may be contacted now.
func (e Endpoint) Permit(host string) error {
	switch {
	case e.Offline:
		return Missingf(Offline, e.Name, "%s is not in the download cache and gitopsim is offline; fetch it once while online", e.Name)
	case e.AllowHost != nil && !e.AllowHost(host):
		return Missingf(HostNotAllowed, e.Name, "%s was not fetched: the host %s is not allowed", e.Name, host)
	}
	return nil
}

// Unreachable makes a missing input of an error that is not one already.
func (e Endpoint) Unreachable(err error) error {
	if err == nil {
		return nil
	}
	if missing := AsMissing(err); missing != nil {
		return missing
	}
	return Missingf(Unreachable, e.Name, "%s", Redact(err.Error()))
}

// Unauthenticated is the error for a server that wants other credentials.
func (e Endpoint) Unauthenticated() error {
	if e.Login.anonymous() {
		return Missingf(Unauthenticated, e.Name, "authentication required: no repository Secret has credentials for %s", e.Name)
	}
	return Missingf(Unauthenticated, e.Name, "authentication required: %s refused the credentials of its repository Secret", e.Name)
}

// KnownHosts returns a file of the SSH host keys that Argo CD was given, or "" if it was given none.
func (e Endpoint) KnownHosts() (string, error) {
	if e.Credentials.knownHosts == "" {
		return "", nil
	}
	name, err := e.CachePath("known-hosts", e.Credentials.knownHosts)
	if err != nil {
		return "", err
	}
	return name, atomicwriter.WriteFile(name, []byte(e.Credentials.knownHosts), 0o600)
}

// IsHTTP reports whether an address is an http or https URL.
func IsHTTP(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
