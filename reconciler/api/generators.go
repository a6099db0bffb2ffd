package api

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Generator gives sets of parameters. Exactly one field besides Selector is meant to be set.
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
	// Selector keeps only the parameters that it matches as if they were labels.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// Override is part of every generator.
type Override struct {
	// Template's fields win over those of the ApplicationSet's template. Spelling
	// out its schema in each generator would make the CRD ten times the size.
	Template *ApplicationTemplate `json:"template,omitempty" schema:"opaque"`
}

// Polled is part of the generators that ask something outside the cluster.
type Polled struct {
	RequeueAfterSeconds *int64 `json:"requeueAfterSeconds,omitempty"`
	// Values are added to the parameters under "values".
	Values map[string]string `json:"values,omitempty"`
}

// ListGenerator gives the parameters that it lists.
type ListGenerator struct {
	Override     `json:",inline"`
	Elements     []apiextensionsv1.JSON `json:"elements,omitempty"`
	ElementsYaml string                 `json:"elementsYaml,omitempty"`
}

// ClusterGenerator gives the registered clusters whose Secrets match.
type ClusterGenerator struct {
	Override `json:",inline"`
	Selector metav1.LabelSelector `json:"selector,omitzero"`
	Values   map[string]string    `json:"values,omitempty"`
	// FlatList gives one set of parameters, with all the clusters under "clusters".
	FlatList bool `json:"flatList,omitempty"`
}

// GitGenerator gives a repository's matching directories, or the contents of its matching files.
type GitGenerator struct {
	Override        `json:",inline"`
	Polled          `json:",inline"`
	RepoURL         string    `json:"repoURL"`
	Revision        string    `json:"revision"`
	Directories     []GitPath `json:"directories,omitempty"`
	Files           []GitPath `json:"files,omitempty"`
	PathParamPrefix string    `json:"pathParamPrefix,omitempty"`
}

// GitPath is a glob of paths to take or to leave out.
type GitPath struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude,omitempty"`
}

// MatrixGenerator gives every pairing of two generators' parameters.
type MatrixGenerator struct {
	Override   `json:",inline"`
	Generators []Generator `json:"generators"`
}

// MergeGenerator gives its first generator's parameters, overridden by those
// of later generators that agree on MergeKeys.
type MergeGenerator struct {
	Override   `json:",inline"`
	Generators []Generator `json:"generators"`
	MergeKeys  []string    `json:"mergeKeys"`
}

// DecisionGenerator gives the clusters that another controller has chosen.
type DecisionGenerator struct {
	Override      `json:",inline"`
	Polled        `json:",inline"`
	ConfigMapRef  string               `json:"configMapRef"`
	Name          string               `json:"name,omitempty"`
	LabelSelector metav1.LabelSelector `json:"labelSelector,omitzero"`
}

// Providers holds the settings of whichever code host is meant.
type Providers struct {
	GitHub          *Provider `json:"github,omitempty" schema:"open"`
	GitLab          *Provider `json:"gitlab,omitempty" schema:"open"`
	Gitea           *Provider `json:"gitea,omitempty" schema:"open"`
	Bitbucket       *Provider `json:"bitbucket,omitempty" schema:"open"`
	BitbucketServer *Provider `json:"bitbucketServer,omitempty" schema:"open"`
}

// Provider says what a code host is asked about. Each host uses a few of the
// fields. Addresses and credentials are accepted but never read.
type Provider struct {
	Organization string   `json:"organization,omitempty"`
	Owner        string   `json:"owner,omitempty"`
	Group        string   `json:"group,omitempty"`
	Project      string   `json:"project,omitempty"`
	TeamProject  string   `json:"teamProject,omitempty"`
	Repo         string   `json:"repo,omitempty"`
	Labels       []string `json:"labels,omitempty"`
}

// SCMProviderGenerator gives an organisation's repositories.
type SCMProviderGenerator struct {
	Override      `json:",inline"`
	Polled        `json:",inline"`
	Providers     `json:",inline"`
	AzureDevOps   *Provider   `json:"azureDevOps,omitempty" schema:"open"`
	AWSCodeCommit *Provider   `json:"awsCodeCommit,omitempty" schema:"open"`
	Filters       []SCMFilter `json:"filters,omitempty"`
	CloneProtocol string      `json:"cloneProtocol,omitempty"`
}

// SCMFilter passes a repository that meets all its conditions.
type SCMFilter struct {
	RepositoryMatch string   `json:"repositoryMatch,omitempty"`
	PathsExist      []string `json:"pathsExist,omitempty"`
	PathsDoNotExist []string `json:"pathsDoNotExist,omitempty"`
	LabelMatch      string   `json:"labelMatch,omitempty"`
	BranchMatch     string   `json:"branchMatch,omitempty"`
}

// PullRequestGenerator gives a repository's open pull requests.
type PullRequestGenerator struct {
	Override                    `json:",inline"`
	Polled                      `json:",inline"`
	Providers                   `json:",inline"`
	AzureDevOps                 *Provider           `json:"azuredevops,omitempty" schema:"open"`
	Filters                     []PullRequestFilter `json:"filters,omitempty"`
	ContinueOnRepoNotFoundError bool                `json:"continueOnRepoNotFoundError,omitempty"`
}

// PullRequestFilter passes a pull request that matches all its regular expressions.
type PullRequestFilter struct {
	BranchMatch       string `json:"branchMatch,omitempty"`
	TargetBranchMatch string `json:"targetBranchMatch,omitempty"`
	TitleMatch        string `json:"titleMatch,omitempty"`
}

// PluginGenerator gives whatever a service answers.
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

// PluginInput is what a plugin is asked.
type PluginInput struct {
	Parameters map[string]apiextensionsv1.JSON `json:"parameters,omitempty"`
}
