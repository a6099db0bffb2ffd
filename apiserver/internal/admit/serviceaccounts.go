package admit

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
)

// serviceAccounts wraps Kubernetes' ServiceAccount plugin, and derives the name of the token volume that it
// adds from the seed.
type serviceAccounts struct {
	plugin
	cluster Cluster
}

func newServiceAccounts(cluster Cluster) serviceAccounts {
	return serviceAccounts{upstreamPlugin(serviceaccount.Register, cluster).(plugin), cluster}
}

func (s serviceAccounts) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	pod, ok := a.GetObject().(*core.Pod)
	if !ok {
		return nil
	}
	declared := len(pod.Spec.Volumes)
	if err := s.plugin.Admit(ctx, a, o); err != nil {
		return err
	}
	if len(pod.Spec.Volumes) > declared {
		name := tokenVolumeName(s.cluster, a.GetNamespace(), pod.GenerateName+pod.Name, a.IsDryRun())
		renameVolume(&pod.Spec, declared, name)
	}
	return nil
}

func tokenVolumeName(cluster Cluster, namespace, pod string, dryRun bool) string {
	purpose := "token volume"
	if dryRun {
		purpose = "dry-run " + purpose // so that a dry run does not change the names of real pods' volumes
	}
	return serviceaccount.ServiceAccountVolumeName + "-" + cluster.NameSuffix(purpose, namespace+"/"+pod)
}

func renameVolume(spec *core.PodSpec, index int, name string) {
	old := spec.Volumes[index].Name
	spec.Volumes[index].Name = name
	for _, containers := range [][]core.Container{spec.InitContainers, spec.Containers} {
		for _, container := range containers {
			for i := range container.VolumeMounts {
				if mount := &container.VolumeMounts[i]; mount.Name == old {
					mount.Name = name
				}
			}
		}
	}
}

// RenewTokenVolume is for a shallow copy of a pod that was admitted from manifest. If admission added a token volume,
// the copy's gets the name that admitting the manifest again would give it. The original pod is not modified.
func (c *Chain) RenewTokenVolume(manifest, pod *corev1.Pod, dryRun bool) {
	declared, spec := len(manifest.Spec.Volumes), &pod.Spec
	if len(spec.Volumes) == declared {
		return
	}
	old, name := spec.Volumes[declared].Name, tokenVolumeName(c.cluster, manifest.Namespace, manifest.GenerateName, dryRun)
	spec.Volumes, spec.InitContainers, spec.Containers = slices.Clone(spec.Volumes), slices.Clone(spec.InitContainers), slices.Clone(spec.Containers)
	spec.Volumes[declared].Name = name
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			mounts := slices.Clone(containers[i].VolumeMounts)
			for j := range mounts {
				if mounts[j].Name == old {
					mounts[j].Name = name
				}
			}
			containers[i].VolumeMounts = mounts
		}
	}
}
