package expand

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/gosimple/slug"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// baseFunctions returns the Sprig functions that Argo CD offers, with Argo CD's additions.
// [Expander.functionsFor] overrides those that use the clock or random numbers.
var baseFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	for _, name := range []string{
		"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	} {
		functions[name] = func(...any) (string, error) {
			return "", errors.New("gitopsim leaves this function out of ApplicationSets, because its result cannot be replayed")
		}
	}
	maps.Copy(functions, template.FuncMap{
		"normalize":     Normalize,
		"slugify":       slugify,
		"toYaml":        toYAML,
		"fromYaml":      func(text string) (map[string]any, error) { return fromYAML(text, map[string]any{}) },
		"fromYamlArray": func(text string) ([]any, error) { return fromYAML(text, []any{}) },

		// Sprig's versions return their results in random map order.
		"keys":   keys,
		"values": values,

		// List the built-in functions that produce strings, so that they are metered too.
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	})
	return functions
})

var identifier = regexp.MustCompile(`[A-Za-z]\w*`)

// functionsFor returns metered versions of only the functions that the text mentions. Wrapping all of them
// would cost more than running most templates.
func (e *Expander) functionsFor(text string) template.FuncMap {
	random, clock := e.randomFunctions(), e.clockFunctions()
	named := template.FuncMap{}
	for _, name := range identifier.FindAllString(text, -1) {
		for _, table := range []template.FuncMap{random, clock, baseFunctions()} {
			if function, ok := table[name]; ok && named[name] == nil {
				named[name] = e.meter.metered(name, function)
			}
		}
	}
	return named
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

// Normalize converts a text to a valid object name.
func Normalize(text string) string {
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), validation.DNS1123SubdomainMaxLength)], "-.")
}

// slugLength is the default maximum length of a slug.
const slugLength = 50

// Slug converts a text to a valid part of a DNS label. A long text is truncated at a word boundary.
func Slug(text string) string {
	return cutAtWord(slug.Make(strings.ReplaceAll(text, "_", "-")), slugLength)
}

func cutAtWord(text string, limit int) string {
	if limit <= 0 || len(text) <= limit {
		return text
	}
	if end := strings.LastIndex(text[:limit+1], "-"); end >= 0 {
		return text[:end]
	}
	return text[:limit]
}

// slugify is the template function "slugify [length [wholeWords]] text".
func slugify(args ...any) (string, error) {
	if len(args) == 0 {
		return "", nil
	}
	text, ok := args[len(args)-1].(string)
	limit, wholeWords := slugLength, true
	if ok && len(args) > 1 {
		limit, ok = args[0].(int)
	}
	if ok && len(args) > 2 {
		wholeWords, ok = args[1].(bool)
	}
	if !ok || limit < 0 {
		return "", fmt.Errorf("want [length [true|false]] text, got %v", args)
	}
	name := Normalize(text)
	if wholeWords {
		return cutAtWord(slug.Make(name), limit), nil
	}
	return slug.Make(name[:min(len(name), limit)]), nil
}

func toYAML(value any) (string, error) {
	data, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(data), "\n"), err
}

func fromYAML[T any](text string, into T) (T, error) {
	err := yamltext.Unmarshal([]byte(text), &into)
	return into, err
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func keys(dicts ...map[string]any) []string {
	all := []string{}
	for _, dict := range dicts {
		all = append(all, sortedKeys(dict)...)
	}
	return all
}

func values(dict map[string]any) []any {
	all := []any{}
	for _, key := range sortedKeys(dict) {
		all = append(all, dict[key])
	}
	return all
}
