package project

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
)

func parse(t *testing.T, spec string) *Project {
	t.Helper()
	p := &Project{Name: "team"}
	if err := yaml.UnmarshalStrict([]byte(spec), &p.Spec); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSources(t *testing.T) {
	const shop = "https://git.test/acme/shop.git"
	for _, c := range []struct {
		repos, url string
		want       bool
	}{
		{``, shop, false},
		{`'*'`, shop, true},
		{`'https://GIT.test/acme/shop'`, shop, true},
		{`'https://git.test/acme/*'`, shop, true},
		{`'https://git.test/*'`, shop, false},
		{`'https://git.test/**'`, shop, true},
		{`'*', '!https://git.test/acme/*'`, shop, false},
		{`'!https://git.test/other/*'`, shop, true},
		{`'git@git.test:acme/*'`, "ssh://git@git.test/acme/shop.git", true},
		{`'git@git.test:acme/*'`, shop, false},
	} {
		if got := parse(t, "sourceRepos: ["+c.repos+"]").PermitsSource(c.url); got != c.want {
			t.Errorf("[%s] permits %s: %v", c.repos, c.url, got)
		}
	}
}

func TestDestinations(t *testing.T) {
	east := clusters.Cluster{Server: "https://east.test", Name: "east"}
	const all = `{server: '*', namespace: '*'}, `
	for destinations, want := range map[string]bool{
		``:                                    false,
		all:                                   true,
		`{name: e*, namespace: shop-*}`:       true,
		`{server: '*', namespace: other}`:     false,
		`{server: '*'}`:                       false,
		`{server: '*', namespace: '!kube-*'}`: true,
		all + `{server: '*', namespace: '!shop-*'}`:             false,
		all + `{name: '*', namespace: '!shop-*'}`:               true,
		all + `{server: '!https://east.*', namespace: '*'}`:     false,
		all + `{server: '!https://east.*', namespace: 'other'}`: true,
		all + `{name: '!east', namespace: 'other'}`:             false,
	} {
		if got := parse(t, "destinations: ["+destinations+"]").PermitsDestination(east, "shop-1"); got != want {
			t.Errorf("[%s] permits: %v", destinations, got)
		}
	}
	scoped := parse(t, "{permitOnlyProjectScopedClusters: true, destinations: ["+all+"]}")
	own := clusters.Cluster{Server: "https://own.test", Project: "team"}
	if scoped.PermitsDestination(east, "a") || !scoped.PermitsDestination(own, "a") {
		t.Error("permitOnlyProjectScopedClusters must permit only the project's cluster")
	}
}

func TestKinds(t *testing.T) {
	for _, c := range []struct {
		spec, kind       string
		namespaced, want bool
	}{
		{`{}`, "Deployment.apps", true, true},
		{`namespaceResourceWhitelist: []`, "Deployment.apps", true, false},
		{`namespaceResourceWhitelist: [{group: apps, kind: '*'}]`, "Deployment.apps", true, true},
		{`namespaceResourceWhitelist: [{group: '', kind: '*'}]`, "Deployment.apps", true, false},
		{`namespaceResourceBlacklist: [{group: '*', kind: Deploy*}]`, "Deployment.apps", true, false},
		{`{}`, "Namespace", false, false},
		{`clusterResourceWhitelist: [{kind: Namespace, name: team-*}]`, "Namespace", false, true},
		{`clusterResourceWhitelist: [{kind: Namespace, name: other}]`, "Namespace", false, false},
		{`{clusterResourceWhitelist: [{group: '*', kind: '*'}], clusterResourceBlacklist: [{kind: Namespace, name: team-a}]}`, "Namespace", false, false},
	} {
		if got := parse(t, c.spec).PermitsKind(schema.ParseGroupKind(c.kind), "team-a", c.namespaced); got != c.want {
			t.Errorf("%s permits %s: %v", c.spec, c.kind, got)
		}
	}
}

func TestAppNamespaces(t *testing.T) {
	p := parse(t, `sourceNamespaces: [team-*, '/^lab-(?!secret)/']`)
	for namespace, want := range map[string]bool{"argocd": true, "team-a": true, "lab-1": true, "lab-secret": false, "other": false} {
		if got := p.PermitsAppNamespace(namespace); got != want {
			t.Errorf("%s: %v", namespace, got)
		}
	}
}

func TestOrphans(t *testing.T) {
	p := parse(t, `orphanedResources: {ignore: [{name: keep-*}, {group: apps, kind: DaemonSet}]}`)
	for ref, want := range map[apiserver.Ref]bool{
		{Kind: "ConfigMap", Name: "stray"}:                          true,
		{Kind: "ConfigMap", Name: "keep-me"}:                        false,
		{Group: "apps", Kind: "Deployment", Name: "keep-me"}:        true,
		{Group: "apps", Kind: "DaemonSet", Name: "agent"}:           false,
		{Kind: "ConfigMap", Name: "kube-root-ca.crt"}:               false,
		{Kind: "ServiceAccount", Name: "default"}:                   false,
		{Kind: "Service", Namespace: "default", Name: "kubernetes"}: false,
		{Kind: "Service", Namespace: "shop", Name: "kubernetes"}:    true,
	} {
		if got := p.CountsAsOrphan(ref); got != want {
			t.Errorf("%s: %v", ref, got)
		}
	}
	if p.WarnsOfOrphans() {
		t.Error("orphan warnings must be off by default")
	}
}

func TestWindowMatching(t *testing.T) {
	app := &api.Application{Spec: api.ApplicationSpec{Destination: api.ApplicationDestination{Name: "east", Namespace: "shop"}}}
	app.Name = "web"
	for window, want := range map[string]int{
		``:                                    0,
		`andOperator: true`:                   0,
		`applications: [w*]`:                  1,
		`applications: [db], clusters: [ea*]`: 1,
		`clusters: ['https://*']`:             0,
		`applications: [db], namespaces: [shop], andOperator: true`:  0,
		`applications: [web], namespaces: [shop], andOperator: true`: 1,
	} {
		if got := len(parse(t, "syncWindows: [{"+window+"}]").Windows(app)); got != want {
			t.Errorf("{%s} matches %d times", window, got)
		}
	}
}

func TestWindows(t *testing.T) {
	const (
		deny  = `kind: deny, schedule: '0 9 * * *', duration: 1h`
		allow = `kind: allow, schedule: '0 8 * * *', duration: 90m`
	)
	at := func(clock string) time.Time {
		instant, _ := time.Parse("2006-01-02 15:04", "2026-07-01 "+clock) // an empty string gives the zero time
		return instant
	}
	for _, c := range []struct {
		windows, now, started string
		manual, want          bool
	}{
		{windows: `{` + deny + `}`, now: "08:59", want: true},
		{windows: `{` + deny + `}`, now: "09:00"},
		{windows: `{` + deny + `}`, now: "10:00", want: true},
		{windows: `{` + deny + `, timeZone: Europe/Berlin}`, now: "07:30"},
		{windows: `{` + deny + `, timeZone: Europe/Berlin}`, now: "09:30", want: true},
		{windows: `{` + deny + `, timeZone: Nowhere/Land}`, now: "09:30"},
		{windows: `{` + allow + `}`, now: "08:30", want: true},
		{windows: `{` + allow + `}`, now: "11:00"},
		{windows: `{` + allow + `}, {` + deny + `}`, now: "09:15"},
		{windows: `{` + allow + `}, {kind: allow, schedule: '0 0 * * *', duration: 1h}`, now: "08:30", want: true},
		{windows: `{` + deny + `, manualSync: true}`, now: "09:30"},
		{windows: `{` + deny + `, manualSync: true}`, now: "09:30", manual: true, want: true},
		{windows: `{` + deny + `, manualSync: true}, {` + deny + `}`, now: "09:30", manual: true},
		{windows: `{` + allow + `, manualSync: true}`, now: "11:00", manual: true, want: true},
		{windows: `{` + deny + `}`, now: "09:30", started: "08:50"},
		{windows: `{` + deny + `, syncOverrun: true}`, now: "09:30", started: "08:50", want: true},
		{windows: `{` + deny + `, syncOverrun: true}`, now: "09:30", started: "09:10"},
		{windows: `{` + allow + `, syncOverrun: true}`, now: "11:00", started: "09:10", want: true},
	} {
		got, err := Windows(parse(t, "syncWindows: ["+c.windows+"]").Spec.SyncWindows).Permit(at(c.now), c.manual, at(c.started))
		if got != c.want || err != nil {
			t.Errorf("%+v: %v, %v", c, got, err)
		}
	}
	for window, want := range map[[2]string]string{
		{"daily", "1h"}:     "invalid sync windows: cannot parse schedule 'daily'",
		{"TZ=UTC", "1h"}:    "invalid sync windows: cannot parse schedule 'TZ=UTC'",
		{"* * * * *", "1d"}: "invalid sync windows: cannot parse duration '1d'",
	} {
		got, err := Windows{{Kind: api.WindowAllow, Schedule: window[0], Duration: window[1]}}.Permit(at("09:00"), true, time.Time{})
		if got || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%v: %v, %v", window, got, err)
		}
	}
}

func TestIncompleteSources(t *testing.T) {
	p := parse(t, `{sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}`)
	for text, want := range map[string]string{
		`{}`:                                  "spec.source.repoURL and either spec.source.path or spec.source.chart are required",
		`source: {repoURL: r, ref: values}`:   "spec.source.repoURL and either spec.source.path or spec.source.chart are required",
		`source: {repoURL: r, chart: c}`:      "spec.source.targetRevision is required if the manifest source is a helm chart",
		`sources: [{repoURL: r}]`:             "spec.source.repoURL and either source.path, source.chart, or source.ref are required for source {r   nil nil nil nil    }",
		`sources: [{repoURL: r, ref: other}]`: "",
	} {
		var spec api.ApplicationSpec
		if err := yaml.Unmarshal([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(p.specErrors(&spec, clusters.Cluster{Server: "s"}, nil), "; "); got != want {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
}
