package gatekeeper

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/rego"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

const (
	auditInterval = time.Minute
	// maxListedViolations and maxMessageLength limit what a constraint's status lists.
	maxListedViolations = 20
	maxMessageLength    = 256
)

// auditRef is the key of the audit's timer.
var auditRef = policy.Ref{Kind: "Audit"}

// scheduleAudit sets the timer for the next full minute. It is called after a change that could alter the result, so
// an idle cluster is not audited.
func (c *controller) scheduleAudit() {
	now := c.env.Now()
	c.env.EnqueuePeriodic(auditRef, now.Truncate(auditInterval).Add(auditInterval).Sub(now))
}

// auditCache holds the violations that the last audit found in each object. An entry is valid while the policies, the
// object and its namespace are the same, unless a template reads anything else.
type auditCache struct {
	policies   *policies
	violations map[auditedObject][]violation
}

type auditedObject struct{ object, namespace policy.Object }

// audit evaluates every object that a constraint could match, and writes the results that have changed.
func (c *controller) audit() error {
	p := c.policies()
	if len(p.constraints) == 0 {
		return nil
	}
	found := c.auditObjects(p)
	var errs []error
	for _, constraint := range p.constraints {
		if constraint.template != nil && len(constraint.actionsAt[auditPoint]) > 0 {
			errs = append(errs, c.writeViolations(constraint.ref, found[constraint.ref]))
		}
	}
	if p.anyTemplate(func(t *template) bool { return t.rego != nil && t.rego.ReadsClock }) {
		c.scheduleAudit()
	}
	return errors.Join(errs...)
}

func (p *policies) anyTemplate(test func(*template) bool) bool {
	return slices.ContainsFunc(p.constraints, func(c boundConstraint) bool { return c.template != nil && test(c.template) })
}

// auditObjects returns the violations of each constraint.
func (c *controller) auditObjects(p *policies) map[policy.Ref][]statusViolation {
	last := c.cache
	if last.policies != p || !shortcuts.Enabled() || p.anyTemplate((*template).readsBeyondRequest) {
		last = auditCache{}
	}
	c.cache = auditCache{policies: p, violations: map[auditedObject][]violation{}}
	found, inventory := map[policy.Ref][]statusViolation{}, p.inventory(c.env)
	for _, kind := range c.auditedKinds(p) {
		for _, object := range c.env.List(kind.GroupKind(), "") {
			if p.config.Excludes("audit", namespaceOf(policy.RefTo(object))) {
				continue
			}
			key := auditedObject{object, c.env.Get(policy.RefIn(policy.NamespaceKind, "", object.GetNamespace()))}
			violations, ok := last.violations[key]
			if !ok {
				violations = c.auditObject(p, object, kind, inventory)
			}
			c.cache.violations[key] = violations
			for _, v := range violations {
				found[v.ref] = append(found[v.ref], v.inStatus(kind, object))
			}
		}
	}
	return found
}

// auditedKinds returns the kinds that can have violations, each in its preferred version.
func (c *controller) auditedKinds(p *policies) []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	seen := map[schema.GroupKind]bool{{Group: "events.k8s.io", Kind: "Event"}: true} // these are the core group's Events
	for _, resource := range c.env.Resources() {
		if kind := resource.Kind.GroupKind(); !seen[kind] && p.reviews(kind) {
			seen[kind] = true
			kinds = append(kinds, resource.Kind)
		}
	}
	return kinds
}

func (c *controller) auditObject(p *policies, object policy.Object, kind schema.GroupVersionKind, inventory func() rego.Value) []violation {
	served := catalog.WithoutManagedFields(object)
	if served.GetObjectKind().GroupVersionKind() != kind || !shortcuts.Enabled() {
		converted, err := c.env.Content(served, kind.GroupVersion().String())
		if err != nil {
			c.env.Notice(policy.RefTo(object), "Gatekeeper's audit leaves it out: "+err.Error())
			return nil
		}
		served = &unstructured.Unstructured{Object: converted}
	}
	request := policy.NewRequest(c.env, admission.Create, served, nil)
	violations, _ := p.review(review{Request: request, isAudit: true, inventory: inventory}) // an audit skips what it cannot expand
	return slices.DeleteFunc(violations, func(v violation) bool {
		if v.notEvaluated {
			c.env.Notice(v.ref, policy.Result{Message: v.message}.Notice())
		}
		return v.notEvaluated || len(v.actions(auditPoint)) == 0
	})
}

func (v violation) inStatus(kind schema.GroupVersionKind, object policy.Object) statusViolation {
	listed := statusViolation{
		Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName(),
		Message: v.message, EnforcementAction: v.actions(auditPoint)[0],
	}
	if v.action == actionScoped {
		listed.EnforcementAction, listed.EnforcementActions = actionScoped, v.actions(auditPoint)
	}
	if len(listed.Message) > maxMessageLength {
		listed.Message = strings.ToValidUTF8(listed.Message[:maxMessageLength-len("...")], "") + "..."
	}
	return listed
}

// writeViolations stores an audit's result in a constraint's status, unless the status has that result already.
func (c *controller) writeViolations(ref policy.Ref, violations []statusViolation) error {
	object, ok := c.env.Get(ref).(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	slices.SortFunc(violations, func(a, b statusViolation) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Message, b.Message))
	})
	next := statusOf(object)
	next.TotalViolations, next.Violations = new(int64(len(violations))), violations[:min(len(violations), maxListedViolations)]
	if reflect.DeepEqual(next, statusOf(object)) {
		return nil
	}
	next.AuditTimestamp = c.env.Now().UTC().Format(time.RFC3339)
	return c.setStatus(object, next)
}
