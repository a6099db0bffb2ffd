package appset

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/expand"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/generate"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// reconcilePass is one reconciliation of one ApplicationSet. It edits set.Status in memory and saves it at
// the end.
type reconcilePass struct {
	*Controller
	ref    apiserver.Ref
	stored apiserver.Object
	set    *api.ApplicationSet
	flags  settings.ApplicationSets
	now    metav1.Time
	events int
}

// failure is an error that stopped part of a reconciliation, with the reason to put in the set's conditions.
type failure struct {
	reason string
	err    error
}

// reconcile reconciles one set. statusOnly means that the trigger was a change in an Application's status.
func (c *Controller) reconcile(ref apiserver.Ref, statusOnly bool) {
	p := &reconcilePass{
		Controller: c, ref: ref, stored: c.client.Get(ref),
		flags: c.installation.Settings().ApplicationSets, now: metav1.NewTime(c.host.Now().Truncate(time.Second)),
	}
	if p.stored == nil {
		c.lastResults.Delete(ref.Namespace, ref.Name)
		return
	}
	if ref.Namespace != api.Namespace && !p.flags.Namespaces.Match(ref.Namespace) {
		c.host.Notice(ref, "Argo CD ignores this ApplicationSet, because applicationsetcontroller.namespaces in argocd-cmd-params-cm does not list its namespace")
		return
	}
	var err error
	if p.set, err = api.Decode[api.ApplicationSet](p.stored); err != nil {
		p.reportMalformed(err)
		return
	}
	if p.set.DeletionTimestamp != nil {
		p.retryOnError(p.finalize())
		return
	}
	p.reconcileApplications(statusOnly)
}

func (p *reconcilePass) reconcileApplications(statusOnly bool) {
	run := p.prepareGenerators()
	outputs, err := run.Parameters()
	if latest := p.client.Get(p.ref); latest == nil || latest.GetResourceVersion() != p.stored.GetResourceVersion() {
		p.schedule(verbSync, reactionDelay) // the set was edited or deleted during a fetch
		return
	}
	if _, panicked := errors.AsType[*generate.PanicError](err); panicked {
		p.host.Notice(p.ref, err.Error())
		p.retryOnError(err)
		return
	}
	defer p.saveStatus()
	if err != nil {
		p.failGeneration(failure{"ApplicationGenerationFromParamsError", err})
		return
	}
	// A change in an Application's status only updates status.resources, unless the parameters have changed or
	// the set has a RollingSync. Rendering and comparing every Application is expensive, and is left to the other
	// triggers. This does not ask shortcuts.Enabled, because a full reconciliation could give a different result,
	// for example if a template uses the time or a project has been deleted.
	paramsHash := hashOutputs(outputs)
	if _, rolling := p.rolloutSteps(); statusOnly && !rolling && p.loadResult().Parameters == paramsHash {
		p.updateResourceStatus()
		return
	}
	desired, err := run.Applications(outputs)
	if err != nil {
		p.failGeneration(failure{"RenderTemplateParamsError", err})
		return
	}

	valid, validationErr := p.validate(desired)
	if failed := p.applyChanges(desired, valid); failed != nil {
		p.reportFailure(*failed, true)
		p.retryOnError(failed.err)
		return
	}
	p.updateResourceStatus()
	interval := generate.PollInterval(p.set.Spec.Generators, p.flags.RequeueAfter)
	if validationErr == nil {
		p.reportSuccess()
		p.saveResult(lastResult{Parameters: paramsHash})
	} else {
		p.reportFailure(failure{"ApplicationValidationError", validationErr}, true)
		p.saveResult(lastResult{})
		if interval == 0 {
			interval = errorRequeueDelay
		}
	}
	if interval > 0 {
		p.schedulePoll(interval + reactionDelay) // the extra delay lets cached refs with the same lifetime expire first
	}
}

func (p *reconcilePass) prepareGenerators() *generate.Run {
	if slices.ContainsFunc(p.set.Spec.Generators, func(g api.Generator) bool { return reflect.ValueOf(g).IsZero() }) {
		p.host.Notice(p.ref, "the ApplicationSet has an unrecognized generator, which Argo CD ignores")
	}
	_, refresh := p.set.Annotations[api.AnnotationApplicationSetRefresh]
	return p.generatorRun(refresh)
}

// generatorRun prepares to run the set's generators. If fresh is set, revisions are resolved without the ref
// cache.
func (p *reconcilePass) generatorRun(fresh bool) *generate.Run {
	return &generate.Run{
		Set: p.set, Home: p.client, NewFileGlobs: p.flags.NewGitFileGlobs,
		Git: &gitReader{Controller: p.Controller, fresh: fresh, commits: map[generate.Revision]string{}},
		Expander: &expand.Expander{
			GoTemplate: p.set.Spec.GoTemplate, Options: p.set.Spec.GoTemplateOptions, Now: p.host.Now(),
			Seed: func() uint64 { return p.host.Rand("applicationset", p.ref.String()) },
		},
	}
}

// failGeneration reports a generator or template error and schedules a retry. It leaves the Applications
// unchanged, because a broken generator must not be treated as an empty one.
func (p *reconcilePass) failGeneration(f failure) {
	if missingAnswer, ok := errors.AsType[*generate.MissingAnswerError](f.err); ok {
		p.host.Notice(p.ref, missingAnswer.Error())
	} else if missing := source.AsMissing(f.err); missing != nil {
		p.host.Notice(p.ref, missing.Error())
	} else if errors.Is(f.err, generate.ErrTooManyParams) || errors.Is(f.err, expand.ErrLimitExceeded) {
		p.host.Notice(p.ref, f.err.Error())
	}
	p.reportFailure(f, false)
	p.saveResult(lastResult{})
	p.schedulePoll(errorRequeueDelay)
}

// validate returns the valid Applications, sorted by name. The error describes the last invalid Application
// and counts the others.
func (p *reconcilePass) validate(desired []*api.Application) ([]*api.Application, error) {
	registry := clusters.Read(p.client.Reader, p.installation.Settings())
	byName, errs := map[string]*api.Application{}, map[string]error{}
	for _, app := range desired {
		if byName[app.Name] != nil {
			errs[app.Name] = fmt.Errorf("ApplicationSet %s contains applications with duplicate name: %s", p.set.Name, app.Name)
		} else if p.client.Get(apiserver.RefIn(api.AppProjectKind, api.Namespace, app.Spec.Project)) == nil {
			errs[app.Name] = fmt.Errorf("application references project %s which does not exist", app.Spec.Project)
		} else if _, err := registry.Find(app.Spec.Destination); err != nil {
			errs[app.Name] = fmt.Errorf("application destination spec is invalid: %w", err)
		}
		byName[app.Name] = app
	}
	var valid []*api.Application
	var last error
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if errs[name] == nil {
			valid = append(valid, byName[name])
		} else {
			last = errs[name]
		}
	}
	if len(errs) > 1 {
		last = fmt.Errorf("%w (and %d more)", last, len(errs)-1)
	}
	return valid, last
}

// applyChanges writes the valid Applications and deletes those that are no longer desired. An Application
// that is desired but invalid is left unchanged.
func (p *reconcilePass) applyChanges(desired, valid []*api.Application) *failure {
	writeReason := "CreateApplicationError"
	if p.policy().Updates() {
		writeReason = "UpdateApplicationError"
	}
	live := p.ownedApplications()
	if err := p.advanceRollout(live, desired); err != nil {
		return &failure{writeReason, err}
	}
	if err := p.createOrUpdateAll(live, valid); err != nil {
		return &failure{writeReason, err}
	}
	if err := p.deleteUndesired(live, desired); err != nil {
		return &failure{"DeleteApplicationError", err}
	}
	if err := p.updateSetMetadata(); err != nil {
		return &failure{"RefreshApplicationError", err}
	}
	return nil
}

func (p *reconcilePass) policy() api.ApplicationsSync {
	if own := p.set.Spec.SyncPolicy; own != nil && own.ApplicationsSync != "" && p.flags.PolicyOverride {
		return own.ApplicationsSync
	}
	return api.ApplicationsSync(p.flags.Policy)
}

func hashOutputs(outputs []generate.Output) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(outputs) // cannot fail: the parameters come from JSON and YAML
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}
