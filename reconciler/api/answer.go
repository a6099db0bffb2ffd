package api

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GeneratorAnswerKind is gitopsim's own kind; Argo CD has nothing like it.
var GeneratorAnswerKind = schema.GroupKind{Group: "gitopsim.dev", Kind: "GeneratorAnswer"}

// GeneratorAnswer stands in for the outside service that a generator would ask.
// It serves the ApplicationSets in its namespace.
type GeneratorAnswer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec GeneratorAnswerSpec `json:"spec"`
}

// GroupVersionKind implements [Resource].
func (*GeneratorAnswer) GroupVersionKind() schema.GroupVersionKind {
	return GeneratorAnswerKind.WithVersion(Version)
}

// GeneratorAnswerSpec says which question is answered, and with what.
type GeneratorAnswerSpec struct {
	Generator string `json:"generator" enum:"pullRequest,scmProvider,plugin,clusterDecisionResource"`
	// Subject narrows the answer to one repository, organisation or ConfigMap.
	Subject string `json:"subject,omitempty"`
	// Input narrows a plugin's answer to the questions that have these parameters.
	Input map[string]apiextensionsv1.JSON `json:"input,omitempty"`
	// Error makes the service fail with this message.
	Error string `json:"error,omitempty"`

	PullRequests []PullRequest `json:"pullRequests,omitempty"`
	Repositories []Repository  `json:"repositories,omitempty"`
	// Parameters are a plugin's output.
	Parameters []apiextensionsv1.JSON `json:"parameters,omitempty"`
	// Decisions each name a registered cluster under the key clusterName.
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

// Repository is a branch of a repository at a code host.
type Repository struct {
	Repository   string   `json:"repository"`
	URL          string   `json:"url"`
	Branch       string   `json:"branch"`
	Organization string   `json:"organization,omitempty"`
	ID           string   `json:"id,omitempty"`
	SHA          string   `json:"sha,omitempty"`
	Labels       []string `json:"labels,omitempty"`
	// Paths are the files that the pathsExist and pathsDoNotExist filters find.
	Paths []string `json:"paths,omitempty"`
}
