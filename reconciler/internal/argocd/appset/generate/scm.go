package generate

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/expand"
)

// configuredProvider returns the first provider that is set, or nil.
func configuredProvider(common api.Providers, others ...*api.Provider) *api.Provider {
	return cmp.Or(common.GitHub, common.GitLab, common.Gitea, common.Bitbucket, common.BitbucketServer, cmp.Or(others...))
}

// subject returns the organisation or repository that a provider is queried for: "acme" or "acme/shop".
func subject(p *api.Provider) string {
	return path.Join(p.Organization, p.Owner, p.Group, p.Project, p.TeamProject, p.Repo)
}

func (r *Run) pullRequests(g *api.PullRequestGenerator) ([]params, error) {
	host := configuredProvider(g.Providers, g.AzureDevOps)
	if host == nil {
		return nil, errors.New("failed to select pull request service provider: no Pull Request provider implementation configured")
	}
	answer, err := r.findAnswer("pullRequest", subject(host), nil)
	if err != nil {
		return nil, fmt.Errorf("error listing repos: %w", err)
	}
	var all []params
	var m filterMatcher
	for _, pull := range answer.PullRequests {
		lacks := func(label string) bool { return !slices.Contains(pull.Labels, label) }
		passes := func(f api.PullRequestFilter) bool {
			return m.match("BranchMatch", f.BranchMatch, pull.Branch) &&
				m.match("TargetBranchMatch", f.TargetBranchMatch, pull.TargetBranch) &&
				m.match("TitleMatch", f.TitleMatch, pull.Title)
		}
		if slices.ContainsFunc(host.Labels, lacks) || len(g.Filters) > 0 && !slices.ContainsFunc(g.Filters, passes) {
			continue
		}
		p := params{
			"number": strconv.FormatInt(pull.Number, 10), "title": pull.Title, "author": pull.Author,
			"branch": pull.Branch, "branch_slug": expand.Slug(pull.Branch),
			"target_branch": pull.TargetBranch, "target_branch_slug": expand.Slug(pull.TargetBranch),
			"head_sha": pull.HeadSHA, "head_short_sha": shortSHA(pull.HeadSHA, 8), "head_short_sha_7": shortSHA(pull.HeadSHA, 7),
		}
		if r.Expander.GoTemplate {
			p["labels"] = pull.Labels
		}
		if err := r.addValues(p, g.Values); err != nil {
			return nil, fmt.Errorf("failed to append templated values: %w", err)
		}
		all = append(all, p)
	}
	return all, m.err
}

func (r *Run) scmRepositories(g *api.SCMProviderGenerator) ([]params, error) {
	host := configuredProvider(g.Providers, g.AzureDevOps, g.AWSCodeCommit)
	if host == nil {
		return nil, errors.New("no SCM provider implementation configured")
	}
	answer, err := r.findAnswer("scmProvider", subject(host), nil)
	if err != nil {
		return nil, fmt.Errorf("error listing repos: %w", err)
	}
	var all []params
	var m filterMatcher
	for _, repo := range answer.Repositories {
		has := func(name string) bool {
			return slices.ContainsFunc(repo.Paths, func(file string) bool { return strings.HasPrefix(file+"/", path.Clean(name)+"/") })
		}
		passes := func(f api.SCMFilter) bool {
			return m.match("RepositoryMatch", f.RepositoryMatch, repo.Repository) &&
				m.match("BranchMatch", f.BranchMatch, repo.Branch) &&
				m.match("LabelMatch", f.LabelMatch, repo.Labels...) &&
				!slices.ContainsFunc(f.PathsExist, func(name string) bool { return !has(name) }) &&
				!slices.ContainsFunc(f.PathsDoNotExist, has)
		}
		if len(g.Filters) > 0 && !slices.ContainsFunc(g.Filters, passes) {
			continue
		}
		p := params{
			"organization": cmp.Or(repo.Organization, subject(host)), "repository": repo.Repository, "repository_id": repo.ID,
			"url": repo.URL, "labels": strings.Join(repo.Labels, ","),
			"branch": repo.Branch, "branchNormalized": expand.Normalize(repo.Branch),
			"sha": repo.SHA, "short_sha": shortSHA(repo.SHA, 8), "short_sha_7": shortSHA(repo.SHA, 7),
		}
		if err := r.addValues(p, g.Values); err != nil {
			return nil, fmt.Errorf("failed to append templated values: %w", err)
		}
		all = append(all, p)
	}
	return all, m.err
}

func shortSHA(sha string, length int) string { return sha[:min(len(sha), length)] }

// filterMatcher applies the regular expressions of filters, and records the error if one is malformed.
type filterMatcher struct{ err error }

// match reports whether the pattern is empty or any of the texts matches it.
func (m *filterMatcher) match(field, pattern string, texts ...string) bool {
	if pattern == "" {
		return true
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		m.err = fmt.Errorf("error listing repos: error compiling %s regexp %q: %w", field, pattern, err)
		return false
	}
	return slices.ContainsFunc(texts, compiled.MatchString)
}
