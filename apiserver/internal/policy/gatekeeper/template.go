package gatekeeper

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/rego"
)

const admissionTarget = "admission.k8s.gatekeeper.sh"

// template is a compiled ConstraintTemplate. If both errors are nil, it has a CRD, and either Rego or CEL.
type template struct {
	ref policy.Ref
	// invalid is why admission refuses the template.
	invalid error
	// codeErr is why its code does not compile. Admission accepts such a template.
	codeErr error

	crd            *api.CRD
	operations     []string
	rego           *rego.Program
	cel            *policy.CEL
	usesAuthorizer bool
	// admissionPolicy is the spec of the ValidatingAdmissionPolicy that the template yields, or nil.
	admissionPolicy *registration.ValidatingAdmissionPolicySpec
}

func templateRef(kind string) policy.Ref {
	return policy.RefIn(api.TemplateKind, "", strings.ToLower(kind))
}

// templateOf returns the template of a kind of constraint, or nil.
func templateOf(cluster policy.Cluster, kind string) *template {
	object := cluster.Get(templateRef(kind))
	if object == nil {
		return nil
	}
	return policy.Compiled(object, compileTemplate)
}

func compileTemplate(object *unstructured.Unstructured) *template {
	t := &template{ref: policy.RefTo(object)}
	var spec api.TemplateSpec
	err := policy.DecodeSpec(object, &spec)
	if err == nil {
		err = checkTemplate(object.GetName(), spec)
	}
	if err == nil {
		t.crd, err = api.ConstraintCRD(spec)
	}
	if err != nil {
		t.invalid = fmt.Errorf("invalid ConstraintTemplate: %w", err)
		return t
	}
	t.operations = spec.Targets[0].Operations
	t.codeErr = t.compileCode(spec.Kind(), spec.Targets[0])
	return t
}

func checkTemplate(name string, spec api.TemplateSpec) error {
	switch {
	case spec.Kind() == "":
		return fmt.Errorf("ConstraintTemplate %q does not specify CRD Kind", name)
	case !strings.EqualFold(name, spec.Kind()):
		return fmt.Errorf("the ConstraintTemplate's name %q is not equal to the lowercase of CRD's Kind: %q", name, strings.ToLower(spec.Kind()))
	case len(spec.Targets) != 1:
		return fmt.Errorf("expected exactly 1 item in targets, got %d", len(spec.Targets))
	case spec.Targets[0].Target != admissionTarget:
		return fmt.Errorf("target %q not recognized, known targets [%s]", spec.Targets[0].Target, admissionTarget)
	}
	return nil
}

// err returns why the template cannot be used, or nil.
func (t *template) err() error { return errors.Join(t.invalid, t.codeErr) }

// readsBeyondRequest reports whether the code may use other objects, the clock or random values.
func (t *template) readsBeyondRequest() bool {
	return t.rego != nil && t.rego.ReadsBeyondInput || t.usesAuthorizer
}

// compileErr returns what is wrong with the template's code, in Rego or in CEL.
func (t *template) compileErr() error {
	if t.cel != nil {
		return errors.Join(t.cel.Errors...)
	}
	return t.codeErr
}

// compileCode compiles the target's CEL or, if it has none, its Rego.
func (t *template) compileCode(kind string, target api.Target) (err error) {
	source := api.RegoSource{Rego: target.Rego, Libs: target.Libs}
	for _, code := range target.Code {
		switch {
		case code.Engine == "K8sNativeValidation":
			return t.compileCEL(kind, code.Source.Raw)
		case code.Engine == "Rego" && target.Rego == "":
			err = json.Unmarshal(code.Source.Raw, &source)
		}
	}
	if err != nil {
		return err
	}
	if source.Rego == "" {
		return errors.New("the template has no code for the engines Rego and K8sNativeValidation")
	}
	t.rego, err = rego.Compile(source.Rego, source.Libs, source.Version)
	return err
}

// celVariables are the variables that every template has. In the expressions, params is the constraint.
var celVariables = []registration.Variable{
	{Name: "anyObject", Expression: "object != null ? object : oldObject"},
	{Name: "params", Expression: "has(params.spec) && has(params.spec.parameters) ? params.spec.parameters : null"},
}

// compileCEL does not fail for an expression that does not compile: Gatekeeper reports that for each object instead.
func (t *template) compileCEL(kind string, text []byte) error {
	var source api.CELSource
	if err := json.Unmarshal(text, &source); err != nil {
		return err
	}
	spec := &registration.ValidatingAdmissionPolicySpec{
		ParamKind:       &registration.ParamKind{APIVersion: api.ConstraintsGroup + "/v1beta1", Kind: kind},
		Variables:       append(celVariables[:len(celVariables):len(celVariables)], source.Variables...),
		MatchConditions: source.MatchConditions, Validations: source.Validations,
		FailurePolicy: new(ptr.Deref(source.FailurePolicy, registration.Fail)),
	}
	t.cel, t.usesAuthorizer = new(policy.CompileCEL(spec)), bytes.Contains(text, []byte("authorizer"))
	if ptr.Deref(source.GenerateVAP, true) && len(t.cel.Errors) == 0 {
		t.admissionPolicy = spec
	}
	return nil
}
