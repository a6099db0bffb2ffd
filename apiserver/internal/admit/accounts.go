package admit

import (
	"context"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
)

// serviceAccounts is Kubernetes' own plugin, but the token volume that it adds
// to a pod is named from the seed.
type serviceAccounts struct {
	plugin
	cluster Cluster
}

func newServiceAccounts(cluster Cluster) serviceAccounts {
	return serviceAccounts{upstream(serviceaccount.Register, cluster).(plugin), cluster}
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
		draw := s.cluster.Draw("token volume", a.GetNamespace()+"/"+pod.GenerateName+pod.Name)
		renameVolume(&pod.Spec, declared, serviceaccount.ServiceAccountVolumeName+"-"+suffix(draw))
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

// suffix spells a number as five of the characters that Kubernetes generates names from.
func suffix(number uint64) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var letters [5]byte
	for i := range letters {
		letters[i] = alphabet[number%uint64(len(alphabet))]
		number /= uint64(len(alphabet))
	}
	return string(letters[:])
}
