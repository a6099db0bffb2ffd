package variables

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// evaluate returns the result of a function as JSON, or its error, or the reason for which it was stopped.
func evaluate(t *testing.T, body func(Scope) (any, error)) (result string) {
	stopped := budget.Run(func(b *budget.Budget) {
		scope := Scope{Runtime: jmespath.Runtime{Budget: b, Now: func() time.Time { return time.Date(2040, 1, 2, 3, 4, 0, 0, time.UTC) }, Rand: func() uint64 { return 7 }}}.
			With("x", parse[any](t, `{name: web, size: 3, key: name, labels: {d: "4", b: "2", a: "1", c: "3"}, raw: "{{ x.name }}", loop: "a{{ x.loop }}"}`)).
			WithLazy("unread", func() (any, error) { panic("a variable was computed before its use") }).
			WithLazy("a.b", func() (any, error) { return "dotted", nil })
		value, err := body(scope)
		text, _ := json.Marshal(value)
		if result = string(text); err != nil {
			result = err.Error()
		}
	})
	return result + stopped
}

const tooMuchWork = "it exceeds the limit on the work of one rule"

func TestQuery(t *testing.T) {
	for expression, want := range map[string]string{
		"a.b":                                `"dotted"`,
		"x.missing":                          `JMESPath query failed: Unknown key "missing" in path`,
		"x.missing || 'none'":                `"none"`,
		"[keys(x.labels), values(x.labels)]": `[["a","b","c","d"],["1","2","3","4"]]`,
		"x.labels.*":                         `["1","2","3","4"]`,
		"items(x.labels, 'k', 'v')[0]":       `{"k":"a","v":"1"}`,
		"[add('1Gi', '512Mi'), add('1h', '30s')]":                               `["1536Mi","1h0m30s"]`,
		"multiply(x.size, '100m')":                                              `"300m"`,
		"[divide('1Gi', '256Mi'), divide('1Gi', x.size), divide('1h', x.size)]": `[4,"357913941","20m0s"]`,
		"modulo(to_number('10'), x.size)":                                       `1`,
		"sum(['100m', '1'])":                                                    `"1100m"`,
		"add('1Gi', x.size)":                                                    "JMESPath query failed: JMESPath function 'add': Types mismatch",
		"regex_replace_all('^(w)', x.name, '${1}${1}')":                         `"wweb"`,
		"semver_compare('1.2.3', '>=1.2.0 <2.0.0')":                             "true",
		"image_normalize('nginx')":                                              `"docker.io/nginx:latest"`,
		"parse_yaml('a: [1]').a":                                                "[1]",
		"time_to_cron(time_add(time_now_utc(), '1h'))":                          `"4 4 2 1 1"`,
		"time_since('', '2040-01-01T03:04:00Z', '')":                            `"24h0m0s"`,
		"regex_match('^[a-f]{8}-x$', random('[a-f]{8}-x')) && random('[a-z]{9}') == random('[a-z]{9}')": "true",

		"is_external_url('https://example.com')":                         "it calls is_external_url with a host name, which needs DNS",
		"x" + strings.Repeat(" | [@, @]", 64):                            tooMuchWork,
		"x.name" + strings.Repeat(" | replace_all(@, '', @)", 8):         tooMuchWork,
		"(x" + strings.Repeat(" | [@, @]", 64) + ")[?name] || 'ignored'": tooMuchWork,
	} {
		if got := evaluate(t, func(s Scope) (any, error) { return s.Query(expression) }); got != want {
			t.Errorf("%s:\n got %s\nwant %s", expression, got, want)
		}
	}
}

func TestSubstitute(t *testing.T) {
	for document, want := range map[string]string{
		`"{{ x.size }}"`:                     `3`,
		`"{{x.name}}{{x.size}}"`:             `"web3"`,
		`"{{ x.{{ x.key }} }}"`:              `"web"`,
		`"{{ x.{n: name} }}"`:                `{"n":"web"}`,
		`{"{{ x.name }}": 1}`:                `{"web":1}`,
		`'\{{ x.name }}'`:                    `"{{ x.name }}"`,
		`"= {{ x.raw }}"`:                    `"= web"`,
		`"= {{- x.raw }}"`:                   `"= {{ x.name }}"`,
		`{=(max): "5", min: "$(!./../max)"}`: `{"=(max)":"5","min":"!5"}`,
		`{a: ["{{ x.no }}"]}`:                `failed to resolve x.no at path /a/0: JMESPath query failed: Unknown key "no" in path`,
		`"= {{ x.loop }}"`:                   tooMuchWork,
	} {
		if got := evaluate(t, func(s Scope) (any, error) { return s.Substitute(parse[any](t, document)) }); got != want {
			t.Errorf("%s:\n got %s\nwant %s", document, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		key, operator, value string
		want                 bool
	}{
		{"web", "Equals", "'w*'", true}, {"1Gi", "Equals", "1024Mi", true}, {"1h", "Equals", "3600", true},
		{"3", "Equals", "'3'", true}, {"true", "Equals", "'true'", false}, {"null", "NotEquals", "x", false},
		{"1Gi", "GreaterThan", "900Mi", true}, {"'10'", "GreaterThan", "9", true}, {"1.10.0", "LessThan", "1.9.0", false},
		{"[a, b]", "AnyIn", "[b]", true}, {"[a, b]", "AllIn", "[b]", false}, {"[a, b]", "AnyNotIn", "[b]", true},
		{"[a, b]", "AllNotIn", "[b]", false}, {"[]", "AnyNotIn", "[b]", false}, {"[]", "AllNotIn", "[b]", true},
		{"a", "AnyIn", `'["a"]'`, true}, {"[80, 8080]", "AnyNotIn", "1-1023", true}, {"'web:1'", "AnyIn", "['web:*']", true},
		{"null", "AnyNotIn", "[a]", false},
	} {
		conditions := parse[api.Conditions](t, "[{key: "+c.key+", operator: "+c.operator+", value: "+c.value+"}]")
		got := evaluate(t, func(s Scope) (any, error) {
			holds, _, err := s.Holds(conditions)
			return holds, err
		})
		if got != strconv.FormatBool(c.want) {
			t.Errorf("%s %s %s: got %s", c.key, c.operator, c.value, got)
		}
	}
}
