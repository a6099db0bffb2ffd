package generate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/expand"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

type fakeCluster []apiserver.Object

func (h fakeCluster) Get(ref apiserver.Ref) apiserver.Object {
	if i := slices.IndexFunc(h, func(o apiserver.Object) bool { return apiserver.RefTo(o) == ref }); i >= 0 {
		return h[i]
	}
	return nil
}

func (h fakeCluster) List(kind schema.GroupKind, _ string) []apiserver.Object {
	return slices.DeleteFunc(slices.Clone(h), func(o apiserver.Object) bool { return apiserver.RefTo(o).GroupKind() != kind })
}

func (h fakeCluster) Resolve(name string) (apiserver.Resource, bool) {
	return apiserver.Resource{Kind: schema.GroupVersionKind{Group: "fleet.test", Kind: "Placement"}}, name == "placements.fleet.test"
}

type fakeRepository map[string]string

func (r fakeRepository) Directories(Revision) ([]string, error) {
	found := map[string]bool{}
	for name := range r {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			found[dir] = true
		}
	}
	return sortedKeys(found), nil
}

func (r fakeRepository) Files(_ Revision, include func(string) bool) ([]source.File, error) {
	var files []source.File
	for _, name := range sortedKeys(r) {
		if include(name) {
			files = append(files, source.File{Path: name, Content: []byte(r[name])})
		}
	}
	return files, nil
}

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func newRun(t *testing.T, spec *api.ApplicationSetSpec) *Run {
	custom := func(kind schema.GroupKind, name, body string) apiserver.Object {
		object := &unstructured.Unstructured{Object: *parse[params](t, body)}
		object.SetGroupVersionKind(kind.WithVersion(api.Version))
		object.SetNamespace(api.Namespace)
		object.SetName(name)
		return object
	}
	cluster := func(name, env string) apiserver.Object {
		return &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Namespace: api.Namespace, Labels: map[string]string{api.LabelSecretType: "cluster", "env": env}},
			Data:       map[string][]byte{"name": []byte(name), "server": []byte("https://" + env + ".test")},
		}
	}
	return &Run{
		Set:      &api.ApplicationSet{ObjectMeta: metav1.ObjectMeta{Namespace: api.Namespace}, Spec: *spec},
		Expander: &expand.Expander{GoTemplate: spec.GoTemplate},
		Git: fakeRepository{
			"apps/Cart_1/app.yaml": "team: {name: pay}\nports: [80]\nenv: dev",
			"apps/web/app.yaml":    "team: {name: web}\nenv: prod",
			"apps/web/eu/app.yaml": "[{team: {name: de}}, {team: {name: fr}}]",
			"broken.txt":           "just text",
		},
		Home: fakeCluster{
			cluster("East_1", "dev"), cluster("west", "prod"),
			custom(api.AppProjectKind, "default", "{}"),
			custom(api.GeneratorAnswerKind, "pulls", `spec: {generator: pullRequest, subject: acme/shop, pullRequests: [
				{number: 1, branch: Fix/My_Bug, headSHA: 0123456789abc, labels: [preview]}, {number: 2, branch: docs}]}`),
			custom(api.GeneratorAnswerKind, "down", `spec: {generator: pullRequest, subject: acme/down, error: rate limited}`),
			custom(api.GeneratorAnswerKind, "repos", `spec: {generator: scmProvider, repositories: [
				{repository: shop, url: u, branch: main, paths: [deploy/a.yaml]}, {repository: docs, url: u, branch: main, labels: [a, b]}]}`),
			custom(api.GeneratorAnswerKind, "any", `spec: {generator: plugin, parameters: [{db: {size: small}}]}`),
			custom(api.GeneratorAnswerKind, "prod", `spec: {generator: plugin, input: {env: prod}, parameters: [{db: {size: large}}]}`),
			custom(api.GeneratorAnswerKind, "chosen", `spec: {generator: clusterDecisionResource, subject: answered, decisions: [{clusterName: west}, {clusterName: mars}]}`),
			custom(schema.GroupKind{Group: "fleet.test", Kind: "Placement"}, "web", `status: {picks: [{id: East_1, weight: 3}]}`),
			&corev1.ConfigMap{
				TypeMeta: metav1.TypeMeta{Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Namespace: api.Namespace, Name: "placed"},
				Data: map[string]string{"apiVersion": "fleet.test/v1", "kind": "placements", "statusListKey": "picks", "matchKey": "id"},
			},
		},
	}
}

func applications(run *Run) ([]*api.Application, error) {
	outputs, err := run.Parameters()
	if err != nil {
		return nil, err
	}
	return run.Applications(outputs)
}

const (
	twoEnvs = `{list: {elements: [{env: dev}, {env: prod}]}}`
	appDirs = `{git: {directories: [{path: apps/*}]}}`
)

// A name that starts with "{{." or "{{range" is expanded as a Go template. want holds the expected names, or
// "!" followed by part of the expected error.
var generatorCases = []struct{ about, generator, name, want string }{
	{"list values", `{list: {elements: [{a: b, values: {c: d}}]}}`, "{{a}}-{{values.c}}", "b-d"},
	{"plain lists hold strings", `{list: {elements: [{a: 1}]}}`, "{{a}}", "!error parsing value as string"},
	{"plain values are a map", `{list: {elements: [{values: a}]}}`, "{{a}}", "!error parsing values map"},
	{"Go lists nest", `{list: {elements: [{a: {b: 1}}], elementsYaml: "[{a: {b: 2}}]"}}`, "{{.a.b}}", "1 2"},
	{"bad elementsYaml", `{list: {elementsYaml: "a: b"}}`, "{{a}}", "!error unmarshling decoded ElementsYaml"},

	{"all clusters", `{clusters: {}}`, "{{nameNormalized}}:{{metadata.labels.env}}", "east-1:dev west:prod in-cluster:{{metadata.labels.env}}"},
	{"a selector drops the home cluster", `{clusters: {selector: {matchExpressions: [{key: env, operator: NotIn, values: [dev]}]}}}`, "{{server}}", "https://prod.test"},
	{"cluster values", `{clusters: {selector: {matchLabels: {env: dev}}, values: {v: "{{.metadata.labels.env}}"}}}`, "{{.values.v}}", "dev"},
	{"values do not see each other", `{clusters: {selector: {matchLabels: {env: dev}}, values: {a: x, b: "{{values.a}}"}}}`, "{{values.b}}", "{{values.a}}"},
	{"flat list", `{clusters: {flatList: true}}`, "{{range .clusters}}{{.name}},{{end}}", "East_1,west,in-cluster,"},

	{"directories", appDirs, "{{path}}:{{path[0]}}:{{path.basenameNormalized}}", "apps/Cart_1:apps:cart-1 apps/web:apps:web"},
	{"an exclusion wins", `{git: {directories: [{path: apps/web, exclude: true}, {path: apps/*}]}}`, "{{.path.basename}}", "Cart_1"},
	{"plain prefix", `{git: {pathParamPrefix: x, directories: [{path: "*/*/*"}]}}`, "{{x.path}}:{{x.path[2]}}", "apps/web/eu:eu"},
	{"Go prefix", `{git: {pathParamPrefix: x, directories: [{path: "*/*/*"}]}}`, "{{.x.path.segments}}", "[apps web eu]"},
	{"a star in a file pattern crosses slashes", `{git: {files: [{path: apps/*/app.yaml}]}}`, "{{.team.name}}", "pay web de fr"},
	{"files are flattened", `{git: {files: [{path: apps}, {path: "*web*", exclude: true}]}}`, "{{team.name}}:{{ports.0}}:{{path.filename}}", "pay:80:app.yaml"},
	{"a broken file", `{git: {repoURL: r, files: [{path: "*.txt"}]}}`, "x", "!unable to process file 'broken.txt' from repository 'r': unable to parse file"},
	{"git needs paths", `{git: {}}`, "x", "!ApplicationSet is empty"},

	{"selectors accept any value", `{clusters: {}, selector: {matchLabels: {server: "https://dev.test"}}}`, "{{name}}", "East_1"},
	{"selectors see nested keys", `{clusters: {}, selector: {matchExpressions: [{key: metadata.labels.env, operator: DoesNotExist}]}}`, "{{.name}}", "in-cluster"},
	{"a bad selector", `{clusters: {}, selector: {matchExpressions: [{key: a, operator: In}]}}`, "x", "!error parsing label selector"},

	{"matrix", `{matrix: {generators: [` + twoEnvs + `, ` + appDirs + `]}}`, "{{env}}-{{path[1]}}", "dev-Cart_1 dev-web prod-Cart_1 prod-web"},
	{"the second generator uses the first one's parameters", `{matrix: {generators: [` + twoEnvs + `, {clusters: {selector: {matchLabels: {env: "{{.env}}"}}, values: {a: "{{.env}}", b: "{{.name}}"}}}]}}`, "{{.values.a}}-{{.values.b}}", "dev-East_1 prod-west"},
	{"elementsYaml from a file", `{matrix: {generators: [{git: {files: [{path: apps/web/app.yaml}]}}, {list: {elementsYaml: "{{list .team | toJson}}"}}]}}`, "{{.name}}", "web"},
	{"conflicting keys with plain substitution", `{matrix: {generators: [` + twoEnvs + `, ` + twoEnvs + `]}}`, "{{env}}", "!found duplicate key env with different value, a: dev ,b: prod"},
	{"the first generator wins with Go templates", `{matrix: {generators: [` + twoEnvs + `, ` + twoEnvs + `]}}`, "{{.env}}", "dev dev prod prod"},
	{"a matrix of one", `{matrix: {generators: [` + twoEnvs + `]}}`, "x", "!found less than two generators"},
	{"a matrix of three", `{matrix: {generators: [{}, {}, {}]}}`, "x", "!found more than two generators"},
	{"two generators in one entry", `{matrix: {generators: [{clusters: {}, list: {}}, {}]}}`, "x", "!found more than one generator"},
	{"nesting is limited to two levels", `{matrix: {generators: [{matrix: {generators: [{matrix: {generators: []}}, {}]}}, {}]}}`, "x", "!child generator generated no parameters"},

	{"merge", `{merge: {mergeKeys: [name], generators: [{clusters: {values: {a: "1", b: "1"}}}, {clusters: {selector: {matchLabels: {env: prod}}, values: {a: "2"}}},
		{list: {elements: [{name: west, b: "3", values: {}}, {name: mars}]}}]}}`, "{{.values.a}}{{.values.b}}{{with .b}}{{.}}{{end}}", "11 213 11"},
	{"a generator's values override an element's", `{merge: {mergeKeys: [name], generators: [{list: {elements: [{name: west, values: {a: "1", b: "1"}}]}}, {clusters: {values: {b: "3"}}}]}}`, "{{.values.a}}{{.values.b}}", "13"},
	{"an element's values cannot override a generator's", `{merge: {mergeKeys: [name], generators: [{clusters: {values: {a: "1"}}}, {list: {elements: [{name: west, values: {b: "3"}}]}}]}}`, "{{.name}}", `!panics when it merges the parameter "values"`},
	{"nor can its labels override a cluster's", `{matrix: {generators: [{list: {elements: [{metadata: {labels: {a: b}}}]}}, {clusters: {}}]}}`, "{{.name}}", `!panics when it merges the parameter "metadata.labels"`},
	{"merge over a matrix", `{merge: {mergeKeys: [env, path], generators: [{matrix: {generators: [` + twoEnvs + `, ` + appDirs + `]}}, {list: {elements: [{env: dev, path: apps/web, x: z}]}}]}}`, "{{x}}", "{{x}} z {{x}} {{x}}"},
	{"merge keys must be unique", `{merge: {mergeKeys: [x], generators: [` + twoEnvs + `, ` + twoEnvs + `]}}`, "x", `!Duplicate key was {"x":null}`},
	{"merge needs keys", `{merge: {generators: [` + twoEnvs + `, ` + twoEnvs + `]}}`, "x", "!no merge keys were specified"},

	{"pull requests by label", `{pullRequest: {github: {owner: acme, repo: shop, labels: [preview]}}}`, "{{number}}-{{branch_slug}}-{{head_short_sha}}", "1-fix-my-bug-01234567"},
	{"pull requests by filter", `{pullRequest: {gitlab: {project: acme/shop}, filters: [{branchMatch: ^docs}]}}`, "{{number}}", "2"},
	{"a bad filter", `{pullRequest: {gitlab: {project: acme/shop}, filters: [{titleMatch: "("}]}}`, "x", "!error compiling TitleMatch regexp"},
	{"a failing service", `{pullRequest: {gitea: {owner: acme, repo: down}}}`, "x", "!error listing repos: rate limited"},
	{"no answer", `{pullRequest: {github: {owner: acme, repo: other}}}`, "x", `!generator: pullRequest and subject: "acme/other"`},
	{"repositories by path", `{scmProvider: {github: {organization: acme}, filters: [{pathsExist: [deploy]}]}}`, "{{organization}}/{{repository}}", "acme/shop"},
	{"repositories by label", `{scmProvider: {github: {}, filters: [{labelMatch: b, pathsDoNotExist: [deploy]}]}}`, "{{labels}}", "a,b"},
	{"the most specific answer", `{matrix: {generators: [` + twoEnvs + `, {plugin: {input: {parameters: {env: "{{.env}}"}}}}]}}`, "{{.generator.input.parameters.env}}-{{.db.size}}", "dev-small prod-large"},
	{"answered decisions", `{clusterDecisionResource: {configMapRef: answered, values: {a: b}}}`, "{{server}}-{{values.a}}", "https://prod.test-b"},
	{"decisions from a resource", `{clusterDecisionResource: {configMapRef: placed, name: web}}`, "{{name}}-{{weight}}", "East_1-3"},
	{"no decision resource", `{clusterDecisionResource: {configMapRef: placed, name: db}}`, "x", "!no clusterDecisionResources found"},
}

func TestGenerators(t *testing.T) {
	for _, c := range generatorCases {
		t.Run(c.about, func(t *testing.T) {
			apps, err := applications(newRun(t, &api.ApplicationSetSpec{
				GoTemplate: strings.HasPrefix(c.name, "{{.") || strings.HasPrefix(c.name, "{{range"),
				Generators: []api.Generator{*parse[api.Generator](t, c.generator)},
				Template:   api.ApplicationTemplate{Metadata: api.TemplateMetadata{Name: c.name}, Spec: api.ApplicationSpec{Project: "default"}},
			}))
			var names []string
			for _, app := range apps {
				names = append(names, app.Name)
			}
			if wantErr, fails := strings.CutPrefix(c.want, "!"); fails {
				if err == nil || !strings.Contains(err.Error(), wantErr) {
					t.Errorf("error %v, want %q", err, wantErr)
				}
			} else if got := strings.Join(names, " "); got != c.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestAliasesAreLimited(t *testing.T) {
	elements := "[{s: &s " + strings.Repeat("x", 100_000) + ", l: [" + strings.Repeat("*s, ", 40_000) + "]}]"
	_, err := newRun(t, parse[api.ApplicationSetSpec](t, `generators: [{list: {elements: [], elementsYaml: "`+elements+`"}}]`)).Parameters()
	if err == nil || !strings.Contains(err.Error(), "aliases expand to more than the limit") {
		t.Errorf("error %v, want the limit", err)
	}
}

func TestMatrixSizeIsLimited(t *testing.T) {
	list := `{list: {elements: [` + strings.Repeat("{}, ", 101) + `]}}`
	_, err := newRun(t, parse[api.ApplicationSetSpec](t, fmt.Sprintf(`generators: [{matrix: {generators: [%s, %s]}}]`, list, list))).Parameters()
	if !errors.Is(err, ErrTooManyParams) {
		t.Errorf("error %v, want the limit", err)
	}
}

func TestFilePatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, name   string
		pathspec, newer bool
	}{
		{"a/*/c.json", "a/b/c.json", true, true},
		{"a/*/c.json", "a/b/b/c.json", true, false},
		{"a/**/c.json", "a/c.json", false, true},
		{"./a/[!x].json", "a/c.json", true, true},
		{"a/{b,c}.json", "a/c.json", false, true},
		{"a", "ab/c.json", false, false},
	} {
		if old, newer := matchPathspec(c.pattern, c.name), matchDoublestar(c.pattern, c.name); old != c.pathspec || newer != c.newer {
			t.Errorf("%s against %s: %v and %v, want %v and %v", c.pattern, c.name, old, newer, c.pathspec, c.newer)
		}
	}
}

func TestPollInterval(t *testing.T) {
	for generators, want := range map[string]time.Duration{
		`[{list: {}}, {clusters: {}}]`:                                        0,
		`[{git: {}}, {pullRequest: {}}]`:                                      3 * time.Minute,
		`[{plugin: {}}, {git: {requeueAfterSeconds: 0}}]`:                     30 * time.Minute,
		`[{merge: {generators: [{scmProvider: {requeueAfterSeconds: 20}}]}}]`: 20 * time.Second,
	} {
		if got := PollInterval(*parse[[]api.Generator](t, generators), 3*time.Minute); got != want {
			t.Errorf("%s: %v, want %v", generators, got, want)
		}
	}
}
