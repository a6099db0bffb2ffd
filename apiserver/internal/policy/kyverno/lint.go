package kyverno

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celpolicy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/rules"
)

// lint is the webhook that refuses an invalid policy or exception.
func lint(r *policy.Request) (warnings []string, denial error) {
	object := &unstructured.Unstructured{Object: r.Object()}
	var err error
	switch kind := r.GetKind().GroupKind(); kind {
	case api.ClusterPolicy, api.Policy:
		warnings, err = policy.CompiledUnstored(object, rules.Compile).Lint(r.Cluster)
		warnings = append(warnings, deprecation(kind.Kind))
	case api.Exception:
		err = policy.CompiledUnstored(object, rules.CompileException).Err
	case api.CELException:
		err = policy.CompiledUnstored(object, celpolicy.CompileException).Err
	default:
		err = policy.CompiledUnstored(object, celpolicy.Compile).Lint()
	}
	if err != nil {
		denial = denied("validate-policy.kyverno.svc", err.Error())
	}
	return warnings, denial
}

func deprecation(kind string) string {
	prefix := ""
	if kind == api.Policy.Kind {
		prefix = "Namespaced"
	}
	return fmt.Sprintf("%s (kyverno.io) is deprecated and will be removed in a future release; migrate to "+
		"%[2]sValidatingPolicy, %[2]sMutatingPolicy, %[2]sGeneratingPolicy or %[2]sImageValidatingPolicy (policies.kyverno.io), "+
		"see https://kyverno.io/docs/guides/migration-to-cel/", kind, prefix)
}
