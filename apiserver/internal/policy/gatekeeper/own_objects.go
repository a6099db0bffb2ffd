package gatekeeper

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/mutation"
)

const (
	configName  = "config"
	ignoreLabel = "admission.gatekeeper.sh/ignore"
)

// checkOwnObject validates a write of one of Gatekeeper's own kinds. It allows any other write.
func checkOwnObject(r *policy.Request) policy.Response {
	kind := r.GetKind().GroupKind()
	if !isOwnKind(kind) || !isWrite(r) {
		return policy.Response{}
	}
	// Gatekeeper answers 422 for most mistakes, and 500 for the others.
	var invalid, internal error
	object := &unstructured.Unstructured{Object: r.Object()}
	switch {
	case len(r.GetName()) > api.MaxNameLength && kind.Group != "status"+api.GroupSuffix:
		internal = fmt.Errorf("resource cannot have metadata.name larger than %d char; length: %d", api.MaxNameLength, len(r.GetName()))
	case kind == api.TemplateKind:
		t := policy.CompiledUnstored(object, compileTemplate)
		if err := t.compileErr(); err != nil {
			return policy.Response{Results: []policy.Result{{Policy: t.ref, Outcome: policy.Invalid, Message: err.Error(), Field: "spec.targets[0]"}}}
		}
		invalid = t.invalid
	case kind.Group == api.ConstraintsGroup:
		c := policy.CompiledUnstored(object, compileConstraint)
		invalid, internal = c.invalid, c.invalidAction
	case kind.Group == api.MutationsGroup:
		invalid = policy.CompiledUnstored(object, mutation.Compile).Err
	case kind == api.ExpansionKind:
		invalid = compileExpansion(object).err
	case kind == api.ConfigKind && r.GetName() != configName:
		invalid = errors.New("config resource must have name 'config'")
	}
	switch {
	case invalid != nil:
		return policy.Response{Denial: policy.Denied(validationWebhook, http.StatusUnprocessableEntity, "", invalid.Error())}
	case internal != nil:
		return policy.Response{Denial: policy.Denied(validationWebhook, http.StatusInternalServerError, "", internal.Error())}
	}
	return policy.Response{}
}

// checkIgnoreLabel refuses a Namespace that exempts itself from Gatekeeper without being allowed to.
func checkIgnoreLabel(r *policy.Request) error {
	if r.GetKind().GroupKind() != policy.NamespaceKind || !isWrite(r) {
		return nil
	}
	if _, labelled := r.Metadata().GetLabels()[ignoreLabel]; !labelled || mayBeIgnored(r.Cluster, r.GetName()) {
		return nil
	}
	if matches, configured := r.MatchesWebhook(ignoreLabelWebhook); configured && !matches {
		return nil
	}
	return policy.Denied(ignoreLabelWebhook, http.StatusForbidden, metav1.StatusReasonForbidden, "Only exempt namespace can have the "+ignoreLabel+" label")
}

// exemptFlags gives the wildcard that each of Gatekeeper's flags makes of its value.
var exemptFlags = map[string]string{"--exempt-namespace": "%s", "--exempt-namespace-prefix": "%s*", "--exempt-namespace-suffix": "*%s"}

// mayBeIgnored reports whether a namespace is Gatekeeper's own, or one that the flags of its Deployments exempt.
func mayBeIgnored(cluster policy.Cluster, namespace string) bool {
	for _, object := range cluster.List(schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}, "") {
		if object.GetLabels()["gatekeeper.sh/system"] != "yes" {
			continue
		}
		for _, container := range object.(*appsv1.Deployment).Spec.Template.Spec.Containers {
			for _, argument := range container.Args {
				flag, value, _ := strings.Cut(argument, "=")
				if format, ok := exemptFlags[flag]; ok && api.Wildcard(fmt.Sprintf(format, value)).Matches(namespace) {
					return true
				}
			}
		}
	}
	return namespace == Namespace
}
