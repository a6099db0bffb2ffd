package rollout

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
)

var (
	specPath      = field.NewPath("spec")
	strategyPath  = specPath.Child("strategy")
	canaryPath    = strategyPath.Child("canary")
	blueGreenPath = strategyPath.Child("blueGreen")
)

// invalidSpecError is an error that only an edit can repair. It goes in the status, and is not retried.
type invalidSpecError struct{ error }

func asInvalidSpec(err error) (invalidSpecError, bool) { return errors.AsType[invalidSpecError](err) }

// validate reports the first fault of the spec, or of what it refers to. The API server validates the pod
// template, when the ReplicaSet is created.
func (u *update) validate() error {
	faults := u.Spec.faults()
	if len(faults) == 0 {
		faults = u.referenceFaults()
	}
	if len(faults) > 0 {
		return invalidSpecError{faults[0]}
	}
	return nil
}

func missingField(path *field.Path, names string) *field.Error {
	return field.Required(path, fmt.Sprintf("Rollout has missing field '%s'", names))
}

func (s *Spec) faults() field.ErrorList {
	faults := slices.Concat(
		apivalidation.ValidateNonnegativeField(s.replicas(), specPath.Child("replicas")),
		apivalidation.ValidateNonnegativeField(int64(ptr.Deref(s.RevisionHistoryLimit, 0)), specPath.Child("revisionHistoryLimit")))
	if s.Selector == nil {
		faults = append(faults, missingField(specPath.Child("selector"), ".spec.selector"))
	} else if len(s.Selector.MatchLabels)+len(s.Selector.MatchExpressions) == 0 {
		faults = append(faults, field.Invalid(specPath.Child("selector"), s.Selector, "empty selector is invalid for deployment"))
	}
	if deadline := ptr.Deref(s.ProgressDeadlineSeconds, defaultProgressDeadline); deadline <= s.MinReadySeconds {
		faults = append(faults, field.Invalid(specPath.Child("progressDeadlineSeconds"), deadline, "must be greater than minReadySeconds"))
	}
	switch canary, blueGreen := s.Strategy.Canary, s.Strategy.BlueGreen; {
	case canary == nil && blueGreen == nil:
		return append(faults, missingField(strategyPath, ".spec.strategy.canary or .spec.strategy.blueGreen"))
	case canary != nil && blueGreen != nil:
		return append(faults, field.Invalid(strategyPath, field.OmitValueType{}, "Multiple Strategies can not be listed"))
	case canary != nil:
		faults = append(faults, canary.faults()...)
	case blueGreen.ActiveService == "":
		faults = append(faults, missingField(blueGreenPath.Child("activeService"), ".spec.strategy.blueGreen.activeService"))
	}
	if stable, preview := s.services(); stable.name != "" && stable.name == preview.name {
		roles := "stable and canary"
		if s.Strategy.BlueGreen != nil {
			roles = "active and preview"
		}
		faults = append(faults, field.Invalid(preview.path, preview.name,
			"This rollout uses the same service for the "+roles+" services, but two different services are required."))
	}
	return faults
}

func (c *canary) faults() (faults field.ErrorList) {
	refuse := func(wrong bool, path *field.Path, value any, message string) {
		if wrong {
			faults = append(faults, field.Invalid(path, value, message))
		}
	}
	zeros := 0
	for i, limit := range []*intstr.IntOrString{c.MaxSurge, c.MaxUnavailable} {
		if limit != nil {
			percent, err := intstr.GetScaledValueFromIntOrPercent(limit, 100, true)
			refuse(err != nil || percent < 0, canaryPath.Child([]string{"maxSurge", "maxUnavailable"}[i]), limit, "must be an integer or percentage (e.g '5%')")
			if percent == 0 {
				zeros++
			}
		}
	}
	routed := c.TrafficRouting != nil
	refuse(zeros == 2, canaryPath.Child("maxSurge"), c.MaxSurge, "MaxSurge and MaxUnavailable both can not be zero")
	refuse(routed && c.PingPong == nil && (c.CanaryService == "" || c.StableService == ""), canaryPath.Child("stableService"), c.StableService,
		"Canary service and Stable service must to be set to use Traffic Routing")
	refuse(!routed && c.ScaleDownDelaySeconds != nil, canaryPath.Child("scaleDownDelaySeconds"), c.ScaleDownDelaySeconds,
		"Canary scaleDownDelaySeconds can only be used with traffic routing")
	refuse(!routed && c.DynamicStableScale, canaryPath.Child("dynamicStableScale"), true, "Canary dynamicStableScale can only be used with traffic routing")
	for i, step := range c.Steps {
		path, weight := canaryPath.Child("steps").Index(i), ptr.Deref(step.SetWeight, 0)
		refuse(step == canaryStep{}, path, field.OmitValueType{}, "Step must have one of the following set: experiment, setWeight, setCanaryScale, plugin or pause")
		refuse(weight < 0 || weight > c.maxWeight(), path.Child("setWeight"), weight, fmt.Sprintf("SetWeight needs to be between 0 and %d", c.maxWeight()))
		refuse(!routed && step.SetCanaryScale != nil, path.Child("setCanaryScale"), step.SetCanaryScale, "SetCanaryScale requires TrafficRouting to be set")
		if step.Pause != nil && step.Pause.Duration != nil {
			_, err := step.Pause.length()
			refuse(err != nil, path.Child("pause", "duration"), step.Pause.Duration, "Duration needs to be greater than 0")
		}
	}
	return faults
}

func (u *update) referenceFaults() (faults field.ErrorList) {
	stable, preview := u.Spec.services()
	for _, ref := range []serviceRef{stable, preview} {
		if fault := u.serviceFault(ref.name); fault != "" {
			faults = append(faults, field.Invalid(ref.path, ref.name, fault))
		}
	}
	for _, ref := range u.Spec.MissingTemplates(u.env.API.Reader, u.object.GetNamespace()) {
		faults = append(faults, field.Invalid(strategyPath, ref.Name, fmt.Sprintf("%s '%s' not found", ref.Kind, ref.Name)))
	}
	return faults
}

func (u *update) serviceFault(name string) string {
	service := u.service(name)
	switch {
	case name == "":
		return ""
	case service == nil:
		return fmt.Sprintf("service %q not found", name)
	}
	for _, key := range slices.Sorted(maps.Keys(service.Spec.Selector)) {
		if key != hashLabel && service.Spec.Selector[key] != u.Spec.Template.Labels[key] {
			return fmt.Sprintf("Service %q has unmatch label %q in rollout", name, key)
		}
	}
	if other := service.Annotations[managedByAnnotation]; other != "" && !slices.Contains(strings.Split(other, ","), u.object.GetName()) {
		return fmt.Sprintf("Service %q is managed by another Rollout", name)
	}
	return ""
}

func (s *Spec) analyses() (all []*analysis) {
	if b := s.Strategy.BlueGreen; b != nil {
		all = append(all, b.PrePromotionAnalysis, b.PostPromotionAnalysis)
	}
	if c := s.Strategy.Canary; c != nil {
		all = append(all, c.Analysis)
		for _, step := range c.Steps {
			all = append(all, step.Analysis)
		}
	}
	return slices.DeleteFunc(all, func(a *analysis) bool { return a == nil })
}

// Templates lists the analysis templates that the spec names.
func (s *Spec) Templates(namespace string) (all []apiserver.Ref) {
	for _, a := range s.analyses() {
		for _, template := range a.Templates {
			ref := apiserver.RefIn(analysisTemplateKind, namespace, template.TemplateName)
			if template.ClusterScope {
				ref = apiserver.RefIn(clusterAnalysisTemplateKind, "", template.TemplateName)
			}
			all = append(all, ref)
		}
	}
	return all
}

// MissingTemplates lists the analysis templates that the spec names and the cluster lacks. A cluster that does
// not have their CRD is taken to have them all.
func (s *Spec) MissingTemplates(cluster apiserver.Reader, namespace string) []apiserver.Ref {
	return slices.DeleteFunc(s.Templates(namespace), func(ref apiserver.Ref) bool {
		_, served := cluster.Resource(ref.GroupKind().WithVersion(""))
		return !served || cluster.Get(ref) != nil
	})
}
