package argoserver

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Outcome is the result of a create request.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
)

// CreateRequest is a request to create an Application.
type CreateRequest struct {
	// Application supplies the namespace, name, labels, annotations, finalizers and spec. Other fields are
	// ignored.
	Application api.Application `json:"application"`
	// Upsert updates an existing Application that differs. Without it, such a request is rejected.
	Upsert bool `json:"upsert,omitempty"`
	// Validate rejects sources that cannot be rendered. The default is true.
	Validate *bool `json:"validate,omitempty"`
}

// Create creates an Application. If an identical one exists, Create returns [Unchanged] and no error.
func (s Server) Create(request CreateRequest) (Outcome, error) {
	given := request.Application
	app := &api.Application{Spec: given.Spec.Normalized(), ObjectMeta: metav1.ObjectMeta{
		Namespace: cmp.Or(given.Namespace, api.Namespace), Name: given.Name,
		Labels: given.Labels, Annotations: given.Annotations, Finalizers: given.Finalizers,
	}}
	if err := s.validate(app, request.Validate); err != nil {
		return "", err
	}
	existing, err := s.getApp(AppRef(app.QualifiedName()))
	if err != nil {
		return Created, s.write(s.Client.Create, app, "ResourceCreated", "created application")
	}
	updated := *existing
	updated.Spec, updated.Finalizers = app.Spec, app.Finalizers
	updated.Labels, updated.Annotations = labels.Merge(existing.Labels, app.Labels), labels.Merge(existing.Annotations, app.Annotations)
	switch existing.Spec = existing.Spec.Normalized(); {
	case equality.Semantic.DeepEqual(*existing, updated):
		return Unchanged, nil
	case !request.Upsert:
		return "", invalidArgument("existing application spec is different, use upsert flag to force update")
	}
	return Updated, s.write(s.Client.Update, &updated, "ResourceUpdated", "updated application spec")
}

// UpdateRequest is a request to replace an Application's spec.
type UpdateRequest struct {
	Spec api.ApplicationSpec `json:"spec"`
	// Validate rejects sources that cannot be rendered. The default is true.
	Validate *bool `json:"validate,omitempty"`
}

// Update replaces an Application's spec and leaves its other fields unchanged.
func (s Server) Update(ref apiserver.Ref, request UpdateRequest) error {
	app, err := s.getApp(ref)
	if err != nil {
		return err
	}
	app.Spec = request.Spec.Normalized()
	if err := s.validate(app, request.Validate); err != nil {
		return err
	}
	// Validation may have released the world lock, so read the Application again.
	if app, err = s.getApp(ref); err != nil {
		return err
	}
	app.Spec = request.Spec.Normalized()
	return s.write(s.Client.Update, app, "ResourceUpdated", "updated application spec")
}

func (s Server) validate(app *api.Application, render *bool) error {
	if app.Name == "" {
		return invalidArgument("resource name may not be empty")
	}
	for i, source := range app.Spec.Sources {
		if source.Name != "" && slices.ContainsFunc(app.Spec.Sources[:i], func(other api.ApplicationSource) bool { return other.Name == source.Name }) {
			return invalidArgument("application %s has duplicate source name: %s", app.Name, source.Name)
		}
	}
	if err := s.Reconciler.Validate(app, render == nil || *render); err != nil {
		return invalidArgument("application spec for %s is invalid: %v", app.Name, err)
	}
	return nil
}

// Refresh requests a comparison that resolves the revisions again. A hard refresh also renders the manifests
// again.
func (s Server) Refresh(ref apiserver.Ref, hard bool) error {
	level := api.RefreshNormal
	if hard {
		level = api.RefreshHard
	}
	return s.mergePatch(ref, patchFields{"metadata": patchFields{"annotations": patchFields{api.AnnotationRefresh: level}}})
}

// DeleteRequest says what happens to an Application's resources when the Application is deleted.
type DeleteRequest struct {
	// Cascade deletes the resources too. The default is true.
	Cascade *bool `json:"cascade,omitempty"`
	// Propagation is "foreground", "background" or empty.
	Propagation string `json:"propagation,omitempty"`
}

// finalizers returns the finalizers that an Application needs in order to be deleted as requested.
func (request DeleteRequest) finalizers(present []string) ([]string, error) {
	others := slices.DeleteFunc(slices.Clone(present), func(f string) bool { return strings.HasPrefix(f, api.FinalizerResources) })
	switch policy, cascade := strings.ToLower(request.Propagation), request.Cascade == nil || *request.Cascade; {
	case !cascade && policy != "":
		return nil, invalidArgument("cannot set propagation policy when cascading is disabled")
	case !cascade:
		return others, nil
	case policy == "" && len(others) < len(present):
		return present, nil
	case policy == "":
		return append(others, api.FinalizerResources), nil
	case policy == "foreground" || policy == "background":
		return append(others, api.FinalizerResources+"/"+policy), nil
	}
	return nil, invalidArgument("invalid propagation policy: %s", request.Propagation)
}

// Delete adds or removes the resources finalizer, and then deletes the Application.
func (s Server) Delete(ref apiserver.Ref, request DeleteRequest) error {
	app, err := s.getApp(ref)
	if err != nil {
		return err
	}
	stored := s.Client.Get(ref)
	finalizers, err := request.finalizers(app.Finalizers)
	if err != nil {
		return err
	}
	// A finalizer can be removed from an object that is being deleted, but not added.
	if app.DeletionTimestamp == nil || len(finalizers) < len(app.Finalizers) {
		if err := s.mergePatch(ref, patchFields{"metadata": patchFields{"finalizers": finalizers}}); err != nil {
			return err
		}
	}
	if app.DeletionTimestamp == nil {
		if err := s.Client.Delete(ref, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	s.recordEvent(stored, "ResourceDeleted", "deleted application")
	return nil
}

// Inspection is an Application together with its detailed comparison and its sync windows.
type Inspection struct {
	Application *api.Application   `json:"application"`
	Report      *reconciler.Report `json:"report"`
	Windows     reconciler.Windows `json:"windows"`
}

// Inspect reports on an Application as of its last refresh. If revisions has one entry per source, the
// Application is compared at those revisions instead. An empty entry means the source's target revision.
func (s Server) Inspect(ref apiserver.Ref, revisions []string) (inspection Inspection, err error) {
	if inspection.Application, err = s.getApp(ref); err != nil {
		return inspection, err
	}
	if len(revisions) > 0 {
		if revisions, err = s.resolve(inspection.Application, revisions); err != nil {
			return inspection, err
		}
	}
	if inspection.Report, err = s.Reconciler.Inspect(ref, revisions...); err != nil {
		return inspection, err
	}
	inspection.Windows, _ = s.Reconciler.Windows(inspection.Application) // a malformed window is reported as denying syncs
	return inspection, nil
}
