package substitute

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEveryUnsetVariableIsListed(t *testing.T) {
	got := All(Options{Strict: true, Variables: map[string]string{"SET": "1"}, Objects: [][]byte{
		[]byte(`{"a":"${SET}","b":"${OPTIONAL:=x} $${ESCAPED} $PLAIN"}`),
		[]byte(`{"a":"${FIRST} ${OUTER:=${INNER}} ${FIRST^^}"}`),
	}})
	want := []Result{
		{Object: []byte(`{"a":1,"b":"x ${ESCAPED} $PLAIN"}`)},
		{Error: `envsubst error: variable substitution failed: variable not set (strict mode): "FIRST"`, Unset: []string{"FIRST", "INNER"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
