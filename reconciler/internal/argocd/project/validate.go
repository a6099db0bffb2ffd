package project

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// Validation is the result of checking an Application's spec against its project.
type Validation struct {
	// Project is nil if the project does not exist, is malformed, or does not permit the Application's namespace.
	Project *Project
	// Cluster is the destination cluster. Its Server is empty if the cluster was not found.
	Cluster clusters.Cluster
	// Conditions holds InvalidSpecError and UnknownError conditions, without transition times. It is empty if the
	// Application may be compared and synced.
	Conditions []api.ApplicationCondition
}

// Validate looks up an Application's project and destination cluster, and checks its spec against them.
func Validate(home apiserver.Reader, config *settings.Settings, app *api.Application) Validation {
	registry := clusters.Read(home, config)
	cluster, clusterErr := registry.Find(app.Spec.Destination)
	validation := Validation{Cluster: cluster}
	withConditions := func(kind api.ConditionType, messages ...string) Validation {
		for _, message := range messages {
			validation.Conditions = append(validation.Conditions, api.ApplicationCondition{Type: kind, Message: message})
		}
		return validation
	}

	p, err := Load(home, config, registry, app.Spec.ProjectName())
	switch {
	case errors.Is(err, errNotFound):
		return withConditions(api.InvalidSpecError, fmt.Sprintf("Application referencing project %s which does not exist", app.Spec.Project))
	case err != nil:
		return withConditions(api.UnknownError, err.Error())
	case !p.PermitsAppNamespace(app.Namespace):
		return withConditions(api.UnknownError, fmt.Sprintf("application '%s' in namespace '%s' is not permitted to use project '%s'", app.Name, app.Namespace, p.Name))
	}
	validation.Project = p
	return withConditions(api.InvalidSpecError, p.specErrors(&app.Spec, cluster, clusterErr)...)
}

// specErrors returns a message for each problem in a spec. clusterErr is the error from looking up the
// destination cluster, if any. The check stops at the first incomplete source.
func (p *Project) specErrors(spec *api.ApplicationSpec, cluster clusters.Cluster, clusterErr error) []string {
	sources := spec.AllSources()
	if len(sources) == 0 {
		sources = []api.ApplicationSource{{}}
	}
	var messages []string
	for _, source := range sources {
		if message := missingFieldsMessage(source, spec.HasMultipleSources()); message != "" {
			return append(messages, message)
		}
		if !p.PermitsSource(source.RepoURL) {
			messages = append(messages, fmt.Sprintf("application repo %s is not permitted in project '%s'", source.RepoURL, p.Name))
		}
	}
	destination := spec.Destination
	if clusterErr != nil {
		return append(messages, clusterErr.Error())
	}
	if !p.PermitsDestination(cluster, destination.Namespace) {
		messages = append(messages, fmt.Sprintf("application destination server '%s' and namespace '%s' do not match any of the allowed destinations in project '%s'",
			cmp.Or(destination.Name, cluster.Server), destination.Namespace, p.Name))
	}
	return messages
}

// missingFieldsMessage says which required fields a source lacks, or returns "".
func missingFieldsMessage(source api.ApplicationSource, multiSource bool) string {
	located := source.Path != "" || source.Chart != "" || multiSource && source.Ref != ""
	switch {
	case source.RepoURL != "" && located:
		if source.Chart != "" && source.TargetRevision == "" {
			return "spec.source.targetRevision is required if the manifest source is a helm chart"
		}
		return ""
	case multiSource:
		return fmt.Sprintf("spec.source.repoURL and either source.path, source.chart, or source.ref are required for source {%s %s %s nil nil nil nil %s %s %s %s}",
			source.RepoURL, source.Path, source.TargetRevision, source.Chart, source.Ref, source.Name, source.TagPrefix)
	}
	return "spec.source.repoURL and either spec.source.path or spec.source.chart are required"
}
