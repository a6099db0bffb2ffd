package source_test

import (
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"

	sshserver "github.com/gliderlabs/ssh"
	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/storer"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
)

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// bareRepository makes shop.git in a new folder.
func bareRepository(t *testing.T) (root string, repo storer.Storer) {
	root = t.TempDir()
	made, err := gogit.PlainInit(filepath.Join(root, "shop.git"), true)
	must(t, err)
	return root, made.Storer
}

func sshKey(t *testing.T) (signer ssh.Signer, inPEM string) {
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	signer, err = ssh.NewSignerFromKey(key)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	return signer, string(pem.EncodeToMemory(block))
}

// serveSSH serves shop.git to one key, and returns its URL and its line for known_hosts.
func serveSSH(t *testing.T, root string, allowed ssh.PublicKey) (url, knownHost string) {
	hostKey, _ := sshKey(t)
	server := &sshserver.Server{
		HostSigners:      []sshserver.Signer{hostKey},
		PublicKeyHandler: func(_ sshserver.Context, key sshserver.PublicKey) bool { return sshserver.KeysEqual(key, allowed) },
		Handler: func(session sshserver.Session) {
			command := exec.CommandContext(session.Context(), "git", "upload-pack", filepath.Join(root, "shop.git"))
			command.Stdin, command.Stdout = session, session
			_ = command.Run() // the client sees any failure
		},
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return "ssh://git@" + listener.Addr().String() + "/shop.git", knownhosts.Line([]string{listener.Addr().String()}, hostKey.PublicKey())
}

// packagedChart is the chart "web", which makes a ConfigMap named after its version.
func packagedChart(t *testing.T, version string) []byte {
	return fetchtest.Archive(t, files{
		"web/Chart.yaml": chartYAML("web", version), "web/values.yaml": "{}", "web/large.yaml": "size: large",
		"web/templates/a.yaml": configMap("web-{{ .Chart.Version }}", "size: {{ .Values.size }}"),
	})
}

// chartServer has the chart "web" in a Helm repository at /charts and in a
// registry as charts/web, and plain manifests in the registry as shop.
func chartServer(t *testing.T) http.Handler {
	mux := http.NewServeMux()
	index, versions := "apiVersion: v1\nentries:\n  web:\n", []string{"1.0.0", "1.2.0", "2.0.0"}
	for _, version := range versions {
		packaged := packagedChart(t, version)
		index += fmt.Sprintf("  - {name: web, version: %s, urls: [web-%[1]s.tgz]}\n", version)
		fetchtest.Static(mux, "/charts/web-"+version+".tgz", "application/gzip", packaged)
		fetchtest.Push(t, mux, "charts/web", version, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", packaged)
	}
	fetchtest.Static(mux, "/charts/index.yaml", "text/yaml", []byte(index))
	tags, err := json.Marshal(map[string]any{"tags": versions})
	must(t, err)
	fetchtest.Static(mux, "/v2/charts/web/tags/list", "application/json", tags)
	fetchtest.Push(t, mux, "shop", "latest", ocispec.MediaTypeImageLayerGzip, fetchtest.Archive(t, files{"./app/a.yaml": configMap("from-artifact")}))
	fetchtest.Push(t, mux, "shop", "climbing", ocispec.MediaTypeImageLayerGzip, fetchtest.Archive(t, files{"../a.yaml": configMap("a")}))
	fetchtest.Static(mux, "/files/a.yaml", "text/yaml", []byte(configMap("from-url")))
	fetchtest.Static(mux, "/files/values.yaml", "text/yaml", []byte("size: remote"))
	return mux
}
