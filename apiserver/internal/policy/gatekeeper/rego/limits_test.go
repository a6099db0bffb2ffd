package rego

import (
	"fmt"
	"strings"
	"testing"
)

// repeat joins the lines that a format makes of each number from 1 to count, and of the number before it.
func repeat(count int, format string) string {
	var lines strings.Builder
	for i := 1; i <= count; i++ {
		lines.WriteString(strings.NewReplacer("THIS", fmt.Sprint(i), "LAST", fmt.Sprint(i-1)).Replace(format) + "\n")
	}
	return lines.String()
}

func TestCodeThatWouldStallIsNotEvaluated(t *testing.T) {
	rule := func(body string) string { return "violation[{\"msg\": \"no\"}] {\n" + body + "\n}\n" }
	// The types of these values are unknown to the compiler, so they grow only in the run.
	const hide = "hide(x) = object.get({\"x\": x}, \"x\", 0)\n"
	grown := "a0 := text; b0 := text\n" + repeat(12, "aTHIS := [x | numbers.range(1, 99)[_]; x := aLAST]; bTHIS := [x | numbers.range(1, 99)[_]; x := bLAST]")
	const text = "text := sprintf(\"%999d\", [1])\n"
	for name, c := range map[string]struct {
		code string
		want error
	}{
		"long code":                  {strings.Repeat("# a comment\n", 30_000) + rule("true"), errLongCode},
		"deep brackets":              {rule(strings.Repeat("[", 50) + strings.Repeat("]", 50)), errDeepCode},
		"many rules":                 {repeat(1001, "rTHIS = 1") + rule("true"), errTooManyRules},
		"a long rule":                {rule(repeat(500, "aTHIS = aLAST")), errLongRule},
		"a long sum":                 {rule(strings.Repeat("1 + ", 500) + "1"), errLongRule},
		"types that double":          {rule("a0 := 1\n" + repeat(60, "aTHIS := [aLAST, aLAST]") + "a60 == a60"), errHugeTypes},
		"types that double in rules": {"r0 = 1\n" + repeat(60, `rTHIS = {"a": rLAST, "b": rLAST}`) + rule("r60"), errHugeTypes},
		"arguments that double":      {text + "f60(x) { x }\n" + repeat(60, "fLAST(x) { fTHIS([x, x]) }") + rule("f0(text)"), errTooMuchData},
		"results that double":        {text + hide + rule("a0 := text\n"+repeat(60, "aTHIS := hide([aLAST, aLAST])")), errTooMuchData},
		"a comparison":               {text + rule(grown+"a12 < b12"), errTooMuchData},
		"a unification":              {text + rule(grown+"a12 = b12"), errTooMuchData},
		"a search":                   {text + rule(grown+"a11 in b12"), errTooMuchData},
		"a set":                      {text + rule(grown+"{x | x := a12[_]}"), errTooMuchData},
		"a rule's set":               {text + "s[x] {\n" + grown + "x := a12[_] }\n" + rule("s[_]"), errTooMuchData},
	} {
		t.Run(name, func(t *testing.T) {
			program, err := Compile("package test\nimport future.keywords.in\n"+c.code, nil, "")
			if err != nil {
				t.Fatal(err)
			}
			if _, err = program.Violations(Input{Review: ValueOf(nil), Parameters: ValueOf(nil)}, nil); err == nil || err.Error() != c.want.Error() {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestBracketsInCommentsAndStringsAreNotNesting(t *testing.T) {
	if got := nestingOf("f([\"\\\"(((\", `[[[`]) # {{{\n{}"); got != 2 {
		t.Errorf("got %d, want 2", got)
	}
}
