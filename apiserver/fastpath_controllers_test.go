package apiserver

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// sameWithoutShortcuts runs writes with shortcuts and then without, and requires the same errors and stored objects.
// It returns the server and the errors of the first run.
func sameWithoutShortcuts(t *testing.T, writes func(*testServer) []error) (*testServer, []error) {
	t.Helper()
	fast := newTestServer(t)
	fastErrors := writes(fast)
	defer shortcuts.Disable()()
	slow := newTestServer(t)
	slow.equal(fmt.Sprint(fastErrors), fmt.Sprint(writes(slow)))
	slow.equal(fast.changes, slow.changes)
	return fast, fastErrors
}

func denyPolicy(resource, expression string) []string {
	return []string{fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: rule}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [%s]}]}
  validations: [{expression: %q}]`, resource, expression), `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: rule}
spec: {policyName: rule, validationActions: [Deny]}`}
}

// labelPolicy labels each pod with the value of an expression.
func labelPolicy(expression string) []string {
	return []string{`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: label}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  reinvocationPolicy: Never
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/metadata/labels', value: {'a': ` + expression + `}}]"}}]`, `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: label}
spec: {policyName: label}`}
}

func countErrors(errs []error) (count int) {
	for _, err := range errs {
		if err != nil {
			count++
		}
	}
	return count
}

func TestPodReplicasMatchOrdinaryCreates(t *testing.T) {
	const limits = `{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: default}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}`
	for name, c := range map[string]struct {
		before, between []string
		refused         int
		apart           bool
	}{
		"plain":                           {},
		"with a LimitRange":               {before: []string{limits}},
		"a LimitRange comes between":      {between: []string{limits}},
		"a policy looks at each name":     {before: denyPolicy("pods", "!object.metadata.name.matches('[b-m]$')"), refused: -1},
		"a policy mutates each pod alike": {before: labelPolicy(`'x'`)},
		"a mutation comes between":        {between: labelPolicy(`'x'`)},
		"a mutation tells the pods apart": {before: labelPolicy(`object.spec.volumes[0].name`), apart: true},
		"a policy comes between":          {between: denyPolicy("pods", "false"), refused: 10},
	} {
		t.Run(name, func(t *testing.T) {
			b, errs := sameWithoutShortcuts(t, func(b *testServer) (errs []error) {
				for _, manifest := range c.before {
					b.create(manifest)
				}
				containers := []corev1.Container{{Name: "main", Image: "web:1"}}
				replicas := b.client.PodReplicas(&corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "web-"},
					Spec:       corev1.PodSpec{Containers: containers, InitContainers: []corev1.Container{{Name: "init", Image: "web:1"}}},
				})
				for i := range 20 {
					if i == 10 {
						for _, manifest := range c.between {
							b.create(manifest)
						}
					}
					_, err := replicas.Create()
					errs = append(errs, err)
				}
				return errs
			})
			if refused := countErrors(errs); refused != c.refused && (c.refused >= 0 || refused == 0 || refused == 20) {
				t.Errorf("%d pods were refused, want %d (-1 means some)", refused, c.refused)
			}
			first, second := b.changes[len(b.changes)-2].New, b.changes[len(b.changes)-1].New
			if c.refused == 0 && !c.apart && first.(*corev1.Pod).Spec.Priority != second.(*corev1.Pod).Spec.Priority {
				t.Error("the last two pods share no memory, so the fast path was not taken")
			}
		})
	}
}

func TestFastEventsMatchOrdinaryCreates(t *testing.T) {
	edits := []func(*corev1.Event){
		func(*corev1.Event) {},
		func(e *corev1.Event) { e.Annotations = map[string]string{"revision": "1"} },
		func(e *corev1.Event) { e.Labels = map[string]string{"app": "web"} },
		func(e *corev1.Event) { e.InvolvedObject.Namespace = "" },
		func(e *corev1.Event) { e.Name, e.GenerateName = "", "web-" },
		// The rest are refused.
		func(e *corev1.Event) { e.Name = "web.0" },
		func(e *corev1.Event) { e.Name = "a/b" },
		func(e *corev1.Event) { e.Annotations = map[string]string{"not a key": ""} },
		func(e *corev1.Event) { e.InvolvedObject.Namespace = "kube-system" },
		func(e *corev1.Event) { e.Namespace, e.InvolvedObject.Namespace = "missing", "missing" },
		func(e *corev1.Event) { e.EventTime = metav1.NewMicroTime(testStart) },
		func(e *corev1.Event) { e.Message = strings.Repeat("x", 2<<20) },
	}
	for refused, manifests := range map[int][]string{7: nil, len(edits): denyPolicy("events", "false")} {
		b, errs := sameWithoutShortcuts(t, func(b *testServer) (errs []error) {
			for _, manifest := range manifests {
				b.create(manifest)
			}
			for i, edit := range edits {
				event := &corev1.Event{
					ObjectMeta:     metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("web.", i)},
					InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "default", Name: "web"},
					Reason:         "Started", LastTimestamp: metav1.NewTime(testStart.Add(time.Millisecond)),
				}
				edit(event)
				_, err := b.client.Create(event)
				errs = append(errs, err)
			}
			b.equal(b.client.Delete(RefIn(eventKind, "default", "web.0"), metav1.DeleteOptions{}) == nil, manifests == nil)
			b.equal(b.Get(RefIn(eventKind, "default", "web.0")), nil)
			return errs
		})
		b.equal(countErrors(errs), refused)
	}
}

func TestEstablishingACRDMatchesAnOrdinaryUpdate(t *testing.T) {
	b, _ := sameWithoutShortcuts(t, func(b *testServer) []error {
		b.create(widgetCRD)
		b.create(strings.ReplaceAll(widgetCRD, "widgets", "others")) // its kind is taken
		return []error{b.client.Delete(RefIn(crdKind, "", "widgets.example.com"), metav1.DeleteOptions{})}
	})
	b.equal(b.crdFor(schema.GroupKind{Group: "example.com", Kind: "Widget"}).Name, "others.example.com")
}

func TestReportedStatusMatchesAnOrdinaryUpdate(t *testing.T) {
	ready := []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	b, errs := sameWithoutShortcuts(t, func(b *testServer) (errs []error) {
		ref := RefTo(b.create(webPod))
		report := func(manager string, edit func(*corev1.Pod)) {
			b.clock = b.clock.Add(time.Second)
			next := *b.Get(ref).(*corev1.Pod)
			edit(&next)
			errs = append(errs, b.Client(manager).ReportStatus(&next))
			if shortcuts.Enabled() {
				b.equal(b.Get(ref) == Object(&next), len(errs) <= 2) // whether the fast path was taken
			}
		}
		report("kubelet", func(pod *corev1.Pod) { pod.Status.Conditions = ready })
		report("kubelet", func(pod *corev1.Pod) { pod.Status.Conditions, pod.Status.Message = ready[:0], "waiting" })
		report("kubelet", func(pod *corev1.Pod) { pod.Status.Message, pod.Spec.Hostname = "the spec is ignored", "other" })
		report("kubelet", func(pod *corev1.Pod) { pod.Status.Message, pod.ResourceVersion = "stale", "1" })
		report("other", func(pod *corev1.Pod) { pod.Status.Message = "takes the field over" })
		for _, manifest := range denyPolicy("pods/status", "false") {
			b.create(manifest)
		}
		report("other", func(pod *corev1.Pod) { pod.Status.Message = "denied" })
		return errs
	})
	b.refused(errs[3], "the object has been modified")
	b.refused(errs[5], "denied request")
	b.equal(countErrors(errs), 2)
}

func TestAnEditedPolicyAppliesToTheNextWrite(t *testing.T) {
	b := newTestServer(t)
	policy := denyPolicy("secrets", "false")
	ref := RefTo(b.create(policy[0]))
	b.create(policy[1])
	b.create(webPod)
	before := b.store.Snapshot()

	edit := `[{"op": "replace", "path": "/spec/matchConstraints/resourceRules/0/resources/0", "value": "pods"}]`
	b.must(b.client.Patch(ref, Patch{Type: types.JSONPatchType, Data: []byte(edit)}))
	_, err := b.client.Create(b.parse(strings.Replace(webPod, "name: web", "name: other", 1)))
	b.refused(err, "denied request")
	b.create("{apiVersion: v1, kind: Secret, metadata: {name: allowed, namespace: default}}")

	b.store.Restore(before, func(object any, _ int64) any { return object })
	_, err = b.client.Create(b.parse("{apiVersion: v1, kind: Secret, metadata: {name: refused, namespace: default}}"))
	b.refused(err, "denied request")
}
