package storage

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

func exampleRelease(t *testing.T) Release {
	r := Release{
		Name: "web", Namespace: "shop", Version: 2, Manifest: "kind: <ConfigMap>\n", Config: []byte(`{"replicas":2}`),
		Info:  release.Info{LastDeployed: time.Date(2026, 1, 1, 12, 0, 0, 5e8, time.UTC)},
		Hooks: []release.Hook{{Name: "smoke", Events: []release.HookEvent{release.HookTest}}, {Name: "migrate", Events: []release.HookEvent{release.HookPreUpgrade}}},
	}
	r.SetStatus(common.StatusFailed, "cut in the middle of \xe2\x82")
	if err := r.SetChart([]byte(`{"metadata":{"name":"shop","version":"1.0.0"}}`)); err != nil {
		t.Fatal(err)
	}
	return r
}

func mustEncode(t *testing.T, r Release) []byte {
	data, err := r.encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAReleaseDecodesAsHelmsOwnType(t *testing.T) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(mustEncode(t, exampleRelease(t)))))
	if err != nil {
		t.Fatal(err)
	}
	var got release.Release
	if err := json.NewDecoder(unzipped).Decode(&got); err != nil {
		t.Fatal(err)
	}
	want := []any{"web", 2, common.StatusFailed, "shop", 2.0, "kind: <ConfigMap>\n", "migrate"}
	if diff := cmp.Diff(want, []any{got.Name, got.Version, got.Info.Status, got.Chart.Name(), got.Config["replicas"], got.Manifest, got.Hooks[1].Name}); diff != "" {
		t.Error(diff)
	}
}

func TestTheBytesDoNotDependOnTheCaches(t *testing.T) {
	first, second := mustEncode(t, exampleRelease(t)), mustEncode(t, exampleRelease(t))
	defer shortcuts.Disable()()
	if plain := mustEncode(t, exampleRelease(t)); !bytes.Equal(first, plain) || !bytes.Equal(second, plain) {
		t.Errorf("one release has the encodings\n%s\n%s\n%s", first, second, plain)
	}
}

func TestTheDigestSurvivesStorageAndTests(t *testing.T) {
	original := exampleRelease(t)
	stored, err := decode(mustEncode(t, original))
	if err != nil {
		t.Fatal(err)
	}
	stored.Hooks[0].LastRun.Phase = release.HookPhaseSucceeded
	if stored.Digest() != original.Digest() {
		t.Error("storing and testing a release changed its digest")
	}
	stored.Hooks[1].LastRun.Phase = release.HookPhaseSucceeded
	if stored.Digest() == original.Digest() {
		t.Error("running another hook did not change the digest")
	}
}

func TestDecodeRefusesWhatIsNoRelease(t *testing.T) {
	for _, text := range []string{"", "{}", `{"chart":7}`, "\x1f\x8b\x08 not gzip at all"} {
		if _, err := decode(base64.StdEncoding.AppendEncode(nil, []byte(text))); err == nil {
			t.Errorf("%q was decoded", text)
		}
	}
}

func TestConfigDigest(t *testing.T) {
	const ofNothing = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	for _, empty := range []string{"", "null", "{}"} {
		if got := ConfigDigest([]byte(empty)); got != ofNothing {
			t.Errorf("the digest of %q is %s", empty, got)
		}
	}
	if a, b := ConfigDigest([]byte(`{"a":1,"b":2}`)), ConfigDigest([]byte(`{"b":2,"a":1}`)); a != b || a == ofNothing {
		t.Errorf("the same values have the digests %s and %s", a, b)
	}
}

func TestExcess(t *testing.T) {
	history := []Revision{{1, common.StatusSuperseded}, {2, common.StatusDeployed}, {3, common.StatusFailed}, {4, common.StatusFailed}}
	for maxHistory, want := range [][]int{0: nil, 1: {1, 3, 4}, 2: {1, 3, 4}, 3: {1, 3}, 4: {1}, 5: nil} {
		var got []int
		for _, revision := range Excess(history, maxHistory) {
			got = append(got, revision.Version)
		}
		if !slices.Equal(got, want) {
			t.Errorf("a maxHistory of %d removes %v, want %v", maxHistory, got, want)
		}
	}
}
