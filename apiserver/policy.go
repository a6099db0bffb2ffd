package apiserver

import (
	"errors"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/gitopsim/gitopsim/apiserver/internal/access"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper"
	gatekeeperapi "github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno"
	kyvernoapi "github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
)

// policyEngines lists the policy engines that run in process, in the order of their webhook configurations' names.
var policyEngines = []policy.Engine{gatekeeper.Engine(), kyverno.Engine()}

// GatekeeperNamespace is the namespace of a default installation of Gatekeeper.
const GatekeeperNamespace = gatekeeper.Namespace

// GatekeeperCRDs returns the CRDs that turn Gatekeeper on. The values are shared.
func GatekeeperCRDs() []*apiextensionsv1.CustomResourceDefinition { return gatekeeperapi.CRDs() }

// KyvernoCRDs returns the CRDs that turn Kyverno on. The values are shared.
func KyvernoCRDs() []*apiextensionsv1.CustomResourceDefinition { return kyvernoapi.CRDs() }

// ConstraintTemplateKind is the kind of Gatekeeper's templates. Each makes a CRD in ConstraintsGroup.
var ConstraintTemplateKind = gatekeeperapi.TemplateKind

// ConstraintsGroup is the API group of Gatekeeper's constraints.
const ConstraintsGroup = gatekeeperapi.ConstraintsGroup

// OpenConstraintCRD returns a CRD for constraints whose template is not known. It accepts any parameters.
func OpenConstraintCRD(kind string) *apiextensionsv1.CustomResourceDefinition {
	return gatekeeperapi.OpenConstraintCRD(kind)
}

// PolicyResult is what one rule of a policy engine found in one write. See [Client.OnPolicyResult].
type PolicyResult = policy.Result

// PolicyOutcome says what a rule did about a write.
type PolicyOutcome = policy.Outcome

// The outcomes of a rule that a write does not pass.
const (
	PolicyDeny         = policy.Deny
	PolicyWarn         = policy.Warn
	PolicyAudit        = policy.Audit
	PolicyNotEvaluated = policy.NotEvaluated
	PolicyInvalid      = policy.Invalid
)

// PolicyDenials returns the rules for which a policy engine denied a write, or nil if the error is another.
func PolicyDenials(err error) []PolicyResult {
	denial, _ := errors.AsType[policy.DenialError](err)
	return denial.Results
}

// WaivePolicies sets whether the policy engines let in the writes that their rules deny, as if those had come before
// the rules. The setting is not stored. The caller must hold the world lock.
func (s *Server) WaivePolicies(waived bool) {
	for _, runner := range s.policies {
		runner.Waived = waived
	}
}

// HasPolicyEngine reports whether any policy engine is on. The caller must hold the world lock.
func (s *Server) HasPolicyEngine() bool {
	for _, runner := range s.policies {
		if runner.IsOn() {
			return true
		}
	}
	return false
}

func (s *Server) newPolicyRunners() []*policy.Runner {
	var runners []*policy.Runner
	for _, engine := range s.config.policyEngines {
		runners = append(runners, policy.NewRunner(engine, policyCluster{s}, s.config.Store.RestoreCount))
	}
	return runners
}

// policyCluster adapts a Server to [policy.Cluster].
type policyCluster struct{ server *Server }

func (c policyCluster) Get(ref policy.Ref) Object { return c.server.Get(ref) }

func (c policyCluster) List(kind schema.GroupKind, namespace string) []Object {
	return c.server.List(kind, namespace)
}

func (c policyCluster) Content(object Object, apiVersion string) (map[string]any, error) {
	served, err := c.server.Unstructured(object, apiVersion)
	if err != nil {
		return nil, err
	}
	return served.Object, nil
}

func (c policyCluster) Resource(kind schema.GroupVersionKind) (policy.Resource, bool) {
	resource, served := c.server.Resource(kind)
	return policy.Resource(resource), served
}

func (c policyCluster) Resources() []policy.Resource {
	var resources []policy.Resource
	for _, resource := range c.server.Resources() {
		resources = append(resources, policy.Resource(resource))
	}
	return resources
}

func (c policyCluster) TypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter {
	return admissionHost{storedObjects{c.server.Reader}, c.server}.TypeConverter(kind)
}

func (c policyCluster) Authorizer() authorizer.UnconditionalAuthorizer {
	return access.NewAuthorizer(storedObjects{c.server.Reader})
}

func (c policyCluster) Now() time.Time { return c.server.config.Host.Now() }

func (c policyCluster) Rand(purpose, subject string) uint64 {
	return c.server.config.Host.Rand(purpose, c.server.cluster+"/"+subject)
}

func (c policyCluster) Notice(about policy.Ref, text string) { c.server.notice(about, text) }

// ControllerHost gives a controller its timers and Events.
type ControllerHost interface {
	Enqueue(Ref)
	EnqueueAfter(Ref, time.Duration)
	EnqueuePeriodic(Ref, time.Duration)
	Event(about Object, eventType, reason, message string)
}

// PolicyController is the controller of a policy engine. It is idle while its engine is off. The server has no timers,
// so its owner must call Start, and then Observe for each change and Reconcile for each timer.
type PolicyController struct {
	server     *Server
	runner     *policy.Runner
	controller policy.Controller
}

// PolicyControllers returns a new controller for each policy engine.
func (s *Server) PolicyControllers() []*PolicyController {
	var controllers []*PolicyController
	for _, runner := range s.policies {
		controllers = append(controllers, &PolicyController{server: s, runner: runner})
	}
	return controllers
}

// Name returns the name under which the controller acts.
func (c *PolicyController) Name() string { return c.runner.Controller.Name }

// Start gives the controller its host. It reads and writes nothing.
func (c *PolicyController) Start(host ControllerHost) {
	spec := c.runner.Controller
	client := c.server.Client(spec.FieldManager)
	client.Actor, client.User = spec.Name, spec.User
	c.controller = spec.New(policyEnv{policyCluster: policyCluster{c.server}, client: client, host: host, runner: c.runner})
}

// Observe tells the controller of a change.
func (c *PolicyController) Observe(change Change) {
	if c.runner.IsOn() {
		c.controller.Observe(policy.Change{Ref: change.Ref, Old: change.Old, New: change.New, Actor: change.Actor, Subresource: change.Subresource})
	}
}

// Reconcile runs one of the controller's timers.
func (c *PolicyController) Reconcile(ref Ref) error {
	if !c.runner.IsOn() {
		return nil
	}
	return c.controller.Reconcile(ref)
}

// policyEnv implements [policy.Env].
type policyEnv struct {
	policyCluster
	client Client
	host   ControllerHost
	runner *policy.Runner
}

func (e policyEnv) Policies() policy.Policies { return e.runner.Policies() }

func (e policyEnv) Create(object Object) (Object, error)       { return e.client.Create(object) }
func (e policyEnv) Update(object Object) (Object, error)       { return e.client.Update(object) }
func (e policyEnv) UpdateStatus(object Object) (Object, error) { return e.client.UpdateStatus(object) }

func (e policyEnv) Delete(ref policy.Ref, options metav1.DeleteOptions) error {
	return e.client.Delete(ref, options)
}

func (e policyEnv) Enqueue(ref policy.Ref) { e.host.Enqueue(ref) }

func (e policyEnv) EnqueueAfter(ref policy.Ref, after time.Duration) {
	e.host.EnqueueAfter(ref, after)
}

func (e policyEnv) EnqueuePeriodic(ref policy.Ref, after time.Duration) {
	e.host.EnqueuePeriodic(ref, after)
}

func (e policyEnv) Event(about Object, eventType, reason, message string) {
	e.host.Event(about, eventType, reason, message)
}
