package state

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// Key names an object in one of an environment's clusters.
type Key struct {
	// Server is the cluster's address.
	Server string
	Ref    apiserver.Ref
}

// Object is a rendered manifest. Its content is shared, and may lack the namespace that Ref has.
type Object struct {
	// Ref names the object. If the name is generated, it is the prefix followed by "*".
	Ref apiserver.Ref
	*unstructured.Unstructured
	report.Place
	// Hook is the phase in which the object is created, if it is a hook.
	Hook string
	Wave int
	// Pod is the pod template of a workload, or the pod itself. It is nil for other kinds.
	Pod *corev1.PodTemplateSpec
}

// NewObject describes a manifest that is sent to a cluster. A namespaced object that names no namespace gets
// the given one. A kind that the cluster does not serve yet is taken to be namespaced.
func NewObject(manifest *unstructured.Unstructured, cluster apiserver.Reader, namespace string) Object {
	ref := apiserver.RefTo(manifest)
	ref.Namespace = cmp.Or(ref.Namespace, namespace)
	if resource, served := cluster.Resource(ref.GroupKind().WithVersion("")); served && !resource.Namespaced {
		ref.Namespace = ""
	}
	if prefix := manifest.GetGenerateName(); ref.Name == "" && prefix != "" {
		ref.Name = prefix + "*"
	}
	return Object{Ref: ref, Unstructured: manifest, Pod: PodTemplate(manifest)}
}

// Is reports whether a live object was created from this manifest.
func (o Object) Is(live apiserver.Ref) bool {
	if prefix, generated := strings.CutSuffix(o.Ref.Name, "*"); generated && strings.HasPrefix(live.Name, prefix) {
		live.Name = o.Ref.Name
	}
	return o.Ref == live
}

// Same reports whether two manifests have the same content.
func (o Object) Same(other Object) bool {
	return o.Unstructured != nil && other.Unstructured != nil && reflect.DeepEqual(o.Object, other.Object)
}

// Placed returns a private copy of the manifest that has its namespace.
func (o Object) Placed() *unstructured.Unstructured {
	placed := o.DeepCopy()
	placed.SetNamespace(o.Ref.Namespace)
	return placed
}

// Idle reports whether git asks a workload to run no pods.
func (o Object) Idle() bool {
	replicas, given, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
	suspended, _, _ := unstructured.NestedBool(o.Object, "spec", "suspend")
	return given && replicas == 0 || suspended
}

// PodTemplate returns a workload's pod template, or a pod as a template. It returns nil for other kinds, and
// for a malformed template, which the API server will refuse.
func PodTemplate(manifest *unstructured.Unstructured) *corev1.PodTemplateSpec {
	var path []string
	switch manifest.GroupVersionKind().GroupKind().String() {
	case "Pod":
	case "CronJob.batch":
		path = []string{"spec", "jobTemplate", "spec", "template"}
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch", "ReplicationController", "Rollout.argoproj.io":
		path = []string{"spec", "template"}
	default:
		return nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, path...)
	fields, isMap := field.(map[string]any)
	template := &corev1.PodTemplateSpec{}
	if !isMap || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, template) != nil {
		return nil
	}
	return template
}

// ShortName names an object in a sentence, without its namespace: "Deployment web".
func ShortName(ref apiserver.Ref) string { return ref.Kind + " " + ref.Name }

// List joins the first few names with commas, and says how many more there are.
func List(names []string) string {
	const shown = 4
	if more := len(names) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), more)
	}
	return strings.Join(names, ", ")
}
