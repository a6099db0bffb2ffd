package yamltext

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	doubling := "a0: &a0 []\n"
	for i := 1; i < 40; i++ {
		doubling += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	repeated := func(times int) string {
		return "s: &s " + strings.Repeat("x", 1<<20) + "\nl: [" + strings.Repeat("*s, ", times) + "]\n"
	}
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for name, c := range map[string]struct{ text, want string }{
		"merged defaults":      {"base: &base {a: 1}\nweb: {<<: *base}", ""},
		"a template":           {"a: &a {{ .x }} }\nb: *a", ""},
		"just small enough":    {repeated(9), ""},
		"just shallow enough":  {nested(256), ""},
		"brackets in a string": {"a: '" + nested(300) + "'", ""},
		"a long value":         {repeated(10), "line 2: aliases expand"},
		"several documents":    {repeated(6) + "---\n" + repeated(6), "line 5: aliases expand"},
		"doubling":             {doubling, "aliases expand"},
		"UTF-16":               {"\xfe\xff" + strings.TrimSuffix(strings.ReplaceAll(doubling, "", "\x00"), "\x00"), "aliases expand"},
		"a circle":             {"a: &a [*a]", "nested deeper"},
		"too deep":             {nested(257), "nested deeper"},
	} {
		if err := Check([]byte(c.text)); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestHint(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n\tb: c":             "; line 2 is indented with a tab: use spaces",
		"```yaml\na: b\n```":     "; line 1 is a Markdown fence: remove it",
		"a: b\nc:\u00a0d":        "; line 2 has a no-break space: use an ordinary space",
		"a: |\n  \tmake\nb: [ c": "",
	} {
		if got := Hint([]byte(text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, text := range []string{"a: &a [*a]", "a: &a {b: c}\n---\nd: {<<: *a}", "&a *a", "? &k [x]\n: *k"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := Check(text); err != nil && !strings.HasPrefix(err.Error(), "yaml: line ") {
			t.Errorf("the refusal names no line: %v", err)
		}
	})
}
