package flux

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// crdWave is the wave of the objects in a chart's crds folder, which Helm applies first.
const crdWave = -1

// inCheckout returns the path in the checkout of a file in a source's artifact, or "" if it comes from elsewhere.
func (e *Engine) inCheckout(source apiserver.Ref, file string) string {
	if at := e.controllers().Locate(source, file); file != "" && at.URL != "" && e.view.IsOwn(at.URL) && e.text.files.Has(at.Path) {
		return at.Path
	}
	return ""
}

// follows reports whether the checkout is at the rehearsed revision in all of an app's sources.
func (e *Engine) follows(app spec) bool {
	return !slices.ContainsFunc(e.sourcesOf(app.owner), func(source apiserver.Ref) bool {
		s := e.spec(source)
		return source.GroupKind() == gitKind && e.view.IsOwn(s.URL) && !e.view.Follows(s.revision())
	})
}

// isPublished reports whether a Kustomization's source is an OCI artifact, which CI may build from the checkout.
func isPublished(app spec) bool { return assume.Type(app.source().Kind) == assume.OCIRepository }

func (e *Engine) renderKustomization(app *renderedApp, s spec, cluster apiserver.Reader) {
	desired := e.controllers().Kustomizations().Desired(app.Ref)
	placeOf := func(file string, line int) report.Place {
		if file = e.inCheckout(desired.Source, file); file == "" {
			return report.Place{}
		}
		return report.Place{File: file, Line: line}
	}
	for _, manifest := range desired.Objects {
		o := state.NewObject(manifest.Unstructured, cluster, "")
		o.Place = placeOf(manifest.File, manifest.Line)
		if app.Objects = append(app.Objects, o); manifest.HasCiphertext() {
			app.encrypted = append(app.encrypted, o.Ref)
		}
	}
	read, failed := map[string]bool{}, desired.Failure
	for i := 0; e.follows(s) && i < len(desired.Reads.Files); i++ {
		file := e.inCheckout(desired.Source, desired.Reads.Files[i])
		if read[file] = true; failed != nil && discover.IsKustomization(file) { // the build may not have got to the rest
			for _, input := range e.text.inputsOf(path.Dir(file)) {
				read[input] = true
			}
		}
	}
	if _, isOpen := e.openHolder(s); isOpen {
		app.mentionedVariables = e.variablesIn(read)
	}
	wouldRead := e.wouldRead(s)
	app.Reads = func(file string) bool { return read[file] || (failed != nil || isPublished(s)) && wouldRead(file) }
	if app.unsetVariables = desired.UnsetVariables; failed != nil {
		app.Error = e.buildError(s, failed)
		app.Error.Place = placeOf(failed.File, failed.Line)
	}
}

// buildError explains why a Kustomization's folder gives no objects.
func (e *Engine) buildError(s spec, failed *flux.KustomizationFailure) *state.SourceError {
	err := &state.SourceError{Message: tidy(failed.Message), Reason: state.RenderFailed}
	switch failed.Cause {
	case flux.CauseMissingInput:
		return unavailable(err.Message, diagnose.RemedyForMissing(string(failed.Missing)))
	case flux.CausePathNotFound:
		err.Reason, err.Remedy = state.PathNotFound, "correct the path, or commit the folder; git keeps no empty folder"
	case flux.CauseMissingObject:
		err.Reason, err.Remedy = state.ObjectNotFound, remedyForAbsent(failed.Absent)
	case flux.CauseUnsetVariable:
		err.Reason, err.Message = state.UnsetVariable, fmt.Sprintf("nothing sets ${%s}, so the build fails", strings.Join(failed.UnsetVariables, "} or ${"))
		err.Remedy = remedyForUnset(failed.UnsetVariables[0])
	case flux.CauseCiphertext:
		err.Remedy = decryptionRemedy
	default:
		if e.hasUnknownInputs(s) && quotesMadeUp(failed.Message) {
			return valuesUnavailable(err.Message)
		}
	}
	return err
}

func remedyForUnset(variable string) string {
	return "correct the name, or set it under postBuild; to keep the text as it is, write $${" + variable + "}"
}

func remedyForAbsent(ref apiserver.Ref) string {
	return fmt.Sprintf("correct the name, or add it to git; if it is made elsewhere, list %q under assume.objects in .gitopsim.yaml", ref)
}

func valuesUnavailable(message string) *state.SourceError {
	err := unavailable("with placeholders for the values that git does not show: "+message, "to go ahead without judging this app, list it under accept in .gitopsim.yaml")
	err.Reason = state.ValuesUnavailable
	return err
}

func (e *Engine) renderRelease(app *renderedApp, s spec, cluster apiserver.Reader) {
	with := func(apis []string) *state.App { return e.renderChart(s, cluster, apis) }
	chart := with(nil)
	app.Objects, app.Error, app.AbsentAPIs, app.RenderWithAPIs = chart.Objects, chart.Error, chart.AbsentAPIs, with
	if _, isOwn := e.repositoryOf(s); isOwn {
		app.Reads = e.wouldRead(s)
	}
	if app.Error == nil {
		unknownKeys := e.controllers().HelmReleases().UnknownValues(app.Ref)
		app.FindUnknownValues = sync.OnceValue(func() (values []state.Value) {
			for _, key := range unknownKeys() {
				values = append(values, state.Value{Key: key})
			}
			return values
		})
	}
}

// renderChart returns what a release would have if its cluster also served some API versions.
func (e *Engine) renderChart(s spec, cluster apiserver.Reader, apis []string) *state.App {
	desired := e.controllers().HelmReleases().Desired(s.owner, apis...)
	_, isOwn := e.repositoryOf(s)
	placeOf := func(file string, line int) report.Place {
		if !isOwn || !e.text.files.Has(file) {
			return report.Place{}
		}
		return report.Place{File: file, Line: line}
	}
	chart := &state.App{AbsentAPIs: desired.AbsentAPIs}
	for _, manifest := range desired.Objects {
		o := state.NewObject(manifest.Object, cluster, namespaceOf(s))
		o.Place = placeOf(manifest.File, 0)
		o.Hook, _, _ = strings.Cut(o.GetAnnotations()["helm.sh/hook"], ",")
		if o.Hook = strings.TrimSuffix(strings.TrimSpace(o.Hook), "-success"); manifest.FromCRDs {
			o.Wave = crdWave
		}
		if o.Hook != "test" || s.Test.Enable {
			chart.Objects = append(chart.Objects, o)
		}
	}
	if failed := desired.Failure; failed != nil {
		if chart.Error = e.chartError(s, failed); failed.Render != nil && failed.Render.File != "" {
			chart.Error.Place = placeOf(path.Join(e.locator(s).folder(), failed.Render.File), failed.Render.Line)
		}
	}
	return chart
}

// chartError explains why a release's chart and values give no objects.
func (e *Engine) chartError(s spec, failed *flux.ReleaseFailure) *state.SourceError {
	err := &state.SourceError{Message: tidy(failed.Message), Reason: state.RenderFailed}
	var holder apiserver.Ref
	if failed.Step == flux.ReleaseValues && len(failed.Objects) > 0 {
		holder = failed.Objects[0].Ref
	}
	switch live := e.home().Get(holder); {
	case failed.Render != nil && failed.Render.MissingReason != "":
		return unavailable(err.Message, diagnose.RemedyForMissing(string(failed.Render.MissingReason)))
	case holder.Kind != "" && live == nil:
		err.Reason, err.Remedy = state.ObjectNotFound, remedyForAbsent(holder)
	case holder.Kind != "" && !hasAnyKey(live) && !hasKey(live, failed.Objects[0].ValuesKey):
		err.Reason, err.Remedy = state.KeyNotFound, "correct valuesKey, or add the key"
	case holder.Kind != "" && hasUnknownValues(live), holder.Kind == "" && e.hasUnknownInputs(s), quotesMadeUp(failed.Message):
		return valuesUnavailable(err.Message)
	}
	return err
}

func hasKey(holder apiserver.Object, key string) bool {
	_, has := kubeData(holder)[key]
	return has
}

// isCRD reports whether an object is a CustomResourceDefinition.
func isCRD(ref apiserver.Ref) bool { return assume.Type(ref.Kind) == assume.CRD }
