package kustomization

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

// flags are the arguments of kustomize-controller that change what a pass does. Repositories set them by patching its
// Deployment.
type flags struct {
	defaultServiceAccount string
	noCrossNamespaceRefs  bool
	requeueDependency     time.Duration
	gates                 map[string]bool
}

// The feature gates.
const (
	strictSubstitutions = "StrictPostBuildSubstitutions"
	noFailFast          = "DisableFailFastBehavior"
	additiveReadyExpr   = "AdditiveCELDependencyCheck"
	objectLevelIdentity = "ObjectLevelWorkloadIdentity"
)

// beforeStrictDefault matches the images of kustomize-controller before 1.9, in which an unset variable is no error.
var beforeStrictDefault = regexp.MustCompile(`kustomize-controller:v(0\.\d+|1\.[0-8])\.`)

func (c *Controller) flags() flags {
	ref := apiserver.Ref{Group: appsv1.GroupName, Kind: "Deployment", Namespace: "flux-system", Name: controller.KustomizeController.Name}
	var arguments []string
	if deployment, ok := c.env.Home.Get(ref).(*appsv1.Deployment); ok {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			if beforeStrictDefault.MatchString(container.Image) {
				arguments = append(arguments, "--feature-gates="+strictSubstitutions+"=false")
			}
			arguments = append(arguments, container.Args...)
		}
	}
	return parseFlags(arguments)
}

func parseFlags(arguments []string) flags {
	f := flags{requeueDependency: 30 * time.Second, gates: map[string]bool{strictSubstitutions: true}}
	for i, argument := range arguments {
		name, value, hasValue := strings.Cut(argument, "=")
		if !hasValue && i+1 < len(arguments) {
			value = arguments[i+1]
		}
		switch name {
		case "--default-service-account":
			f.defaultServiceAccount = value
		case "--no-cross-namespace-refs":
			f.noCrossNamespaceRefs = !hasValue || isTrue(value)
		case "--requeue-dependency":
			if delay, err := time.ParseDuration(value); err == nil {
				f.requeueDependency = delay
			}
		case "--feature-gates":
			for setting := range strings.SplitSeq(value, ",") {
				gate, enabled, _ := strings.Cut(setting, "=")
				f.gates[strings.TrimSpace(gate)] = isTrue(enabled)
			}
		}
	}
	return f
}

func isTrue(text string) bool {
	value, _ := strconv.ParseBool(strings.TrimSpace(text)) // anything else is false
	return value
}
