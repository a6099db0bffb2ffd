package flux

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// remedies replaces the fixes for refusals that would name another engine's settings.
var remedies = map[state.Reason]string{
	state.NamespaceNotFound: "correct the namespace, or add the Namespace to git; if it is made elsewhere, list it under assume.namespaces in .gitopsim.yaml",
	state.ServerError:       "if a webhook cannot be called, deploy its Service and pods first, in an app that this one depends on",
}

// objectPreamble is how kustomize-controller names an object before the API server's message.
var objectPreamble = regexp.MustCompile(`^\w+/\S+ (dry-run failed( \(\w+\))?|not found): `)

// refusals explains the objects at which the last pass failed.
func (a *appDiagnosis) refusals() (problems []state.Problem) {
	for _, failed := range a.failure.objects {
		if manifest, found := a.manifestOf(failed.ref); found && failed.err != nil && !a.explained[manifest.Ref] {
			a.explained[manifest.Ref] = true
			problems = append(problems, a.refusal(a.cluster.API, manifest, a.withPolicies(manifest, failed.err)))
		}
	}
	if len(problems) == 0 && a.failure.step == stepApply {
		p := state.Problem{Rule: state.Apply, Cause: tidy(a.failure.message)}
		problems = append(problems, a.unknownIfGuessed(p, quotesMadeUp(p.Cause)))
	}
	return problems
}

// withPolicies returns the denial of a dry run in place of an object's stored error, which lacks the policies that
// caused it. It returns any other error as it is.
func (a *appDiagnosis) withPolicies(o state.Object, stored error) error {
	if !a.cluster.API.HasPolicyEngine() {
		return stored
	}
	if err := a.dryRun(a.World, a.app, map[apiserver.Ref]bool{o.Ref: true})[o.Ref]; apiserver.PolicyDenials(err) != nil {
		return err
	}
	return stored
}

// manifestOf finds an object that a controller names. That may have a namespace which its kind turns out not to have.
func (a *appDiagnosis) manifestOf(ref apiserver.Ref) (state.Object, bool) {
	if manifest, found := a.app.Find(ref); found {
		return manifest, true
	}
	i := slices.IndexFunc(a.app.Objects, func(o state.Object) bool {
		return o.Ref.GroupKind() == ref.GroupKind() && o.Ref.Name == ref.Name && (o.Ref.Namespace == "" || ref.Namespace == "")
	})
	if i < 0 {
		return state.Object{}, false
	}
	return a.app.Objects[i], true
}

func (a *appDiagnosis) refusal(cluster *apiserver.Server, o state.Object, err error) state.Problem {
	p := diagnose.Refusal(cluster.Client(kustomizeManager), o, err, objectPreamble.ReplaceAllString(err.Error(), ""))
	resource, served := cluster.Resource(o.GroupVersionKind())
	switch {
	case served && resource.Namespaced && o.Ref.Namespace == "":
		p.Reason, p.Field, p.Cause = state.NamespaceNotFound, "metadata.name", state.ShortName(o.Ref)+" names no namespace, and Flux assumes none"
		p.Remedy = "give it a namespace, or set targetNamespace on the Kustomization"
	case slices.Contains(a.encrypted, o.Ref):
		p.Remedy = decryptionRemedy
	case p.Reason == state.ImmutableField && o.Ref.Kind != "PersistentVolumeClaim":
		p.Remedy = "undo the edit, or give the object a new name"
		if isKustomization(a.app.Ref) {
			p.Remedy += "; kustomize.toolkit.fluxcd.io/force: enabled has it deleted and created again"
		}
	case p.Reason == state.AdmissionDenied && a.spec.ServiceAccountName != "" && strings.Contains(err.Error(), " cannot "):
		p.Reason, p.Remedy = state.NotPermitted, "give ServiceAccount "+a.spec.ServiceAccountName+" a role that allows it, or move it to another app"
	case remedies[p.Reason] != "":
		p.Remedy = remedies[p.Reason]
	}
	return a.unknownIfGuessed(p, quotesMadeUp(err.Error()) || p.Reason == state.WrongType && a.hasUnknownInputs(a.spec) && hasMadeUpField(o.Object, diagnose.LastKey(p.Field)))
}

// hasMadeUpField reports whether a key, anywhere in a manifest, has a made-up text as its value.
func hasMadeUpField(content any, key string) bool {
	switch content := content.(type) {
	case []any:
		return slices.ContainsFunc(content, func(item any) bool { return hasMadeUpField(item, key) })
	case map[string]any:
		for name, value := range content {
			if text, _ := value.(string); name == key && quotesMadeUp(text) || hasMadeUpField(value, key) {
				return true
			}
		}
	}
	return false
}

// dryRunInFork sends the objects that no pass has sent, since Flux stops at the first refusal. That needs writes, such
// as those of CRDs, and so is done in a fork of the world.
func (d *diagnoser) dryRunInFork() error {
	unsent := map[*appDiagnosis]map[apiserver.Ref]bool{}
	for _, a := range d.compared {
		if refs := a.unsentObjects(); len(refs) > 0 {
			unsent[a] = refs
		}
	}
	if len(unsent) == 0 {
		return nil
	}
	fork, err := d.world.Fork()
	if err != nil {
		return err
	}
	return fork.Do(func() error {
		for _, a := range d.compared {
			if unsent[a] != nil {
				run.CreatePrerequisites(fork, a.app)
			}
		}
		for _, a := range d.compared {
			if unsent[a] == nil {
				continue
			}
			answers := map[apiserver.Ref]state.Problem{}
			for ref, err := range d.dryRun(fork, a.app, unsent[a]) {
				if answers[ref] = (state.Problem{}); err != nil {
					manifest, _ := a.app.Find(ref)
					answers[ref] = a.refusal(run.ClusterAt(fork, a.app.Server).API, manifest, err)
				}
			}
			diagnose.AddDryRuns(a.app, unsent[a], answers, "Flux is told to leave it alone, so it is never sent to the cluster")
		}
		return nil
	})
}

// unsentObjects returns the objects that the API server may not have seen as git has them: all of an app that has not
// finished, and the edited hooks that did not run.
func (a *appDiagnosis) unsentObjects() map[apiserver.Ref]bool {
	unsent := map[apiserver.Ref]bool{}
	for _, o := range a.app.Objects {
		isRefused := slices.ContainsFunc(a.app.Problems, func(p state.Problem) bool { return p.Object == o.Ref && p.Rule == state.Apply })
		if !isRefused && (a.app.Unfinished || (isRelease(a.app.Ref) || isSkipped(o)) && a.IsEditedAndUnsent(a.app, o)) {
			unsent[o.Ref] = true
		}
	}
	return unsent
}
