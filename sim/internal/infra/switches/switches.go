// Package switches reads the cluster-wide settings in the ConfigMap kube-system/gitopsim.
package switches

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// The ConfigMap that holds the switches. It need not exist.
const (
	Namespace = "kube-system"
	Name      = "gitopsim"
)

// Switch is a key of the ConfigMap, whose value is "true" or "false". All are off by default.
type Switch string

const (
	// NoAddresses leaves Ingresses and LoadBalancer Services without an address.
	NoAddresses Switch = "noAddresses"
	// NoStandIns turns off the built-in operator stand-ins, so their custom resources get no status.
	NoStandIns Switch = "noStandIns"
	// AssumeConfig lets a pod start although a Secret or ConfigMap that it needs is missing.
	AssumeConfig Switch = "assumeSecretsAndConfigMaps"
	// AssumeStorageClasses treats an undefined StorageClass as one that binds on first consumer.
	AssumeStorageClasses Switch = "assumeStorageClasses"
)

// Enabled reports whether the switch is set.
func (s Switch) Enabled(env *kube.Env) bool {
	settings := kube.Get[*corev1.ConfigMap](env, configMapRef())
	if settings == nil {
		return false
	}
	on, _ := strconv.ParseBool(settings.Data[string(s)]) // the validator reports an invalid value
	return on
}

// Changed reports whether a change is to the ConfigMap that holds the switches.
func Changed(change apiserver.Change) bool { return change.Ref == configMapRef() }

func configMapRef() apiserver.Ref { return apiserver.RefIn(kube.ConfigMap, Namespace, Name) }

// Validator returns the controller that reports unknown switches and invalid values, which would otherwise be
// silently ignored.
func Validator() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "switch-checker",
		Watches: []schema.GroupKind{kube.ConfigMap},
		New:     func(env *kube.Env) kube.Controller { return validator{env} },
	}
}

type validator struct{ *kube.Env }

func (v validator) Observe(change apiserver.Change) {
	if Changed(change) {
		v.Enqueue(change.Ref)
	}
}

func (v validator) Reconcile(ref apiserver.Ref) error {
	if settings := kube.Get[*corev1.ConfigMap](v.Env, ref); settings != nil {
		for _, problem := range validate(settings.Data) {
			v.Notice(ref, problem)
		}
	}
	return nil
}

func validate(data map[string]string) []string {
	known := []Switch{AssumeConfig, AssumeStorageClasses, NoAddresses, NoStandIns}
	var problems []string
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if !slices.Contains(known, Switch(key)) {
			problems = append(problems, fmt.Sprintf("%q is not a switch and is ignored; the switches are %q", key, known))
		} else if _, err := strconv.ParseBool(data[key]); err != nil {
			problems = append(problems, fmt.Sprintf("%s is %q, which is not a boolean, so the switch is off; write \"true\" or \"false\"", key, data[key]))
		}
	}
	return problems
}
