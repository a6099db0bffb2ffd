package reconciler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Push is what a git server tells Argo CD.
type Push struct {
	// Is says whether a URL names the repository.
	Is func(url string) bool
	// Ref is the full name of the ref that moved.
	Ref string
	// Default says that it is the default branch.
	Default bool
}

// Webhook asks for a refresh of the Applications and ApplicationSets that follow a push. It needs the turn.
func Webhook(home *apiserver.Server, push Push) error {
	client := home.Client("argocd-server")
	var failures []error
	annotate := func(object apiserver.Object, key, value string) {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
		_, err := client.Patch(apiserver.RefTo(object), apiserver.Patch{Type: types.MergePatchType, Data: patch})
		failures = append(failures, err)
	}
	for _, object := range client.List(api.ApplicationKind, "") {
		app, err := api.Decode[api.Application](object)
		if err == nil && slices.ContainsFunc(app.Spec.AllSources(), func(source api.ApplicationSource) bool {
			return push.moves(source.RepoURL, source.TargetRevision)
		}) {
			annotate(object, api.AnnotationRefresh, "normal")
		}
	}
	for _, object := range client.List(api.ApplicationSetKind, "") {
		spec, _ := object.(*unstructured.Unstructured).Object["spec"].(map[string]any)
		if push.feeds(spec) {
			annotate(object, api.AnnotationApplicationSetRefresh, "true")
		}
	}
	return errors.Join(failures...)
}

// moves reports whether the push may change what a revision of a repository resolves to.
func (p Push) moves(url, revision string) bool {
	if !p.Is(url) {
		return false
	}
	if revision == "" || revision == "HEAD" {
		return p.Default
	}
	tag, isTag := strings.CutPrefix(p.Ref, "refs/tags/")
	if revision == p.Ref || revision == tag || "refs/heads/"+revision == p.Ref {
		return true
	}
	constraint, badConstraint := semver.NewConstraint(revision)
	version, badVersion := semver.NewVersion(tag)
	return isTag && badConstraint == nil && badVersion == nil && constraint.Check(version)
}

// feeds reports whether the push moves a git generator among those of a spec, a matrix or a merge.
func (p Push) feeds(parent map[string]any) bool {
	generators, _ := parent["generators"].([]any)
	return slices.ContainsFunc(generators, func(item any) bool {
		generator, _ := item.(map[string]any)
		url, isGit, _ := unstructured.NestedString(generator, "git", "repoURL")
		revision, _, _ := unstructured.NestedString(generator, "git", "revision")
		matrix, _ := generator["matrix"].(map[string]any)
		merge, _ := generator["merge"].(map[string]any)
		return (isGit && p.moves(url, revision)) || p.feeds(matrix) || p.feeds(merge)
	})
}
