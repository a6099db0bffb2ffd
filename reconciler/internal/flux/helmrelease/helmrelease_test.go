package helmrelease

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
)

// The controller as a whole is tested by the recordings and scenarios whose names begin with hr-.

func parse(t *testing.T, text string) *helmv2.HelmRelease {
	t.Helper()
	hr := &helmv2.HelmRelease{}
	if err := yaml.UnmarshalStrict([]byte(text), hr); err != nil {
		t.Fatal(err)
	}
	return hr
}

func TestMergeValues(t *testing.T) {
	for _, c := range []struct{ name, from, text, inline, want string }{
		{"inline values win", "", "a: 1\nb: 1", "{b: 2}", `{"a":1,"b":2}`},
		{"a file with a BOM and CRLF", "", "\ufeffa: 1\r\nb: x\r\n", "{}", `{"a":1,"b":"x"}`},
		{"a path wins in an inline map", "targetPath: db.user", "ann", "{db: {user: bob, port: 1}}", `{"db":{"port":1,"user":"ann"}}`},
		{"a path loses to a top-level key", "targetPath: user", "ann", "{user: bob}", `{"user":"bob"}`},
		{"a path infers types", "targetPath: a", "{1,true}", "{}", `{"a":[1,true]}`},
		{"quotes make a string", "targetPath: a", "'1'", "{}", `{"a":"1"}`},
		{"a literal", "targetPath: a, literal: true", `{x,[9]}\=`, "{}", `{"a":"{x,[9]}\\="}`},
		{"huge lists", "targetPath: a", "1" + strings.Repeat(`,b[6\5000]=1`, 17), "{}", "more than the limit"},
		{"a list for a file", "", "- a", "{}", "cannot unmarshal array"},
	} {
		t.Run(c.name, func(t *testing.T) {
			hr := parse(t, fmt.Sprintf("spec: {values: %s, valuesFrom: [{kind: ConfigMap, name: v, %s}]}", c.inline, c.from))
			values, _, err := mergeValues(hr, func(apiserver.Ref) apiserver.Object {
				return &corev1.ConfigMap{Data: map[string]string{"values.yaml": c.text}}
			})
			got, _ := json.Marshal(values)
			if err == nil && string(got) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %s and the error %v, want %s", got, err, c.want)
			}
		})
	}
}

func TestAMissingValuesSecretIsNamedInTheFailure(t *testing.T) {
	hr := parse(t, "{metadata: {namespace: shop}, spec: {valuesFrom: [{kind: Secret, name: keys, valuesKey: k}]}}")
	_, _, err := mergeValues(hr, func(apiserver.Ref) apiserver.Object { return nil })
	objects := action.Describe(action.StepValues, err).Objects
	if len(objects) != 1 || objects[0].Ref.String() != "Secret shop/keys" || objects[0].ValuesKey != "k" || objects[0].Status.Code != 404 {
		t.Errorf("the failure concerns %+v", objects)
	}
}

func TestVersionWithDigest(t *testing.T) {
	const digest = "sha256:0123456789abcdef"
	for revision, want := range map[string]string{
		"1.2.3@" + digest:    "1.2.3+0123456789ab " + digest,
		"v1.2.3_7@" + digest: "1.2.3+0123456789ab " + digest,
		"latest@" + digest:   "1.2.3+0123456789ab latest@" + digest,
		digest:               "1.2.3+0123456789ab " + digest,
		"2.0.0@" + digest:    "artifact revision 2.0.0 does not match chart version 1.2.3",
		"sha256:01":          "invalid artifact revision sha256:01",
	} {
		version, digest, err := versionWithDigest("1.2.3", revision)
		got := version + " " + digest
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", revision, got, want)
		}
	}
}

func TestTaskFor(t *testing.T) {
	const failedUpgrade = "status: {lastAttemptedReleaseAction: upgrade, upgradeFailures: 1}"
	for _, c := range []struct {
		object       string
		found        state
		want, forced task
	}{
		{"", absent, installTask, installTask},
		{"status: {installFailures: 1}", absent, stallTask, installTask},
		{failedUpgrade, outOfSync, stallTask, upgradeTask},
		{failedUpgrade, unmanaged, upgradeTask, upgradeTask},
		{failedUpgrade, failed, stallTask, upgradeTask},
		{failedUpgrade + ", spec: {upgrade: {remediation: {retries: 1}}}", failed, rollbackTask, upgradeTask},
		{failedUpgrade + ", spec: {upgrade: {remediation: {retries: -1, strategy: uninstall}}}", failed, uninstallTask, upgradeTask},
		{failedUpgrade + ", spec: {upgrade: {strategy: {name: RetryOnFailure}}}", failed, upgradeTask, upgradeTask},
		{"status: {lastAttemptedReleaseAction: install}", failed, upgradeTask, upgradeTask},
		{"", locked, unlockTask, unlockTask},
		{"", inSync, noTask, upgradeTask},
		{"spec: {driftDetection: {mode: warn}}", drifted, noTask, noTask},
	} {
		hr := parse(t, "{"+c.object+"}")
		if got, forced := taskFor(hr, c.found, false), taskFor(hr, c.found, true); got != c.want || forced != c.forced {
			t.Errorf("%s with {%s}: got %q, and %q if forced; want %q and %q", c.found, c.object, got, forced, c.want, c.forced)
		}
	}
}
