// Package fetchtest has the parts of the servers that tests download from: git, chart repositories and OCI registries.
package fetchtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// Protected requires the user "deploy" with the password "sesame".
func Protected(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "deploy" || password != "sesame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// GitBackend is git's own HTTP server, for the repositories in a folder.
func GitBackend(t *testing.T, root string) http.Handler {
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	return &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard}
}

// Archive returns a gzipped tarball of files, which are keyed by path.
func Archive(t *testing.T, files map[string]string) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	writer := tar.NewWriter(zipper)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(files)) {
		headerErr := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))})
		_, err := io.WriteString(writer, files[name])
		errs = append(errs, headerErr, err)
	}
	if err := errors.Join(append(errs, writer.Close(), zipper.Close())...); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// Static serves one file.
func Static(mux *http.ServeMux, path, contentType string, content []byte) {
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		w.Header().Set("Docker-Content-Digest", digest.FromBytes(content).String())
		_, _ = w.Write(content)
	})
}

// Push serves an OCI artifact of one layer, and returns the digest of its manifest.
func Push(t *testing.T, mux *http.ServeMux, name, tag, mediaType string, content []byte) string {
	layer := ocispec.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
	manifest, err := json.Marshal(ocispec.Manifest{MediaType: ocispec.MediaTypeImageManifest, Layers: []ocispec.Descriptor{layer}})
	if err != nil {
		t.Fatal(err)
	}
	Static(mux, "/v2/"+name+"/blobs/"+layer.Digest.String(), "application/octet-stream", content)
	for _, reference := range []string{tag, digest.FromBytes(manifest).String()} {
		Static(mux, "/v2/"+name+"/manifests/"+reference, ocispec.MediaTypeImageManifest, manifest)
	}
	return digest.FromBytes(manifest).String()
}
