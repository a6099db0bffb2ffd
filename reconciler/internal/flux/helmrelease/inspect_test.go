package helmrelease

import (
	"fmt"
	"path"
	"slices"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/fluxtest"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
)

// cluster has one chart, which is the artifact of the OCIRepository "shop". Nothing in it runs pods.
type cluster struct {
	*fluxtest.Cluster
	*Controller
	files *filetree.Tree
}

type files map[string]string

func newCluster(t *testing.T, given files) *cluster {
	contents := map[string]filetree.Content{"Chart.yaml": {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")}}
	for name, text := range given {
		contents[name] = filetree.Content{Data: []byte(text)}
	}
	c := &cluster{}
	c.Cluster = fluxtest.New(t, func(env *controller.Env) { c.Controller, env.Artifacts = New(env), artifacts{c} })
	var err error
	c.files, err = filetree.FromFiles(contents)
	c.Must(err)
	source := c.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop}, spec: {interval: 1h, url: "oci://registry.test/shop"}}`)
	status := `{"status": {"observedGeneration": 1, "artifact": {"revision": "1.0.0@sha256:0123456789abcdef", "digest": "sha256:0123456789abcdef",
		"path": "shop", "url": "shop", "lastUpdateTime": "2026-01-01T00:00:00Z"}}}`
	_, err = c.Home.Client("test").Patch(source, apiserver.Patch{Type: types.MergePatchType, Data: []byte(status), Subresource: "status"})
	c.Must(err)
	return c
}

type artifacts struct{ c *cluster }

func (a artifacts) Files(*controller.Source) (*filetree.Tree, error) {
	return a.c.files.WithEmptyLog(), nil
}

func (artifacts) Origin(*controller.Source) controller.Origin { return controller.Origin{} }

func (artifacts) Locate(_ *controller.Source, name string) controller.Location {
	return controller.Location{Path: path.Join("charts/shop", name)}
}

// release applies a HelmRelease, and lets it start.
func (c *cluster) release(spec string) apiserver.Ref {
	ref := c.Apply(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web},
		spec: {interval: 1h, chartRef: {kind: OCIRepository, name: shop}, ` + spec + `}}`)
	c.Advance(2 * time.Second)
	return ref
}

const (
	service    = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: {{ .Values.port | default 80 }} }]}}"
	deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}"
	hook       = "{apiVersion: v1, kind: Secret, metadata: {name: token, annotations: {helm.sh/hook: pre-install}}, stringData: {token: {{ randAlpha 8 }} }}"
	crd        = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Namespaced,
  names: {plural: widgets, kind: Widget}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
)

func TestDesired(t *testing.T) {
	c := newCluster(t, files{
		"values.yaml": "port: 80", "templates/service.yaml": service, "templates/hook.yaml": hook, "crds/widgets.yaml": crd,
		"templates/monitor.yaml": `{{ if .Capabilities.APIVersions.Has "example.org/v1" }}{apiVersion: example.org/v1, kind: Monitor, metadata: {name: web}}{{ end }}`,
	})
	ref := c.release("suspend: true, values: {port: 70000, prot: 1}")
	desired := c.Desired(ref)
	var got []string
	for _, object := range desired.Objects {
		sent, err := c.DryRun(ref, object)
		got = append(got, fmt.Sprintf("%s in %s, refused: %t", sent, object.File, apierrors.IsInvalid(err)))
		if c.Home.Get(sent) != nil || err != nil && !apierrors.IsInvalid(err) {
			t.Errorf("the dry run of %s was stored, or ended in the error %v", sent, err)
		}
	}
	want := []string{
		"CustomResourceDefinition widgets.example.com in charts/shop/crds/widgets.yaml, refused: false",
		"Service default/web in charts/shop/templates/service.yaml, refused: true",
		"Secret default/token in charts/shop/templates/hook.yaml, refused: false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%v\n%s", desired.Failure, diff)
	}
	c.Advance(time.Minute)
	if diff := cmp.Diff(desired, c.Desired(ref)); diff != "" {
		t.Errorf("a second call differs:\n%s", diff)
	}
	if desired.Version != "1.0.0+0123456789ab" || !slices.Equal(desired.AbsentAPIs, []string{"example.org/v1"}) || len(c.Desired(ref, "example.org/v1").Objects) != 4 {
		t.Errorf("the version is %s, and the absent APIs are %v", desired.Version, desired.AbsentAPIs)
	}
	if unknown := c.UnknownValues(ref)(); !slices.Equal(unknown, []string{"prot"}) {
		t.Errorf("the unknown values are %v", unknown)
	}
}

func TestOnlyServerSideApplyRefusesAnUnknownField(t *testing.T) {
	for spec, wantRefusal := range map[string]bool{
		"":                                  true,
		"install: {serverSideApply: false}": false,
		"install: {serverSideApply: false}, upgrade: {serverSideApply: enabled}": true,
	} {
		c := newCluster(t, files{"templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, datum: {a: b}}"})
		ref := c.release(spec)
		if _, err := c.DryRun(ref, c.Desired(ref).Objects[0]); (err != nil) != wantRefusal {
			t.Errorf("with {%s} the dry run gives the error %v", spec, err)
		}
	}
}

func TestFailuresAreTyped(t *testing.T) {
	for _, test := range []struct{ template, spec, want string }{
		{service, "values: {port: 70000}", "install Apply: Service default/web 422"},
		{service, "values: {port: 70000}, install: {remediation: {remediateLastFailure: true}}", "install Apply: Service default/web 422"},
		{service, "valuesFrom: [{kind: ConfigMap, name: absent}]", " Values: ConfigMap default/absent 404"},
		{service, "kubeConfig: {secretRef: {name: absent}}", " Cluster: Secret default/absent 404"},
		{service, "targetNamespace: absent, storageNamespace: absent", "install Storage: Secret absent/sh.helm.release.v1.absent-web.v1 404"},
		{"\n{{ fail `no` }}", "", "install Render: charts/shop/templates/a.yaml:2"},
		{"a: b: c", "", "install Render: charts/shop/templates/a.yaml:0"},
		{"{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}", "", "install Build: Widget w unknown"},
		{deployment, "timeout: 1s", "install Wait: Deployment default/web InProgress"},
		{service, "", "none"},
	} {
		c := newCluster(t, files{"templates/a.yaml": test.template})
		if got := summary(c.Controller.Failure(c.release(test.spec))); got != test.want {
			t.Errorf("%s with {%s}: got %q, want %q", test.template, test.spec, got, test.want)
		}
	}
}

func summary(failure *Failure) string {
	if failure == nil {
		return "none"
	}
	text := fmt.Sprintf("%s %s:", failure.Action, failure.Step)
	if failure.Render != nil {
		text += fmt.Sprintf(" %s:%d", failure.Render.File, failure.Render.Line)
	}
	for _, object := range failure.Objects {
		switch text += " " + object.Ref.String(); {
		case object.Status != nil:
			text += fmt.Sprint(" ", object.Status.Code)
		case object.UnknownKind:
			text += " unknown"
		default:
			text += " " + string(object.Health)
		}
	}
	return text
}

func TestAWaitContinuesUnderNewControllers(t *testing.T) {
	c := newCluster(t, files{"templates/web.yaml": deployment})
	ref := c.release("")
	c.Reload()
	c.Advance(time.Minute)
	if waiting := c.Waiting(ref); waiting == nil || waiting.Action != action.Install || waiting.Objects[0].Ref.String() != "Deployment default/web" {
		t.Fatalf("it is waiting for %+v", waiting)
	}
	c.SkipWait = func(waiter, _ apiserver.Ref) bool { return waiter == ref }
	c.Advance(5 * time.Second)
	hr, err := controller.Get[*helmv2.HelmRelease](c.Env, ref)
	c.Must(err)
	if current := hr.Status.History.Latest(); !controller.IsReady(hr) || c.Waiting(ref) != nil || current.Version != 1 || current.OCIDigest != "sha256:0123456789abcdef" {
		t.Errorf("its status is %+v", hr.Status)
	}
}
