// Package health computes the health of live objects, and of an Application from its objects, with Argo CD's
// rules and messages.
package health

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// Object is a live object, typed or unstructured. Its kind must be set.
type Object interface {
	metav1.Object
	runtime.Object
}

// Checker selects and runs the health check for an object. It is cheap to create.
type Checker struct {
	Settings *settings.Settings
	// Folder may be nil.
	Folder *Folder
	// HasStandIn, if set, reports whether a stand-in gives the objects of a kind their status. A custom resource of
	// any other kind is then assumed healthy if its script asks for a status that it does not have.
	HasStandIn func(schema.GroupKind) bool
}

// HasScript reports whether a kind's health check is a Lua script.
func (c Checker) HasScript(kind schema.GroupKind) bool {
	_, found := c.script(kind)
	return found
}

// Assess returns an object's health, or nil if its kind has no check. now is the time that os.time returns in
// a script. If the check fails, the health is Unknown and the error says why.
func (c Checker) Assess(object Object, now time.Time) (*api.HealthStatus, error) {
	if object.GetDeletionTimestamp() != nil && !slices.Contains(object.GetFinalizers(), api.FinalizerHook) {
		return newHealth(api.Progressing, "Pending deletion"), nil
	}
	kind := kindOf(object)
	if script, found := c.script(kind); found {
		health, err := script.run(object, now)
		if assumed := c.assumed(object, script, health); assumed != nil {
			return assumed, nil
		}
		if err != nil {
			return newHealth(api.HealthUnknown, err.Error()),
				fmt.Errorf("failed to get resource health for %s/%s: %w", object.GetNamespace(), object.GetName(), err)
		}
		return health, nil
	}
	check := c.builtinCheck(kind)
	if check == nil {
		return nil, nil
	}
	health, err := check(object)
	if err != nil {
		return newHealth(api.HealthUnknown, err.Error()), err
	}
	return health, nil
}

// script finds the Lua check for a kind. It tries exact keys in argocd-cm, then wildcard keys in argocd-cm,
// and then the folder.
func (c Checker) script(kind schema.GroupKind) (script, bool) {
	key := keyOf(kind)
	for _, matches := range []func(pattern, key string) bool{func(a, b string) bool { return a == b }, settings.Glob} {
		for _, custom := range c.Settings.Customizations {
			if custom.HealthLua != "" && matches(custom.Key, key) {
				return script{source: custom.HealthLua, openLibs: custom.UseOpenLibs}, true
			}
		}
	}
	return c.Folder.script(key)
}

func (c Checker) builtinCheck(kind schema.GroupKind) builtinCheck {
	if kind == applicationKind && c.Settings.StrictOptions.AwaitChildApplications {
		return typedCheck(childApplication)
	}
	if strings.HasSuffix(kind.Group, ".crossplane.io") || strings.HasSuffix(kind.Group, ".upbound.io") {
		return typedCheck(crossplane)
	}
	return builtinChecks()[keyOf(kind)]
}

// keyOf returns "group/Kind", such as "apps/Deployment", or only the kind for the core group.
func keyOf(kind schema.GroupKind) string {
	if kind.Group == "" {
		return kind.Kind
	}
	return kind.Group + "/" + kind.Kind
}

func kindOf(object Object) schema.GroupKind {
	return object.GetObjectKind().GroupVersionKind().GroupKind()
}

func newHealth(status api.HealthStatusCode, message string) *api.HealthStatus {
	return &api.HealthStatus{Status: status, Message: message}
}

func progressingf(format string, args ...any) *api.HealthStatus {
	return newHealth(api.Progressing, fmt.Sprintf(format, args...))
}
