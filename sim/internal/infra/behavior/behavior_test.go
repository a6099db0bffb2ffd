package behavior

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, name, spec string) (Behavior, error) {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{kind: PodBehavior, metadata: {name: "+name+"}, spec: {"+spec+"}}"), object); err != nil {
		t.Fatal(err)
	}
	return Parse(object)
}

func resolve(t *testing.T, after time.Duration, specs ...string) Resolved {
	t.Helper()
	var sorted []Behavior
	for i, spec := range specs {
		b, err := parse(t, string(rune('a'+i)), spec)
		if err != nil {
			t.Fatal(err)
		}
		sorted = append(sorted, b)
	}
	SortByPrecedence(sorted)
	return Resolve(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Labels: map[string]string{"app": "web"}},
		Spec: corev1.PodSpec{
			InitContainers: []corev1.Container{{Name: "migrate", Image: "example.com/team/web:1"}},
			Containers:     []corev1.Container{{Name: "web", Image: "example.com/team/web:1"}, {Name: "proxy", Image: "envoy"}},
		},
	}, sorted, time.Time{}.Add(after))
}

func TestWhichContainersFail(t *testing.T) {
	for name, test := range map[string]struct {
		specs []string
		want  []int32 // the exit codes of migrate, web and proxy
	}{
		"all but init containers":  {[]string{"exitCode: 1"}, []int32{0, 1, 1}},
		"a glob crosses slashes":   {[]string{`image: "*web:?", exitCode: 1`}, []int32{0, 1, 0}},
		"a dot is literal":         {[]string{`image: "env.y", exitCode: 1`}, []int32{0, 0, 0}},
		"a named init container":   {[]string{"container: migrate, exitCode: 1"}, []int32{1, 0, 0}},
		"all criteria must match":  {[]string{"namespace: shop, selector: {matchLabels: {app: db}}, exitCode: 1"}, []int32{0, 0, 0}},
		"the more specific wins":   {[]string{"image: envoy, exitCode: 0", "exitCode: 2"}, []int32{0, 2, 0}},
		"ties go to the last name": {[]string{"exitCode: 1", "exitCode: 2"}, []int32{0, 2, 2}},
		"unset fields are kept":    {[]string{"exitCode: 1", "readyAfter: 5s"}, []int32{0, 1, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []int32
			for _, c := range resolve(t, 0, test.specs...).Containers {
				got = append(got, c.ExitCode)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("exit codes (-want +got):\n%s", diff)
			}
		})
	}
}

func TestLoadOverTime(t *testing.T) {
	const spec = "cpu: 100m, load: [{after: 2m, cpu: 3}, {after: 1m, cpu: 500m}, {after: 3m, memory: 1Gi}]"
	for after, want := range map[time.Duration]string{0: "100m", time.Minute: "500m", 2 * time.Minute: "3", time.Hour: "3"} {
		if load := resolve(t, after, spec).Load; load.Total.String() != want {
			t.Errorf("after %v the load is %v, want %s", after, &load.Total, want)
		}
	}
}

func TestParseReportsAnInvalidSelector(t *testing.T) {
	_, err := parse(t, "a", "selector: {matchExpressions: [{key: app, operator: In}]}")
	if err == nil || !strings.HasPrefix(err.Error(), "spec.selector: ") {
		t.Errorf("got %v, want an error about spec.selector", err)
	}
}
