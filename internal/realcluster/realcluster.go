//go:build conformance

// Package realcluster starts a real kube-apiserver on loopback, for the conformance tests.
package realcluster

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"
)

// Server is a running kube-apiserver.
type Server struct {
	URL    string
	CACert []byte
	// Client trusts the server's certificate, and sends no credential.
	Client *http.Client
}

// Start runs etcd and kube-apiserver until the test ends. The token is that of an administrator. No controller runs.
func Start(t testing.TB, token string, etcdFlags ...string) Server {
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(t, err)
	keyFile := write("key.pem", key)
	etcd, peer, port := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t), freePort(t)
	Launch(t, dir, "etcd", append(etcdFlags, "--data-dir", filepath.Join(dir, "etcd"),
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)...)
	log := Launch(t, dir, "kube-apiserver", "--etcd-servers", etcd,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--tls-cert-file", write("cert.pem", certificate), "--tls-private-key-file", keyFile,
		"--token-auth-file", write("tokens.csv", []byte(token+",kubernetes-admin,,system:masters\n")), "--authorization-mode", "RBAC",
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--service-account-issuer", "https://kubernetes.default.svc.cluster.local",
		"--service-cluster-ip-range", "10.96.0.0/16", "--allow-privileged", "--feature-gates", "WatchList=false")

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	s := Server{URL: "https://127.0.0.1:" + port, CACert: certificate, Client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if s.isReady(t, token) {
			return s
		}
		if time.Now().After(deadline) {
			printed, _ := os.ReadFile(log)
			t.Fatalf("kube-apiserver did not become ready:\n%s", printed)
		}
	}
}

// Launch runs a program until the test ends, and returns the path of its log.
func Launch(t testing.TB, dir, program string, arguments ...string) string {
	log, err := os.Create(filepath.Join(dir, filepath.Base(program)+".log"))
	check(t, err)
	command := exec.Command(program, arguments...)
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		t.Fatalf("%v; this test needs etcd and kube-apiserver on PATH (conda-forge has them as etcd and kubernetes-server)", err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
		_ = log.Close()
	})
	return log.Name()
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func (s Server) isReady(t testing.TB, token string) bool {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/readyz", nil)
	check(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := s.Client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
