package apiserver

import (
	"errors"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// PodReplicas creates pods from one manifest, within one task of a controller. Each gets a generated name.
type PodReplicas struct {
	client   Client
	manifest *corev1.Pod
	// first is a pod that went through the whole pipeline when the server's admissionInputs was inputs.
	first  *corev1.Pod
	inputs uint64

	// These are set only if something may mutate the pods.
	prepared pendingWrite // the manifest, before admission
	mutated  *corev1.Pod  // first, just after mutating admission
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
	switch {
	case !shortcuts.Enabled():
	case s.admission().MayMutate(admissionTarget(req.resource, "")):
		pod, err := r.createUnderMutation(req)
		if errors.Is(err, errStale) {
			err = conflict(req, err)
		}
		return pod, withStatus(err)
	case r.first != nil && r.inputs == s.admissionInputs:
		pod := *r.first
		s.admission().RenewTokenVolume(r.manifest, &pod, req.dryRun)
		stored, err := s.createReplicaFast(req, &pod)
		return stored, withStatus(err)
	}
	r.inputs = s.admissionInputs
	pod, err := s.createFrom(req, r.manifest)
	r.first, _ = pod.(*corev1.Pod)
	return pod, err
}

// createUnderMutation sends each pod through mutating admission. If the result is what it was for the first pod, apart
// from the name of the token volume, the rest of the pipeline takes the fast path.
func (r *PodReplicas) createUnderMutation(req *request) (Object, error) {
	s, inputs := r.client.server, r.client.server.admissionInputs
	if r.prepared.object == nil {
		object, err := req.checkDecoded(req.resource.DecodeObject(r.manifest))
		if err != nil {
			return nil, err
		}
		rest.WipeObjectMetaSystemFields(object)
		if r.prepared, err = s.prepareWrite(req, liveObject{object: req.resource.Empty()}, object, managedfields.Of(object)); err != nil {
			return nil, err
		}
	}
	p := pendingWrite{r.prepared.object.DeepCopyObject().(Object), r.prepared.entries}
	if err := s.runMutatingAdmission(s.requestContext(req), req, creation(req, p.object)); err != nil {
		return nil, err
	}
	served, err := req.resource.FromInternal(p.object)
	if err != nil {
		return nil, err
	}
	mutated := served.(*corev1.Pod)
	if r.first != nil && r.inputs == s.admissionInputs && reflect.DeepEqual(withTokenVolumeOf(mutated, r.mutated), mutated) {
		return s.createReplicaFast(req, withTokenVolumeOf(mutated, r.first))
	}
	r.inputs, r.mutated = inputs, mutated.DeepCopy()
	stored, err := s.createMutated(req, p)
	if r.first, _ = stored.(*corev1.Pod); r.mutated.Name != "" {
		r.first = nil // a mutation has named the pod
	}
	return stored, err
}

// withTokenVolumeOf returns a shallow copy of a pod, whose token volume has the name that it has in the model.
func withTokenVolumeOf(model, pod *corev1.Pod) *corev1.Pod {
	renamed := *pod
	if at := admit.TokenVolume(&model.Spec); at >= 0 && at == admit.TokenVolume(&pod.Spec) {
		admit.RenameVolume(&renamed.Spec, at, model.Spec.Volumes[at].Name)
	}
	return &renamed
}

// createReplicaFast is the fast path of [Server.create] for a shallow copy of a pod that has just been admitted and
// stored. The copy has its own token volume. It gets its own name and UID, and shares the rest in memory.
//
// It is safe because defaults, validation and Kubernetes' own admission plugins treat all generated names alike, and
// nothing that the plugins read has changed. A ResourceQuota changes with each pod that it counts. Webhooks and
// policies can tell the pods apart, so those that validate still see each one.
func (s *Server) createReplicaFast(req *request, pod *corev1.Pod) (Object, error) {
	entries := pod.ManagedFields
	pod.Name, pod.ResourceVersion, pod.ManagedFields = "", "", nil
	s.assignIdentity(req, pod)
	if s.admission().MayObserve(admissionTarget(req.resource, "")) {
		internal, err := req.resource.ToInternal(pod)
		if err != nil {
			return nil, err
		}
		if err := s.runValidatingAdmission(s.requestContext(req), req, creation(req, internal)); err != nil {
			return nil, err
		}
	}
	if err := s.checkCanCreate(req, pod); err != nil {
		return nil, err
	}
	pod.ManagedFields = entries
	s.commit(req, nil, pod)
	return pod, nil
}
