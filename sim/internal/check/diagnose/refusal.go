package diagnose

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/builtintype"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// SpellingRemedy is the fix for a field that its kind does not have.
const SpellingRemedy = "correct the field's spelling or indentation"

// Refusal explains why the API server refuses a manifest. It goes by the error's status and by the manifest
// itself, never by the message, which it only quotes. The caller must hold the world lock.
func Refusal(client apiserver.Client, o state.Object, err error, message string) state.Problem {
	p := state.Problem{Rule: state.Apply, Object: o.Ref, Place: o.Place, Cause: Tidy(message)}
	if !strings.Contains(p.Cause, o.Ref.Name+`"`) {
		p.Cause = state.ShortName(o.Ref) + " is refused: " + p.Cause
	}
	_, served := client.Resource(o.GroupVersionKind())
	causes, details := fieldCauses(err)
	switch {
	case !served:
		p.Reason, p.Subject, p.Field, p.Remedy = state.KindNotServed, o.GetAPIVersion(), "apiVersion", remedyForKind(o)
		explainVersion(&p, client.Reader, o)
	case apierrors.IsNotFound(err) && details.Kind == "namespaces":
		p.Reason, p.Subject, p.Field = state.NamespaceNotFound, details.Name, "metadata.namespace"
		p.Remedy = "correct the namespace, or create it with the sync option CreateNamespace=true; if it is made elsewhere, list it under assume.namespaces in .gitopsim.yaml"
	case explainPolicyDenial(&p, err):
	case len(causes) > 0:
		explainInvalid(&p, client, o, causes)
	case explainDecoding(&p, client, o):
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		p.Reason, p.Remedy = state.AdmissionDenied, "meet the policy, quota or Pod Security level that the message names, or change it"
	case apierrors.IsInternalError(err):
		p.Reason, p.Remedy = state.ServerError, "if a webhook cannot be called, deploy its Service and pods first, in an earlier wave or app"
	default:
		p.Reason = state.Malformed
	}
	return p
}

// fieldCauses returns the fields that a validation error blames, and the error's details.
func fieldCauses(err error) ([]metav1.StatusCause, metav1.StatusDetails) {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || status.ErrStatus.Details == nil {
		return nil, metav1.StatusDetails{}
	}
	details := *status.ErrStatus.Details
	if !apierrors.IsInvalid(err) {
		return nil, details
	}
	// A patch that cannot be decoded is blamed on a field called "patch".
	return slices.DeleteFunc(slices.Clone(details.Causes), func(c metav1.StatusCause) bool { return c.Field == "" || c.Field == "patch" }), details
}

func explainInvalid(p *state.Problem, client apiserver.Client, o state.Object, causes []metav1.StatusCause) {
	var fields []string
	for _, cause := range causes {
		fields = append(fields, cause.Field+" "+string(cause.Type))
	}
	slices.Sort(fields)
	first := causes[0]
	p.Reason, p.Subject, p.Field, p.Remedy = state.InvalidField, strings.Join(fields, ", "), first.Field, "correct "+first.Field
	switch {
	case first.Type == metav1.CauseTypeTooLong && first.Field == "metadata.annotations":
		p.Remedy = "use the sync option ServerSideApply=true, which keeps no copy of the object in an annotation"
	case first.Field == "spec.strategy.rollingUpdate" && first.Type == metav1.CauseTypeForbidden:
		p.Remedy = "take rollingUpdate out; if it is only a default that ServerSideApply leaves in place, sync once with Replace=true"
	case client.Get(o.Ref) == nil || !couldBeCreated(client, o):
	case o.Ref.Kind == "PersistentVolumeClaim":
		p.Reason, p.Remedy = state.ImmutableField, "a claim can grow, but cannot otherwise change: undo the edit, or move the data to a new claim"
	default:
		p.Reason, p.Remedy = state.ImmutableField, "undo the edit, give the object a new name, or have it recreated with the sync option Force=true,Replace=true"
	}
}

// couldBeCreated reports whether a manifest is valid in itself, so that only the update to it is refused.
func couldBeCreated(client apiserver.Client, o state.Object) bool {
	client.DryRun = true
	_, err := client.Create(o.Placed())
	return err == nil || apierrors.IsAlreadyExists(err)
}

// explainDecoding looks for a value of the wrong type or a field that the kind lacks, and reports whether it
// found one. The refusal of a patch names neither.
func explainDecoding(p *state.Problem, client apiserver.Client, o state.Object) bool {
	err := decodeAsBuiltin(o.Unstructured)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		p.Reason, p.Subject, p.Field = state.WrongType, wrong.Field, wrong.Field
		p.Remedy = "give the field the type that it needs; a number or true that is meant as text needs quotes"
		if !strings.Contains(p.Cause, wrong.Field) {
			p.Cause += ", at " + wrong.Field
		}
		return true
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		p.Reason, p.Subject, p.Field = state.WrongType, "data", "data"
		p.Remedy = "encode the value in base64, or put it under stringData; if a plugin decrypts it or fills it in, name the plugin under source.plugin"
		return true
	}
	unknown := client.UnknownFields(o.Unstructured)
	if len(unknown) == 0 || !slices.ContainsFunc(unknown, func(path string) bool { return strings.Contains(p.Cause, LastKey(path)) }) {
		return false
	}
	p.Reason, p.Subject, p.Field, p.Remedy = state.UndeclaredField, strings.Join(unknown, ", "), unknown[0], SpellingRemedy
	return true
}

func decodeAsBuiltin(manifest *unstructured.Unstructured) error {
	typed, isBuiltin := builtintype.New(manifest.GroupVersionKind())
	if !isBuiltin {
		return nil // a custom resource has no Go type
	}
	data, err := manifest.MarshalJSON()
	return cmp.Or(err, json.Unmarshal(data, typed))
}

func remedyForKind(o state.Object) string {
	if o.Ref.Group == apiserver.ConstraintsGroup {
		return "apply its ConstraintTemplate first: with Argo CD, give the constraint a later wave and the sync option SkipDryRunOnMissingResource=true; with Flux, move it to a Kustomization that depends on the template's"
	}
	if o.Ref.Group == "kustomize.config.k8s.io" {
		return "take the directory block out of the source: with it, a kustomization is read as a plain manifest"
	}
	return "correct the apiVersion and kind; if the cluster has such a CRD, list it under assume.crds in .gitopsim.yaml"
}

// LastKey returns the last key of a field's path: "port" for spec.ports[0].port.
func LastKey(path string) string {
	key, _, _ := strings.Cut(path[strings.LastIndex(path, ".")+1:], "[")
	return key
}

var (
	// kubectlPreamble is what kubectl puts before a message, which says nothing to whoever wrote the manifest.
	kubectlPreamble = regexp.MustCompile(`resource mapping not found for name: .*? from "[^"]*": |error when (patching|creating|replacing) "[^"]*": |error when retrieving current configuration of:(?s:.*?)from server for: "[^"]*": `)
	// echoedObject is where a message repeats a whole object, which may be a Secret.
	echoedObject = regexp.MustCompile(`(?s)error when applying patch:.*?\nfor: "[^"]*": | in '\{.*\}'|\b(Invalid value: )(?:".{200,}"|\{.{200,}\})`)
)

// Tidy makes one line of a message, for people to read. Nothing is decided from the result. The report shortens
// the line later, once it has hidden the values of Secrets.
func Tidy(message string) string {
	message = kubectlPreamble.ReplaceAllString(echoedObject.ReplaceAllString(message, "$1"), "")
	return strings.Join(strings.Fields(secrets.HideQuotedInput(message)), " ")
}
