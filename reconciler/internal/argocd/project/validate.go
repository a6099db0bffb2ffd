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
	check := p.sourceErrors
	if spec.SourceHydrator != nil {
		check = p.hydratorErrors
	}
	messages, complete := check(spec)
	if !complete {
		return messages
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

// sourceErrors checks spec.source or spec.sources. complete is false if a source lacks a required field.
func (p *Project) sourceErrors(spec *api.ApplicationSpec) (messages []string, complete bool) {
	sources := spec.AllSources()
	if len(sources) == 0 {
		sources = []api.ApplicationSource{{}}
	}
	for _, source := range sources {
		if message := missingFieldsMessage(source, spec.HasMultipleSources()); message != "" {
			return append(messages, message), false
		}
		if !p.PermitsSource(source.RepoURL) {
			messages = append(messages, p.forbiddenRepoMessage("application", source.RepoURL))
		}
	}
	return messages, true
}

// hydratorErrors checks spec.sourceHydrator. complete is false if it lacks a required field.
func (p *Project) hydratorErrors(spec *api.ApplicationSpec) (messages []string, complete bool) {
	hydrator := spec.SourceHydrator
	dryURL, syncURL := hydrator.DrySource.RepoURL, spec.AllSources()[0].RepoURL
	if dryURL == "" {
		messages = append(messages, "spec.sourceHydrator.drySource.repoURL is required")
	}
	if hydrator.SyncSource.TargetBranch == "" {
		messages = append(messages, "spec.sourceHydrator.syncSource.targetBranch is required")
	}
	if hydrator.HydrateTo != nil && hydrator.HydrateTo.TargetBranch == "" {
		messages = append(messages, "when spec.sourceHydrator.hydrateTo is set, spec.sourceHydrator.hydrateTo.targetBranch is required")
	}
	if len(messages) > 0 {
		return messages, false
	}
	if !p.PermitsSource(dryURL) {
		messages = append(messages, p.forbiddenRepoMessage("application", dryURL))
	}
	if syncURL != dryURL && !p.PermitsSource(syncURL) {
		messages = append(messages, p.forbiddenRepoMessage("sync source", syncURL))
	}
	return messages, true
}

func (p *Project) forbiddenRepoMessage(role, url string) string {
	return fmt.Sprintf("%s repo %s is not permitted in project '%s'", role, url, p.Name)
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
