package storage

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Release is one revision of a release, with the JSON of Helm's own type. Its slices and maps may be shared, so
// replace them instead of modifying them.
type Release struct {
	Name        string              `json:"name"`
	Namespace   string              `json:"namespace,omitempty"`
	Version     int                 `json:"version"`
	Info        release.Info        `json:"info"`
	Hooks       []release.Hook      `json:"hooks,omitempty"`
	ApplyMethod release.ApplyMethod `json:"apply_method,omitempty"`
	Manifest    string              `json:"manifest,omitempty"`
	// Chart and Config, which has the values, stay encoded: the controller only copies them.
	Chart  json.RawMessage `json:"chart,omitempty"`
	Config json.RawMessage `json:"config,omitempty"`

	// Metadata is read from Chart.
	Metadata ChartMetadata `json:"-"`
	// Labels are those of the Secret that are not Helm's own.
	Labels map[string]string `json:"-"`
}

// ChartMetadata identifies a chart, as in Chart.yaml.
type ChartMetadata struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	AppVersion string `json:"appVersion,omitempty"`
}

// SetChart sets the chart from its JSON.
func (r *Release) SetChart(chart []byte) error {
	var head struct{ Metadata ChartMetadata }
	err := json.Unmarshal(chart, &head)
	r.Chart, r.Metadata = chart, head.Metadata
	return err
}

// SetStatus sets what helm history shows as the status and the description.
func (r *Release) SetStatus(status common.Status, description string) {
	r.Info.Status, r.Info.Description = status, strings.ToValidUTF8(description, "\uFFFD")
}

// Digest identifies the content of a revision, apart from its tests, which anyone may run again.
func (r Release) Digest() string {
	r.Chart = nil
	r.Hooks = slices.DeleteFunc(slices.Clone(r.Hooks), func(hook release.Hook) bool { return slices.Contains(hook.Events, release.HookTest) })
	text, _ := json.Marshal([]any{r, r.Metadata}) // Config is valid JSON, and the rest is plain data
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// encode returns a release as Helm keeps it in a Secret: JSON, gzipped, in base64.
//
// The chart, the manifest and the rest are separate gzip members, which every reader joins. An action writes its
// revision several times and changes only the last member, so the large ones are compressed once.
func (r Release) encode() ([]byte, error) {
	chart, manifest := r.Chart, r.Manifest
	r.Chart, r.Manifest = nil, ""
	rest, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	quoted, _ := json.Marshal(manifest) // a string always encodes
	members := slices.Concat(
		compressed(slices.Concat([]byte(`{"chart":`), chart)),
		compressed(slices.Concat([]byte(`,"manifest":`), quoted, []byte(","))),
		compress(rest[1:]),
	)
	return base64.StdEncoding.AppendEncode(nil, members), nil
}

// maxReleaseSize limits the JSON of a release, which anyone who can write a Secret could make huge.
const maxReleaseSize = 128 << 20

func decode(data []byte) (r Release, err error) {
	text, err := base64.StdEncoding.AppendDecode(nil, data)
	if err != nil {
		return Release{}, err
	}
	if unzipped, notGzip := gzip.NewReader(bytes.NewReader(text)); notGzip == nil {
		if text, err = io.ReadAll(io.LimitReader(unzipped, maxReleaseSize)); err != nil {
			return Release{}, err
		}
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return Release{}, err
	}
	if r.Chart == nil {
		return Release{}, errors.New("the release has no chart")
	}
	return r, r.SetChart(r.Chart)
}

var (
	compressedByHash = lru.New[[sha256.Size]byte, []byte](32 << 20)
	decodedByHash    = lru.New[[sha256.Size]byte, Release](64 << 20)
)

// compressed is compress with a cache.
func compressed(text []byte) []byte {
	if !shortcuts.Enabled() {
		return compress(text)
	}
	member, _ := compressedByHash.Fill(sha256.Sum256(text), func() ([]byte, int, error) {
		member := compress(text)
		return member, len(member), nil
	})
	return member
}

// decoded is decode with a cache.
func decoded(data []byte) (Release, error) {
	if !shortcuts.Enabled() {
		return decode(data)
	}
	return decodedByHash.Fill(sha256.Sum256(data), func() (Release, int, error) {
		r, err := decode(data)
		return r, len(data) + len(r.Chart) + len(r.Manifest), err
	})
}

// writers compress at Helm's level, so that a release is too large for a Secret here when it really is.
var writers = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestCompression) // the level is valid
	return writer
}}

func compress(text []byte) []byte {
	var member bytes.Buffer
	writer := writers.Get().(*gzip.Writer)
	defer writers.Put(writer)
	writer.Reset(&member)
	_, _ = writer.Write(text) // a buffer accepts everything
	_ = writer.Close()
	return member.Bytes()
}
