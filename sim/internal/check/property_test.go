package check_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

const defaultSeeds = 30

var seeds = flag.Int("seeds", defaultSeeds, "how many generated repositories the property tests try")

// TestAPlantedFaultNeverPasses plants each sort of fault in turn, in a different generated repository each time.
func TestAPlantedFaultNeverPasses(t *testing.T) {
	forEachSeed(t, plantedFaults(), func(result *report.Report) bool { return result.Outcome != report.Pass })
}

func TestAHarmlessEditNeverFails(t *testing.T) {
	forEachSeed(t, harmlessEdits(), func(result *report.Report) bool { return result.Outcome != report.Fail })
}

func forEachSeed(t *testing.T, edits []generatedEdit, holds func(*report.Report) bool) {
	for seed := range uint64(max(*seeds, len(edits))) {
		e := edits[seed%uint64(len(edits))]
		for engine, write := range map[string]func(*generatedRepository) files{"Argo CD": (*generatedRepository).files, "Flux": (*generatedRepository).fluxFiles} {
			if engine == "Flux" && seed >= uint64(len(edits)) && seed < defaultSeeds {
				continue // once for each edit, unless more seeds are asked for
			}
			t.Run(fmt.Sprintf("%s %d %s", engine, seed, e.name), func(t *testing.T) {
				t.Parallel()
				if result, target := e.try(t, seed, write); !holds(result) {
					t.Errorf("%+v:\n%s", target, digest(result))
				}
			})
		}
	}
}

// try makes the edit to one app of a generated repository, and checks it.
func (e generatedEdit) try(t *testing.T, seed uint64, write func(*generatedRepository) files) (*report.Report, generatedApp) {
	rng := rand.New(rand.NewPCG(seed, 0))
	g := generateRepository(rng)
	r, base := newRepository(t, remote), write(g)
	r.commit(base)
	target := &g.apps[rng.IntN(len(g.apps))]
	e.apply(g, target)
	change := write(g)
	for name := range base {
		change[name] += "" // a file that is no longer generated is removed
	}
	if maps.Equal(base, change) {
		t.Fatal("the edit changes nothing")
	}
	r.write(change)
	return r.check(check.Options{Base: "HEAD", Seed: seed + 1}), *target
}

// generatedRepository is a root Application over some apps. Each app has a Deployment, with its ConfigMap, its
// claim, its Service and its Ingress.
type generatedRepository struct {
	apps []generatedApp
	// rootStalls puts a claim that never binds in the root's first wave, so that it never creates or updates a child.
	rootStalls bool
	readme     string
}

type tool int

const (
	plainFiles tool = iota
	kustomizeOverlay
	helmChart
)

type generatedApp struct {
	name string
	tool tool
	// inSet has an ApplicationSet generate the app. Otherwise it is the root's own child.
	inSet bool
	// stalls puts a claim that never binds in an earlier wave than the app's other objects.
	stalls                   bool
	waves, manual, ssa, shut bool

	// These are what the edits change.
	setName, setPath, path, project, server               string
	replicas                                              int
	image, podLabel, serviceSelector, portName, configMap string
	backend, apiVersion, extra, note                      string
	hasClaim, hasConfigMap                                bool
}

func generateRepository(rng *rand.Rand) *generatedRepository {
	oneIn := func(n int) bool { return rng.IntN(n) == 0 }
	g := &generatedRepository{rootStalls: oneIn(6), readme: "Deployments.\n"}
	for i := range 1 + rng.IntN(3) {
		name := fmt.Sprintf("team%d", i)
		g.apps = append(g.apps, generatedApp{
			name: name, tool: tool(rng.IntN(3)), inSet: oneIn(2), stalls: oneIn(3), waves: oneIn(2), manual: oneIn(5), ssa: oneIn(4), shut: oneIn(6),
			setName: name, setPath: name, path: "live", project: name, server: "https://kubernetes.default.svc",
			replicas: 2, image: "web:1", podLabel: "web", serviceSelector: "web", portName: "http", configMap: "settings",
			backend: "web", apiVersion: "apps/v1", hasClaim: true, hasConfigMap: true,
		})
	}
	return g
}

const unmountedClaim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: unused, annotations: {argocd.argoproj.io/sync-wave: '-5'}}\n" +
	"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n"

func (g *generatedRepository) files() files {
	all := files{"README.md": g.readme, "root.yaml": edit(application("apps", automated), "namespace: apps", "namespace: argocd")}
	if g.rootStalls {
		all["apps/unused.yaml"] = unmountedClaim
	}
	for _, app := range g.apps {
		all["apps/"+app.name+".yaml"] = app.declaration()
		for name, text := range app.sources() {
			all[app.name+"/"+name] = text
		}
	}
	return all
}

func (a generatedApp) declaration() string {
	window, automation, options := "", "automated: {prune: true, selfHeal: true}, ", "CreateNamespace=true"
	if a.shut {
		window = ", syncWindows: [{kind: allow, schedule: '0 3 * * 0', duration: 1h, applications: ['*']}]"
	}
	if a.manual {
		automation = ""
	}
	if a.ssa {
		options += ", ServerSideApply=true"
	}
	project := fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: %s, namespace: argocd}\n"+
		"spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]%s}\n---\n", a.name, window)
	metadata := fmt.Sprintf("{name: %s, finalizers: [resources-finalizer.argocd.argoproj.io]}", a.name)
	spec := fmt.Sprintf(`{project: %s, source: {repoURL: "%s", path: %s/%s}, destination: {server: "%s", namespace: %s}, syncPolicy: {%ssyncOptions: [%s]}}`,
		a.project, remote, a.name, a.path, a.server, a.name, automation, options)
	if !a.inSet {
		return fmt.Sprintf("%sapiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: %s\nspec: %s\n", project, metadata, spec)
	}
	return fmt.Sprintf("%sapiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: %s}\nspec:\n"+
		"  generators: [{git: {repoURL: \"%s\", revision: HEAD, directories: [{path: %s}]}}]\n  template:\n    metadata: %s\n    spec: %s\n",
		project, a.setName, remote, a.setPath, metadata, spec)
}

func (a generatedApp) sources() files {
	replicas, image := fmt.Sprint(a.replicas), a.image
	switch a.tool {
	case kustomizeOverlay:
		replicas = "1"
	case helmChart:
		replicas, image = "{{ .Values.count }}", "{{ .Values.image }}"
	}
	manifests := a.manifests(replicas, image)
	all := files{}
	for name, text := range manifests {
		all[map[tool]string{plainFiles: "live/", kustomizeOverlay: "base/", helmChart: "live/templates/"}[a.tool]+name] = text
	}
	switch a.tool {
	case kustomizeOverlay:
		all["base/kustomization.yaml"] = "resources: [" + strings.Join(slices.Sorted(maps.Keys(manifests)), ", ") + "]\n"
		all["live/kustomization.yaml"] = "resources: [../base]\npatches: [{path: size.yaml, target: {name: web, kind: Deployment}}]\n"
		all["live/size.yaml"] = fmt.Sprintf("- {op: replace, path: /spec/replicas, value: %d}\n", a.replicas)
	case helmChart:
		all["live/Chart.yaml"] = "{apiVersion: v2, name: web, version: 1.0.0}\n"
		all["live/values.yaml"] = fmt.Sprintf("count: %d\nimage: %q\n", a.replicas, a.image)
	}
	return all
}

func (a generatedApp) manifests(replicas, image string) files {
	metadata := func(name string, wave int) string {
		if !a.waves {
			wave = 0
		}
		return fmt.Sprintf("metadata: {name: %s, annotations: {argocd.argoproj.io/sync-wave: '%d'}}\n", name, wave)
	}
	volumes := ""
	all := files{
		"service.yaml": "apiVersion: v1\nkind: Service\n" + metadata("web", 2) + "spec: {selector: {app: " + a.serviceSelector + "}, ports: [{port: 80, targetPort: http}]}\n",
		"ingress.yaml": "apiVersion: networking.k8s.io/v1\nkind: Ingress\n" + metadata("web", 3) + "spec: {defaultBackend: {service: {name: " + a.backend + ", port: {number: 80}}}}\n",
	}
	if a.hasClaim {
		volumes = "      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n"
		all["claim.yaml"] = "apiVersion: v1\nkind: PersistentVolumeClaim\n" + metadata("data", 1) + "spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}\n"
	}
	if a.hasConfigMap {
		all["settings.yaml"] = "apiVersion: v1\nkind: ConfigMap\n" + metadata("settings", 0) + "data: {note: 'a" + a.note + "'}\n"
	}
	if a.stalls {
		all["unused.yaml"] = unmountedClaim
	}
	if a.extra != "" {
		all["extra.yaml"] = a.extra
	}
	all["web.yaml"] = fmt.Sprintf(`apiVersion: %s
kind: Deployment
%sspec:
  replicas: %s
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: %s}}
    spec:
      containers:
      - name: main
        image: "%s"
        ports: [{name: %s, containerPort: 8080}]
        envFrom: [{configMapRef: {name: %s}}]
%s`, a.apiVersion, metadata("web", 1), replicas, a.podLabel, image, a.portName, a.configMap, volumes)
	return all
}

type generatedEdit struct {
	name  string
	apply func(*generatedRepository, *generatedApp)
}

func onApp(name string, apply func(*generatedApp)) generatedEdit {
	return generatedEdit{name, func(_ *generatedRepository, app *generatedApp) { apply(app) }}
}

func plantedFaults() []generatedEdit {
	return []generatedEdit{
		onApp("negative replicas", func(a *generatedApp) { a.replicas = -3 }),
		onApp("a selector that matches no pod", func(a *generatedApp) { a.podLabel = "other" }),
		onApp("a Service that selects nothing", func(a *generatedApp) { a.serviceSelector = "wbe" }),
		onApp("a port that is renamed at one end", func(a *generatedApp) { a.portName = "web" }),
		onApp("an Ingress that loses its Service", func(a *generatedApp) { a.backend = "wbe" }),
		onApp("a misspelt ConfigMap", func(a *generatedApp) { a.configMap = "setings" }),
		onApp("a ConfigMap that is removed while in use", func(a *generatedApp) { a.hasConfigMap = false }),
		onApp("a pruned claim", func(a *generatedApp) { a.hasClaim = false }),
		onApp("a version that is not served", func(a *generatedApp) { a.apiVersion = "apps/v2" }),
		onApp("broken YAML", func(a *generatedApp) { a.extra = "apiVersion: v1\nkind: ConfigMap\nmetadata: [\n" }),
		onApp("an invalid name", func(a *generatedApp) { a.extra = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: Not_A_Name}\n" }),
		onApp("a misspelt namespace", func(a *generatedApp) {
			a.extra = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: more, namespace: taem}\n"
		}),
		onApp("an invalid hook", func(a *generatedApp) {
			a.extra = "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-, annotations: {argocd.argoproj.io/hook: PreSync}}\n" +
				"spec: {template: {spec: {containers: [{name: main, image: migrate}]}}}\n"
		}),
		onApp("a misspelt path", func(a *generatedApp) { a.path = "liev" }),
		onApp("a misspelt project", func(a *generatedApp) { a.project += "x" }),
		onApp("a misspelt destination", func(a *generatedApp) { a.server = "https://kubernetes.defualt.svc" }),
		onApp("a generator that matches nothing, or else a misspelt path", func(a *generatedApp) {
			if a.setPath += "x"; !a.inSet {
				a.path += "x"
			}
		}),
		onApp("a renamed set, or else negative replicas", func(a *generatedApp) {
			if a.setName += "-apps"; !a.inSet {
				a.replicas = -1
			}
		}),
	}
}

func harmlessEdits() []generatedEdit {
	return []generatedEdit{
		onApp("a new image", func(a *generatedApp) { a.image = "web:2" }),
		onApp("more replicas", func(a *generatedApp) { a.replicas = 5 }),
		onApp("no replicas", func(a *generatedApp) { a.replicas = 0 }),
		onApp("a new setting", func(a *generatedApp) { a.note = "nother" }),
		onApp("a new ConfigMap", func(a *generatedApp) { a.extra = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: more}\n" }),
		onApp("a new custom resource", func(a *generatedApp) { a.extra = widget }),
		onApp("a sync window", func(a *generatedApp) { a.shut = !a.shut }),
		onApp("automation", func(a *generatedApp) { a.manual = !a.manual }),
		onApp("server-side apply", func(a *generatedApp) { a.ssa = !a.ssa }),
		{"the README", func(g *generatedRepository, _ *generatedApp) { g.readme += "More.\n" }},
	}
}
