package celpolicy

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"google.golang.org/protobuf/types/known/structpb"
	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	admissionpatch "k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celmutation "k8s.io/apiserver/pkg/cel/mutation"
	"k8s.io/apiserver/pkg/cel/mutation/dynamic"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celexpr"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/patch"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
)

type mutation struct {
	expression  *celexpr.Program
	isJSONPatch bool
}

func compileMutations(c *celexpr.Compiler, sources []registration.Mutation) (mutations []mutation) {
	for i, source := range sources {
		path := field.NewPath("spec", "mutations").Index(i)
		switch {
		case source.PatchType == registration.PatchTypeJSONPatch && source.JSONPatch != nil:
			mutations = append(mutations, mutation{c.Compile(path.Child("jsonPatch", "expression"), source.JSONPatch.Expression, nil), true})
		case source.ApplyConfiguration != nil:
			mutations = append(mutations, mutation{c.Compile(path.Child("applyConfiguration", "expression"), source.ApplyConfiguration.Expression, nil), false})
		}
	}
	return mutations
}

// mutate applies the mutations in order, each to the last one's result. The verdict is Pass only if the object changes.
func (v *variant) mutate(run *celexpr.Evaluation, mayReplaceAtomics bool) (map[string]any, verdict.Verdict) {
	original := run.Object
	if original == nil {
		return nil, verdict.Verdict{}
	}
	for _, m := range v.program().mutations {
		value, err := run.Value(m.expression)
		if err == nil && m.isJSONPatch {
			run.Object, err = applyJSONPatch(run, value)
		} else if err == nil {
			run.Object, err = v.applyConfiguration(run, value, mayReplaceAtomics)
		}
		if err != nil {
			return nil, verdict.Errored("failed to evaluate policy", err)
		}
	}
	if reflect.DeepEqual(run.Object, original) {
		return nil, verdict.Verdict{}
	}
	return run.Object, verdict.Passed
}

func (v *variant) applyConfiguration(run *celexpr.Evaluation, value ref.Val, mayReplaceAtomics bool) (map[string]any, error) {
	configuration, ok := value.(*dynamic.ObjectVal)
	if !ok {
		return nil, fmt.Errorf("unsupported return type from ApplyConfiguration expression: %v", value.Type())
	}
	if err := configuration.CheckTypeNamesMatchFieldPathNames(); err != nil {
		return nil, fmt.Errorf("type mismatch: %w", err)
	}
	overlay, ok := configuration.Value().(map[string]any)
	if !ok {
		return nil, fmt.Errorf("invalid return type: %T", configuration.Value())
	}
	for _, key := range slices.Backward(v.template) {
		overlay = map[string]any{key: overlay}
	}
	object, applied := &unstructured.Unstructured{Object: run.Object}, &unstructured.Unstructured{Object: overlay}
	applied.SetGroupVersionKind(object.GroupVersionKind())
	converter := run.Request.Cluster.TypeConverter(object.GroupVersionKind())
	if converter == nil {
		run.Budget.Stop("it applies a configuration to a kind that has no schema")
	}
	merge := admissionpatch.ApplyStructuredMergeDiff
	if mayReplaceAtomics {
		merge = mergeAsServerSideApply
	}
	run.Budget.SpendValue(run.Object)
	merged, err := merge(converter, object, applied)
	if err != nil {
		return nil, fmt.Errorf("error applying patch: %w", err)
	}
	var content map[string]any
	err = api.Decode(merged, &content) // CEL's values may have Go types that JSON's do not
	return content, err
}

func mergeAsServerSideApply(converter managedfields.TypeConverter, object runtime.Object, applied *unstructured.Unstructured) (runtime.Object, error) {
	live, liveErr := converter.ObjectToTyped(object, typed.AllowDuplicates)
	overlay, err := converter.ObjectToTyped(applied)
	if err = errors.Join(liveErr, err); err != nil {
		return nil, err
	}
	if live, err = live.Merge(overlay); err != nil {
		return nil, err
	}
	return converter.TypedToObject(live)
}

// operation is a step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value,omitempty"`
}

func applyJSONPatch(run *celexpr.Evaluation, value ref.Val) (map[string]any, error) {
	list, ok := value.(traits.Lister)
	if !ok {
		return nil, errors.New("type mismatch: JSONPatchType.expression should evaluate to array")
	}
	var operations []operation
	for it := list.Iterator(); it.HasNext() == types.True; {
		step, err := operationOf(it.Next())
		if err != nil {
			return nil, fmt.Errorf("type mismatch: JSONPatchType.expression should evaluate to array of JSONPatch: %w", err)
		}
		operations = append(operations, step)
	}
	var decoded jsonpatch.Patch
	if err := api.Decode(operations, &decoded); err != nil {
		return nil, err
	}
	patched, err := patch.Apply(run.Object, decoded, jsonpatch.ApplyOptions{}, run.Budget)
	if errors.Is(err, jsonpatch.ErrTestFailed) {
		return run.Object, nil
	} else if err != nil {
		return nil, fmt.Errorf("JSON Patch: %w", err)
	}
	return patched, nil
}

func operationOf(item ref.Val) (step operation, err error) {
	native, err := item.ConvertToNative(reflect.TypeFor[*celmutation.JSONPatchVal]())
	if err != nil {
		return step, err
	}
	source := native.(*celmutation.JSONPatchVal)
	step = operation{Op: source.Op, Path: source.Path, From: source.From}
	if source.Val == nil {
		return step, nil
	}
	value, err := source.Val.ConvertToNative(reflect.TypeFor[*structpb.Value]())
	if err != nil {
		return step, err
	}
	text, err := json.Marshal(value.(*structpb.Value).AsInterface())
	step.Value = json.RawMessage(text)
	return step, err
}
