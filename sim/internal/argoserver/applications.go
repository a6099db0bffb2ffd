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

// Outcome is what a request to create came to.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
)

// CreateRequest asks for an Application.
type CreateRequest struct {
	// Application gives a name, labels, annotations, finalizers and a spec.
	Application api.Application `json:"application"`
	// Upsert changes one that exists and differs, which is otherwise refused.
	Upsert bool `json:"upsert,omitempty"`
	// Validate, unless it is false, refuses sources that cannot be rendered.
	Validate *bool `json:"validate,omitempty"`
}

// Create makes an Application. Asking again for the same is no error.
func (s Server) Create(q CreateRequest) (Outcome, error) {
	given := q.Application
	app := &api.Application{Spec: given.Spec.Tidied(), ObjectMeta: metav1.ObjectMeta{
		Namespace: cmp.Or(given.Namespace, api.Namespace), Name: given.Name,
		Labels: given.Labels, Annotations: given.Annotations, Finalizers: given.Finalizers,
	}}
	if err := s.validate(app, q.Validate); err != nil {
		return "", err
	}
	existing, err := s.app(AppRef(app.QualifiedName()))
	if err != nil {
		return Created, s.write(s.Client.Create, app, "ResourceCreated", "created application")
	}
	wanted := *existing
	wanted.Spec, wanted.Finalizers = app.Spec, app.Finalizers
	wanted.Labels, wanted.Annotations = labels.Merge(existing.Labels, app.Labels), labels.Merge(existing.Annotations, app.Annotations)
	switch existing.Spec = existing.Spec.Tidied(); {
	case equality.Semantic.DeepEqual(*existing, wanted):
		return Unchanged, nil
	case !q.Upsert:
		return "", invalid("existing application spec is different, use upsert flag to force update")
	}
	return Updated, s.write(s.Client.Update, &wanted, "ResourceUpdated", "updated application spec")
}

// UpdateRequest replaces an Application's spec.
type UpdateRequest struct {
	Spec api.ApplicationSpec `json:"spec"`
	// Validate, unless it is false, refuses sources that cannot be rendered.
	Validate *bool `json:"validate,omitempty"`
}

// Update replaces the spec, and nothing else.
func (s Server) Update(ref apiserver.Ref, q UpdateRequest) error {
	app, err := s.app(ref)
	if err != nil {
		return err
	}
	app.Spec = q.Spec.Tidied()
	if err := s.validate(app, q.Validate); err != nil {
		return err
	}
	if app, err = s.app(ref); err != nil {
		return err
	}
	app.Spec = q.Spec.Tidied()
	return s.write(s.Client.Update, app, "ResourceUpdated", "updated application spec")
}

func (s Server) validate(app *api.Application, render *bool) error {
	if app.Name == "" {
		return invalid("resource name may not be empty")
	}
	for i, source := range app.Spec.Sources {
		if source.Name != "" && slices.ContainsFunc(app.Spec.Sources[:i], func(other api.ApplicationSource) bool { return other.Name == source.Name }) {
			return invalid("application %s has duplicate source name: %s", app.Name, source.Name)
		}
	}
	if err := s.Reconciler.Validate(app, render == nil || *render); err != nil {
		return invalid("application spec for %s is invalid: %v", app.Name, err)
	}
	return nil
}

// Refresh asks for a comparison with fresh refs and, if hard is set, a fresh render.
func (s Server) Refresh(ref apiserver.Ref, hard bool) error {
	level := api.RefreshNormal
	if hard {
		level = api.RefreshHard
	}
	return s.merge(ref, fields{"metadata": fields{"annotations": fields{api.AnnotationRefresh: level}}})
}

// DeleteRequest says what becomes of a deleted Application's objects.
type DeleteRequest struct {
	// Cascade, unless it is false, deletes them too.
	Cascade *bool `json:"cascade,omitempty"`
	// Propagation is "foreground", "background" or empty.
	Propagation string `json:"propagation,omitempty"`
}

// finalizers returns what an Application's finalizers must be for it to go as asked.
func (q DeleteRequest) finalizers(present []string) ([]string, error) {
	others := slices.DeleteFunc(slices.Clone(present), func(f string) bool { return strings.HasPrefix(f, api.FinalizerResources) })
	switch policy, cascade := strings.ToLower(q.Propagation), q.Cascade == nil || *q.Cascade; {
	case !cascade && policy != "":
		return nil, invalid("cannot set propagation policy when cascading is disabled")
	case !cascade:
		return others, nil
	case policy == "" && len(others) < len(present):
		return present, nil
	case policy == "":
		return append(others, api.FinalizerResources), nil
	case policy == "foreground" || policy == "background":
		return append(others, api.FinalizerResources+"/"+policy), nil
	}
	return nil, invalid("invalid propagation policy: %s", q.Propagation)
}

// Delete sets or lifts the resources finalizer, and deletes the Application.
func (s Server) Delete(ref apiserver.Ref, q DeleteRequest) error {
	app, err := s.app(ref)
	if err != nil {
		return err
	}
	stored := s.Client.Get(ref)
	finalizers, err := q.finalizers(app.Finalizers)
	if err != nil {
		return err
	}
	// What is being deleted can lose a finalizer, but gain none.
	if app.DeletionTimestamp == nil || len(finalizers) < len(app.Finalizers) {
		if err := s.merge(ref, fields{"metadata": fields{"finalizers": finalizers}}); err != nil {
			return err
		}
	}
	if app.DeletionTimestamp == nil {
		if err := s.Client.Delete(ref, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	s.event(stored, "ResourceDeleted", "deleted application")
	return nil
}

// Inspection is an Application with what lies behind its status.
type Inspection struct {
	Application *api.Application   `json:"application"`
	Report      *reconciler.Report `json:"report"`
	Windows     reconciler.Windows `json:"windows"`
}

// Inspect looks at an Application as of its last refresh or, if there is one
// for each source, at other revisions. An empty one is the source's own.
func (s Server) Inspect(ref apiserver.Ref, revisions []string) (seen Inspection, err error) {
	if seen.Application, err = s.app(ref); err != nil {
		return seen, err
	}
	if len(revisions) > 0 {
		if revisions, err = s.resolve(seen.Application, revisions); err != nil {
			return seen, err
		}
	}
	if seen.Report, err = s.Reconciler.Inspect(ref, revisions...); err != nil {
		return seen, err
	}
	seen.Windows, _ = s.Reconciler.Windows(seen.Application) // a malformed window shows as one that denies
	return seen, nil
}
