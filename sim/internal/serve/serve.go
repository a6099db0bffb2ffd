// Package serve serves the Kubernetes APIs of a world's clusters over TLS, on a loopback port.
package serve

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// spokePrefix, followed by the name of a spoke cluster, is the URL path of that cluster's API.
const spokePrefix = "/clusters/"

// home is the name of the home cluster, its context and its user in a kubeconfig.
const home = "gitopsim"

// protocols lists the versions of HTTP in order of preference. HTTP/2 saves connections, which cost little on
// loopback, and it passes each request between several more goroutines, which makes a write slower.
var protocols = []string{"http/1.1", "h2"}

// Server serves the home cluster at its root, and each spoke cluster under /clusters/NAME.
type Server struct {
	URL        string
	Credential Credential

	world    *world.World
	http     *http.Server
	handlers sync.Map // *world.Cluster to http.Handler
}

// Start serves on listener in the background, until Close is called.
func Start(w *world.World, listener net.Listener, credential Credential) (*Server, error) {
	certificate, err := tls.X509KeyPair(credential.Certificate, credential.Key)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's certificate: %w", err)
	}
	s := &Server{URL: "https://" + listener.Addr().String(), Credential: credential, world: w}
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.route),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12, NextProtos: slices.Clone(protocols)},
		ReadHeaderTimeout: 30 * time.Second,
		ErrorLog:          log.New(io.Discard, "", 0), // it would log every client that disconnects during the handshake
	}
	go func() { _ = s.http.ServeTLS(listener, "", "") }()
	return s, nil
}

// Close stops serving, and closes open watches.
func (s *Server) Close() error { return s.http.Close() }

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	if rest, ok := strings.CutPrefix(r.URL.Path, spokePrefix); ok {
		name, _, _ := strings.Cut(rest, "/")
		if spoke, err := s.world.Cluster(name); err == nil {
			http.StripPrefix(spokePrefix+name, s.handler(spoke)).ServeHTTP(w, r)
			return
		}
	}
	s.handler(s.world.Home).ServeHTTP(w, r)
}

func (s *Server) handler(c *world.Cluster) http.Handler {
	handler, ok := s.handlers.Load(c)
	if !ok {
		handler, _ = s.handlers.LoadOrStore(c, c.API.Handler(s.Credential.Token))
	}
	return handler.(http.Handler)
}

// RESTConfig returns the client-go configuration for the home cluster.
func (s *Server) RESTConfig() *rest.Config {
	return &rest.Config{
		Host:            s.URL,
		BearerToken:     s.Credential.Token,
		TLSClientConfig: rest.TLSClientConfig{CAData: s.Credential.Certificate},
		QPS:             -1,
	}
}

// Kubeconfig returns a kubeconfig with the context "gitopsim" for the home cluster, and a context named after
// each spoke cluster.
func (s *Server) Kubeconfig() ([]byte, error) {
	config := clientcmdapi.NewConfig()
	config.CurrentContext = home
	config.AuthInfos[home] = &clientcmdapi.AuthInfo{Token: s.Credential.Token}
	for _, c := range s.world.Clusters() {
		name, url := c.Name, s.URL+spokePrefix+c.Name
		switch {
		case c == s.world.Home:
			name, url = home, s.URL
		case name == home:
			name = "spoke/" + name
		}
		config.Clusters[name] = &clientcmdapi.Cluster{Server: url, CertificateAuthorityData: s.Credential.Certificate}
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: home}
	}
	return clientcmd.Write(*config)
}

// IsKubeconfig reports whether [Server.Kubeconfig] wrote data. kubectl may have edited it since, but must not have
// added another server's cluster.
func IsKubeconfig(data []byte) bool {
	config, err := clientcmd.Load(data)
	if err != nil || config.Clusters[home] == nil {
		return false
	}
	for _, cluster := range config.Clusters {
		if url := config.Clusters[home].Server; cluster.Server != url && !strings.HasPrefix(cluster.Server, url+spokePrefix) {
			return false
		}
	}
	return true
}
