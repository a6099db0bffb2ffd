package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// configReference is a pod's reference to a ConfigMap or a Secret, or to some of its keys.
type configReference struct {
	kind     schema.GroupKind
	name     string
	optional *bool
	keys     []corev1.KeyToPath
}

func volumeReferences(volume *corev1.Volume) []configReference {
	var all []configReference
	if v := volume.ConfigMap; v != nil {
		all = append(all, configReference{kube.ConfigMap, v.Name, v.Optional, v.Items})
	}
	if v := volume.Secret; v != nil {
		all = append(all, configReference{kube.Secret, v.SecretName, v.Optional, v.Items})
	}
	if volume.Projected != nil {
		for _, source := range volume.Projected.Sources {
			if v := source.ConfigMap; v != nil {
				all = append(all, configReference{kube.ConfigMap, v.Name, v.Optional, v.Items})
			}
			if v := source.Secret; v != nil {
				all = append(all, configReference{kube.Secret, v.Name, v.Optional, v.Items})
			}
		}
	}
	return all
}

func envReferences(container *corev1.Container) []configReference {
	var all []configReference
	for _, source := range container.EnvFrom {
		if v := source.ConfigMapRef; v != nil {
			all = append(all, configReference{kube.ConfigMap, v.Name, v.Optional, nil})
		}
		if v := source.SecretRef; v != nil {
			all = append(all, configReference{kube.Secret, v.Name, v.Optional, nil})
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if v := variable.ValueFrom.ConfigMapKeyRef; v != nil {
			all = append(all, configReference{kube.ConfigMap, v.Name, v.Optional, []corev1.KeyToPath{{Key: v.Key}}})
		}
		if v := variable.ValueFrom.SecretKeyRef; v != nil {
			all = append(all, configReference{kube.Secret, v.Name, v.Optional, []corev1.KeyToPath{{Key: v.Key}}})
		}
	}
	return all
}

// clusterDependencies looks a pod's dependencies up in the cluster.
type clusterDependencies struct {
	env *kube.Env
	pod *corev1.Pod
}

func (d clusterDependencies) mountError() string {
	for i := range d.pod.Spec.Volumes {
		volume := &d.pod.Spec.Volumes[i]
		for _, r := range volumeReferences(volume) {
			problem, key := d.check(r)
			if key != "" && r.kind == kube.Secret {
				problem = "references non-existent secret key: " + key
			} else if key != "" {
				problem = "configmap references non-existent config key: " + key
			}
			if problem != "" {
				return fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", volume.Name, problem)
			}
		}
	}
	// Only a pod that sets its own nodeName, and so bypasses the scheduler, gets here with an unbound claim.
	for _, name := range index.ClaimsOf(d.pod) {
		claim := kube.Get[*corev1.PersistentVolumeClaim](d.env, apiserver.RefIn(kube.PersistentVolumeClaim, d.pod.Namespace, name))
		if claim == nil || claim.Status.Phase != corev1.ClaimBound {
			return fmt.Sprintf("Unable to attach or mount volumes: error processing PVC %s/%s: PVC is not bound", d.pod.Namespace, name)
		}
	}
	return ""
}

func (d clusterDependencies) configError(container *corev1.Container) string {
	for _, r := range envReferences(container) {
		if problem, key := d.check(r); problem != "" {
			return problem
		} else if key != "" {
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", key, r.kind.Kind, d.pod.Namespace, r.name)
		}
	}
	return ""
}

// check returns an error message if a required object does not exist, or else the first required key that the
// object lacks.
func (d clusterDependencies) check(r configReference) (notFound, missingKey string) {
	if ptr.Deref(r.optional, false) {
		return "", ""
	}
	ref := apiserver.RefIn(r.kind, d.pod.Namespace, r.name)
	object := d.env.API.Get(ref)
	if object == nil {
		if switches.AssumeConfig.Enabled(d.env) {
			d.env.Notice(apiserver.RefTo(d.pod), fmt.Sprintf("assumed that %s exists: the pod needs it, and nothing has created it", ref))
			return "", ""
		}
		return fmt.Sprintf("%s %q not found", strings.ToLower(r.kind.Kind), r.name), ""
	}
	for _, item := range r.keys {
		if !HasKey(object, item.Key) {
			return "", item.Key
		}
	}
	return "", ""
}

// AnyKeyAnnotation makes a Secret or ConfigMap appear to have every key. It marks objects whose contents
// cannot be known.
const AnyKeyAnnotation = "gitopsim.dev/any-key"

// ConfigDependency is a ConfigMap or Secret without which a pod cannot start, and the keys that it must have.
type ConfigDependency struct {
	Ref  apiserver.Ref
	Keys []string
}

// ConfigDependencies lists the ConfigMaps and Secrets that a pod in a namespace requires. The same object may
// be listed several times.
func ConfigDependencies(namespace string, pod *corev1.PodSpec) []ConfigDependency {
	var references []configReference
	for i := range pod.Volumes {
		references = append(references, volumeReferences(&pod.Volumes[i])...)
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		references = append(references, envReferences(&container)...)
	}
	var all []ConfigDependency
	for _, r := range references {
		dependency := ConfigDependency{Ref: apiserver.RefIn(r.kind, namespace, r.name)}
		for _, item := range r.keys {
			dependency.Keys = append(dependency.Keys, item.Key)
		}
		if !ptr.Deref(r.optional, false) {
			all = append(all, dependency)
		}
	}
	return all
}

// HasKey reports whether a ConfigMap or Secret has a key, or is annotated to have every key.
func HasKey(object apiserver.Object, key string) bool {
	var text, binary bool
	switch o := object.(type) {
	case *corev1.ConfigMap:
		_, text = o.Data[key]
		_, binary = o.BinaryData[key]
	case *corev1.Secret:
		_, binary = o.Data[key]
	}
	return text || binary || object.GetAnnotations()[AnyKeyAnnotation] == "true"
}
