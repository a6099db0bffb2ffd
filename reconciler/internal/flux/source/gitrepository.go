package source

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// maxSubjectLength is how many characters of a commit's subject an Event quotes.
const maxSubjectLength = 50

// gitFetch is the part of a GitRepository's pass that runs without the world lock.
type gitFetch struct {
	env        *controller.Env
	repository *sourcev1.GitRepository
	access     remote.Access
	includes   []include
	// includedArtifacts and includeBuilders have an element for each include.
	includedArtifacts []*meta.Artifact
	includeBuilders   []treeBuilder
}

// gitResult is a revision, with its artifact unless the GitRepository has that already.
type gitResult struct {
	revision gitRevision
	subject  string
	artifact *newArtifact
}

func (r *reconciler) reconcileGitRepository(p *pass[*sourcev1.GitRepository]) (success, *failure) {
	spec, status := p.Object.Spec, &p.Object.Status
	noticeAccess(p, spec.Provider, spec.ProxySecretRef, spec.Verification != nil)
	job, failed := r.newGitFetch(p.Object)
	if failed != nil {
		return success{}, failed
	}
	var result gitResult
	if p.Host.Unlocked(func() { result, failed = job.run() }); failed != nil {
		if failed.building == (note{}) && job.includedRevisionsChanged() {
			failed.building.message = "included artifacts differ from last observed includes"
		}
		return success{}, failed
	}
	if result.artifact != nil {
		status.Artifact = r.storage.put(p.Ref, status.Artifact, *result.artifact)
		if startsWithBOM(result.artifact.files, ignoreFile) {
			p.Notice(ignoreFile + " starts with a byte order mark, which Flux takes for a part of the first rule; save it as UTF-8 without one")
		}
		status.IncludedArtifacts, status.ObservedInclude = job.includedArtifacts, spec.Include
		status.ObservedIgnore, status.ObservedRecurseSubmodules, status.ObservedSparseCheckout = spec.Ignore, spec.RecurseSubmodules, spec.SparseCheckout
	}
	unchanged := note{sourcev1.GitOperationSucceedReason, fmt.Sprintf("no changes since last reconciliation: observed revision '%s'", result.revision)}
	if alwaysClones(ptr.Deref(spec.Reference, sourcev1.GitRepositoryRef{})) {
		unchanged = upToDate(result.revision.String())
	}
	return success{
		ready:     note{meta.SucceededReason, fmt.Sprintf("stored artifact for revision '%s'", result.revision)},
		stored:    note{newArtifactReason, fmt.Sprintf("stored artifact for commit '%s'", result.subject)},
		unchanged: unchanged,
	}, nil
}

// newGitFetch reads the Secret and the included artifacts.
func (r *reconciler) newGitFetch(repository *sourcev1.GitRepository) (*gitFetch, *failure) {
	spec := repository.Spec
	if _, err := url.Parse(spec.URL); err != nil {
		return nil, fetchFailed(sourcev1.URLInvalidReason, "failed to parse url '%s': %w", spec.URL, err).then(stall).keeping(sourcev1.IncludeUnavailableCondition)
	}
	credentials, err := gitCredentials(r.env, spec.URL, repository.Namespace, nameOf(spec.SecretRef))
	if err != nil {
		return nil, fetchFailed(sourcev1.AuthenticationFailedReason, "%w", err).keeping(sourcev1.IncludeUnavailableCondition)
	}
	job := &gitFetch{env: r.env, repository: repository, access: r.env.Access(credentials)}
	for _, included := range spec.Include {
		ref := apiserver.RefIn(controller.GitRepository, repository.Namespace, included.GitRepositoryRef.Name)
		source, err := r.env.Source(ref)
		if err != nil {
			return nil, includeUnavailable("NotFound", fmt.Errorf("could not get resource for include '%s': %w", ref.Name, err))
		}
		stored, ok := r.storage.content(ref, source.Artifact)
		if !ok {
			return nil, includeUnavailable("NoArtifact", reworded(r.missingInputOf(ref), "no artifact available for include '%s'", ref.Name))
		}
		job.includes = append(job.includes, include{Content: stored, From: included.GetFromPath(), To: included.GetToPath()})
		job.includedArtifacts, job.includeBuilders = append(job.includedArtifacts, source.Artifact), append(job.includeBuilders, stored.builder(r.env))
	}
	return job, nil
}

func includeUnavailable(reason string, err error) *failure {
	return &failure{condition: sourcev1.IncludeUnavailableCondition, reason: reason, err: err, next: awaitInclude, kept: []string{sourcev1.FetchFailedCondition}}
}

// missingInputOf returns the missing input that a source has failed for, or nil.
func (r *reconciler) missingInputOf(source apiserver.Ref) error {
	if failed, _ := r.env.Failure(source); failed.Missing != "" {
		return fetch.Missingf(failed.Missing, failed.Input, "%s", failed.Message)
	}
	return nil
}

func (f *gitFetch) run() (gitResult, *failure) {
	revision, err := f.resolve()
	if err != nil {
		return gitResult{}, checkoutFailed(err)
	}
	if f.repository.GetArtifact().HasRevision(revision.String()) && !f.contentSettingsChanged() {
		return gitResult{revision: revision, subject: revision.String()}, nil
	}
	stored := f.content(revision)
	commit, err := stored.Git.checkout(f.env.Repositories, f.access)
	if unknown, ok := errors.AsType[*fetch.Error](err); ok && unknown.Failure == fetch.UnknownRevision {
		return gitResult{}, checkoutFailed(unknownCommit(revision.commit))
	} else if err != nil {
		return gitResult{}, checkoutFailed(fmt.Errorf("unable to clone '%s': %w", stored.Git.URL, err))
	}
	files, failed := f.build(stored, commit.Files)
	if failed != nil {
		if failed.condition == sourcev1.StorageOperationFailedCondition && !f.repository.GetArtifact().HasRevision(revision.String()) {
			failed.building = note{"NewRevision", fmt.Sprintf("new upstream revision '%s'", revision)}
		}
		return gitResult{}, failed
	}
	return gitResult{revision: revision, subject: subjectOf(commit.Message), artifact: &newArtifact{
		revision: revision.String(), fileName: revision.commit + ".tar.gz", digest: digestOf(files), content: stored, files: files,
	}}, nil
}

func checkoutFailed(err error) *failure {
	if errors.Is(err, errEmptyRepository) {
		return fetchFailed("EmptyGitRepository", "%w", err)
	}
	return fetchFailed(sourcev1.GitOperationFailedReason, "failed to checkout and determine revision: %w", err)
}

func (f *gitFetch) resolve() (gitRevision, error) {
	address, ref := f.repository.Spec.URL, ptr.Deref(f.repository.Spec.Reference, sourcev1.GitRepositoryRef{})
	refs, err := f.listRefs(address)
	if err != nil {
		return gitRevision{}, connectionError(address, ref, f.repository.GetArtifact() != nil, err)
	}
	return resolveRef(address, ref, refs)
}

func (f *gitFetch) listRefs(address string) (git.Refs, error) {
	if f.env.Outage != nil {
		if err := f.env.Outage(); err != nil {
			return nil, f.access.Endpoint(address).UnreachableError(err)
		}
	}
	repository, err := git.Open(address, f.env.Repositories, f.access)
	if err != nil {
		return nil, err
	}
	return controller.ListRefs(repository, f.access, address)
}

// includedRevisionsChanged reports whether the artifact was built from other revisions of the included repositories.
func (f *gitFetch) includedRevisionsChanged() bool {
	return !slices.EqualFunc(f.includedArtifacts, f.repository.Status.IncludedArtifacts, func(a, b *meta.Artifact) bool { return b.HasRevision(a.Revision) })
}

// contentSettingsChanged reports whether the same commit would now give another artifact.
func (f *gitFetch) contentSettingsChanged() bool {
	spec, status := f.repository.Spec, f.repository.Status
	sameArtifact := func(a, b *meta.Artifact) bool { return b.HasRevision(a.Revision) && b.HasDigest(a.Digest) }
	return !ptr.Equal(spec.Ignore, status.ObservedIgnore) || spec.RecurseSubmodules != status.ObservedRecurseSubmodules ||
		!slices.Equal(spec.SparseCheckout, status.ObservedSparseCheckout) || !slices.Equal(spec.Include, status.ObservedInclude) ||
		!slices.EqualFunc(f.includedArtifacts, status.IncludedArtifacts, sameArtifact)
}

func (f *gitFetch) content(revision gitRevision) content {
	spec := f.repository.Spec
	checkout := &gitContent{
		URL: spec.URL, Commit: revision.commit, Submodules: spec.RecurseSubmodules, Includes: f.includes,
		Namespace: f.repository.Namespace, Secret: nameOf(spec.SecretRef),
	}
	for _, dir := range spec.SparseCheckout {
		checkout.Sparse = append(checkout.Sparse, strings.TrimPrefix(dir, "./"))
	}
	return content{Origin: controller.Origin{URL: fetch.Redact(spec.URL), Commit: revision.commit}, Git: checkout, Ignore: new(ptr.Deref(spec.Ignore, ""))}
}

// build makes the artifact's files from those of its commit.
func (f *gitFetch) build(stored content, checkout *filetree.Tree) (*filetree.Tree, *failure) {
	spec := f.repository.Spec
	for _, dir := range spec.SparseCheckout {
		if _, err := checkout.Stat(confine(dir)); err != nil {
			err = reworded(err, "lstat /tmp/gitrepository-%s-%s/%s: no such file or directory", f.repository.Namespace, f.repository.Name, confine(dir))
			return nil, fetchFailed(sourcev1.GitOperationFailedReason,
				"failed to sparse checkout directories : sparse checkout dir '%s' does not exist in repository: %w", dir, err)
		}
	}
	files, err := stored.Git.compose(checkout, f.includeBuilders)
	if err == nil {
		files, err = stored.finish(files)
	}
	if copying, ok := errors.AsType[includeError](err); ok {
		included := spec.Include[copying.index]
		return nil, storageFailed("CopyFailure", "failed to copy '%s' include from %s to %s: %w", included.GitRepositoryRef.Name, included.GetFromPath(), included.GetToPath(), err)
	}
	if errors.Is(err, fetch.ErrSubmodule) {
		return nil, checkoutFailed(fmt.Errorf("unable to clone '%s': %w", spec.URL, err))
	} else if err != nil {
		return nil, storageFailed(sourcev1.ArchiveOperationFailedReason, "unable to archive artifact to storage: %w", err)
	}
	return files, nil
}

func subjectOf(message string) string {
	subject, _, _ := strings.Cut(message, "\n")
	if characters := []rune(subject); len(characters) > maxSubjectLength {
		return string(characters[:maxSubjectLength]) + "..."
	}
	return subject
}
