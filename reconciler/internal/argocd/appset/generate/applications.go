package generate

import (
	"encoding/json"
	"fmt"
	"strings"

	"dario.cat/mergo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/expand"
)

// Applications expands the template once for each set of parameters.
func (r *Run) Applications(outputs []Output) ([]*api.Application, error) {
	var apps []*api.Application
	for _, output := range outputs {
		template, err := r.mergedTemplate(output.Template)
		if err != nil {
			return nil, err
		}
		for _, p := range output.Params {
			app, err := r.application(template, p)
			if err != nil {
				return nil, err
			}
			apps = append(apps, app)
		}
	}
	return apps, nil
}

// mergedTemplate returns a generator's template, with its empty fields filled in from the set's template.
func (r *Run) mergedTemplate(override *api.ApplicationTemplate) (*api.ApplicationTemplate, error) {
	if override == nil {
		return &r.Set.Spec.Template, nil
	}
	merged, err := expand.Copy(r.Expander, override, nil)
	if err != nil {
		return nil, err
	}
	return merged, mergo.Merge(merged, r.Set.Spec.Template)
}

func (r *Run) application(template *api.ApplicationTemplate, p params) (*api.Application, error) {
	expanded, err := expand.Copy(r.Expander, template, p)
	if err != nil {
		return nil, err
	}
	meta := expanded.Metadata
	app := &api.Application{
		ObjectMeta: metav1.ObjectMeta{Name: meta.Name, Labels: meta.Labels, Annotations: meta.Annotations, Finalizers: meta.Finalizers},
		Spec:       expanded.Spec,
	}
	policy := r.Set.Spec.SyncPolicy
	if len(app.Finalizers) == 0 && len(p) > 0 && (policy == nil || !policy.PreserveResourcesOnDeletion) {
		app.Finalizers = []string{api.FinalizerResources}
	}
	if patch := r.Set.Spec.TemplatePatch; patch != nil {
		text, err := r.Expander.Expand(*patch, p)
		if err != nil {
			return nil, fmt.Errorf("error replacing values in templatePatch: %w", err)
		}
		if app, err = applyTemplatePatch(app, text); err != nil {
			return nil, err
		}
	}
	// An Application is always created in its ApplicationSet's namespace, regardless of the template.
	app.Namespace = r.Set.Namespace
	return app, nil
}

// applyTemplatePatch applies a strategic merge patch. The patch cannot change the Application's project.
func applyTemplatePatch(app *api.Application, text string) (*api.Application, error) {
	patch := []byte(text)
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		err := yamltext.Check(patch)
		if err == nil {
			patch, err = yaml.YAMLToJSON(patch)
		}
		if err != nil {
			return nil, fmt.Errorf("error while converting template to json %q: %w", text, err)
		}
	}
	if err := json.Unmarshal(patch, new(api.Application)); err != nil {
		return nil, fmt.Errorf("invalid templatePatch %q: %w", patch, err)
	}
	data, err := json.Marshal(app)
	if err != nil {
		return nil, err
	}
	if data, err = strategicpatch.StrategicMergePatch(data, patch, api.Application{}); err != nil {
		return nil, fmt.Errorf("error while applying templatePatch template to json %q: %w", patch, err)
	}
	result := new(api.Application)
	if err := json.Unmarshal(data, result); err != nil {
		return nil, fmt.Errorf("error while unmarhsalling patched application: %w", err)
	}
	result.Spec.Project = app.Spec.Project
	return result, nil
}
