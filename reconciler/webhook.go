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

// Push describes a git ref that has moved.
type Push struct {
	// MatchesURL reports whether a URL names the repository that was pushed to.
	MatchesURL func(url string) bool
	// Ref is the full name of the ref that moved.
	Ref string
	// DefaultBranch is true if Ref is the repository's default branch.
	DefaultBranch bool
}

// Webhook requests a refresh of the Applications and ApplicationSets that a push affects. The caller must hold the
// world lock.
func Webhook(home *apiserver.Server, push Push) error {
	client := home.Client("argocd-server")
	var errs []error
	annotate := func(object apiserver.Object, key, value string) {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
		_, err := client.Patch(apiserver.RefTo(object), apiserver.Patch{Type: types.MergePatchType, Data: patch})
		errs = append(errs, err)
	}
	for _, object := range client.List(api.ApplicationKind, "") {
		app, err := api.Decode[api.Application](object)
		if err == nil && slices.ContainsFunc(app.Spec.AllSources(), func(source api.ApplicationSource) bool {
			return push.affectsRevision(source.RepoURL, source.TargetRevision)
		}) {
			annotate(object, api.AnnotationRefresh, "normal")
		}
	}
	for _, object := range client.List(api.ApplicationSetKind, "") {
		spec, _ := object.(*unstructured.Unstructured).Object["spec"].(map[string]any)
		if push.affectsGenerators(spec) {
			annotate(object, api.AnnotationApplicationSetRefresh, "true")
		}
	}
	return errors.Join(errs...)
}

// affectsRevision reports whether the push may change what a revision of a repository resolves to.
func (p Push) affectsRevision(url, revision string) bool {
	if !p.MatchesURL(url) {
		return false
	}
	if revision == "" || revision == "HEAD" {
		return p.DefaultBranch
	}
	tag, isTag := strings.CutPrefix(p.Ref, "refs/tags/")
	if revision == p.Ref || revision == tag || "refs/heads/"+revision == p.Ref {
		return true
	}
	constraint, constraintErr := semver.NewConstraint(revision)
	version, versionErr := semver.NewVersion(tag)
	return isTag && constraintErr == nil && versionErr == nil && constraint.Check(version)
}

// affectsGenerators reports whether the push affects a git generator of an ApplicationSet's spec, or of a matrix
// or merge generator.
func (p Push) affectsGenerators(parent map[string]any) bool {
	generators, _ := parent["generators"].([]any)
	return slices.ContainsFunc(generators, func(item any) bool {
		generator, _ := item.(map[string]any)
		url, isGit, _ := unstructured.NestedString(generator, "git", "repoURL")
		revision, _, _ := unstructured.NestedString(generator, "git", "revision")
		matrix, _ := generator["matrix"].(map[string]any)
		merge, _ := generator["merge"].(map[string]any)
		return (isGit && p.affectsRevision(url, revision)) || p.affectsGenerators(matrix) || p.affectsGenerators(merge)
	})
}
