package flux

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// sourcesOf returns the sources through which an app or another source gets its files, those nearest the origin first.
func (e *Engine) sourcesOf(ref apiserver.Ref) (chain []apiserver.Ref) {
	for queue := e.directSources(ref); len(queue) > 0; queue = queue[1:] {
		if !slices.Contains(chain, queue[0]) {
			chain, queue = append(chain, queue[0]), append(queue, e.directSources(queue[0])...)
		}
	}
	slices.Reverse(chain)
	return chain
}

func (e *Engine) directSources(ref apiserver.Ref) (sources []apiserver.Ref) {
	switch s := e.spec(ref); {
	case ref.GroupKind() == externalKind:
		return slices.DeleteFunc(e.list(generatorKind), func(generator apiserver.Ref) bool {
			return generator.Namespace != ref.Namespace || !slices.Contains(e.spec(generator).Artifacts, artifact{ref.Name})
		})
	case ref.GroupKind() == generatorKind:
		for _, r := range s.Sources {
			sources = append(sources, s.resolveSource(r))
		}
		return sources
	case s.source().Name == "":
		return nil
	case isRelease(ref):
		return []apiserver.Ref{s.artifactSource(), s.source()}
	default:
		return []apiserver.Ref{s.source()}
	}
}

// isUnavailable reports whether an app or a source fails for lack of an input that the real cluster has. It renders nothing.
func (e *Engine) isUnavailable(ref apiserver.Ref) bool {
	for _, link := range append(e.sourcesOf(ref), ref) {
		if isSource(link) && e.live(link) != nil {
			if err := e.failureOfSource(link); err != nil {
				return err.Missing
			}
		}
	}
	rendered := e.rendered[ref]
	return rendered != nil && !rendered.waitsForSource && rendered.Error != nil && rendered.Error.Missing
}

// sourceError says why an app's source does not have what git asks for, or returns nil. Flux itself goes on with the
// source's last artifact. The error is transient if a source has yet to be fetched.
func (e *Engine) sourceError(app spec) (err *state.SourceError, transient bool) {
	chain := e.sourcesOf(app.owner)
	for _, source := range chain {
		isGenerated := source == app.artifactSource() && source != app.source() || len(e.directSources(source)) > 0
		if e.live(source) == nil && !isGenerated {
			return &state.SourceError{
				Reason: state.SourceNotFound, Message: fmt.Sprintf("its source, %s, does not exist", source),
				Remedy: "correct the reference, or add the source to git",
			}, false
		}
		if err := e.failureOfSource(source); err != nil {
			return err, false
		}
	}
	switch source := app.artifactSource(); {
	case artifactOf(e.live(source), "digest") != "":
		return nil, false
	case app.Suspend:
		return unavailable("it is suspended, so its chart is not fetched", "resume it"), false
	default:
		return unavailable(fmt.Sprintf("%s has no artifact", source), diagnose.RemedyForMissing("not modelled")), true
	}
}

func unavailable(message, remedy string) *state.SourceError {
	return &state.SourceError{Message: message, Remedy: remedy, Missing: true, Reason: state.InputUnavailable}
}

// failureOfSource says why one source is not up to date, or returns nil.
func (e *Engine) failureOfSource(source apiserver.Ref) *state.SourceError {
	s := e.spec(source)
	failed, hasFailed := e.controllers().Failure(source)
	if s.Suspend {
		return unavailable(fmt.Sprintf("%s is suspended, so what it would fetch is not known", source), "resume it")
	}
	if !hasFailed {
		return nil
	}
	message := fmt.Sprintf("%s fails: %s", source, tidy(failed.Message))
	isOwn := source.GroupKind() == gitKind && e.view.IsOwn(s.URL)
	switch {
	case failed.Missing != "":
		return unavailable(message, diagnose.RemedyForMissing(string(failed.Missing)))
	case failed.Reason == flux.RevisionNotFound && isOwn && e.view.Partial():
		return unavailable(message, diagnose.PartialCloneRemedy)
	case s.SecretRef.Name != "" && hasUnknownValues(e.home().Get(s.secret(s.SecretRef))) && !isOwn:
		return unavailable(message+"; its credentials are not in git", diagnose.RemedyForMissing("authentication required"))
	case failed.Reason == flux.RevisionNotFound && source.GroupKind() == gitKind:
		return &state.SourceError{
			Message: message, Reason: state.RevisionNotFound,
			Remedy: "correct ref, or push or fetch that revision; a branch listed under branches in .gitopsim.yaml follows the change",
		}
	}
	return &state.SourceError{Message: message, Reason: state.SourceFails, Remedy: "correct the source's URL, path or version"}
}
