package ssa

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// The metadata that kubectl and old versions of Flux leave on an object.
var (
	staleAnnotations = []string{corev1.LastAppliedConfigAnnotation, keyPrefix + "checksum", "fluxcd.io/sync-checksum"}
	staleLabel       = "fluxcd.io/sync-gc-mark"
)

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func removeKey(field, key string) patchOperation {
	return patchOperation{Op: "remove", Path: "/metadata/" + field + "/" + strings.ReplaceAll(key, "/", "~1")}
}

// takeOver makes the client's manager the owner of the fields that kubectl has set, so that the next apply removes
// those that the manifest lacks. It reports whether there was anything to do.
func takeOver(client target.Client, live apiserver.Object, apiVersion string) (bool, error) {
	var operations []patchOperation
	for _, key := range staleAnnotations {
		if annotation(live, key) != "" {
			operations = append(operations, removeKey("annotations", key))
		}
	}
	if label(live, staleLabel) != "" {
		operations = append(operations, removeKey("labels", staleLabel))
	}
	if slices.ContainsFunc(managersOf(live), func(e metav1.ManagedFieldsEntry) bool { return isTakenOver(e, client.Manager) }) {
		entries, err := mergeManagers(live.GetManagedFields(), client.Manager)
		if err != nil {
			return false, err
		}
		operations = append(operations, patchOperation{"replace", "/metadata/managedFields", entries})
	}
	if len(operations) == 0 {
		return false, nil
	}
	patch, err := json.Marshal(operations)
	if err == nil {
		_, err = client.Patch(apiserver.RefTo(live), apiserver.Patch{Type: types.JSONPatchType, Data: patch, APIVersion: apiVersion})
	}
	return true, err
}

// managersOf returns an object's managedFields, possibly without the fields, which are slow to convert.
func managersOf(object apiserver.Object) []metav1.ManagedFieldsEntry {
	u, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object.GetManagedFields()
	}
	field, _, _ := unstructured.NestedFieldNoCopy(u.Object, "metadata", "managedFields")
	items, _ := field.([]any)
	entries := make([]metav1.ManagedFieldsEntry, len(items))
	for i, item := range items {
		fields, _ := item.(map[string]any)
		operation, _ := fields["operation"].(string)
		entries[i].Operation = metav1.ManagedFieldsOperationType(operation)
		entries[i].Manager, _ = fields["manager"].(string)
		entries[i].Subresource, _ = fields["subresource"].(string)
	}
	return entries
}

func isTakenOver(entry metav1.ManagedFieldsEntry, manager string) bool {
	is := func(prefix string) bool { return strings.HasPrefix(entry.Manager, prefix) }
	updated := entry.Operation == metav1.ManagedFieldsOperationUpdate
	return entry.Subresource == "" && (is("kubectl") || updated && (is("before-first-apply") || is(manager)))
}

// mergeManagers replaces the manager's own entry and those that it takes over with one entry for all their fields.
func mergeManagers(entries []metav1.ManagedFieldsEntry, manager string) ([]metav1.ManagedFieldsEntry, error) {
	var kept []metav1.ManagedFieldsEntry
	var merged metav1.ManagedFieldsEntry
	all := fieldpath.NewSet()
	for _, entry := range entries {
		own := entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
		if !own && !isTakenOver(entry, manager) {
			kept = append(kept, entry)
			continue
		}
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		if all = all.Union(fields); own || merged.Manager == "" {
			merged = entry
		}
	}
	encoded, err := all.ToJSON()
	merged.Manager, merged.Operation, merged.FieldsV1 = manager, metav1.ManagedFieldsOperationApply, metav1.NewFieldsV1(string(encoded))
	return append(kept, merged), err
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	return fields, fields.FromJSON(entry.FieldsV1.GetRawReader())
}
