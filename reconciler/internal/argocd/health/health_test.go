package health

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

var now = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// live returns an object named web. kind has the form "Deployment.apps", and fields is a YAML flow map
// without its braces.
func live(t *testing.T, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("--- {"+fields+"}"), &u.Object); err != nil {
		t.Fatal(err)
	}
	version := "v1"
	if strings.HasSuffix(kind, ".autoscaling") {
		version = "v2"
	}
	u.SetGroupVersionKind(schema.ParseGroupKind(kind).WithVersion(version))
	u.SetName("web")
	return u
}

func describe(health *api.HealthStatus) string {
	if health == nil {
		return "none"
	}
	return strings.TrimSuffix(string(health.Status)+": "+health.Message, ": ")
}

func withConditions(conditions string) string { return "status: {conditions: [" + conditions + "]}" }

type example struct{ fields, want string }

// checkExamples assesses each example as an unstructured object and, if its kind is built in, as a typed
// object too.
func checkExamples(t *testing.T, profile settings.Profile, examples map[string][]example) {
	for kind, examples := range examples {
		for _, e := range examples {
			u := live(t, kind, e.fields)
			forms := []Object{u}
			if typed, err := scheme.Scheme.New(u.GroupVersionKind()); err == nil {
				if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed); err != nil {
					t.Fatal(err)
				}
				forms = append(forms, typed.(Object))
			}
			for _, object := range forms {
				health, err := Checker{Settings: settings.Defaults(profile)}.Assess(object, now)
				if got := describe(health); err != nil || got != e.want {
					t.Errorf("%s {%s} as %T:\n got %s, %v\nwant %s", kind, e.fields, object, got, err, e.want)
				}
			}
		}
	}
}

func TestWorkloads(t *testing.T) {
	const (
		edited  = "metadata: {generation: 2}, status: {observedGeneration: 1}"
		three   = "spec: {replicas: 3}, "
		rollout = "Progressing: Waiting for rollout to finish: "
		rolling = "spec: {replicas: 3, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}}, "
		ready   = "status: {observedGeneration: 1, readyReplicas: 3, currentRevision: a, "
		ran     = "lastScheduleTime: '2030-01-01T02:00:00Z', lastSuccessfulTime: '2030-01-01T01:00:00Z'"
	)
	checkExamples(t, settings.Stock, map[string][]example{
		"Deployment.apps": {
			{"spec: {paused: true}, " + edited, "Suspended: Deployment is paused"},
			{edited, rollout + "observed deployment generation less than desired generation"},
			{three + withConditions("{type: Progressing, reason: ProgressDeadlineExceeded}"), `Degraded: Deployment "web" exceeded its progress deadline`},
			{three + "status: {updatedReplicas: 1}", rollout + "1 out of 3 new replicas have been updated..."},
			{three + "status: {updatedReplicas: 3, replicas: 4}", rollout + "1 old replicas are pending termination..."},
			{three + "status: {updatedReplicas: 3, replicas: 3, availableReplicas: 2}", rollout + "2 of 3 updated replicas are available..."},
			{three + "status: {updatedReplicas: 3, replicas: 3, availableReplicas: 3}", "Healthy"},
		},
		"StatefulSet.apps": {
			{"", "Progressing: Waiting for statefulset spec update to be observed..."},
			{three + "status: {observedGeneration: 1, readyReplicas: 1}", "Progressing: Waiting for 2 pods to be ready..."},
			{rolling + ready + "updatedReplicas: 1}", "Progressing: Waiting for partitioned roll out to finish: 1 out of 2 new pods have been updated..."},
			{rolling + ready + "updatedReplicas: 2}", "Healthy: partitioned roll out complete: 2 new pods have been updated..."},
			{"spec: {updateStrategy: {type: OnDelete}}, " + ready + "updateRevision: b}", "Healthy: statefulset has 3 ready pods"},
			{three + ready + "updateRevision: b}", "Progressing: waiting for statefulset rolling update to complete 0 pods at revision b..."},
			{three + ready + "updateRevision: a, currentReplicas: 3}", "Healthy: statefulset rolling update complete 3 pods at revision a..."},
		},
		"DaemonSet.apps": {
			{edited, rollout + "observed daemon set generation less than desired generation"},
			{"spec: {updateStrategy: {type: OnDelete}}, status: {desiredNumberScheduled: 3}", "Healthy: daemon set 0 out of 3 new pods have been updated"},
			{"status: {desiredNumberScheduled: 3}", `Progressing: Waiting for daemon set "web" rollout to finish: 0 out of 3 new pods have been updated...`},
			{"status: {desiredNumberScheduled: 1, updatedNumberScheduled: 1}", `Progressing: Waiting for daemon set "web" rollout to finish: 0 of 1 updated pods are available...`},
			{"status: {desiredNumberScheduled: 1, updatedNumberScheduled: 1, numberAvailable: 1}", "Healthy"},
		},
		"ReplicaSet.apps": {
			{edited, rollout + "observed replica set generation less than desired generation"},
			{withConditions("{type: ReplicaFailure, status: 'True', message: quota}"), "Degraded: quota"},
			{three + "status: {availableReplicas: 2}", rollout + "2 out of 3 new replicas are available..."},
			{three + "status: {availableReplicas: 3}", "Healthy"},
		},
		"Job.batch": {
			{withConditions("{type: FailureTarget, status: 'True'}"), "Progressing"},
			{withConditions("{type: Failed, status: 'True', message: limit}"), "Degraded: limit"},
			{withConditions("{type: Complete, status: 'True', message: done}"), "Healthy: done"},
			{withConditions("{type: Suspended, status: 'True', message: held}"), "Suspended"},
			{withConditions("{type: Suspended, status: 'False', message: resumed}"), "Healthy: resumed"},
		},
		"CronJob.batch": {
			{"spec: {suspend: true}, status: {" + ran + "}", "Healthy: CronJob is Suspended"},
			{"", "Healthy: CronJob has not been scheduled yet"},
			{"status: {lastScheduleTime: '2030-01-01T02:00:00Z'}", "Healthy: The CronJob never completed successfully. It may not be healthy"},
			{"status: {active: [{name: a}], " + ran + "}", "Healthy: The job is running. Its last execution may not have been successful"},
			{"status: {" + ran + "}", "Degraded: CronJob has not completed its last execution successfully"},
			{"status: {" + strings.ReplaceAll(ran, "T01", "T03") + "}", "Healthy: CronJob has completed its last execution successfully"},
		},
		"HorizontalPodAutoscaler.autoscaling": {
			{"", "Progressing: Waiting to Autoscale"},
			{withConditions("{type: AbleToScale, status: 'True', message: able}, {type: ScalingLimited, status: 'True'}"), "Healthy: able"},
			{withConditions("{type: AbleToScale, status: 'True'}, {type: ScalingActive, reason: FailedGetResourceMetric, message: blind}"), "Degraded: blind"},
		},
	})
}

func TestPods(t *testing.T) {
	const (
		always  = "spec: {restartPolicy: Always}, "
		pulling = "status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: ImagePullBackOff, message: pull}}}]}"
		ready   = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"
	)
	checkExamples(t, settings.Stock, map[string][]example{"Pod": {
		{always + pulling, "Degraded: pull"},
		{"spec: {restartPolicy: Never}, " + pulling, "Progressing"},
		{always + ready, "Healthy"},
		{"spec: {restartPolicy: OnFailure}, " + ready, "Progressing"},
		{always + "status: {phase: Running}", "Progressing"},
		{always + "status: {phase: Running, containerStatuses: [{lastState: {terminated: {exitCode: 1}}}]}", "Degraded"},
		{"status: {phase: Succeeded}", "Healthy"},
		{"status: {phase: Failed, containerStatuses: [{name: main, state: {terminated: {exitCode: 2}}}]}", `Degraded: container "main" failed with exit code 2`},
		{"status: {phase: Failed, initContainerStatuses: [{state: {terminated: {reason: OOMKilled}}}]}", "Degraded: OOMKilled"},
		{"", "Unknown"},
		{"metadata: {deletionTimestamp: '2030-01-01T00:00:00Z'}, status: {phase: Succeeded}", "Progressing: Pending deletion"},
		{"metadata: {deletionTimestamp: '2030-01-01T00:00:00Z', finalizers: [" + api.FinalizerHook + "]}, status: {phase: Succeeded}", "Healthy"},
	}})
}

func TestInfrastructure(t *testing.T) {
	const address = "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}"
	checkExamples(t, settings.Stock, map[string][]example{
		"ConfigMap":                 {{"", "none"}},
		"Application.argoproj.io":   {{"status: {health: {status: Degraded}}", "none"}},
		"Service":                   {{"", "Healthy"}, {"spec: {type: LoadBalancer}", "Progressing"}, {"spec: {type: LoadBalancer}, " + address, "Healthy"}},
		"Ingress.networking.k8s.io": {{"", "Progressing"}, {address, "Healthy"}},
		"PersistentVolumeClaim": {
			{"status: {phase: Pending}", "Progressing"}, {"status: {phase: Bound}", "Healthy"}, {"status: {phase: Lost}", "Degraded"}, {"", "Unknown"},
		},
		"PodDisruptionBudget.policy": {
			{"", "Progressing: Waiting for status"},
			{withConditions("{status: 'False', reason: InsufficientPods}"), "Healthy: PodDisruptionBudget has InsufficientPods"},
			{withConditions("{status: 'False', reason: SyncFailed}"), "Degraded: PodDisruptionBudget has SyncFailed"},
		},
		"APIService.apiregistration.k8s.io": {
			{"", "Progressing: Waiting to be processed"},
			{withConditions("{type: Available, status: 'False', reason: A, message: b}"), "Progressing: A: b"},
			{withConditions("{type: Available, status: 'True', reason: A, message: b}"), "Healthy: A: b"},
		},
		"CustomResourceDefinition.apiextensions.k8s.io": {
			{"", "Progressing: Status conditions not found"},
			{withConditions("{type: Established, status: 'False', reason: Installing}"), "Progressing: CRD is being installed"},
			{withConditions("{type: NamesAccepted, status: 'False', message: taken}"), "Degraded: CRD names have not been accepted: taken"},
			{withConditions("{type: Established, status: 'True'}, {type: NonStructuralSchema, status: 'True', message: x}"), "Degraded: Schema violations found: x"},
			{withConditions("{type: NamesAccepted, status: 'True'}"), "Degraded: CRD is not established"},
			{withConditions("{type: Established, status: 'True'}"), "Healthy: CRD is healthy"},
		},
	})
}

func TestOperators(t *testing.T) {
	const accepted = "conditions: [{type: Accepted, status: 'True', observedGeneration: 1}]"
	checkExamples(t, settings.Stock, map[string][]example{
		"Workflow.argoproj.io": {{"", "Progressing"}, {"status: {phase: Error, message: x}", "Degraded: x"}, {"status: {phase: Succeeded}", "Healthy"}},
		"ApplicationSet.argoproj.io": {
			{"", "Progressing: Waiting for the status to be reported"},
			{withConditions("{type: ResourcesUpToDate, status: 'True'}"), "Healthy"},
			{withConditions("{type: ResourcesUpToDate, status: 'True'}, {type: RolloutProgressing, status: 'True'}"), "Progressing"},
			{withConditions("{type: ErrorOccurred, status: 'True', message: x}"), "Degraded: x"},
		},
		"Rollout.argoproj.io": {
			{"metadata: {generation: 2}, status: {observedGeneration: '1', phase: Healthy}", "Progressing: Waiting for rollout spec update to be observed"},
			{"metadata: {generation: 2}, status: {observedGeneration: '2', phase: Paused, message: CanaryPauseStep}", "Suspended: CanaryPauseStep"},
			{"metadata: {generation: 2}, status: {observedGeneration: '2', phase: Healthy}", "Healthy"},
		},
		"Cluster.postgresql.cnpg.io": {
			{"", "Progressing"},
			{"status: {phase: Cluster in healthy state, conditions: [{type: Ready}]}", "Healthy"},
			{"status: {phase: Failing over, phaseReason: the primary is gone, conditions: [{type: Ready}]}", "Degraded: the primary is gone"},
			{"status: {phase: Cluster in healthy state, conditions: [{type: cnpg.io/hibernation, status: 'True'}]}", "Suspended"},
		},
		"ScaledObject.keda.sh": {
			{"", "Progressing: Creating HorizontalPodAutoscaler Object"},
			{withConditions("{type: Ready, status: 'True'}, {type: Paused, status: 'True'}"), "Suspended"},
			{withConditions("{type: Ready, status: 'True'}, {type: Fallback, status: 'True'}"), "Degraded"},
		},
		"Bucket.s3.aws.upbound.io": {
			{"", "Healthy: Resource is up-to-date."},
			{withConditions("{type: Ready, status: 'False'}"), "Progressing: Provisioning ..."},
			{withConditions("{type: Ready, status: 'True'}, {type: Synced, status: 'False', message: denied}"), "Degraded: denied"},
		},
		"Policy.kyverno.io": {
			{withConditions("{type: Ready, status: 'False', reason: Failed}"), "Progressing: Waiting for Policy to be ready"},
			{withConditions("{type: Ready, status: 'True', reason: Succeeded, message: Ready}"), "Healthy: Policy is ready"},
		},
		"Certificate.cert-manager.io": {
			{withConditions("{type: Ready, status: 'False'}, {type: Issuing, status: 'True'}"), "Progressing"},
			{withConditions("{type: Ready, status: 'False'}"), "Degraded"},
		},
		"ExternalSecret.external-secrets.io":        {{"", "Progressing: Waiting for ExternalSecret"}, {withConditions("{type: Ready, status: 'True'}"), "Healthy"}},
		"ClusterExternalSecret.external-secrets.io": {{withConditions("{type: Ready, status: 'True'}, {type: NotReady, status: 'True'}"), "Degraded"}},
		"SealedSecret.bitnami.com":                  {{withConditions("{type: Synced, status: 'False', message: no key}"), "Degraded: no key"}},
		"Prometheus.monitoring.coreos.com": {
			{withConditions("{type: Available, status: Degraded, reason: SomePodsNotReady}"), "Progressing: SomePodsNotReady"},
			{withConditions("{type: Available, status: 'False', reason: NoPodReady}"), "Degraded: NoPodReady"},
		},
		"GatewayClass.gateway.networking.k8s.io": {{"status: {" + accepted + "}", "Healthy: GatewayClass is accepted"}},
		"Gateway.gateway.networking.k8s.io": {
			{withConditions("{type: Programmed, status: Unknown}"), "Progressing: Gateway is still being programmed"},
			{"status: {" + accepted + ", listeners: [{conditions: [{type: ResolvedRefs, status: 'False', message: x}]}]}", "Degraded: Listener: x"},
		},
		"HTTPRoute.gateway.networking.k8s.io": {
			{"metadata: {generation: 1}, status: {parents: [{" + accepted + "}]}", "Healthy: HTTPRoute is healthy"},
			{"metadata: {generation: 2}, status: {parents: [{" + accepted + "}]}", "Progressing: Waiting for HTTPRoute status"},
		},
		"BackendTLSPolicy.gateway.networking.k8s.io": {{"status: {ancestors: [{" + accepted + "}]}", "Healthy: BackendTLSPolicy is healthy"}},
	})
}

func TestChildApplicationWhenStrict(t *testing.T) {
	const pending = "Progressing: Waiting for the Application to be Synced and Healthy"
	checkExamples(t, settings.Strict, map[string][]example{"Application.argoproj.io": {
		{"", pending},
		{"status: {health: {status: Healthy}, sync: {status: OutOfSync}}", pending},
		{"status: {health: {status: Degraded}, sync: {status: Synced}}", "Degraded: Application is Degraded"},
		{"status: {health: {status: Healthy}, sync: {status: Synced}}", "Healthy: Application is Healthy"},
	}})
}

func TestApplication(t *testing.T) {
	of := func(kind, fields string) Resource { return Resource{Live: live(t, kind, fields)} }
	var (
		absent      = Resource{}
		plain       = of("ConfigMap", "")
		suspended   = of("Deployment.apps", "spec: {paused: true}")
		progressing = of("Ingress.networking.k8s.io", "")
		degraded    = of("PersistentVolumeClaim", "status: {phase: Lost}")
		unknown     = of("PersistentVolumeClaim", "")
	)
	tests := map[string]struct {
		resources []Resource
		want      api.HealthStatusCode
	}{
		"empty":                               {nil, api.Healthy},
		"nothing exists":                      {[]Resource{absent, {Live: plain.Live, Hook: true}}, api.Missing},
		"something exists":                    {[]Resource{absent, plain}, api.Healthy},
		"only a hook is absent":               {[]Resource{{Hook: true}}, api.Healthy},
		"suspended is worse than healthy":     {[]Resource{plain, suspended}, api.Suspended},
		"progressing is worse than suspended": {[]Resource{progressing, suspended}, api.Progressing},
		"degraded is worse than progressing":  {[]Resource{progressing, degraded}, api.Degraded},
		"unknown is worse than degraded":      {[]Resource{unknown, degraded}, api.HealthUnknown},
		"a failed hook":                       {[]Resource{{Live: degraded.Live, Hook: true}}, api.Healthy},
		"an object that opts out":             {[]Resource{of("Pod", "metadata: {annotations: {"+api.AnnotationIgnoreHealthCheck+": 'true'}}")}, api.Healthy},
		"the Application itself":              {[]Resource{of("Application.argoproj.io", "metadata: {uid: me}")}, api.Healthy},
		"a child that is Missing":             {[]Resource{of("Application.argoproj.io", "status: {health: {status: Missing}}")}, api.Healthy},
		"a child that is not Healthy":         {[]Resource{of("Application.argoproj.io", "status: {health: {status: Degraded}}")}, api.Degraded},
	}
	for name, test := range tests {
		summary, err := Checker{Settings: settings.Defaults(settings.Strict)}.Application("me", test.resources, now)
		if err != nil || summary.Status != test.want {
			t.Errorf("%s: got %s, %v, want %s", name, summary.Status, err, test.want)
		}
	}
	summary, _ := Checker{Settings: settings.Defaults(settings.Stock)}.Application("me", []Resource{absent, plain, degraded}, now)
	if got := []string{describe(summary.Resources[0]), describe(summary.Resources[1]), describe(summary.Resources[2])}; !slices.Equal(got, []string{"Missing", "none", "Degraded"}) {
		t.Errorf("the resources are %v", got)
	}
}
