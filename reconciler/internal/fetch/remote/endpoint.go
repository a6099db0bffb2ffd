package remote

import (
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/moby/sys/atomicwriter"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// Network is the policy for all downloads.
type Network struct {
	// CacheDir keeps downloads between runs. Empty means a folder in the user's cache directory.
	CacheDir string
	Offline  bool
	// Mirrors maps a URL prefix to the prefix that is fetched in its place.
	Mirrors map[string]string
	// AllowHost, if set, is called before a host is contacted, and may forbid that. It is also called for the hosts
	// that a cached download came from.
	AllowHost func(host string) bool
	// Timeout bounds each download.
	Timeout time.Duration
	// Memory, if set, has the downloads that need not be checked with their servers again.
	Memory *Memory
	// Shared, if set, has the outcomes of downloads that several worlds make.
	Shared *Shared

	// onHost, if set, is told of every host that AllowHost would be asked about.
	onHost func(host string)
}

// Access combines the network policy with the credentials of one app.
type Access struct {
	Network
	Credentials Credentials
}

// Endpoint is a remote repository or file, with everything that is needed to fetch it.
type Endpoint struct {
	// Name is the URL as the user wrote it, without any password. It is used in messages.
	Name string
	// URL is the address that is fetched, after mirrors are applied.
	URL   string
	Login Login
	Access
}

// Endpoint returns the endpoint for an address. It applies the mirror with the longest matching prefix, and looks up
// the login by the original address.
func (a Access) Endpoint(address string) Endpoint {
	e := Endpoint{Name: fetch.Redact(address), URL: address, Login: a.Credentials.Login(address), Access: a}
	longest := 0
	for prefix, mirror := range a.Mirrors {
		rest, ok := strings.CutPrefix(address, prefix)
		if ok && len(prefix) > longest {
			e.URL, longest = mirror+rest, len(prefix)
		}
	}
	return e
}

// Host returns the name of the endpoint's host, or "" if its URL has none.
func (e Endpoint) Host() string {
	address, err := transport.NewEndpoint(e.URL)
	if err != nil {
		return ""
	}
	return strings.Trim(address.Host, "[]")
}

// CheckHost returns an error if the policy forbids contacting a host. Offline, it does so for every host.
func (e Endpoint) CheckHost(host string) error {
	err := e.checkAllowed(host)
	if e.Offline {
		return fetch.Missingf(fetch.Offline, e.Name, "%s is not in the download cache and gitopsim is offline; fetch it once while online", e.Name)
	}
	return err
}

// checkAllowed asks AllowHost about each host in turn, until one is refused.
func (e Endpoint) checkAllowed(hosts ...string) error {
	for _, host := range hosts {
		if host == "" {
			continue
		}
		if e.onHost != nil {
			e.onHost(host)
		}
		if e.AllowHost != nil && !e.AllowHost(host) {
			return fetch.Missingf(fetch.HostNotAllowed, e.Name, "%s was not fetched: the host %s is not allowed", e.Name, host)
		}
	}
	return nil
}

// UnreachableError turns an error into a missing input with the reason Unreachable, unless it already is a missing
// input. It returns nil for nil.
func (e Endpoint) UnreachableError(err error) error {
	if err == nil {
		return nil
	}
	if missing := fetch.AsMissing(err); missing != nil {
		return missing
	}
	return fetch.Missingf(fetch.Unreachable, e.Name, "%s", fetch.Redact(err.Error()))
}

// AuthError returns the error for a server that rejects the endpoint's login, or the lack of one.
func (e Endpoint) AuthError() error {
	if e.Login.Anonymous() {
		return fetch.Missingf(fetch.Unauthenticated, e.Name, "authentication required: no %s has credentials for %s", e.Credentials.Origins.Login, e.Name)
	}
	return fetch.Missingf(fetch.Unauthenticated, e.Name, "authentication required: %s refused the credentials of its %s", e.Name, e.Credentials.Origins.Login)
}

// KnownHostsFile writes the credentials' SSH host keys to a file and returns its path, or "" if there are none.
func (e Endpoint) KnownHostsFile() (string, error) {
	if e.Credentials.KnownHosts == "" {
		return "", nil
	}
	name, err := e.CachePath("known-hosts", e.Credentials.KnownHosts)
	if err != nil {
		return "", err
	}
	return name, atomicwriter.WriteFile(name, []byte(e.Credentials.KnownHosts), 0o600)
}
