// Package reusetest makes the objects with which tests look for a result that is reused although it should not be.
package reusetest

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

const pod = `
apiVersion: v1
kind: Pod
metadata: {name: web-SUFFIX, namespace: default, uid: SUFFIX, labels: {app: web, tier: front}}
spec:
  hostPID: false
  priority: 5
  initContainers: [{name: init, image: "init:1"}]
  containers:
  - name: main
    image: web:1
    ports: [{containerPort: 80}]
    securityContext: {privileged: true, capabilities: {add: [KILL]}}
    volumeMounts: [{name: token-SUFFIX, mountPath: /token}]
  - {name: proxy, image: "proxy:latest", volumeMounts: [{name: token-SUFFIX, mountPath: /token}]}
  volumes: [{name: token-SUFFIX, projected: {}}]`

// Pod returns one of the pods of a workload, which differ in their names, their uids and the names of a volume.
func Pod(suffix string) (object map[string]any) {
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(pod, "SUFFIX", suffix)), &object); err != nil {
		panic(err)
	}
	return object
}

// Variations returns the objects that differ from an object in one place, apart from its apiVersion and its kind.
func Variations(object map[string]any) (varied []map[string]any) {
	for _, variation := range variations(object) {
		if v, ok := variation.(map[string]any); ok && v["kind"] == object["kind"] && v["apiVersion"] == object["apiVersion"] {
			varied = append(varied, v)
		}
	}
	return varied
}

func variations(value any) []any {
	varied := []any{nil}
	switch value := value.(type) {
	case string:
		varied = append(varied, "", value+":latest", strings.Repeat("x", len(value)), strings.Repeat(value, 20), []any{value})
	case bool:
		varied = append(varied, !value, "true")
	case int64:
		varied = append(varied, int64(0), value+1000, float64(value)+0.5)
	case []any:
		varied = append(varied, []any{}, slices.Concat(value, value), map[string]any{})
		for i, item := range value {
			varied = append(varied, slices.Concat(value[:i], value[i+1:]), slices.Concat(value[i:], value[:i]))
			for _, variation := range variations(item) {
				varied = append(varied, slices.Concat(value[:i], []any{variation}, value[i+1:]))
			}
		}
	case map[string]any:
		varied = append(varied, map[string]any{}, false, withField(value, "hostPath", "added"), withField(value, "tty", true))
		for _, name := range slices.Sorted(maps.Keys(value)) {
			without := maps.Clone(value)
			delete(without, name)
			varied = append(varied, without, withField(without, name+"2", value[name]))
			for _, variation := range variations(value[name]) {
				varied = append(varied, withField(value, name, variation))
			}
		}
	}
	return varied
}

func withField(object map[string]any, name string, value any) map[string]any {
	object = maps.Clone(object)
	object[name] = value
	return object
}
