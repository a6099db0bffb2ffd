package admit

import (
	"cmp"
	"context"
	_ "embed" // for standin.yaml
	"errors"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/request"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"
)

//go:embed standin.yaml
var standInCRD []byte

// StandInCRD returns the CustomResourceDefinition of WebhookStandIn.
func StandInCRD() (*unstructured.Unstructured, error) {
	crd := &unstructured.Unstructured{}
	return crd, yaml.Unmarshal(standInCRD, crd)
}

// standInSpec is the spec of a WebhookStandIn. A stand-in responds in place of a webhook whose code cannot
// run in the simulator.
type standInSpec struct {
	Webhook string `json:"webhook"`
	Code    int32  `json:"code"`
	Deny    []struct {
		Match             string `json:"match"`
		Message           string `json:"message"`
		MessageExpression string `json:"messageExpression"`
	} `json:"deny"`
}

// standIn is a compiled WebhookStandIn.
type standIn struct {
	name  string
	spec  standInSpec
	rules []denyRule
	errs  field.ErrorList
}

type denyRule struct {
	match             cel.ConditionEvaluator
	message           string
	messageExpression cel.ConditionEvaluator // nil if the message is fixed
}

func standInsFor(objects Objects, webhook string) []*standIn {
	var found []*standIn
	for _, object := range list[unstructured.Unstructured](objects, standInKind, "") {
		if s := compileCached(object, compileStandIn); s.spec.Webhook == webhook {
			found = append(found, s)
		}
	}
	return found
}

func compileStandIn(object *unstructured.Unstructured) *standIn {
	s := &standIn{name: object.GetName()}
	spec, _ := object.Object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &s.spec); err != nil {
		s.errs = append(s.errs, field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error()))
	}
	scope := newCELScope(false, nil)
	compile := func(path *field.Path, expression cel.ExpressionAccessor) cel.ConditionEvaluator {
		program := scope.conditions(expression)
		for _, err := range program.CompilationErrors() {
			s.errs = append(s.errs, field.Invalid(path, expression.GetExpression(), err.Error()))
		}
		return program
	}
	for i, rule := range s.spec.Deny {
		path := field.NewPath("spec", "deny").Index(i)
		d := denyRule{message: rule.Message, match: compile(path.Child("match"), &validating.ValidationCondition{Expression: rule.Match})}
		if rule.MessageExpression != "" {
			d.messageExpression = compile(path.Child("messageExpression"), &validating.MessageExpressionCondition{MessageExpression: rule.MessageExpression})
		}
		s.rules = append(s.rules, d)
	}
	return s
}

// evaluateStandIns denies the request if any rule matches. The message has one line for each matching rule.
func (w webhooks) evaluateStandIns(ctx context.Context, r *webhookReview, standIns []*standIn) (*request.AdmissionResponse, error) {
	evaluate := w.evaluator(ctx, r)
	var messages []string
	var code int32
	for _, s := range standIns {
		for i, d := range s.rules {
			message, denied, err := d.evaluate(evaluate)
			if err != nil {
				err = fmt.Errorf("spec.deny[%d] of WebhookStandIn %s: %w", i, s.name, err)
				w.notice(r.hook, "failed at "+err.Error())
				return nil, err
			}
			if denied {
				messages, code = append(messages, message), cmp.Or(code, s.spec.Code, http.StatusForbidden)
			}
		}
	}
	status := &metav1.Status{Message: strings.Join(messages, "\n"), Code: code}
	if code == http.StatusForbidden {
		status.Reason = metav1.StatusReasonForbidden
	}
	return &request.AdmissionResponse{Allowed: len(messages) == 0, Result: status}, nil
}

// evaluator returns a function that evaluates a single-expression CEL program against a review.
func (w webhooks) evaluator(ctx context.Context, r *webhookReview) func(cel.ConditionEvaluator) (any, error) {
	asked := cel.CreateAdmissionRequest(r.attributes.Attributes, metav1.GroupVersionResource(r.invocation.Resource), metav1.GroupVersionKind(r.invocation.Kind))
	namespace := cel.CreateNamespaceObject(get[corev1.Namespace](w.Cluster, namespaceKind, "", r.attributes.GetNamespace()))
	return func(program cel.ConditionEvaluator) (any, error) {
		results, _, err := program.ForInput(ctx, r.attributes, asked, cel.OptionalVariableBindings{Authorizer: w.Authorizer}, namespace, celconfig.RuntimeCELCostBudget)
		if err != nil {
			return nil, err
		}
		if results[0].Error != nil {
			return nil, results[0].Error
		}
		return results[0].EvalResult.Value(), nil
	}
}

func (d denyRule) evaluate(evaluate func(cel.ConditionEvaluator) (any, error)) (message string, denied bool, err error) {
	matched, err := evaluate(d.match)
	if err != nil || matched != true {
		return "", false, err
	}
	if d.messageExpression == nil {
		return d.message, true, nil
	}
	value, err := evaluate(d.messageExpression)
	if err != nil {
		return "", false, err
	}
	message, ok := value.(string)
	if !ok {
		return "", false, errors.New("messageExpression gave no string")
	}
	return message, true, nil
}

// standInCheck refuses a WebhookStandIn whose CEL expressions do not compile. The CRD's schema cannot check
// that.
type standInCheck struct{ *admission.Handler }

func newStandInCheck() standInCheck {
	return standInCheck{admission.NewHandler(admission.Create, admission.Update)}
}

func (standInCheck) Validate(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	object, custom := a.GetObject().(*unstructured.Unstructured)
	if !custom || a.GetKind().GroupKind() != standInKind {
		return nil
	}
	if errs := compileStandIn(object).errs; len(errs) > 0 {
		return apierrors.NewInvalid(standInKind, a.GetName(), errs)
	}
	return nil
}
