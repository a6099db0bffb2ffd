// Package tracking marks objects as belonging to an Application, and finds them again.
package tracking

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

const termPrefix = "tracked/"

// Tracker is one way of tracking.
type Tracker settings.Tracking

// Stamp marks a manifest as an Application's. The id of one without a namespace,
// even a cluster-scoped one, holds the destination namespace.
func (t Tracker) Stamp(manifest *unstructured.Unstructured, app, destination string) error {
	ref := apiserver.RefTo(manifest)
	if t.Method == settings.TrackByLabel {
		return set(manifest, "labels", t.LabelKey, app)
	}
	if ref.Namespace == "" {
		ref.Namespace = destination
	}
	id := fmt.Sprintf("%s:%s/%s:%s/%s", app, ref.Group, ref.Kind, ref.Namespace, ref.Name)
	if err := set(manifest, "annotations", api.AnnotationTrackingID, id); err != nil {
		return err
	}
	unstructured.RemoveNestedField(manifest.Object, "metadata", "annotations", api.AnnotationInstallationID)
	if t.InstallationID != "" {
		if err := set(manifest, "annotations", api.AnnotationInstallationID, t.InstallationID); err != nil {
			return err
		}
	}
	if t.Method != settings.TrackByAnnotationAndLabel {
		return nil
	}
	if len(app) > validation.LabelValueMaxLength {
		app = strings.TrimRight(app[:validation.LabelValueMaxLength], "-_.")
	}
	return set(manifest, "labels", t.LabelKey, app)
}

// set adds a label or an annotation. Like Argo CD, it refuses a manifest in
// which another of them is not text, the usual result of a forgotten quote.
func set(manifest *unstructured.Unstructured, field, key, value string) error {
	var entries map[string]string
	if found, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, "metadata", field); found != nil {
		var err error
		if entries, _, err = unstructured.NestedStringMap(manifest.Object, "metadata", field); err != nil {
			subject := fmt.Sprintf("%s %s/%s", manifest.GroupVersionKind(), manifest.GetNamespace(), manifest.GetName())
			if field == "labels" {
				return fmt.Errorf("failed to set app instance label: failed to get labels from target object %s: %w", subject, err)
			}
			return fmt.Errorf("failed to get annotations for %s: %w", subject, err)
		}
	} else {
		entries = map[string]string{}
	}
	entries[key] = value
	if manifest.Object["metadata"] == nil {
		delete(manifest.Object, "metadata")
	}
	return unstructured.SetNestedStringMap(manifest.Object, entries, "metadata", field)
}

// Owner returns the Application that an object is marked for, or "".
func (t Tracker) Owner(object apiserver.Object) string {
	if t.Method == settings.TrackByLabel {
		return label(object, t.LabelKey)
	}
	app, _ := t.id(object)
	return app
}

// IsCopy reports whether an object carries the id of a different one, as
// happens when a controller copies annotations to what it makes.
func (t Tracker) IsCopy(object apiserver.Object) bool {
	app, named := t.id(object)
	if t.Method == settings.TrackByLabel || app == "" {
		return false
	}
	if object.GetNamespace() == "" {
		named.Namespace = ""
	}
	return named != apiserver.RefTo(object)
}

func (t Tracker) id(object apiserver.Object) (app string, named apiserver.Ref) {
	id := annotation(object, api.AnnotationTrackingID)
	if id == "" || t.InstallationID != "" && annotation(object, api.AnnotationInstallationID) != t.InstallationID {
		return "", named
	}
	parts := strings.SplitN(id, ":", 3)
	if len(parts) != 3 || strings.Count(parts[1], "/") != 1 || strings.Count(parts[2], "/") != 1 {
		return "", named
	}
	named.Group, named.Kind, _ = strings.Cut(parts[1], "/")
	named.Namespace, named.Name, _ = strings.Cut(parts[2], "/")
	return parts[0], named
}

// Tracked returns the objects that are marked for an Application and have no owner references.
func (t Tracker) Tracked(cluster apiserver.Reader, app string) []apiserver.Object {
	var tracked []apiserver.Object
	for _, object := range t.candidates(cluster, app) {
		if t.Owner(object) == app && len(object.GetOwnerReferences()) == 0 {
			tracked = append(tracked, object)
		}
	}
	return tracked
}

func (t Tracker) candidates(cluster apiserver.Reader, app string) []apiserver.Object {
	if t.Method != settings.TrackByLabel || t.LabelKey == api.LabelInstance {
		return cluster.Indexed(termPrefix + app)
	}
	// An index cannot depend on a setting, so a label of the user's choosing is searched for.
	var found []apiserver.Object
	selector := labels.SelectorFromValidatedSet(labels.Set{t.LabelKey: app})
	seen := map[schema.GroupKind]bool{}
	for _, resource := range cluster.Resources() {
		if kind := resource.Kind.GroupKind(); !seen[kind] {
			seen[kind] = true
			found = append(found, cluster.Select(kind, "", selector)...)
		}
	}
	return found
}

// Index gives the terms under which [Tracker.Tracked] looks for an object, whatever the method.
func Index(object apiserver.Object) []string {
	if len(object.GetOwnerReferences()) > 0 {
		return nil
	}
	var terms []string
	if app, _, ok := strings.Cut(annotation(object, api.AnnotationTrackingID), ":"); ok {
		terms = append(terms, termPrefix+app)
	}
	if app := label(object, api.LabelInstance); app != "" {
		terms = append(terms, termPrefix+app)
	}
	return terms
}

// annotation and label are on the path of every write, and spare an
// unstructured object the copy that its getters make.
func annotation(object apiserver.Object, key string) string {
	if u, ok := object.(*unstructured.Unstructured); ok {
		value, _, _ := unstructured.NestedString(u.Object, "metadata", "annotations", key)
		return value
	}
	return object.GetAnnotations()[key]
}

func label(object apiserver.Object, key string) string {
	if u, ok := object.(*unstructured.Unstructured); ok {
		value, _, _ := unstructured.NestedString(u.Object, "metadata", "labels", key)
		return value
	}
	return object.GetLabels()[key]
}
