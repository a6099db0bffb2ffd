package sim_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim"
)

const webDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "web:1"}]}
`

func TestInformerFollowsAPodThroughItsLife(t *testing.T) {
	for _, encoding := range []string{"application/json", "application/vnd.kubernetes.protobuf"} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			c := sim.Start(t, sim.Options{})
			config := c.RESTConfig()
			config.ContentType = encoding
			factory := informers.NewSharedInformerFactoryWithOptions(kubernetes.NewForConfigOrDie(config), 0, informers.WithNamespace("default"))
			seen := make(chan string, 100)
			_, err := factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
				AddFunc:    func(pod any) { seen <- "added " + pod.(*corev1.Pod).Name },
				DeleteFunc: func(pod any) { seen <- "deleted " + pod.(*corev1.Pod).Name },
				UpdateFunc: func(old, pod any) {
					if phase := pod.(*corev1.Pod).Status.Phase; old.(*corev1.Pod).Status.Phase == corev1.PodPending && phase != corev1.PodPending {
						seen <- string(phase)
					}
				},
			})
			noError(t, err)

			c.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: listed}, spec: {schedulerName: none, containers: [{name: main, image: web}]}}`)
			factory.Start(t.Context().Done())
			t.Cleanup(factory.Shutdown)
			got := []string{receive(t, seen)}
			c.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: watched}, spec: {containers: [{name: main, image: web}]}}`)
			c.Play("[{advance: 5s}, {delete: {resource: pod/watched, namespace: default}}, {advance: 5s}]")
			got = append(got, receive(t, seen), receive(t, seen), receive(t, seen))

			if diff := cmp.Diff([]string{"added listed", "added watched", "Running", "deleted watched"}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestLeaderElection(t *testing.T) {
	t.Parallel()
	c := sim.Start(t, sim.Options{})
	mirrored := make(chan string, 100)
	start := func(identity string) (manager.Manager, func()) {
		m := newManager(t, c.RESTConfig(), true)
		noError(t, builder.ControllerManagedBy(m).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).Complete(mirror(m, identity, mirrored)))
		return m, runManager(t, m)
	}
	first, resign := start("first")
	receive(t, first.Elected())
	_, stop := start("second")

	c.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mirror: blue}}`)
	await(t, mirrored, "first")
	c.Expect("default", "secret/settings", "{metadata: {labels: {by: first}}, data: {mirror: Ymx1ZQ==}}")

	resign()
	await(t, mirrored, "second")
	c.Expect("default", "secret/settings", "metadata: {labels: {by: second}}")
	c.Expect("default", "lease/mirror", "spec: {leaseTransitions: 1}")
	stop() // otherwise the manager's stale cache could recreate the Secret

	c.Play(`
- delete: {resource: configmap/settings, namespace: default}
- advance: 5s
- absent: [{apiVersion: v1, kind: Secret, metadata: {name: settings, namespace: default}}]`)
}

// mirror copies a ConfigMap's "mirror" key to a Secret that it owns.
func mirror(m manager.Manager, identity string, done chan<- string) reconcile.Reconciler {
	return reconcile.AsReconciler(m.GetClient(), objectReconciler(func(ctx context.Context, source *corev1.ConfigMap) error {
		if source.Data["mirror"] == "" {
			return nil
		}
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, m.GetClient(), secret, func() error {
			secret.Labels, secret.Data = map[string]string{"by": identity}, map[string][]byte{"mirror": []byte(source.Data["mirror"])}
			return controllerutil.SetControllerReference(source, secret, m.GetScheme())
		})
		if err == nil {
			done <- identity
		}
		return err
	}))
}

type objectReconciler func(context.Context, *corev1.ConfigMap) error

func (f objectReconciler) Reconcile(ctx context.Context, object *corev1.ConfigMap) (reconcile.Result, error) {
	return reconcile.Result{}, f(ctx, object)
}

func TestExternalControllerReplacesTheReconciler(t *testing.T) {
	t.Parallel()
	c := sim.Start(t, sim.Options{NoReconciler: true})
	c.Commit("http://git.example.com/shop.git", sim.Files{"app/built-in.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: built-in}}"})
	c.Apply(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  source: {repoURL: "http://git.example.com/shop.git", path: app}
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  syncPolicy: {automated: {selfHeal: true}}`)
	c.Advance(10 * time.Minute)
	c.Expect("argocd", "application/web", "status: null")

	reports := make(chan string, 100)
	m := newManager(t, c.RESTConfig(), false)
	toApplication := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, live client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: "argocd", Name: live.GetName()}}}
	})
	noError(t, builder.ControllerManagedBy(m).For(newApplication()).Watches(&appsv1.Deployment{}, toApplication).Complete(gitOps{m.GetClient(), reports}))
	runManager(t, m)

	await(t, reports, "Progressing at generation 1")
	c.Advance(10 * time.Second)
	await(t, reports, "Healthy at generation 1")
	c.Expect("argocd", "application/web", "status: {sync: {status: Synced}, health: {status: Healthy}}")

	c.Play("[{scale: {resource: deployment/web, namespace: default, replicas: 1}}]")
	await(t, reports, "Healthy at generation 3")
	c.Expect("default", "deployment/web", "spec: {replicas: 2}")
}

// gitOps is a minimal GitOps controller. It applies one manifest with server-side apply, and reports its health.
type gitOps struct {
	client  client.Client
	reports chan<- string
}

func (g gitOps) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	app := newApplication()
	if err := g.client.Get(ctx, request.NamespacedName, app); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	live := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(webDeployment), live); err != nil {
		return reconcile.Result{}, err
	}
	if err := g.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(live), client.FieldOwner("outside"), client.ForceOwnership); err != nil {
		return reconcile.Result{}, err
	}
	health := "Progressing"
	if ready, _, _ := unstructured.NestedInt64(live.Object, "status", "readyReplicas"); ready == 2 {
		health = "Healthy"
	}
	status := fmt.Appendf(nil, `{"status": {"sync": {"status": "Synced"}, "health": {"status": %q}}}`, health)
	if err := g.client.Patch(ctx, app, client.RawPatch(types.MergePatchType, status)); err != nil {
		return reconcile.Result{}, err
	}
	g.reports <- fmt.Sprintf("%s at generation %d", health, live.GetGeneration())
	return reconcile.Result{}, nil
}

func newApplication() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}}
}

func newManager(t *testing.T, server *rest.Config, elect bool) manager.Manager {
	t.Helper()
	log.SetLogger(logr.Discard())
	m, err := manager.New(server, manager.Options{
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},

		LeaderElection: elect, LeaderElectionNamespace: "default", LeaderElectionID: "mirror",
		LeaderElectionReleaseOnCancel: true, RetryPeriod: new(50 * time.Millisecond),
	})
	noError(t, err)
	return m
}

// runManager runs a manager until the test ends, or until stop is called.
func runManager(t *testing.T, m manager.Manager) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := m.Start(ctx); err != nil {
			t.Errorf("the manager stopped: %v", err)
		}
	}()
	stop = func() { cancel(); <-stopped }
	t.Cleanup(stop)
	return stop
}

// receive waits for a value from a client, which runs in real time. The timeout only turns a hang into a failure.
func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("the client reported nothing")
	}
	return value
}

func await(t *testing.T, from <-chan string, want string) {
	t.Helper()
	for got := receive(t, from); got != want; got = receive(t, from) {
		t.Logf("waiting for %q, got %q", want, got)
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
