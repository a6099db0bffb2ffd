package apiserver

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// PodReplicas creates pods from one manifest, within one task of a controller. Each gets a generated name.
type PodReplicas struct {
	client   Client
	manifest *corev1.Pod
	// first is a pod that went through the whole pipeline when the server's admissionInputs was inputs.
	first  *corev1.Pod
	inputs uint64
}

// PodReplicas returns a creator of pods. The manifest must have a generateName and no name, and must not change.
func (c Client) PodReplicas(manifest *corev1.Pod) *PodReplicas {
	return &PodReplicas{client: c, manifest: manifest}
}

// Create creates one more pod, with the same result as [Client.Create] of the manifest.
func (r *PodReplicas) Create() (Object, error) {
	s := r.client.server
	req, err := r.client.requestWithBody("create", "", r.manifest)
	if err != nil {
		return nil, err
	}
	target := admissionTarget(req.resource, "")
	if shortcuts.Enabled() && r.first != nil && r.inputs == s.admissionInputs && !s.admission().MayMutate(target) {
		pod, err := s.createReplicaFast(req, r.manifest, r.first)
		return pod, withStatus(err)
	}
	r.inputs = s.admissionInputs
	pod, err := s.createFrom(req, r.manifest)
	r.first, _ = pod.(*corev1.Pod)
	return pod, err
}

// createReplicaFast is the fast path of [Server.create] for a pod whose manifest has just been admitted and stored as
// first. The new pod is a copy of first, with its own name, UID and token volume, and shares the rest in memory.
//
// It is safe because defaults, validation and Kubernetes' own admission plugins treat all generated names alike, and
// nothing that the plugins read has changed. A ResourceQuota changes with each pod that it counts. Webhooks and
// policies can tell the pods apart, so those that validate still see each one.
func (s *Server) createReplicaFast(req *request, manifest, first *corev1.Pod) (Object, error) {
	pod := *first
	pod.Name, pod.ResourceVersion, pod.ManagedFields = "", "", nil
	s.admission().RenewTokenVolume(manifest, &pod, req.dryRun)
	s.assignIdentity(req, &pod)
	if s.admission().MayObserve(admissionTarget(req.resource, "")) {
		internal, err := req.resource.ToInternal(&pod)
		if err != nil {
			return nil, err
		}
		r := admissionRequest{operation: admission.Create, kind: req.resource.Kind, object: internal, options: &metav1.CreateOptions{DryRun: req.dryRunOption()}}
		if err := s.runValidatingAdmission(s.requestContext(req), req, r); err != nil {
			return nil, err
		}
	}
	if err := s.checkCanCreate(req, &pod); err != nil {
		return nil, err
	}
	pod.ManagedFields = first.ManagedFields
	s.commit(req, nil, &pod)
	return &pod, nil
}
