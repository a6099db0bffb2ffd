package revision

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

// History is a workload's ControllerRevisions, oldest first.
type History struct {
	env       *kube.Env
	parent    apiserver.Object
	revisions []*appsv1.ControllerRevision
}

// Get returns the revision with that name, or nil.
func (h *History) Get(name string) *appsv1.ControllerRevision {
	for _, revision := range h.revisions {
		if revision.Name == name {
			return revision
		}
	}
	return nil
}

// Naming says how a kind of workload names a new revision.
type Naming struct {
	// Label is the key of the label that holds a revision's hash.
	Label string
	// Hash computes the hash, given the revision's data.
	Hash func(data []byte) (string, error)
}

// Record makes a template the latest revision. It renumbers an earlier revision that has the same template,
// or else creates a revision. An AlreadyExists error means a hash collision.
func (h *History) Record(template *corev1.PodTemplateSpec, naming Naming) (*appsv1.ControllerRevision, error) {
	data, err := encode(template)
	if err != nil {
		return nil, err
	}
	next := int64(1)
	if n := len(h.revisions); n > 0 {
		next += h.revisions[n-1].Revision
	}
	for i, revision := range slices.Backward(h.revisions) {
		if !hasTemplate(revision, template, data) {
			continue
		}
		if i == len(h.revisions)-1 {
			return revision, nil
		}
		revision = revision.DeepCopy()
		revision.Revision = next
		h.revisions = slices.Delete(h.revisions, i, i+1)
		return h.append(h.env.API.Update(revision))
	}
	hash, err := naming.Hash(data)
	if err != nil {
		return nil, err
	}
	return h.append(h.env.API.Create(&appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name: Name(h.parent.GetName(), hash), Namespace: h.parent.GetNamespace(),
			Labels:      labels.Merge(template.Labels, labels.Set{naming.Label: hash}),
			Annotations: maps.Clone(h.parent.GetAnnotations()), OwnerReferences: owner.References(h.parent),
		},
		Data:     runtime.RawExtension{Raw: data},
		Revision: next,
	}))
}

func (h *History) append(written apiserver.Object, err error) (*appsv1.ControllerRevision, error) {
	revision, err := owner.Typed[*appsv1.ControllerRevision](written, err)
	if err == nil {
		h.revisions = append(h.revisions, revision)
	}
	return revision, err
}

// Trim deletes the oldest of the revisions that are not in use, until at most limit of them remain.
func (h *History) Trim(limit int32, inUse func(*appsv1.ControllerRevision) bool) error {
	if limit < 0 || len(h.revisions) <= int(limit) {
		return nil
	}
	unused := slices.DeleteFunc(slices.Clone(h.revisions), inUse)
	for _, revision := range unused[:max(0, len(unused)-int(limit))] {
		if err := owner.Delete(h.env, revision); err != nil {
			return err
		}
	}
	return nil
}

// DataHash returns the hash in the name of a StatefulSet's revision.
func DataHash(data []byte, collisions int32) string {
	hash := fnv.New32()
	hash.Write(data)
	hash.Write([]byte(strconv.Itoa(int(collisions))))
	return encodeHash(hash.Sum32())
}

// encode returns a revision's data, which is the patch that kubectl applies to roll a workload back to the
// template.
func encode(template *corev1.PodTemplateSpec) ([]byte, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(template)
	if err != nil {
		return nil, fmt.Errorf("encoding the pod template: %w", err)
	}
	fields["$patch"] = "replace"
	return json.Marshal(map[string]any{"spec": map[string]any{"template": fields}})
}

// Template returns the pod template that a revision holds.
func Template(revision *appsv1.ControllerRevision) (*corev1.PodTemplateSpec, error) {
	var patch struct {
		Spec struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(revision.Data.Raw, &patch); err != nil {
		return nil, fmt.Errorf("reading ControllerRevision %s: %w", revision.Name, err)
	}
	return &patch.Spec.Template, nil
}

func hasTemplate(revision *appsv1.ControllerRevision, template *corev1.PodTemplateSpec, data []byte) bool {
	if bytes.Equal(revision.Data.Raw, data) {
		return true
	}
	stored, err := Template(revision)
	return err == nil && equality.Semantic.DeepEqual(stored, template)
}
