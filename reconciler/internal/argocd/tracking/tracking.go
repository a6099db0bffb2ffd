// Package tracking implements Argo CD's resource tracking. It annotates or labels objects as belonging to an
// Application, and finds them again.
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
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/owners"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

const indexPrefix = "tracked/"

// Tracker tracks objects by the method that the settings choose.
type Tracker settings.Tracking

// SetTracking adds the annotation or label that assigns a manifest to an Application. If the manifest has no
// namespace, its tracking ID holds the destination namespace, even if its kind is cluster-scoped.
func (t Tracker) SetTracking(manifest *unstructured.Unstructured, app, destination string) error {
	ref := apiserver.RefTo(manifest)
	if t.Method == settings.TrackByLabel {
		return setMetadataEntry(manifest, "labels", t.LabelKey, app)
	}
	if ref.Namespace == "" {
		ref.Namespace = destination
	}
	id := fmt.Sprintf("%s:%s/%s:%s/%s", app, ref.Group, ref.Kind, ref.Namespace, ref.Name)
	if err := setMetadataEntry(manifest, "annotations", api.AnnotationTrackingID, id); err != nil {
		return err
	}
	unstructured.RemoveNestedField(manifest.Object, "metadata", "annotations", api.AnnotationInstallationID)
	if t.InstallationID != "" {
		if err := setMetadataEntry(manifest, "annotations", api.AnnotationInstallationID, t.InstallationID); err != nil {
			return err
		}
	}
	if t.Method != settings.TrackByAnnotationAndLabel {
		return nil
	}
	if len(app) > validation.LabelValueMaxLength {
		app = strings.TrimRight(app[:validation.LabelValueMaxLength], "-_.")
	}
	return setMetadataEntry(manifest, "labels", t.LabelKey, app)
}

// setMetadataEntry adds a label or an annotation. Like Argo CD, it fails if an existing label or annotation
// is not a string, which usually means that quotes were forgotten.
func setMetadataEntry(manifest *unstructured.Unstructured, field, key, value string) error {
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

// AppOf returns the instance name of the Application that an object's tracking metadata names, or "".
func (t Tracker) AppOf(object apiserver.Object) string {
	if t.Method == settings.TrackByLabel {
		return label(object, t.LabelKey)
	}
	app, _ := t.parseID(object)
	return app
}

// HasCopiedID reports whether an object carries the tracking ID of a different object. That happens when a
// controller copies annotations to the objects that it creates.
func (t Tracker) HasCopiedID(object apiserver.Object) bool {
	app, named := t.parseID(object)
	if t.Method == settings.TrackByLabel || app == "" {
		return false
	}
	if object.GetNamespace() == "" {
		named.Namespace = ""
	}
	return named != apiserver.RefTo(object)
}

// parseID returns the Application and the object that an object's tracking ID names. app is empty if the ID
// is missing, malformed or from another Argo CD installation.
func (t Tracker) parseID(object apiserver.Object) (app string, named apiserver.Ref) {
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

// Tracked returns the objects that are tracked by an Application and have no owner, if wanted returns true for them.
func (t Tracker) Tracked(cluster apiserver.Reader, app string, wanted func(apiserver.Ref) bool) []apiserver.Object {
	var tracked []apiserver.Object
	for _, object := range t.candidates(cluster, app) {
		if wanted(apiserver.RefTo(object)) && t.AppOf(object) == app && !owners.IsDependent(cluster, object) {
			tracked = append(tracked, object)
		}
	}
	return tracked
}

func (t Tracker) candidates(cluster apiserver.Reader, app string) []apiserver.Object {
	if t.Method != settings.TrackByLabel || t.LabelKey == api.LabelInstance {
		return cluster.Indexed(indexPrefix + app)
	}
	// The index cannot depend on settings, so a custom tracking label needs a search of every kind.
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

// Index returns the index terms under which [Tracker.Tracked] looks an object up, for every tracking method.
func Index(object apiserver.Object) []string {
	if len(object.GetOwnerReferences()) > 0 {
		return nil
	}
	var terms []string
	if app, _, ok := strings.Cut(annotation(object, api.AnnotationTrackingID), ":"); ok {
		terms = append(terms, indexPrefix+app)
	}
	if app := label(object, api.LabelInstance); app != "" {
		terms = append(terms, indexPrefix+app)
	}
	return terms
}

// annotation and label run on every write, so they avoid the getters of an unstructured object, which copy
// the whole map.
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
