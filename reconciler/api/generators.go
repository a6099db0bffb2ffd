package api

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Generator produces sets of parameters. Exactly one field besides Selector should be set.
type Generator struct {
	List                    *ListGenerator        `json:"list,omitempty"`
	Clusters                *ClusterGenerator     `json:"clusters,omitempty"`
	Git                     *GitGenerator         `json:"git,omitempty"`
	SCMProvider             *SCMProviderGenerator `json:"scmProvider,omitempty"`
	ClusterDecisionResource *DecisionGenerator    `json:"clusterDecisionResource,omitempty"`
	PullRequest             *PullRequestGenerator `json:"pullRequest,omitempty"`
	Matrix                  *MatrixGenerator      `json:"matrix,omitempty"`
	Merge                   *MergeGenerator       `json:"merge,omitempty"`
	Plugin                  *PluginGenerator      `json:"plugin,omitempty"`
	// Selector filters the sets of parameters, which it matches as if they were labels.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// Override holds the template override that every generator can have.
type Override struct {
	// Template overrides fields of the ApplicationSet's template. Its schema is opaque, because repeating the
	// full schema in each generator would make the CRD ten times as large.
	Template *ApplicationTemplate `json:"template,omitempty" schema:"opaque"`
}

// Polled holds the fields that the generators which poll a repository or a service have in common.
type Polled struct {
	RequeueAfterSeconds *int64 `json:"requeueAfterSeconds,omitempty"`
	// Values are added to the parameters under "values".
	Values map[string]string `json:"values,omitempty"`
}

// ListGenerator produces the parameters that it lists.
type ListGenerator struct {
	Override     `json:",inline"`
	Elements     []apiextensionsv1.JSON `json:"elements,omitempty"`
	ElementsYaml string                 `json:"elementsYaml,omitempty"`
}

// ClusterGenerator produces parameters for each registered cluster whose Secret matches the selector.
type ClusterGenerator struct {
	Override `json:",inline"`
	Selector metav1.LabelSelector `json:"selector,omitzero"`
	Values   map[string]string    `json:"values,omitempty"`
	// FlatList produces a single set of parameters, with all the clusters under "clusters".
	FlatList bool `json:"flatList,omitempty"`
}

// GitGenerator produces parameters from a repository's matching directories, or from the contents of its
// matching files.
type GitGenerator struct {
	Override        `json:",inline"`
	Polled          `json:",inline"`
	RepoURL         string    `json:"repoURL"`
	Revision        string    `json:"revision"`
	Directories     []GitPath `json:"directories,omitempty"`
	Files           []GitPath `json:"files,omitempty"`
	PathParamPrefix string    `json:"pathParamPrefix,omitempty"`
}

// GitPath is a glob of paths to include or exclude.
type GitPath struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude,omitempty"`
}

// MatrixGenerator produces every combination of two generators' parameters.
type MatrixGenerator struct {
	Override   `json:",inline"`
	Generators []Generator `json:"generators"`
}

// MergeGenerator produces the parameters of its first generator. Parameters from later generators override
// them where the values of MergeKeys are equal.
type MergeGenerator struct {
	Override   `json:",inline"`
	Generators []Generator `json:"generators"`
	MergeKeys  []string    `json:"mergeKeys"`
}

// DecisionGenerator is the clusterDecisionResource generator. It produces parameters for the clusters that
// another controller has chosen.
type DecisionGenerator struct {
	Override      `json:",inline"`
	Polled        `json:",inline"`
	ConfigMapRef  string               `json:"configMapRef"`
	Name          string               `json:"name,omitempty"`
	LabelSelector metav1.LabelSelector `json:"labelSelector,omitzero"`
}

// Providers has a field for each SCM provider that both the scmProvider and pullRequest generators support.
// One of them should be set.
type Providers struct {
	GitHub          *Provider `json:"github,omitempty" schema:"open"`
	GitLab          *Provider `json:"gitlab,omitempty" schema:"open"`
	Gitea           *Provider `json:"gitea,omitempty" schema:"open"`
	Bitbucket       *Provider `json:"bitbucket,omitempty" schema:"open"`
	BitbucketServer *Provider `json:"bitbucketServer,omitempty" schema:"open"`
}

// Provider identifies the organisation or repository to query at an SCM provider. Each provider uses only
// some of the fields. API addresses and credentials are accepted but never read.
type Provider struct {
	Organization string   `json:"organization,omitempty"`
	Owner        string   `json:"owner,omitempty"`
	Group        string   `json:"group,omitempty"`
	Project      string   `json:"project,omitempty"`
	TeamProject  string   `json:"teamProject,omitempty"`
	Repo         string   `json:"repo,omitempty"`
	Labels       []string `json:"labels,omitempty"`
}

// SCMProviderGenerator produces parameters for each repository of an organisation.
type SCMProviderGenerator struct {
	Override      `json:",inline"`
	Polled        `json:",inline"`
	Providers     `json:",inline"`
	AzureDevOps   *Provider   `json:"azureDevOps,omitempty" schema:"open"`
	AWSCodeCommit *Provider   `json:"awsCodeCommit,omitempty" schema:"open"`
	Filters       []SCMFilter `json:"filters,omitempty"`
	CloneProtocol string      `json:"cloneProtocol,omitempty"`
}

// SCMFilter matches a repository that meets all of its conditions.
type SCMFilter struct {
	RepositoryMatch string   `json:"repositoryMatch,omitempty"`
	PathsExist      []string `json:"pathsExist,omitempty"`
	PathsDoNotExist []string `json:"pathsDoNotExist,omitempty"`
	LabelMatch      string   `json:"labelMatch,omitempty"`
	BranchMatch     string   `json:"branchMatch,omitempty"`
}

// PullRequestGenerator produces parameters for each open pull request of a repository.
type PullRequestGenerator struct {
	Override                    `json:",inline"`
	Polled                      `json:",inline"`
	Providers                   `json:",inline"`
	AzureDevOps                 *Provider           `json:"azuredevops,omitempty" schema:"open"`
	Filters                     []PullRequestFilter `json:"filters,omitempty"`
	ContinueOnRepoNotFoundError bool                `json:"continueOnRepoNotFoundError,omitempty"`
}

// PullRequestFilter matches a pull request that matches all of its regular expressions.
type PullRequestFilter struct {
	BranchMatch       string `json:"branchMatch,omitempty"`
	TargetBranchMatch string `json:"targetBranchMatch,omitempty"`
	TitleMatch        string `json:"titleMatch,omitempty"`
}

// PluginGenerator produces the parameters that an external service returns.
type PluginGenerator struct {
	Override     `json:",inline"`
	Polled       `json:",inline"`
	ConfigMapRef PluginConfigMapRef `json:"configMapRef"`
	Input        PluginInput        `json:"input,omitzero"`
}

// PluginConfigMapRef names the ConfigMap that describes a plugin.
type PluginConfigMapRef struct {
	Name string `json:"name"`
}

// PluginInput is the input that is sent to a plugin.
type PluginInput struct {
	Parameters map[string]apiextensionsv1.JSON `json:"parameters,omitempty"`
}
