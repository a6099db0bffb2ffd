// Package source does the work of Argo CD's repo server: it lists and resolves
// revisions, and renders an Application's sources into objects.
//
// Its calls block, are safe from any goroutine, and know nothing of the store or
// the clock. No program is run, and nothing is read but the sources themselves.
package source

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// Options are those of the same names in the reconciler's Config.
type Options struct {
	Repositories git.Repositories
	CacheDir     string
	Offline      bool
	Mirrors      map[string]string
	AllowHost    func(host string) bool
	// Outage, if set, may keep repositories from listing their refs.
	Outage func() error
	// Timeout bounds each download and each source's render. Zero means 90 seconds, as in Argo CD.
	Timeout time.Duration
}

// Service fetches and renders.
type Service struct {
	atHand  git.Repositories
	network remote.Network
	outage  func() error
	renders *lru.Cache[digest, *memo]
}

// New returns a service. It touches neither the disk nor the network.
func New(options Options) *Service {
	return &Service{
		atHand:  options.Repositories,
		outage:  options.Outage,
		renders: lru.New[digest, *memo](maxMemoisedObjects),
		network: remote.Network{
			CacheDir: options.CacheDir, Offline: options.Offline, Mirrors: options.Mirrors, AllowHost: options.AllowHost,
			Timeout: cmp.Or(options.Timeout, 90*time.Second),
		},
	}
}

func (s *Service) access(credentials Credentials) remote.Access {
	return remote.Access{Network: s.network, Credentials: credentials}
}

func (s *Service) deadline() (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.Background(), s.network.Timeout, fmt.Errorf("timeout after %s", s.network.Timeout))
}

// Where [ParseCredentials] finds what it reads.
const (
	KnownHostsConfigMap   = remote.KnownHostsConfigMap
	CertificatesConfigMap = remote.CertificatesConfigMap
)

// Credentials is what the repository Secrets say. The zero value has none. Use
// its In method to see also those that belong to one project.
type Credentials = remote.Credentials

// ParseCredentials reads repository and repo-creds Secrets, and the ConfigMaps
// of SSH host keys and TLS certificates. It passes over any others, and a nil ConfigMap.
func ParseCredentials(secrets []*corev1.Secret, configMaps ...*corev1.ConfigMap) Credentials {
	return remote.ParseCredentials(secrets, configMaps...)
}
