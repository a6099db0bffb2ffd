package admit

import (
	"context"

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
		purpose := "token volume"
		if a.IsDryRun() {
			purpose = "dry-run " + purpose // so that a dry run does not change the names of real pods' volumes
		}
		suffix := s.cluster.NameSuffix(purpose, a.GetNamespace()+"/"+pod.GenerateName+pod.Name)
		renameVolume(&pod.Spec, declared, serviceaccount.ServiceAccountVolumeName+"-"+suffix)
	}
	return nil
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
