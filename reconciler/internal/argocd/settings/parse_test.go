package settings

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type data = map[string]string

func TestEachProfileDifferenceCanBeConfigured(t *testing.T) {
	config := func(tracking, on string) data {
		return data{
			"application.resourceTrackingMethod": tracking,
			"gitopsim.dev.degradeOnFailedSync":   on, "gitopsim.dev.refuseUnknown": on,
			"gitopsim.dev.awaitChildApplications": on, "gitopsim.dev.retryFromDuration": on,
		}
	}
	if Defaults(Stock).StrictOptions != (StrictOptions{}) || Defaults(Stock).Tracking.Method != TrackByAnnotation {
		t.Errorf("stock is %+v", Defaults(Stock))
	}
	loosened, _ := Parse(Strict, config("annotation", "false"), nil)
	tightened, _ := Parse(Stock, config("annotation+label", "true"), nil)
	if diff := cmp.Diff(Defaults(Stock), loosened) + cmp.Diff(Defaults(Strict), tightened); diff != "" {
		t.Error(diff)
	}
}

func TestParse(t *testing.T) {
	custom := func(s *Settings, key string, change func(*Customization)) {
		_ = s.customize(key, func(c *Customization) error { change(c); return nil })
	}
	tests := map[string]struct {
		config, params data
		want           func(*Settings)
		warning        string
	}{
		"UI keys are ignored":              {config: data{"url": "https://argocd.example.com", "dex.config": "x"}, params: data{"server.insecure": "true"}},
		"an empty value means the default": {config: data{"application.instanceLabelKey": "", "timeout.reconciliation": ""}},
		"tracking": {
			config: data{"application.resourceTrackingMethod": "label", "application.instanceLabelKey": "app", "installationID": "one"},
			want:   func(s *Settings) { s.Tracking = Tracking{TrackByLabel, "app", "one"} },
		},
		"the poll sets the ref cache too": {
			config: data{"timeout.reconciliation": "30s", "timeout.reconciliation.jitter": "0", "timeout.hard.reconciliation": "1d"},
			want: func(s *Settings) {
				s.Timers.Poll, s.Timers.RefCache, s.Timers.Jitter, s.Timers.HardRefresh = 30*time.Second, 30*time.Second, 0, 24*time.Hour
			},
		},
		"no poll": {config: data{"timeout.reconciliation": "0s"}, want: func(s *Settings) { s.Timers.Poll = 0 }},
		"compare options, with YAML's off": {
			config: data{"resource.compareoptions": "ignoreAggregatedRoles: true\nignoreResourceStatusField: off"},
			want:   func(s *Settings) { s.Compare.IgnoreAggregatedRoles, s.Compare.IgnoreStatus = true, IgnoreStatusNone },
		},
		"build options": {
			config: data{"kustomize.buildOptions": "--enable-helm", "helm.valuesFileSchemes": "s3, gs", "jsonnet.enable": "false"},
			want: func(s *Settings) {
				s.Build = Build{KustomizeOptions: "--enable-helm", HelmValuesFileSchemes: []string{"s3", "gs"}, HelmEnabled: true, KustomizeEnabled: true}
			},
		},
		"exclusions replace the stock ones": {config: data{"resource.exclusions": ""}, want: func(s *Settings) { s.Exclusions = nil }},
		"split keys override the combined key": {
			config: data{
				"resource.customizations":                             "'*.example.com/*':\n  health.lua: wild\napps/Deployment:\n  health.lua: old\n  ignoreDifferences: |\n    jsonPointers: [/a]",
				"resource.customizations.health.apps_Deployment":      "new",
				"resource.customizations.useOpenLibs.apps_Deployment": "true",
				"resource.customizations.ignoreDifferences.all":       "managedFieldsManagers: [hpa]",
			},
			want: func(s *Settings) {
				custom(s, "*.example.com/*", func(c *Customization) { c.HealthLua = "wild" })
				custom(s, AllKinds, func(c *Customization) { c.IgnoreDifferences.ManagedFieldsManagers = []string{"hpa"} })
				custom(s, "apps/Deployment", func(c *Customization) {
					c.HealthLua, c.UseOpenLibs, c.IgnoreDifferences.JSONPointers = "new", true, []string{"/a"}
				})
			},
		},
		"controller flags": {
			params: data{"application.namespaces": "a, team-*", "controller.diff.server.side": "true", "controller.sync.timeout.seconds": "60", "controller.resource.health.persist": "true"},
			want: func(s *Settings) {
				s.ApplicationNamespaces, s.Compare.ServerSideDiff = Patterns{"a", "team-*"}, true
				s.Timers.SyncTimeout, s.PersistResourceHealth = time.Minute, true
			},
		},
		"a configured policy cannot be overridden": {
			params: data{"applicationsetcontroller.policy": "create-only"},
			want:   func(s *Settings) { s.ApplicationSets.Policy, s.ApplicationSets.PolicyOverride = "create-only", false },
		},
		"a configured policy with the override enabled": {
			params: data{"applicationsetcontroller.policy": "create-only", "applicationsetcontroller.enable.policy.override": "true"},
			want:   func(s *Settings) { s.ApplicationSets.Policy = "create-only" },
		},

		"a duration without a unit":       {config: data{"timeout.reconciliation": "180"}, warning: `timeout.reconciliation: "180" is not a duration`},
		"a negative time":                 {params: data{"controller.sync.timeout.seconds": "-1"}, warning: "not a whole number of seconds"},
		"an unknown method":               {config: data{"application.resourceTrackingMethod": "labels"}, warning: "one of [annotation label annotation+label]"},
		"broken YAML":                     {config: data{"globalProjects": "- ["}, warning: "cannot be parsed"},
		"recursive YAML":                  {config: data{"globalProjects": "&a [*a]"}, warning: "deeper than the limit"},
		"a misspelt field":                {config: data{"resource.customizations.ignoreDifferences.all": "jsonPointer: [/a]"}, warning: `unknown field "jsonPointer"`},
		"no kind":                         {config: data{"resource.customizations.health": "x"}, warning: "does not end in"},
		"only false disables the cluster": {config: data{"cluster.inClusterEnabled": "False"}, warning: "counts as true"},
		"a misspelt gitopsim key":         {config: data{"gitopsim.dev.refuseUnkown": "true"}, warning: "no such setting"},
		"a flag in the wrong place":       {config: data{"controller.diff.server.side": "true"}, warning: "move it to argocd-cmd-params-cm"},
		"another Kustomize": {
			config: data{"kustomize.path.v4": "/bin/kustomize"}, warning: "not modelled",
			want: func(s *Settings) { s.Build.KustomizeVersions = []string{"v4"} },
		},
		"the hydrator on":  {params: data{"hydrator.enabled": "true"}, warning: "not modelled"},
		"the hydrator off": {params: data{"hydrator.enabled": "false"}},
		"an unknown type": {
			config: data{"resource.customizations.knownTypeFields.all": "[{field: spec, type: PodSpec}]"},
			want: func(s *Settings) {
				custom(s, AllKinds, func(c *Customization) { c.KnownTypeFields = []KnownTypeField{{"spec", "PodSpec"}} })
			},
			warning: "type 'PodSpec' is not supported",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			want := Defaults(Stock)
			if test.want != nil {
				test.want(want)
			}
			got, warnings := Parse(Stock, test.config, test.params)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
			if test.warning == "" && len(warnings) > 0 || test.warning != "" && (len(warnings) != 1 || !strings.Contains(warnings[0].String(), test.warning)) {
				t.Errorf("warnings are %v, want %q", warnings, test.warning)
			}
		})
	}
}

func TestUnreadableKeys(t *testing.T) {
	tests := []struct {
		key, value, message string
		stopsSyncs          bool
	}{
		{"resource.exclusions", "- [", "error unmarshalling excluded resources", false},
		{"resource.inclusions", "kinds: [Pod]", "error unmarshalling included resources", false},
		{"resource.compareoptions", "ignoreAggregatedRoles: maybe", "failed to get compare options: ", true},
		{"resource.customizations", "[a]", "cannot unmarshal array", true},
		{"resource.customizations", "Pod: {ignoreDifferences: {jsonPointers: [/a]}}", "cannot unmarshal object", true},
		{"resource.customizations", "Pod: {ignoreDifferences: '- ['}", "yaml", true},
		{"resource.customizations.helth.all", "x", "type helth not supported", true},
		{"resource.customizations.health.a_b_c", "x", "got group kind: 'a_b_c'", true},
		{"resource.customizations.useOpenLibs.all", "yes", `parsing "yes": invalid syntax`, true},
		{"resource.customizations.ignoreDifferences.all", "- /spec", "cannot unmarshal array", true},
		{"resource.customizations.ignoreResourceUpdates.all", "- /spec", "cannot unmarshal array", true},
		{"resource.customizations.knownTypeFields.all", "field: spec", "cannot unmarshal object", true},
	}
	for _, test := range tests {
		s, warnings := Parse(Stock, data{test.key: test.value}, nil)
		if len(s.Unreadable) != 1 || s.Unreadable[0].Key != test.key || !strings.Contains(s.Unreadable[0].Error, test.message) {
			t.Errorf("%s: %q gives %v, want %q", test.key, test.value, s.Unreadable, test.message)
		}
		if len(warnings) != 1 || !strings.Contains(warnings[0].Problem, "compares no Application") || (s.OverridesError() != "") != test.stopsSyncs {
			t.Errorf("%s: %q gives the warnings %v and the error %q", test.key, test.value, warnings, s.OverridesError())
		}
	}
}

func TestExcluded(t *testing.T) {
	const here, there = "https://kubernetes.default.svc", "https://spoke.example.com"
	none := data{"resource.exclusions": "[]"}
	onlyApps := data{"resource.inclusions": "[{apiGroups: [apps], kinds: ['*'], clusters: ['https://spoke.*']}]"}
	tests := []struct {
		config       data
		kind, server string
		want         bool
	}{
		{nil, "Deployment.apps", here, false},
		{nil, "Endpoints", here, true},
		{nil, "CertificateRequest.cert-manager.io", here, true},
		{nil, "Certificate.cert-manager.io", here, false},
		{nil, "ClusterPolicyReport.wgpolicyk8s.io", here, true},
		{none, "Endpoints", here, false},
		{none, "Event", here, true},
		{none, "Lease.coordination.k8s.io", here, true},
		{none, "PodMetrics.metrics.k8s.io", here, true},
		{data{"resource.exclusions": "[{apiGroups: ['*.example.com']}]"}, "Widget.a.b.example.com", here, true},
		{onlyApps, "Deployment.apps", there, false},
		{onlyApps, "Service", there, true},
		{onlyApps, "Service", here, false},
	}
	for _, test := range tests {
		s, _ := Parse(Stock, test.config, nil)
		if got := s.Excluded(schema.ParseGroupKind(test.kind), test.server); got != test.want {
			t.Errorf("%s on %s with %v: excluded is %v", test.kind, test.server, test.config, got)
		}
	}
}

func TestSelfHealWait(t *testing.T) {
	for attempts, want := range map[int64]time.Duration{0: 0, 1: 2, 2: 6, 3: 18, 4: 54, 5: 162, 6: 300, 1 << 40: 300} {
		if got := Defaults(Stock).SelfHeal.Wait(attempts); got != want*time.Second {
			t.Errorf("after %d attempts the wait is %v, want %d s", attempts, got, want)
		}
	}
	if got := (SelfHeal{Timeout: 5 * time.Second}).Wait(3); got != 5*time.Second {
		t.Errorf("without a base the wait is %v, want the fixed 5 s", got)
	}
}

func TestPatterns(t *testing.T) {
	patterns := Patterns{"team-*", "/^env-[0-9]+$/", "[broken"}
	for text, want := range map[string]bool{"team-a": true, "env-12": true, "env-x": false, "[broken": false} {
		if got := patterns.Match(text); got != want {
			t.Errorf("Match(%q) = %v", text, got)
		}
	}
}
