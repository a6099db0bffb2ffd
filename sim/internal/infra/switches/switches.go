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

// On reports whether the switch is set.
func (s Switch) On(env *kube.Env) bool {
	settings := kube.Get[*corev1.ConfigMap](env, ref())
	if settings == nil {
		return false
	}
	on, _ := strconv.ParseBool(settings.Data[string(s)]) // the validator reports an invalid value
	return on
}

// Changed reports whether a change is to the ConfigMap that holds the switches.
func Changed(change apiserver.Change) bool { return change.Ref == ref() }

func ref() apiserver.Ref { return apiserver.RefIn(kube.ConfigMap, Namespace, Name) }

// Validator returns the controller that reports unknown switches and invalid values, which would otherwise be
// silently ignored.
func Checker() kube.Spec {
	return kube.Spec{
		Name:    "switch-checker",
		Watches: []schema.GroupKind{kube.ConfigMap},
		New:     func(env *kube.Env) kube.Controller { return checker{env} },
	}
}

type checker struct{ *kube.Env }

func (c checker) Observe(change apiserver.Change) {
	if Changed(change) {
		c.Enqueue(change.Ref)
	}
}

func (c checker) Reconcile(ref apiserver.Ref) error {
	if settings := kube.Get[*corev1.ConfigMap](c.Env, ref); settings != nil {
		for _, mistake := range mistakes(settings.Data) {
			c.Notice(ref, mistake)
		}
	}
	return nil
}

func mistakes(data map[string]string) []string {
	known := []Switch{AssumeConfig, AssumeStorageClasses, NoAddresses, NoStandIns}
	var found []string
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if !slices.Contains(known, Switch(key)) {
			found = append(found, fmt.Sprintf("%q is not a switch and is ignored; the switches are %q", key, known))
		} else if _, err := strconv.ParseBool(data[key]); err != nil {
			found = append(found, fmt.Sprintf("%s is %q, which is not a boolean, so the switch is off; write \"true\" or \"false\"", key, data[key]))
		}
	}
	return found
}
