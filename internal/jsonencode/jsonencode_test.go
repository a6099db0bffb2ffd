package jsonencode_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/gitopsim/gitopsim/internal/jsonencode"
)

func TestAppendMatchesEncodingJSON(t *testing.T) {
	everyByte := map[string]any{}
	for c := range 256 {
		text := string([]byte{'a', byte(c)})
		everyByte[text] = text
	}
	for _, value := range []any{
		nil, true, "", "é \u2028 <a&b>", int64(math.MinInt64), 7, 0.5, 1e21, math.NaN(), everyByte,
		map[string]any(nil), map[string]any{}, []any(nil), []any{}, []string{"a"}, map[string]string{"b": "1", "a": "2"},
	} {
		nested := map[string]any{"z": []any{value, map[string]any{"": value}}, "Z": value}
		want, wantErr := json.Marshal(nested)
		got, err := jsonencode.Append([]byte("prefix "), nested)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && string(got) != "prefix "+string(want) {
			t.Errorf("got %s, %v; want %s, %v", got, err, want, wantErr)
		}
	}
}
