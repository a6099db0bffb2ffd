package admit

import (
	"context"
	"slices"
	"strings"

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
	if declared := len(manifest.Spec.Volumes); len(pod.Spec.Volumes) > declared {
		RenameVolume(&pod.Spec, declared, tokenVolumeName(c.cluster, manifest.Namespace, manifest.GenerateName, dryRun))
	}
}

// TokenVolume returns the index of the first volume that is named as admission names a token volume, or -1.
func TokenVolume(spec *corev1.PodSpec) int {
	return slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool {
		return strings.HasPrefix(v.Name, serviceaccount.ServiceAccountVolumeName+"-")
	})
}

// RenameVolume renames a volume and its mounts in a shallow copy of a spec. The original is not modified.
func RenameVolume(spec *corev1.PodSpec, index int, name string) {
	old := spec.Volumes[index].Name
	spec.Volumes, spec.InitContainers, spec.Containers = slices.Clone(spec.Volumes), slices.Clone(spec.InitContainers), slices.Clone(spec.Containers)
	spec.Volumes[index].Name = name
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
