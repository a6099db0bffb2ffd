package celexpr

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"github.com/kyverno/sdk/extensions/cel/libs/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/lazy"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/content"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/lookup"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// costPerUnit converts CEL's cost to the units of a budget, so that a rule gets what Kubernetes gives a policy.
const costPerUnit = 5

// Input is what expressions are evaluated over.
type Input struct {
	Request *policy.Request
	// Object is the request's object, after the mutations so far.
	Object map[string]any
	Params map[string]any
	// AllowedImages and AllowedValues come from PolicyExceptions.
	AllowedImages, AllowedValues []string
	Budget                       *budget.Budget
	Reads                        *reuse.Reads
}

// Evaluation evaluates programs of one compiler for one request. Each variable is computed once, on first use.
type Evaluation struct {
	Input
	compiler  *Compiler
	variables *lazy.MapValue
	namespace map[string]any
}

// Start begins an evaluation.
func (c *Compiler) Start(input Input) *Evaluation { return &Evaluation{Input: input, compiler: c} }

// Value evaluates a program.
func (e *Evaluation) Value(p *Program) (ref.Val, error) {
	e.compiler.reads.List(e.Reads, p.Source)
	return e.evaluate(p)
}

func (e *Evaluation) evaluate(p *Program) (ref.Val, error) {
	if p.err != nil {
		return nil, fmt.Errorf("compilation failed: %w", p.err)
	}
	value, details, err := p.program.Eval(activation{e})
	if errors.As(err, &interpreter.EvalCancelledError{}) {
		e.Budget.Exhaust()
	}
	if cost := details.ActualCost(); cost != nil {
		e.Budget.Spend(int(*cost / costPerUnit))
	}
	return value, err
}

// Bool evaluates a program whose result must be a boolean.
func (e *Evaluation) Bool(p *Program) (bool, error) { return typed[bool](e, p) }

// Text evaluates a program whose result must be a string.
func (e *Evaluation) Text(p *Program) (string, error) { return typed[string](e, p) }

func typed[T any](e *Evaluation, p *Program) (result T, err error) {
	value, err := e.Value(p)
	if err != nil {
		return result, err
	}
	result, ok := value.Value().(T)
	if !ok {
		err = fmt.Errorf("the result is of type %s, and must be a %T", value.Type().TypeName(), result)
	}
	return result, err
}

// Matches evaluates match conditions. One that is false outweighs the errors of the others.
func (e *Evaluation) Matches(conditions []*Program) (matches bool, failure error) {
	for _, condition := range conditions {
		holds, err := e.Bool(condition)
		if err == nil && !holds {
			return false, nil
		}
		failure = cmp.Or(failure, err)
	}
	return failure == nil, failure
}

// activation gives CEL the values of names.
type activation struct{ *Evaluation }

func (activation) Parent() interpreter.Activation { return nil }

func (a activation) ResolveName(name string) (any, bool) {
	r := a.Request
	switch name {
	case "object":
		return orNull(a.Object), true
	case "oldObject":
		return orNull(r.OldObject()), true
	case "params":
		return orNull(a.Params), true
	case "request":
		return r.Review(), true
	case "namespaceObject":
		return orNull(a.namespaceObject()), true
	case "variables":
		return a.lazyVariables(), true
	case "exceptions":
		return map[string][]string{"allowedImages": a.AllowedImages, "allowedValues": a.AllowedValues}, true
	}
	value, found := a.resolveOutside(name)
	if found {
		a.Reads.MarkNotReusable()
	}
	return value, found
}

// resolveOutside resolves the names that stand for something other than the request and the policy.
func (a activation) resolveOutside(name string) (any, bool) {
	switch r := a.Request; name {
	case "authorizer":
		return library.NewAuthorizerVal(r.GetUserInfo(), r.Cluster.Authorizer()), true
	case "authorizer.requestResource":
		return library.NewResourceAuthorizerVal(r.GetUserInfo(), r.Cluster.Authorizer(), r), true
	case "resource":
		return resource.Context{ContextInterface: resources{lookup.Reader{Cluster: r.Cluster, Budget: a.Budget}}}, true
	case nowVariable:
		return types.Timestamp{Time: r.Cluster.Now().UTC()}, true
	}
	if reason, ok := unavailable[name]; ok {
		a.Budget.Stop(reason) // CEL recovers from the panic, but the budget stays stopped
	}
	return nil, false
}

func orNull(object map[string]any) any {
	if object == nil {
		return types.NullValue
	}
	return object
}

func (e *Evaluation) namespaceObject() map[string]any {
	if namespace := e.Request.Namespace(); e.namespace == nil && namespace != nil {
		e.namespace = content.Of(namespace).JSON().(map[string]any)
	}
	return e.namespace
}

func (e *Evaluation) lazyVariables() *lazy.MapValue {
	if e.variables == nil {
		e.variables = lazy.NewMapValue(variablesType)
		for name, program := range e.compiler.variables {
			e.variables.Append(name, func(*lazy.MapValue) ref.Val {
				value, err := e.evaluate(program)
				if err != nil {
					return types.WrapErr(err)
				}
				return value
			})
		}
	}
	return e.variables
}

// resources backs Kyverno's library resource.
type resources struct{ reader lookup.Reader }

func (r resources) ListResources(apiVersion, resource, namespace string, selector map[string]string) (*unstructured.UnstructuredList, error) {
	found, err := r.reader.Read(lookup.Query{APIVersion: apiVersion, Resource: resource, Namespace: namespace, Selector: labels.SelectorFromSet(selector)})
	if err != nil {
		return nil, err
	}
	return (&unstructured.Unstructured{Object: found}).ToList()
}

func (r resources) GetResource(apiVersion, resource, namespace, name string) (*unstructured.Unstructured, error) {
	if name == "" {
		return nil, errors.New("name is required")
	}
	found, err := r.reader.Read(lookup.Query{APIVersion: apiVersion, Resource: resource, Namespace: namespace, Name: name})
	return &unstructured.Unstructured{Object: found}, err
}

func (r resources) PostResource(apiVersion, resource, namespace string, body map[string]any) (*unstructured.Unstructured, error) {
	found, err := r.reader.Post(lookup.Query{APIVersion: apiVersion, Resource: resource, Namespace: namespace}, body)
	return &unstructured.Unstructured{Object: found}, err
}

func (r resources) ToGVR(apiVersion, kind string) (*schema.GroupVersionResource, error) {
	resource, served := r.reader.Cluster.Resource(schema.FromAPIVersionAndKind(apiVersion, kind))
	if !served {
		return nil, fmt.Errorf("no matches for kind %q in version %q", kind, apiVersion)
	}
	return new(resource.Kind.GroupVersion().WithResource(resource.Plural)), nil
}
