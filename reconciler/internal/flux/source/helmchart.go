package source

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// commitDigits is how much of a commit's hash the strategy Revision adds to a chart's version.
const commitDigits = 12

func sourceOfChart(chart *sourcev1.HelmChart) apiserver.Ref {
	return controller.SourceRef(chart.Spec.SourceRef.Kind, chart.Namespace, chart.Spec.SourceRef.Name)
}

func chartReferences(chart *sourcev1.HelmChart) []apiserver.Ref {
	return []apiserver.Ref{sourceOfChart(chart)}
}

func chartIsUpToDate(chart *sourcev1.HelmChart, source *meta.Artifact) bool {
	return source.HasRevision(chart.Status.ObservedSourceArtifactRevision)
}

func (r *reconciler) reconcileHelmChart(p *pass[*sourcev1.HelmChart]) (success, *failure) {
	status := &p.Object.Status
	noticeAccess(p, "", nil, p.Object.Spec.Verify != nil)
	build, failed := r.chartBuilder(p)
	if failed != nil {
		return success{}, failed
	}
	var built builtChart
	if p.Host.Unlocked(func() { built, failed = build() }); failed != nil {
		return success{}, failed
	}
	if built.dependencies > 0 {
		p.Event(corev1.EventTypeNormal, "ResolvedDependencies", fmt.Sprintf("resolved %d chart dependencies", built.dependencies), nil)
	}
	if built.artifact != nil {
		status.Artifact = r.storage.put(p.Ref, status.Artifact, *built.artifact)
		status.ObservedChartName, status.ObservedValuesFiles, status.URL = built.name, nil, latestURL(p.Ref, "latest.tar.gz")
		if p.Object.Spec.IgnoreMissingValuesFiles {
			status.ObservedValuesFiles = built.valuesFiles
		}
	}
	return success{ready: built.summary(), stored: built.summary(), unchanged: upToDate(built.version)}, nil
}

// chartBuilder reads the chart's source, and returns the part of the pass that runs without the world lock.
func (r *reconciler) chartBuilder(p *pass[*sourcev1.HelmChart]) (func() (builtChart, *failure), *failure) {
	ref := sourceOfChart(p.Object)
	source, err := r.env.Source(ref)
	if err != nil {
		return nil, fetchFailed("SourceUnavailable", "failed to get source: %w", err).keeping(sourcev1.BuildFailedCondition)
	}
	var declared *sourcev1.HelmRepository
	if ref.GroupKind() == controller.HelmRepository {
		if declared, err = controller.Get[*sourcev1.HelmRepository](r.env, ref); err != nil {
			return nil, fetchFailed("SourceUnavailable", "failed to get source: %w", err).keeping(sourcev1.BuildFailedCondition)
		}
		noticeAccess(p, declared.Spec.Provider, nil, false)
	}
	if r.storage.has(ref, source.Artifact) {
		p.Object.Status.ObservedSourceArtifactRevision = source.Artifact.Revision
	} else if declared == nil || declared.Spec.Type != sourcev1.HelmRepositoryTypeOCI {
		err := reworded(r.missingInputOf(ref), "no artifact available for %s source '%s'", ref.Kind, ref.Name)
		return nil, fetchFailed("NoSourceArtifact", "%w", err).then(awaitSource).keeping(sourcev1.BuildFailedCondition)
	}
	if declared != nil {
		repository, failed := r.openChartRepository(declared)
		return remoteChart{chartRequest{HelmChart: p.Object}, repository}.build, failed
	}
	files, err := r.storage.Files(source)
	if err != nil {
		return nil, fetchFailed(sourcev1.ReadOperationFailedReason, "failed to open source artifact: %w", err)
	}
	origin := r.storage.Origin(source)
	return localChart{chartRequest{p.Object, origin.Commit}, files, origin, r.dependencyRepositories(ref.Namespace)}.build, nil
}

// chartRequest is a HelmChart, with the commit of its source if that is a GitRepository.
type chartRequest struct {
	*sourcev1.HelmChart
	commit string
}

// valuesFiles returns spec.valuesFiles, unless that names only the file that a chart uses anyway.
func (c chartRequest) valuesFiles() []string {
	if names := c.Spec.ValuesFiles; len(names) != 1 || path.Clean(names[0]) != valuesFile {
		return names
	}
	return nil
}

// buildMetadata returns what is added to the chart's version, after a "+".
func (c chartRequest) buildMetadata() string {
	var parts []string
	if c.Spec.ReconcileStrategy == sourcev1.ReconcileStrategyRevision && c.commit != "" {
		parts = append(parts, c.commit[:commitDigits])
	}
	if len(c.valuesFiles()) > 0 {
		parts = append(parts, strconv.FormatInt(c.Generation, 10))
	}
	return strings.Join(parts, ".")
}

// builtChart is the result of a build.
type builtChart struct {
	name, version string
	valuesFiles   []string
	// packaged is false for an archive that is used as it is.
	packaged bool
	// dependencies is how many subcharts had to be added.
	dependencies int
	// artifact is nil if the HelmChart has it already.
	artifact *newArtifact
}

// start names the result of a build. It reports whether the HelmChart's artifact is that result already: while a
// chart's name and version stay the same, it is not built again, even if its files have changed.
func (c chartRequest) start(name, version string, isFolder bool) (built builtChart, current bool, failed *failure) {
	built = builtChart{name: name, version: version, packaged: isFolder || c.buildMetadata() != ""}
	if metadata := c.buildMetadata(); metadata != "" {
		var err error
		if built.version, err = withBuildMetadata(version, metadata); err != nil {
			return built, false, metadataPatchError.of(err)
		}
	}
	status := c.Status
	if c.Generation != status.ObservedGeneration || status.ObservedChartName != name || !status.Artifact.HasRevision(built.version) {
		return built, false, nil
	}
	if built.valuesFiles = status.ObservedValuesFiles; !c.Spec.IgnoreMissingValuesFiles {
		built.valuesFiles = c.valuesFiles()
	}
	return built, true, nil
}

// finish gives the result its artifact.
func (b builtChart) finish(stored content) (builtChart, *failure) {
	files, err := stored.fromArchive()
	if err != nil {
		return b, packageError.of(err)
	}
	fileName := fmt.Sprintf("%s-%s.tgz", path.Base(b.name), b.version)
	b.artifact = &newArtifact{revision: b.version, fileName: fileName, digest: digestOf(files), content: stored, files: files}
	return b, nil
}

func (b builtChart) summary() note {
	summary := note{sourcev1.ChartPullSucceededReason, "pulled"}
	if b.packaged {
		summary = note{sourcev1.ChartPackageSucceededReason, "packaged"}
	}
	summary.message += fmt.Sprintf(" '%s' chart with version '%s'", b.name, b.version)
	if len(b.valuesFiles) > 0 {
		summary.message += fmt.Sprintf(" and merged values files %v", b.valuesFiles)
	}
	return summary
}

// buildError is a class of errors in building a chart.
type buildError struct {
	condition, reason, summary string
	next                       afterFailure
}

var (
	referenceError     = buildError{sourcev1.FetchFailedCondition, "InvalidChartReference", "invalid chart reference", stall}
	pullError          = buildError{sourcev1.FetchFailedCondition, "ChartPullError", "chart pull error", backOff}
	metadataPatchError = buildError{sourcev1.BuildFailedCondition, "MetadataPatchError", "chart metadata patch error", stall}
	valuesFilesError   = buildError{sourcev1.BuildFailedCondition, "ValuesFilesError", "values files merge error", stall}
	dependencyError    = buildError{sourcev1.BuildFailedCondition, "DependencyBuildError", "dependency build error", backOff}
	packageError       = buildError{sourcev1.BuildFailedCondition, "ChartPackageError", "chart package error", backOff}
)

func (e buildError) of(err error) *failure {
	return &failure{condition: e.condition, reason: e.reason, err: fmt.Errorf("%s: %w", e.summary, err), next: e.next}
}
