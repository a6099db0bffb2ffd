package api

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GeneratorAnswerKind identifies [GeneratorAnswer], which exists only in gitopsim and not in Argo CD.
var GeneratorAnswerKind = schema.GroupKind{Group: "gitopsim.dev", Kind: "GeneratorAnswer"}

// GeneratorAnswer supplies the response of the external service that a generator would call, such as GitHub's
// list of pull requests. It applies to the ApplicationSets in its namespace.
type GeneratorAnswer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec GeneratorAnswerSpec `json:"spec"`
}

// GroupVersionKind implements [Resource].
func (*GeneratorAnswer) GroupVersionKind() schema.GroupVersionKind {
	return GeneratorAnswerKind.WithVersion(Version)
}

// GeneratorAnswerSpec says which generator requests are answered, and gives the response.
type GeneratorAnswerSpec struct {
	Generator string `json:"generator" enum:"pullRequest,scmProvider,plugin,clusterDecisionResource"`
	// Subject limits the answer to one repository, organisation or ConfigMap.
	Subject string `json:"subject,omitempty"`
	// Input limits a plugin's answer to the requests that have these input parameters.
	Input map[string]apiextensionsv1.JSON `json:"input,omitempty"`
	// Error makes the service fail with this message.
	Error string `json:"error,omitempty"`

	PullRequests []PullRequest `json:"pullRequests,omitempty"`
	Repositories []Repository  `json:"repositories,omitempty"`
	// Parameters are a plugin's output.
	Parameters []apiextensionsv1.JSON `json:"parameters,omitempty"`
	// Decisions lists the chosen clusters. Each entry names a registered cluster under the key clusterName.
	Decisions []map[string]string `json:"decisions,omitempty"`
}

// PullRequest is an open pull request.
type PullRequest struct {
	Number       int64    `json:"number"`
	Branch       string   `json:"branch"`
	HeadSHA      string   `json:"headSHA,omitempty"`
	TargetBranch string   `json:"targetBranch,omitempty"`
	Title        string   `json:"title,omitempty"`
	Author       string   `json:"author,omitempty"`
	Labels       []string `json:"labels,omitempty"`
}

// Repository is one branch of a repository at an SCM provider.
type Repository struct {
	Repository   string   `json:"repository"`
	URL          string   `json:"url"`
	Branch       string   `json:"branch"`
	Organization string   `json:"organization,omitempty"`
	ID           string   `json:"id,omitempty"`
	SHA          string   `json:"sha,omitempty"`
	Labels       []string `json:"labels,omitempty"`
	// Paths lists the repository's files, for the pathsExist and pathsDoNotExist filters.
	Paths []string `json:"paths,omitempty"`
}
