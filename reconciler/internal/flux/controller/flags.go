package controller

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Flags are the arguments of a controller that change what a pass does. Repositories set them by patching its
// Deployment.
type Flags struct {
	DefaultServiceAccount string
	NoCrossNamespaceRefs  bool
	NoRemoteBases         bool
	RequeueDependency     time.Duration
	Gates                 map[Gate]bool
}

// Gate is a feature gate.
type Gate string

// The feature gates that are modelled.
const (
	AdditiveCELDependencyCheck   Gate = "AdditiveCELDependencyCheck"
	DefaultToRetryOnFailure      Gate = "DefaultToRetryOnFailure"
	DisableChartDigestTracking   Gate = "DisableChartDigestTracking"
	DisableFailFastBehavior      Gate = "DisableFailFastBehavior"
	ObjectLevelWorkloadIdentity  Gate = "ObjectLevelWorkloadIdentity"
	StrictPostBuildSubstitutions Gate = "StrictPostBuildSubstitutions"
	UseHelm3Defaults             Gate = "UseHelm3Defaults"
)

// olderImages has the versions whose defaults differ, each with the argument that restores those.
var olderImages = []struct {
	image    *regexp.Regexp
	argument string
}{
	{regexp.MustCompile(`kustomize-controller:v(0\.\d+|1\.[0-8])\.`), "--feature-gates=StrictPostBuildSubstitutions=false"},
	{regexp.MustCompile(`helm-controller:v(0\.\d+|1\.[0-4])\.`), "--feature-gates=UseHelm3Defaults=true"},
}

// Flags reads a controller's flags from its Deployment. Without one, they have their defaults.
func (e *Env) Flags(component Component) Flags {
	ref := apiserver.Ref{Group: appsv1.GroupName, Kind: "Deployment", Namespace: "flux-system", Name: component.Name}
	var arguments []string
	if deployment, ok := e.Home.Get(ref).(*appsv1.Deployment); ok {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			for _, older := range olderImages {
				if older.image.MatchString(container.Image) {
					arguments = append(arguments, older.argument)
				}
			}
			arguments = append(arguments, container.Args...)
		}
	}
	return parseFlags(arguments)
}

func parseFlags(arguments []string) Flags {
	f := Flags{RequeueDependency: 30 * time.Second, Gates: map[Gate]bool{StrictPostBuildSubstitutions: true}}
	for i, argument := range arguments {
		name, value, hasValue := strings.Cut(argument, "=")
		if !hasValue && i+1 < len(arguments) {
			value = arguments[i+1]
		}
		switch name {
		case "--default-service-account":
			f.DefaultServiceAccount = value
		case "--no-cross-namespace-refs":
			f.NoCrossNamespaceRefs = !hasValue || parseBool(value)
		case "--no-remote-bases":
			f.NoRemoteBases = !hasValue || parseBool(value)
		case "--requeue-dependency":
			if delay, err := time.ParseDuration(value); err == nil {
				f.RequeueDependency = delay
			}
		case "--feature-gates":
			for setting := range strings.SplitSeq(value, ",") {
				gate, enabled, _ := strings.Cut(setting, "=")
				f.Gates[Gate(strings.TrimSpace(gate))] = parseBool(enabled)
			}
		}
	}
	return f
}

func parseBool(text string) bool {
	value, _ := strconv.ParseBool(strings.TrimSpace(text)) // anything else is false
	return value
}
