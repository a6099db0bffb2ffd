package action

import (
	"cmp"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// The marks by which Helm knows the objects of a release.
const (
	managedByLabel             = "app.kubernetes.io/managed-by"
	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// An object with this annotation, set to keepPolicy, outlives its release.
const (
	resourcePolicyAnnotation = "helm.sh/resource-policy"
	keepPolicy               = "keep"
)

// Object is one manifest of a release.
type Object = *unstructured.Unstructured

var parsedManifests = lru.New[string, []render.Manifest](8 << 20)

// Parse returns the objects of a YAML stream, with the items of a List in its place.
func Parse(manifest string) ([]Object, error) {
	parse := func() ([]render.Manifest, int, error) {
		if err := yamltext.Check([]byte(manifest)); err != nil { // anyone who can write a Secret can store a manifest
			return nil, 0, err
		}
		documents, err := render.Split([]byte(manifest))
		if err == nil {
			documents, err = render.Flatten(documents)
		}
		return documents, len(manifest) + 1, err
	}
	var documents []render.Manifest
	var err error
	if shortcuts.Enabled() {
		documents, err = parsedManifests.Fill(manifest, parse)
	} else {
		documents, _, err = parse()
	}
	objects := make([]Object, len(documents))
	for i, document := range documents {
		objects[i] = (&unstructured.Unstructured{Object: document.Object}).DeepCopy()
	}
	return objects, err
}

// build parses a manifest, and resolves its objects.
func (h Helm) build(manifest string) ([]Object, error) {
	objects, err := Parse(manifest)
	if err != nil {
		return nil, Describe(StepBuild, fmt.Errorf("unable to decode \"\": %w", err))
	}
	return objects, h.resolveAll(objects)
}

func (h Helm) resolveAll(objects []Object) error {
	var problems []error
	for _, object := range objects {
		err := h.Resolve(object)
		if err != nil && !slices.ContainsFunc(problems, func(other error) bool { return other.Error() == err.Error() }) {
			problems = append(problems, err)
		}
	}
	switch len(problems) {
	case 0:
		return nil
	case 1:
		return Describe(StepBuild, problems[0])
	default:
		return Describe(StepBuild, fmt.Errorf("[%w]", join(problems, ", ")))
	}
}

// Resolve checks that the cluster serves an object's kind, and defaults or clears the object's namespace.
func (h Helm) Resolve(object Object) error {
	kind := object.GroupVersionKind()
	if kind.Version == "" {
		return about(object, fmt.Errorf("error validating %q: error validating data: apiVersion not set", ""))
	}
	metadata, _ := json.Marshal(map[string]any{"metadata": object.Object["metadata"]}) // it was decoded from JSON
	if err := json.Unmarshal(metadata, &metav1.PartialObjectMetadata{}); err != nil {
		return about(object, fmt.Errorf("unable to decode %q: %w", "", err))
	}
	resource, served := h.Client.Resource(kind)
	switch {
	case !served:
		cause := &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
		return about(object, fmt.Errorf("resource mapping not found for name: %q namespace: %q from %q: %w\nensure CRDs are installed first",
			object.GetName(), object.GetNamespace(), "", cause))
	case resource.Namespaced:
		object.SetNamespace(cmp.Or(object.GetNamespace(), h.Object.GetReleaseNamespace()))
	default:
		object.SetNamespace("")
	}
	return nil
}

// about marks an error as concerning a manifest.
func about(object Object, err error) error {
	return About(FailedObject{Ref: apiserver.RefTo(object), APIVersion: object.GetAPIVersion()}, err)
}

// Mark gives an object Helm's marks of ownership.
func (h Helm) Mark(object Object) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{managedByLabel: "Helm"}))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{
		releaseNameAnnotation: h.Storage.Name, releaseNamespaceAnnotation: h.Object.GetReleaseNamespace(),
	}))
}

// checkOwnership returns an error unless a live object has the marks of this release.
func (h Helm) checkOwnership(live metav1.Object) error {
	var problems []error
	require := func(what string, found map[string]string, key, want string) {
		if value, present := found[key]; !present {
			problems = append(problems, fmt.Errorf("%s validation error: missing key %q: must be set to %q", what, key, want))
		} else if value != want {
			problems = append(problems, fmt.Errorf("%s validation error: key %q must equal %q: current value is %q", what, key, want, value))
		}
	}
	require("label", live.GetLabels(), managedByLabel, "Helm")
	require("annotation", live.GetAnnotations(), releaseNameAnnotation, h.Storage.Name)
	require("annotation", live.GetAnnotations(), releaseNamespaceAnnotation, h.Object.GetReleaseNamespace())
	return join(problems, "; ")
}

// adopt reports whether any of the objects that are new to the release exists already. It returns an error if one of
// them may not be adopted.
func (r *run) adopt(objects []Object) (found bool, err error) {
	for _, object := range objects {
		name := fmt.Sprintf("%s %q in namespace %q", object.GetKind(), object.GetName(), object.GetNamespace())
		live, err := r.get(apiserver.RefTo(object))
		if err != nil {
			return false, Describe(StepOwnership, about(object, fmt.Errorf("could not get information about the resource %s: %w", name, err)))
		}
		if live != nil && r.options.disableTakeOwnership {
			if err := r.checkOwnership(live); err != nil {
				err = fmt.Errorf("%s exists and cannot be imported into the current release: invalid ownership metadata; %w", name, err)
				return false, Describe(StepOwnership, about(object, err))
			}
		}
		found = found || live != nil
	}
	return found, nil
}

// get returns a live object, or nil if it does not exist.
func (h Helm) get(ref apiserver.Ref) (apiserver.Object, error) {
	live, err := h.Client.Stored(ref, "")
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	return live, err
}

func refsOf(objects []Object) []apiserver.Ref {
	refs := make([]apiserver.Ref, len(objects))
	for i, object := range objects {
		refs[i] = apiserver.RefTo(object)
	}
	return refs
}

func byRef(objects []Object) map[apiserver.Ref]Object {
	found := make(map[apiserver.Ref]Object, len(objects))
	for _, object := range objects {
		found[apiserver.RefTo(object)] = object
	}
	return found
}
