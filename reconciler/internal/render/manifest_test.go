package render

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

var seeds = []string{
	"", "---", "# only a comment\n", "kind: A\n---\nkind: B\n--- # end\n", "kind: A\r\n---\r\n\r\nkind: B\r\n", "kind: A\n--- kind: B\n",
	"kind: A\ntext: |\n  ---\n  more\n...\n", `{"kind": "A"} {"kind": "B"}`, "{kind: A}\n---\n{kind: B}", "kind: List\nitems: [1]", "kind: List\nitems:\n",
	"kind: A\na: &a [x, x]\nb: [*a, *a]\n", "kind: A\na: &a [*a]\n", "\ufeffkind: A", "\xff\xfek\x00:\x00", "kind: A\n---\n\ta: b", "- a\n- b",
}

// FuzzSplit checks that any input gives objects or an error, and that their line numbers are plausible.
func FuzzSplit(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		text := ToUTF8(content)
		found, err := Split(text)
		if typed, ok := errors.AsType[*Error](err); err != nil && (!ok || typed.Line < 1) {
			t.Errorf("the error %v has no line", err)
		}
		previous, last := 1, bytes.Count(text, []byte("\n"))+1
		for _, m := range found {
			if m.Kind() == "" || m.Line < previous || m.Line > last {
				t.Errorf("%v is at line %d, after line %d of %d", m.Object, m.Line, previous, last)
			}
			previous = m.Line
		}
		flat, _ := Flatten(found)
		for _, m := range flat {
			if m.Object == nil {
				t.Error("a list gave an item that is no object")
			}
		}
	})
}

// Split cuts a stream into documents to count lines. That must not change what Kubernetes' decoder returns.
func TestSplitAgreesWithKubernetes(t *testing.T) {
	for _, seed := range seeds {
		var want, got []map[string]any
		var wantErr error
		for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader([]byte(seed)), 4096); wantErr == nil; {
			var object *unstructured.Unstructured
			if wantErr = decoder.Decode(&object); wantErr == nil && object != nil {
				want = append(want, object.Object)
			}
		}
		found, err := Split([]byte(seed))
		for _, m := range found {
			got = append(got, m.Object)
		}
		if (err == nil) != errors.Is(wantErr, io.EOF) || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v and %v, want %v and %v", seed, got, err, want, wantErr)
		}
	}
}
