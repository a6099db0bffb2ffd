package kustomization

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/guard"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/sops"
)

// built has a Kustomization's objects. It is shared, and must not be modified.
type built struct {
	// objects are decrypted and substituted, and manifests are the same objects as they are sent. Both are in the order
	// in which they are applied.
	objects   []ssa.Manifest
	manifests []ssa.Manifest
	digest    string
	// unset has the variables that have neither a value nor a default, sorted.
	unset   []string
	reads   filetree.Paths
	notices []string
	err     error
}

// postBuildInputs has everything besides the output of kustomize build that the objects depend on.
type postBuildInputs struct {
	Namespace, Name string
	Decrypt         bool
	// Substitution is nil without spec.postBuild.
	Substitution   *substitution
	CommonMetadata kustomizev1.CommonMetadata
}

func (c *Controller) postBuildInputs(k *kustomizev1.Kustomization) postBuildInputs {
	inputs := postBuildInputs{Namespace: k.Namespace, Name: k.Name, Decrypt: k.Spec.Decryption != nil, Substitution: c.substitutionOf(k)}
	if k.Spec.CommonMetadata != nil {
		inputs.CommonMetadata = *k.Spec.CommonMetadata
	}
	return inputs
}

const placeholderNotice = "nothing is decrypted, so each value that SOPS has encrypted is replaced with a placeholder"

func (in postBuildInputs) postBuild(dir guard.Source, o *output) *built {
	b := &built{reads: o.reads, notices: slices.Clone(o.Notices)}
	objects, err := in.decrypt(o.Manifests)
	if err == nil && in.Decrypt && slices.ContainsFunc(objects, hasPlaceholder) {
		b.notices = append(b.notices, placeholderNotice)
	}
	if err == nil && in.Substitution != nil {
		b.unset, err = in.Substitution.apply(dir, objects)
	}
	if b.err = err; err != nil {
		return b
	}
	sum := sha256.New()
	for _, m := range objects {
		sum.Write(m.JSON())
		if m.Ref.Name == "" {
			b.notices = append(b.notices, fmt.Sprintf("Flux leaves out a %s without an error, because its name is empty or is not a string", m.Ref.Kind))
		}
	}
	b.digest, b.objects = fmt.Sprintf("sha256:%x", sum.Sum(nil)), slices.DeleteFunc(objects, isNotApplied)
	slices.SortStableFunc(b.objects, func(a, b ssa.Manifest) int { return ssa.CompareStaged(a.Ref, b.Ref) })
	for _, m := range b.objects {
		b.manifests = append(b.manifests, m.With(in.prepare(m.Object)))
	}
	return b
}

// decrypt also checks that each object can be identified.
func (in postBuildInputs) decrypt(manifests []render.Manifest) ([]ssa.Manifest, error) {
	objects := make([]ssa.Manifest, len(manifests))
	for i, m := range manifests {
		object := &unstructured.Unstructured{Object: m.Object}
		objects[i] = ssa.Manifest{File: m.File, Line: m.Line}.With(object)
		if object.GetAPIVersion() == "" || writtenName(object) == "" {
			return nil, errorIn(objects[i], Invalid, fmt.Errorf("failed to decode Kubernetes apiVersion, kind and name from: %s", withoutSecretData(object)))
		}
		if !in.Decrypt || isDecryptionDisabled(object) {
			continue
		}
		if decrypted := sops.Decrypt(object, fmt.Sprint(m.File, " ", i)); decrypted != nil {
			objects[i] = objects[i].With(decrypted)
		}
	}
	return objects, nil
}

// writtenName returns an object's name, even if YAML has read it as a number or a boolean.
func writtenName(object *unstructured.Unstructured) string {
	if name, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "name"); name != nil {
		return fmt.Sprint(name)
	}
	return ""
}

func withoutSecretData(object *unstructured.Unstructured) []byte {
	fields := maps.Clone(object.Object)
	if object.GetKind() == "Secret" {
		delete(fields, "data")
		delete(fields, "stringData")
	}
	text, _ := json.Marshal(fields) // it was decoded from JSON
	return text
}

func isDecryptionDisabled(object *unstructured.Unstructured) bool {
	return strings.EqualFold(object.GetAnnotations()[keyPrefix+"decrypt"], kustomizev1.DisabledValue)
}

// hasPlaceholder reports whether an object has a placeholder for an encrypted value, of its own or from a variable.
func hasPlaceholder(m ssa.Manifest) bool {
	if m.Ref.Kind != "Secret" {
		return sops.HasPlaceholder(string(m.JSON()))
	}
	data, _ := sops.Data(m.Object) // the API server refuses data that cannot be decoded
	return slices.ContainsFunc(slices.Collect(maps.Values(data)), func(value []byte) bool { return sops.HasPlaceholder(string(value)) })
}

// isNotApplied is true of what Flux drops without a word: Kustomize's own configuration, and an object whose name is a
// number, or has been left empty by a substitution.
func isNotApplied(m ssa.Manifest) bool {
	return m.Ref.Name == "" || m.Object.GetAPIVersion() == "" || m.Ref.Group == "kustomize.config.k8s.io" && m.Ref.Kind == "Kustomization"
}

// prepare returns a copy of an object as it is sent.
func (in postBuildInputs) prepare(built *unstructured.Unstructured) *unstructured.Unstructured {
	object := built.DeepCopy()
	object.SetLabels(merged(object.GetLabels(), map[string]string{ssa.NameLabel: in.Name, ssa.NamespaceLabel: in.Namespace}))
	// The Go type of a role would turn an empty list of rules into null, so roles are sent as they are.
	if ref := apiserver.RefTo(object); ref.Group != rbacv1.GroupName || ref.Kind != "Role" && ref.Kind != "ClusterRole" {
		object = ssa.Normalize(object)
	}
	object.SetLabels(merged(object.GetLabels(), in.CommonMetadata.Labels))
	if len(in.CommonMetadata.Annotations) > 0 {
		object.SetAnnotations(merged(object.GetAnnotations(), in.CommonMetadata.Annotations))
	}
	return object
}

func merged(own, added map[string]string) map[string]string {
	all := make(map[string]string, len(own)+len(added))
	maps.Copy(all, own)
	maps.Copy(all, added)
	return all
}

// refuseEncryptedSecrets finds only the Secrets that do not fit their Go type. The others have lost their sops field.
func (b *built) refuseEncryptedSecrets() error {
	for _, m := range b.manifests {
		if _, encrypted := m.Object.Object["sops"]; encrypted && m.Ref.Group == "" && m.Ref.Kind == "Secret" && !isDecryptionDisabled(m.Object) {
			return errorIn(m, Ciphertext, fmt.Errorf("%s is SOPS encrypted, configuring decryption is required for this secret to be reconciled", health.Name(m.Ref)))
		}
	}
	return nil
}
