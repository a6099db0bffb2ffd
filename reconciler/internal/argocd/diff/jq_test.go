package diff

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestOnlyPlainPathsRunWithoutAWorker(t *testing.T) {
	before := object{"n": int64(1), "l": []any{object{"name": "a", "x": 1.5}}}
	after := object{"n": int64(1), "l": []any{object{"name": "a"}}}
	for expression, plain := range map[string]bool{
		`.l[].x`: true, `.l[0]?."x"`: true, `.l[] | select(.name == "a") | .x`: true, `.l[] | select(.name != "b").x`: true,
		`.l[] | select(.x > 1) | .x`: false, `.l[]."\("x")"`: false, `.. | .x?`: false,
	} {
		query, err := compileDeleteQuery(expression)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := query.run(before); query.isPlain != plain || !reflect.DeepEqual(got, after) {
			t.Errorf("%s is plain: %t, and gives %v, %v", expression, query.isPlain, got, err)
		}
	}
}

func TestOneBuiltInFunctionCannotFillTheMemory(t *testing.T) {
	query, err := compileDeleteQuery(`.["x" * 2000000000]`)
	if err == nil {
		_, err = query.run(object{})
	}
	if !strings.Contains(fmt.Sprint(err), "limit of 256 MiB of memory") {
		t.Errorf("the error is %v", err)
	}
}
