package argoserver

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

func projectRef(name string) apiserver.Ref {
	return apiserver.RefIn(api.AppProjectKind, api.Namespace, name)
}

// CreateProject creates a project. With upsert, it replaces the spec of an existing project that differs.
func (s Server) CreateProject(given *api.AppProject, upsert bool) (Outcome, error) {
	existing, err := Get[api.AppProject](s.Client.Reader, projectRef(given.Name))
	switch {
	case err != nil:
		project := &api.AppProject{Spec: given.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: api.Namespace, Name: given.Name, Labels: given.Labels, Annotations: given.Annotations, Finalizers: given.Finalizers,
		}}
		return Created, s.write(s.Client.Create, project, "ResourceCreated", "created project")
	case equality.Semantic.DeepEqual(existing.Spec, given.Spec):
		return Unchanged, nil
	case !upsert:
		return "", invalidArgument("existing project spec is different, use upsert flag to force update")
	}
	existing.Spec = given.Spec
	return Updated, s.write(s.Client.Update, existing, "ResourceUpdated", "updated project")
}

// DeleteProject deletes a project, unless it is the default project or an Application uses it.
func (s Server) DeleteProject(name string) error {
	if name == api.DefaultProject {
		return invalidArgument("name '%s' is reserved and cannot be deleted", name)
	}
	apps, err := List[api.Application](s.Client.Reader, api.ApplicationKind)
	if err != nil {
		return err
	}
	if users := slices.DeleteFunc(apps, func(app *api.Application) bool { return app.Spec.Project != name }); len(users) > 0 {
		return invalidArgument("project is referenced by %d applications", len(users))
	}
	stored := s.Client.Get(projectRef(name))
	if err := s.Client.Delete(projectRef(name), metav1.DeleteOptions{}); err != nil {
		return err
	}
	s.recordEvent(stored, "ResourceDeleted", "deleted project")
	return nil
}
