package jsonvalue

import (
	"math/rand/v2"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type sample struct {
	metav1.TypeMeta `json:",inline"`
	Text            string                      `json:"text"`
	Count           *int32                      `json:"count,omitempty"`
	Time            metav1.Time                 `json:"time,omitzero"`
	Port            *intstr.IntOrString         `json:"port"`
	Labels          map[string]string           `json:"labels,omitempty"`
	Resources       corev1.ResourceRequirements `json:"resources"`
	Children        []sample                    `json:"children"`
	Fields          *metav1.FieldsV1            `json:"fields,omitempty"`
	Ratio           float64                     `json:"ratio,omitempty"`
}

// edit returns a new version of a sample's fields, which shares all that is unchanged. Some values do not fit.
func edit(rng *rand.Rand, old map[string]any) map[string]any {
	type object = map[string]any
	values := map[string][]any{
		"kind": {"a", ""}, "text": {"a", "b", true}, "count": {int64(0), int64(1), 2.0}, "port": {"http", int64(80)},
		"time": {"2026-01-01T12:00:00Z", "2026-01-01T12:00:00+01:00", "soon"}, "labels": {object{}, object{"a": "b"}, object{"a": nil}},
		"resources": {object{}, object{"limits": object{"cpu": "100m"}}}, "children": {[]any{}, []any{object{}, nil}}, "ratio": {0.5}, "unknown": {"a"},
		"fields": {object{}, object{"f:a": object{}}},
	}
	names := []string{"kind", "text", "count", "port", "time", "labels", "resources", "children", "ratio", "unknown", "fields"}
	name, fields := names[rng.IntN(len(names))], object{}
	for key, value := range old {
		fields[key] = value
	}
	switch children, _ := old["children"].([]any); rng.IntN(6) {
	case 0:
		delete(fields, name)
	case 1:
		fields[name] = nil
	case 2, 3:
		fields[name] = values[name][rng.IntN(len(values[name]))]
	default:
		children = append(append([]any{}, children...), object{})
		i := rng.IntN(len(children))
		child, _ := children[i].(object)
		children[i] = edit(rng, child)
		fields["children"] = children[:max(i+1, len(children)-1)]
	}
	return fields
}

func TestConversionsMatchKubernetes(t *testing.T) {
	rng, converter := rand.New(rand.NewPCG(1, 2)), runtime.DefaultUnstructuredConverter
	for range 200 {
		var old map[string]any
		var oldTyped sample
		for range 20 {
			fields, oldCopy := edit(rng, old), runtime.DeepCopyJSON(old)
			if Equal(fields, old) != reflect.DeepEqual(fields, old) {
				t.Fatalf("Equal is wrong about %v and %v", fields, old)
			}
			got, want := oldTyped, sample{}
			err, wantErr := Decode(fields, old, &got), converter.FromUnstructured(fields, &want)
			if !reflect.DeepEqual(err, wantErr) || !reflect.DeepEqual(got, want) {
				t.Fatalf("%v after %v: decoded %+v (%v), want %+v (%v)", fields, old, got, err, want, wantErr)
			}
			if err != nil {
				continue
			}
			encoded, _ := Encode(&got, old)
			oldEncoded, _ := Encode(&oldTyped, nil)
			after, _ := EncodeAfter(&got, &oldTyped, oldEncoded)
			if want, _ := converter.ToUnstructured(&got); !reflect.DeepEqual(encoded, want) || !reflect.DeepEqual(after, want) {
				t.Fatalf("%+v after %v: encoded %v and %v, want %v", got, old, encoded, after, want)
			}
			var again sample
			if _ = converter.FromUnstructured(oldCopy, &again); !reflect.DeepEqual(old, oldCopy) || !reflect.DeepEqual(oldTyped, again) {
				t.Fatalf("%v modified the version before it", fields)
			}
			old, oldTyped = fields, got
		}
	}
}

func TestVersionsShareWhatIsUnchanged(t *testing.T) {
	typed := sample{Labels: map[string]string{"a": "b"}, Children: []sample{{Text: "first"}}}
	old, _ := Encode(&typed, nil)
	next := typed
	next.Children = []sample{{Text: "first"}, {Text: "second"}}
	fields, _ := Encode(&next, old)
	if !Identical(fields["labels"], old["labels"]) || !Identical(fields["children"].([]any)[0], old["children"].([]any)[0]) {
		t.Error("Encode copied a part that is unchanged")
	}
	decoded := typed
	if err := Decode(fields, old, &decoded); err != nil || reflect.ValueOf(decoded.Labels).UnsafePointer() != reflect.ValueOf(typed.Labels).UnsafePointer() {
		t.Errorf("Decode copied a part that is unchanged (%v)", err)
	}
}
