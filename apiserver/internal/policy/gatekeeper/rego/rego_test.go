package rego

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

func violationsOf(t *testing.T, body string) ([]string, error) {
	t.Helper()
	program, err := Compile("package test\nviolation[{\"msg\": msg}] {\n"+body+"\n}", nil, "")
	if err != nil {
		t.Fatal(err)
	}
	return program.Violations(Input{
		Review: ValueOf(map[string]any{"name": "web"}), Parameters: ValueOf(map[string]any{}), Now: time.Date(2040, 1, 2, 3, 0, 0, 0, time.UTC),
		Inventory: func() Value { return ValueOf(map[string]any{"namespace": map[string]any{"7": []any{"a", "b"}}}) },
		Seed:      func() uint64 { return 1 },
	}, nil)
}

func TestViolations(t *testing.T) {
	for body, want := range map[string][]string{
		`msg := [upper(input.review.name), "a"][_]`:                       {"WEB", "a"},
		`msg := sprintf("%v", [time.date(time.now_ns())])`:                {"[2040, 1, 2]"},
		`msg := sprintf("%v", [time.clock([time.now_ns(), "Local"])])`:    {"[3, 0, 0]"},
		`msg := data.inventory.namespace["7"][1]`:                         {"b"},
		`msg := data.inventory.cluster.v1`:                                nil,
		`msg := concat(",", {x | x := lower(["B", "A"][_])})`:             {"a,b"},
		`not to_number(input.review.name); msg := "errors are undefined"`: {"errors are undefined"},
	} {
		if got, err := violationsOf(t, body); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v, want %q", body, got, err, want)
		}
	}
}

func TestRandomValuesComeFromTheSeed(t *testing.T) {
	const body = `msg := sprintf("%v %v", [uuid.rfc4122("a"), rand.intn("a", 1000000)])`
	first, _ := violationsOf(t, body)
	second, _ := violationsOf(t, body)
	if len(first) != 1 || !slices.Equal(first, second) {
		t.Errorf("got %q and then %q", first, second)
	}
}

func TestWhatIsNotEvaluated(t *testing.T) {
	// The requests are empty, so that nothing could be sent even if a guard were missing.
	for body, want := range map[string]string{
		`http.send({})`:                     "calls http.send",
		`[r | r := http.send({})]`:          "calls http.send",
		`not external_data({})`:             "calls external_data",
		`json.verify_schema({})`:            "calls json.verify_schema",
		`count({}) with count as http.send`: "with clause",
		`numbers.range(1, 2000000)`:         "steps",
		`bits.lsh(1, 100000)`:               "digits",
		`sprintf("%99999d", [1])`:           "width",
		`s := sprintf("%999d", [1]); l := replace(s, "", s); replace(l, "", l)`: "MiB",
	} {
		_, err := violationsOf(t, body+`; msg := "no"`)
		if reason, ok := errors.AsType[NotEvaluatedError](err); !ok || !strings.Contains(string(reason), want) {
			t.Errorf("%s: got %v, want a reason with %q", body, err, want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	const rule = "\nviolation[{\"msg\": \"no\"}] { true }"
	for _, c := range []struct{ code, library, version, want string }{
		{code: "package x\nallow { true }", want: "missing required rules: [violation]"},
		{code: "package x\nimport data.secrets" + rule, want: "disallowed ref data.secrets"},
		{code: "package x" + rule, version: "v1", want: "`if` keyword is required"},
		{code: "package x" + rule, library: "package helpers", want: "not found in lib prefixes"},
		{code: "", want: "empty module"},
	} {
		var libraries []string
		if c.library != "" {
			libraries = []string{c.library}
		}
		if _, err := Compile(c.code, libraries, c.version); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.code, err, c.want)
		}
	}
}
