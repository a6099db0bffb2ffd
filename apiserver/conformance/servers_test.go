//go:build conformance

package conformance

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"hash/fnv"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/store"
)

const token = "conformance"

// server is one side of the comparison.
type server struct {
	url    string
	client *http.Client
	// caCert is the real server's certificate.
	caCert []byte
	// last is the last successful response. A request can refer to it with $LAST, $RV, $UID and $CONTINUE.
	last map[string]any
}

// host gives the simulated server the wall clock, because the real server uses it too.
type host struct {
	mu        sync.Mutex
	store     *store.Store
	randCalls int
}

func (*host) Now() time.Time               { return time.Now() }
func (*host) TimeAt(*store.View) time.Time { return time.Now() }
func (*host) Unlocked(work func())         { work() }

func (h *host) Rand(purpose, subject string) uint64 {
	h.randCalls++
	sum := fnv.New64()
	fmt.Fprint(sum, purpose, subject, h.randCalls)
	return sum.Sum64()
}

func (h *host) Do(work func()) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	work()
	h.store.Seal()
	return h.store.Flush()
}

// startSimulated serves the API without controllers, because the real server runs without them too.
func startSimulated(t *testing.T) *server {
	h := &host{store: store.New()}
	api := apiserver.New(apiserver.Config{Store: h.store, Name: "simulated", Host: h})
	check(t, h.Do(func() { check(t, api.Bootstrap()) }))
	listener := httptest.NewServer(api.Handler(token))
	t.Cleanup(listener.Close)
	return &server{url: listener.URL, client: listener.Client()}
}

func startReal(t testing.TB, etcdFlags ...string) *server {
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(t, err)
	keyFile := write("key.pem", key)
	etcd, peer, port := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t), freePort(t)
	launch(t, dir, "etcd", append(etcdFlags, "--data-dir", filepath.Join(dir, "etcd"),
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)...)
	log := launch(t, dir, "kube-apiserver", "--etcd-servers", etcd,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--tls-cert-file", write("cert.pem", certificate), "--tls-private-key-file", keyFile,
		"--token-auth-file", write("tokens.csv", []byte(token+",kubernetes-admin,,system:masters\n")), "--authorization-mode", "RBAC",
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--service-account-issuer", "https://kubernetes.default.svc.cluster.local",
		"--service-cluster-ip-range", "10.96.0.0/16", "--allow-privileged", "--feature-gates", "WatchList=false")

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	s := &server{url: "https://127.0.0.1:" + port, caCert: certificate, client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if ready, err := s.send(step{Do: "GET /readyz"}); err == nil && ready.Code == http.StatusOK {
			return s
		}
		if time.Now().After(deadline) {
			printed, _ := os.ReadFile(log)
			t.Fatalf("kube-apiserver did not become ready:\n%s", printed)
		}
	}
}

// launch runs a program until the test ends, and returns the path of its log.
func launch(t testing.TB, dir, program string, arguments ...string) string {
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

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
