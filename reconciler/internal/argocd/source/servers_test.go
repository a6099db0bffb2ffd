package source_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	sshserver "github.com/gliderlabs/ssh"
	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// protected requires the user "deploy" with the password "sesame".
func protected(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "deploy" || password != "sesame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// bareRepository makes shop.git in a new folder.
func bareRepository(t *testing.T) (root string, repo storer.Storer) {
	root = t.TempDir()
	made, err := gogit.PlainInit(filepath.Join(root, "shop.git"), true)
	must(t, err)
	return root, made.Storer
}

// gitBackend is git's own HTTP server.
func gitBackend(t *testing.T, root string) http.Handler {
	program, err := exec.LookPath("git")
	must(t, err)
	return &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard}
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

func archive(t *testing.T, all files) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	writer := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		must(t, writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(all[name]))}))
		_, err := io.WriteString(writer, all[name])
		must(t, err)
	}
	must(t, writer.Close())
	must(t, zipper.Close())
	return packed.Bytes()
}

// packagedChart is the chart "web", which makes a ConfigMap named after its version.
func packagedChart(t *testing.T, version string) []byte {
	return archive(t, files{
		"web/Chart.yaml": chartYAML("web", version), "web/values.yaml": "{}", "web/large.yaml": "size: large",
		"web/templates/a.yaml": configMap("web-{{ .Chart.Version }}", "size: {{ .Values.size }}"),
	})
}

func static(mux *http.ServeMux, path, contentType string, content []byte) {
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		w.Header().Set("Docker-Content-Digest", digest.FromBytes(content).String())
		_, _ = w.Write(content)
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
		static(mux, "/charts/web-"+version+".tgz", "application/gzip", packaged)
		push(t, mux, "charts/web", version, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", packaged)
	}
	static(mux, "/charts/index.yaml", "text/yaml", []byte(index))
	tags, err := json.Marshal(map[string]any{"tags": versions})
	must(t, err)
	static(mux, "/v2/charts/web/tags/list", "application/json", tags)
	push(t, mux, "shop", "latest", ocispec.MediaTypeImageLayerGzip, archive(t, files{"./app/a.yaml": configMap("from-artifact")}))
	push(t, mux, "shop", "climbing", ocispec.MediaTypeImageLayerGzip, archive(t, files{"../a.yaml": configMap("a")}))
	static(mux, "/files/a.yaml", "text/yaml", []byte(configMap("from-url")))
	static(mux, "/files/values.yaml", "text/yaml", []byte("size: remote"))
	return mux
}

func push(t *testing.T, mux *http.ServeMux, name, tag, mediaType string, content []byte) {
	layer := ocispec.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
	manifest, err := json.Marshal(ocispec.Manifest{MediaType: ocispec.MediaTypeImageManifest, Layers: []ocispec.Descriptor{layer}})
	must(t, err)
	static(mux, "/v2/"+name+"/blobs/"+layer.Digest.String(), "application/octet-stream", content)
	for _, reference := range []string{tag, digest.FromBytes(manifest).String()} {
		static(mux, "/v2/"+name+"/manifests/"+reference, ocispec.MediaTypeImageManifest, manifest)
	}
}
