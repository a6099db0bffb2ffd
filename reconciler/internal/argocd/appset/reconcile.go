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
type pass struct {
	*Controller
	ref    apiserver.Ref
	stored apiserver.Object
	set    *api.ApplicationSet
	flags  settings.ApplicationSets
	now    metav1.Time
	events int
}

// failure is an error that stopped part of a reconciliation, with the reason to put in the set's conditions.
type fault struct {
	reason string
	err    error
}

// reconcile reconciles one set. statusOnly means that the trigger was a change in an Application's status.
func (c *Controller) reconcile(ref apiserver.Ref, statusOnly bool) {
	p := &pass{
		Controller: c, ref: ref, stored: c.client.Get(ref),
		flags: c.installation.Settings().Sets, now: metav1.NewTime(c.host.Now().Truncate(time.Second)),
	}
	if p.stored == nil {
		c.memos.Delete(ref.Namespace, ref.Name)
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
		p.retryIf(p.finalize())
		return
	}
	p.converge(statusOnly)
}

func (p *pass) converge(statusOnly bool) {
	run := p.newRun()
	batches, err := run.Parameters()
	if latest := p.client.Get(p.ref); latest == nil || latest.GetResourceVersion() != p.stored.GetResourceVersion() {
		p.wake(verbSync, reaction) // the set was edited or deleted during a fetch
		return
	}
	defer p.saveStatus()
	if err != nil {
		p.failGeneration(fault{"ApplicationGenerationFromParamsError", err})
		return
	}
	// A change in an Application's status only updates status.resources, unless the parameters have changed or
	// the set has a RollingSync. Rendering and comparing every Application is expensive, and is left to the other
	// triggers. This does not ask shortcuts.Enabled, because a full reconciliation could give a different result,
	// for example if a template uses the time or a project has been deleted.
	fingerprint := digest(batches)
	if _, rolling := p.steps(); statusOnly && !rolling && p.recall().Parameters == fingerprint {
		p.tally()
		return
	}
	desired, err := run.Applications(batches)
	if err != nil {
		p.failGeneration(fault{"RenderTemplateParamsError", err})
		return
	}

	valid, invalid := p.validate(desired)
	if refused := p.carryOut(desired, valid); refused != nil {
		p.reportFault(*refused, true)
		p.retryIf(refused.err)
		return
	}
	p.tally()
	interval := generate.Interval(p.set.Spec.Generators, p.flags.RequeueAfter)
	if invalid == nil {
		p.reportSuccess()
		p.remember(memo{Parameters: fingerprint})
	} else {
		p.reportFault(fault{"ApplicationValidationError", invalid}, true)
		p.remember(memo{})
		if interval == 0 {
			interval = invalidRetry
		}
	}
	if interval > 0 {
		p.poll(interval + reaction) // the extra delay lets cached refs with the same lifetime expire first
	}
}

func (p *pass) newRun() *generate.Run {
	if slices.ContainsFunc(p.set.Spec.Generators, func(g api.Generator) bool { return reflect.ValueOf(g).IsZero() }) {
		p.host.Notice(p.ref, "the ApplicationSet has an unrecognized generator, which Argo CD ignores")
	}
	_, refresh := p.set.Annotations[api.AnnotationApplicationSetRefresh]
	return p.run(refresh)
}

// generatorRun prepares to run the set's generators. If fresh is set, revisions are resolved without the ref
// cache.
func (p *pass) run(fresh bool) *generate.Run {
	return &generate.Run{
		Set: p.set, Home: p.client, NewFileGlobs: p.flags.NewGitFileGlobs,
		Git: &repositories{Controller: p.Controller, fresh: fresh, commits: map[generate.Revision]string{}},
		Engine: &expand.Engine{
			Go: p.set.Spec.GoTemplate, Options: p.set.Spec.GoTemplateOptions, Now: p.host.Now(),
			Seed: func() uint64 { return p.host.Rand("applicationset", p.ref.String()) },
		},
	}
}

// failGeneration reports a generator or template error and schedules a retry. It leaves the Applications
// unchanged, because a broken generator must not be treated as an empty one.
func (p *pass) failGeneration(f fault) {
	if unanswered, ok := errors.AsType[*generate.UnansweredError](f.err); ok {
		p.host.Notice(p.ref, unanswered.Error())
	} else if missing := source.Missing(f.err); missing != nil {
		p.host.Notice(p.ref, missing.Error())
	} else if errors.Is(f.err, generate.ErrTooMany) || errors.Is(f.err, expand.ErrTooMuch) {
		p.host.Notice(p.ref, f.err.Error())
	}
	p.reportFault(f, false)
	p.remember(memo{})
	p.poll(invalidRetry)
}

// validate returns the valid Applications, sorted by name. The error describes the last invalid Application
// and counts the others.
func (p *pass) validate(desired []*api.Application) ([]*api.Application, error) {
	registry := clusters.Read(p.client.Reader, p.installation.Settings())
	byName, faults := map[string]*api.Application{}, map[string]error{}
	for _, app := range desired {
		if byName[app.Name] != nil {
			faults[app.Name] = fmt.Errorf("ApplicationSet %s contains applications with duplicate name: %s", p.set.Name, app.Name)
		} else if p.client.Get(apiserver.RefIn(api.AppProjectKind, api.Namespace, app.Spec.Project)) == nil {
			faults[app.Name] = fmt.Errorf("application references project %s which does not exist", app.Spec.Project)
		} else if _, err := registry.Find(app.Spec.Destination); err != nil {
			faults[app.Name] = fmt.Errorf("application destination spec is invalid: %w", err)
		}
		byName[app.Name] = app
	}
	var valid []*api.Application
	var last error
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if faults[name] == nil {
			valid = append(valid, byName[name])
		} else {
			last = faults[name]
		}
	}
	if len(faults) > 1 {
		last = fmt.Errorf("%w (and %d more)", last, len(faults)-1)
	}
	return valid, last
}

// applyChanges writes the valid Applications and deletes those that are no longer desired. An Application
// that is desired but invalid is left unchanged.
func (p *pass) carryOut(desired, valid []*api.Application) *fault {
	writeReason := "CreateApplicationError"
	if p.policy().Updates() {
		writeReason = "UpdateApplicationError"
	}
	live := p.owned()
	if err := p.roll(live, desired); err != nil {
		return &fault{writeReason, err}
	}
	if err := p.writeAll(live, valid); err != nil {
		return &fault{writeReason, err}
	}
	if err := p.deleteOthers(live, desired); err != nil {
		return &fault{"DeleteApplicationError", err}
	}
	if err := p.updateOwnMetadata(); err != nil {
		return &fault{"RefreshApplicationError", err}
	}
	return nil
}

func (p *pass) policy() api.ApplicationsSync {
	if own := p.set.Spec.SyncPolicy; own != nil && own.ApplicationsSync != "" && p.flags.PolicyOverride {
		return own.ApplicationsSync
	}
	return api.ApplicationsSync(p.flags.Policy)
}

func digest(batches []generate.Batch) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(batches) // cannot fail: the parameters come from JSON and YAML
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}
