package podsecurity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/pod-security-admission/policy"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/scalar"
)

// control is a control of the Pod Security Standards, with the fields that it restricts. In a path, * stands for each
// item of a list or each key of a map.
type control struct {
	name string
	// pod has paths from the pod, and container has paths from each container.
	pod, container []string
	// required is the path, in a container's securityContext, of a field that must be set.
	required string
	// valueKey names the key that stands for the value of a field that is a map.
	valueKey string
}

// both returns a control over fields that the securityContexts of the pod and of its containers both have.
func both(name string, fields ...string) control {
	c := control{name: name}
	for _, field := range fields {
		c.pod = append(c.pod, "spec.securityContext."+field)
		c.container = append(c.container, "securityContext."+field)
	}
	return c
}

func (c control) requiring(field string) control {
	c.required = field
	return c
}

func (c control) withAnnotations() control {
	c.pod = append(c.pod, "metadata.annotations.*")
	return c
}

func controlOf(id policy.CheckID) control {
	inContainer := func(name, field string) control { return control{name: name, container: []string{field}} }
	switch id {
	case "allowPrivilegeEscalation":
		return inContainer("Privilege Escalation", "securityContext.allowPrivilegeEscalation").requiring("allowPrivilegeEscalation")
	case "appArmorProfile":
		return both("AppArmor", "appArmorProfile.type").withAnnotations()
	case "capabilities_baseline":
		return inContainer("Capabilities", "securityContext.capabilities.add")
	case "capabilities_restricted":
		return inContainer("Capabilities", "securityContext.capabilities.add").requiring("capabilities.drop")
	case "hostNamespaces":
		return control{name: "Host Namespaces", pod: []string{"spec.hostNetwork", "spec.hostPID", "spec.hostIPC"}}
	case "hostPathVolumes":
		return control{name: "HostPath Volumes", pod: []string{"spec.volumes.*.hostPath"}, valueKey: "path"}
	case "hostPorts":
		return inContainer("Host Ports", "ports.*.hostPort")
	case "hostProbesAndHostLifecycle":
		return control{name: "Host Probes / Lifecycle Hooks", container: []string{"livenessProbe.*.host", "readinessProbe.*.host", "startupProbe.*.host", "lifecycle.*.*.host"}}
	case "privileged":
		return inContainer("Privileged Containers", "securityContext.privileged")
	case "procMount", "procMount_restricted":
		return inContainer("/proc Mount Type", "securityContext.procMount")
	case "restrictedVolumes":
		return control{name: "Volume Types", pod: []string{"spec.volumes.*.*"}}
	case "runAsNonRoot":
		return both("Running as Non-root", "runAsNonRoot").requiring("runAsNonRoot")
	case "runAsUser":
		return both("Running as Non-root user", "runAsUser")
	case "seLinuxOptions":
		return both("SELinux", "seLinuxOptions.*")
	case "seccompProfile_baseline":
		return both("Seccomp", "seccompProfile.type").withAnnotations()
	case "seccompProfile_restricted":
		return both("Seccomp", "seccompProfile.type").requiring("seccompProfile.type")
	case "sysctls":
		return control{name: "Sysctls", pod: []string{"spec.securityContext.sysctls.*.name"}}
	case "windowsHostProcess":
		return both("HostProcess", "windowsOptions.hostProcess")
	}
	return control{}
}

// IsControl reports whether an exclusion may name a control.
func IsControl(name string) bool {
	return name != "" && slices.ContainsFunc(checks(), func(check policy.Check) bool { return controlOf(check.ID).name == name })
}

// faults returns the fields of a pod that make a check fail on their own.
func (c control) faults(pod map[string]any, fails func(probe map[string]any) bool) (fields []Field) {
	for _, path := range c.pod {
		for _, found := range expand(pod, strings.Split(path, "."), "") {
			if object, ok := found.value.(map[string]any); ok && c.valueKey != "" {
				found = found.narrowed(object, c.valueKey)
			}
			fields = append(fields, found.faults("", func(alone map[string]any) bool { return fails(merge(probePod(nil), alone)) })...)
		}
	}
	for _, list := range []string{"initContainers", "containers", "ephemeralContainers"} {
		for _, container := range expand(pod, []string{"spec", list, "*"}, "") {
			fields = append(fields, c.containerFaults(pod, container, fails)...)
		}
	}
	return fields
}

func (c control) containerFaults(pod map[string]any, container occurrence, fails func(map[string]any) bool) (fields []Field) {
	content, _ := container.value.(map[string]any)
	image, _ := content["image"].(string)
	image = cmp.Or(image, "unknown")
	for _, path := range c.container {
		for _, found := range expand(content, strings.Split(path, "."), container.path) {
			fields = append(fields, found.faults(image, func(alone map[string]any) bool { return fails(probePod(alone)) })...)
		}
	}
	if c.lacksRequired(pod, content) {
		fields = append(fields, Field{Path: container.path + ".securityContext." + c.required, required: true, image: image})
	}
	return fields
}

func (c control) lacksRequired(pod, container map[string]any) bool {
	if c.required == "" {
		return false
	}
	path := strings.Split("securityContext."+c.required, ".")
	own, _, _ := unstructured.NestedFieldNoCopy(container, path...)
	if dropped, isList := own.([]any); isList {
		return !slices.Contains(dropped, "ALL")
	}
	inherited, _, _ := unstructured.NestedFieldNoCopy(pod, append([]string{"spec"}, path...)...)
	return own == nil && inherited == nil
}

// probePod returns a pod that passes every check, with some fields of its one container replaced.
func probePod(fields map[string]any) map[string]any {
	container := map[string]any{"name": "probe", "securityContext": map[string]any{
		"allowPrivilegeEscalation": false,
		"runAsNonRoot":             true,
		"capabilities":             map[string]any{"drop": []any{"ALL"}},
		"seccompProfile":           map[string]any{"type": "RuntimeDefault"},
	}}
	return map[string]any{"spec": map[string]any{"containers": []any{merge(container, fields)}}}
}

// merge adds fields to an object, at any depth, and returns the object.
func merge(object, fields map[string]any) map[string]any {
	for key, value := range fields {
		existing, wasMap := object[key].(map[string]any)
		if nested, isMap := value.(map[string]any); isMap && wasMap {
			value = merge(existing, nested)
		}
		object[key] = value
	}
	return object
}

// occurrence is a value that a path leads to.
type occurrence struct {
	path  string
	value any
	// alone returns an object that has the given value at this place, and nothing else.
	alone func(value any) any
}

// narrowed returns the occurrence with one key of its value in place of the value. The path stays.
func (o occurrence) narrowed(object map[string]any, key string) occurrence {
	return occurrence{o.path, object[key], func(value any) any { return o.alone(map[string]any{key: value}) }}
}

func expand(value any, steps []string, path string) (found []occurrence) {
	if len(steps) == 0 {
		return []occurrence{{path, value, func(value any) any { return value }}}
	}
	descend := func(child any, childPath string, wrap func(any) any) {
		for _, inner := range expand(child, steps[1:], childPath) {
			found = append(found, occurrence{inner.path, inner.value, func(value any) any { return wrap(inner.alone(value)) }})
		}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			descend(item, fmt.Sprintf("%s[%d]", path, i), func(item any) any { return []any{item} })
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key] != nil && (key == steps[0] || steps[0] == "*" && key != "name") {
				descend(value[key], childPath(path, key), func(child any) any { return map[string]any{key: child} })
			}
		}
	}
	return found
}

func childPath(parent, key string) string {
	if parent == "metadata.annotations" {
		return parent + "[" + key + "]"
	}
	return strings.TrimPrefix(parent+"."+key, ".")
}

// faults returns the occurrence as a Field if it makes a check fail. Of a list, only the items that do so are kept.
func (o occurrence) faults(image string, fails func(alone map[string]any) bool) []Field {
	failsWith := func(value any) bool { return fails(o.alone(value).(map[string]any)) }
	if !failsWith(o.value) {
		return nil
	}
	field := Field{Path: o.path, image: image}
	if text, ok := scalar.Text(o.value); ok {
		field.values = []string{text}
	}
	items, _ := o.value.([]any)
	for _, item := range items {
		if failsWith([]any{item}) {
			field.values, field.isList = append(field.values, fmt.Sprint(item)), true
		}
	}
	return []Field{field}
}
