package origin

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

// Hosts says which hosts may be contacted. Until it is closed it allows and remembers any host, so that a
// change can use the hosts of its base, and no others.
type Hosts struct {
	patterns []string

	mutex  sync.Mutex
	known  map[string]bool
	closed bool
}

// NewHosts returns an open list, in which the hosts that match the globs stay allowed.
func NewHosts(patterns []string) *Hosts { return &Hosts{patterns: patterns, known: map[string]bool{}} }

// Allow reports whether a host may be contacted. A link-local address, where
// clouds hand out credentials, only ever may if a glob says so.
func (h *Hosts) Allow(host string) bool {
	host = strings.ToLower(host)
	if slices.ContainsFunc(h.patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), host)
		return matches
	}) {
		return true
	}
	if address, err := netip.ParseAddr(host); err == nil && address.IsLinkLocalUnicast() {
		return false
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !h.closed {
		h.known[host] = true
	}
	return h.known[host]
}

// dependency finds the URLs in a Chart.yaml or a kustomization that are fetched.
var dependency = regexp.MustCompile(`(?m)(?:\b(?:repository|repo):|^\s*-)\s+["']?((?:\w+://|git@|github\.com/)[^\s"']+)`)

// Close fixes the list. It first adds the hosts of some URLs, and those that the base's charts and kustomizations
// name, since a render that fails early never asks for them.
func (h *Hosts) Close(base *checkout.Revision, sources []string) {
	for _, file := range base.Files() {
		if name := path.Base(file); name == "Chart.yaml" || strings.HasPrefix(strings.ToLower(name), "kustomization") {
			text, _ := base.Read(file) // a file that cannot be read allows nothing
			for _, match := range dependency.FindAllSubmatch(text, -1) {
				sources = append(sources, string(match[1]))
			}
		}
	}
	for _, url := range sources {
		if !strings.Contains(url, "://") && !strings.Contains(url, "@") {
			url = "https://" + url // an OCI registry, or Kustomize's short form
		}
		if host := hostOf(url); host != "" {
			h.Allow(host)
		}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.closed = true
}

func hostOf(url string) string {
	endpoint, err := transport.NewEndpoint(url)
	if err != nil {
		return ""
	}
	return strings.Trim(endpoint.Host, "[]")
}
