// Package celexpr compiles and evaluates the CEL of Kyverno's policies. The results do not depend on map order or on
// the wall clock, and an expression that needs the outside stops its rule.
package celexpr

import (
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/kyverno/sdk/extensions/cel/libs/hash"
	"github.com/kyverno/sdk/extensions/cel/libs/image"
	"github.com/kyverno/sdk/extensions/cel/libs/json"
	"github.com/kyverno/sdk/extensions/cel/libs/math"
	"github.com/kyverno/sdk/extensions/cel/libs/resource"
	"github.com/kyverno/sdk/extensions/cel/libs/transform"
	"github.com/kyverno/sdk/extensions/cel/libs/user"
	"github.com/kyverno/sdk/extensions/cel/libs/x509"
	"github.com/kyverno/sdk/extensions/cel/libs/yaml"
	"k8s.io/apimachinery/pkg/util/version"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/apiserver/pkg/cel/mutation"

	"github.com/gitopsim/gitopsim/apiserver/internal/celguard"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
)

// Dialect says which variables and functions an expression may use.
type Dialect int

const (
	// Kubernetes is the CEL of a ValidatingAdmissionPolicy, which the rules of a ClusterPolicy use.
	Kubernetes Dialect = iota
	// Kyverno is the CEL of the policies in the group policies.kyverno.io, which adds Kyverno's libraries.
	Kyverno
)

var kubernetesEnv = sync.OnceValue(func() *cel.Env {
	request, namespace := admissioncel.BuildRequestType(), admissioncel.BuildNamespaceType()
	for _, name := range []string{"object", "oldObject"} { // Kyverno's request has these too
		request.Fields[name] = apiservercel.NewDeclField(name, apiservercel.DynType, false, nil, nil)
	}
	set := must(celguard.Environment().Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		DeclTypes:         []*apiservercel.DeclType{request, namespace},
		EnvOptions: []cel.EnvOption{
			cel.Variable("object", cel.DynType),
			cel.Variable("oldObject", cel.DynType),
			cel.Variable("params", cel.DynType),
			cel.Variable("request", request.CelType()),
			cel.Variable("namespaceObject", namespace.CelType()),
			cel.Variable("authorizer", library.AuthorizerType),
			cel.Variable("authorizer.requestResource", library.ResourceCheckType),
			cel.Variable("variables", variablesType),
		},
	}))
	env := set.StoredExpressionsEnv()
	noVariables := cel.CustomTypeProvider(variableTypes{Provider: env.CELTypeProvider()})
	return must(env.Extend(append(lenientOrValue(), noVariables)...))
})

var kyvernoEnv = sync.OnceValue(func() *cel.Env {
	options := []cel.EnvOption{
		cel.Variable("exceptions", cel.MapType(cel.StringType, cel.ListType(cel.StringType))),
		cel.Variable(nowVariable, cel.TimestampType),
		ext.Bindings(), ext.Encoders(), ext.Math(), ext.Protos(), ext.Regex(), library.JSONPatch(),
		hash.Lib(hash.Latest()), image.Lib(image.Latest()), math.Lib(math.Latest()), transform.Lib(transform.Latest()),
		user.Lib(user.Latest()), x509.Lib(x509.Latest()), json.Lib(&json.JsonImpl{}, json.Latest()), yaml.Lib(&yaml.YamlImpl{}, yaml.Latest()),
	}
	for name := range unavailable {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	// Kyverno's libraries finish the environment that they are added to, so the types of mutations are added apart.
	return must(must(kubernetesEnv().Extend(append(options, timeFunctions()...)...)).Extend(common.ResolverEnvOption(&mutation.DynamicTypeResolver{})))
})

var clusterScopedEnv = sync.OnceValue(func() *cel.Env { return withResources("") })

// withResources adds the library that reads the API. Its functions differ for a namespaced policy.
func withResources(namespace string) *cel.Env {
	return must(kyvernoEnv().Extend(resource.Lib(resource.Context{}, namespace, resource.Latest())))
}

func environmentOf(dialect Dialect, namespace string) *cel.Env {
	switch {
	case dialect == Kubernetes:
		return kubernetesEnv()
	case namespace == "":
		return clusterScopedEnv()
	}
	return withResources(namespace)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err) // no user input is involved, so this is a programming error
	}
	return value
}

func timeFunctions() []cel.EnvOption {
	timeOf := func(value ref.Val) time.Time { return value.(types.Timestamp).Time }
	return []cel.EnvOption{
		cel.Function("time.toCron", cel.Overload("time_to_cron", []*cel.Type{cel.TimestampType}, cel.StringType,
			cel.UnaryBinding(func(t ref.Val) ref.Val { return types.String(jmespath.Cron(timeOf(t))) }))),
		cel.Function("time.truncate", cel.Overload("time_truncate", []*cel.Type{cel.TimestampType, cel.DurationType}, cel.TimestampType,
			cel.BinaryBinding(func(t, unit ref.Val) ref.Val {
				return types.Timestamp{Time: timeOf(t).Truncate(unit.(types.Duration).Duration)}
			}))),
	}
}

// lenientOrValue lets orValue be called on a value that is not optional, as Kyverno does. The result is that value.
func lenientOrValue() []cel.EnvOption {
	const name = "@orValue"
	expand := func(factory cel.MacroExprFactory, target ast.Expr, arguments []ast.Expr) (ast.Expr, *cel.Error) {
		return factory.NewCall(name, target, arguments[0]), nil
	}
	orValue := func(value, fallback ref.Val) ref.Val {
		optional, isOptional := value.(*types.Optional)
		switch {
		case !isOptional:
			return value
		case optional.HasValue():
			return optional.GetValue()
		}
		return fallback
	}
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro("orValue", 1, expand)),
		cel.Function(name, cel.Overload("lenient_or_value", []*cel.Type{cel.DynType, cel.DynType}, cel.DynType, cel.BinaryBinding(orValue))),
	}
}
