// Package expand substitutes parameters into an ApplicationSet's templates, as Go templates or as plain
// {{name}} tags. Templates cannot read the environment, and their cost is limited.
package expand

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"text/template"
	"time"

	"github.com/valyala/fasttemplate"
)

// Params is one set of parameters. For plain substitution it is flat, with dots
// in its keys; for Go templates it is nested.
type Params = map[string]any

// Expander expands the templates of one ApplicationSet during one reconciliation.
type Expander struct {
	// GoTemplate selects Go templates instead of plain {{name}} substitution.
	GoTemplate bool
	// Options holds the set's goTemplateOptions.
	Options []string
	Now     time.Time
	// Seed is called at most once, when a template first uses a random function.
	Seed func() uint64

	parsed map[parseKey]*template.Template
	random *rand.PCG
	meter  costMeter
}

type parseKey struct {
	text   string
	strict bool
}

// Expand expands one template.
func (e *Expander) Expand(text string, params Params) (string, error) {
	return e.expand(text, params, false)
}

// expand expands one template. If strict is set, a missing key is an error regardless of the options.
func (e *Expander) expand(text string, params Params, strict bool) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !e.GoTemplate {
		return substitute(text, params, e.meter.start())
	}
	key := parseKey{text, strict}
	if e.parsed[key] == nil && !isSimple(text) {
		return e.executeInWorker(key, params)
	}
	return e.execute(key, params)
}

// execute expands a Go template in this process.
func (e *Expander) execute(key parseKey, params Params) (string, error) {
	out := e.meter.start()
	parsed, err := e.parse(key)
	if err != nil {
		return "", err
	}
	if err := parsed.Execute(out, params); err != nil {
		return "", fmt.Errorf("failed to execute go template %s: %w", key.text, err)
	}
	return out.text.String(), nil
}

func (e *Expander) parse(key parseKey) (*template.Template, error) {
	if parsed, ok := e.parsed[key]; ok {
		return parsed, nil
	}
	// The template's name appears in error messages, and matches Argo CD's.
	parsed := template.New("base").Funcs(e.functionsFor(key.text))
	for _, option := range e.Options {
		switch option {
		case "missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error":
			parsed.Option(option)
		default:
			return nil, fmt.Errorf("unrecognized option: %s (goTemplateOptions takes missingkey=default, invalid, zero or error)", option)
		}
	}
	if key.strict {
		parsed.Option("missingkey=error")
	}
	if _, err := parsed.Parse(key.text); err != nil {
		return nil, fmt.Errorf("failed to parse template %s: %w", key.text, err)
	}
	for _, defined := range parsed.Templates() {
		meterLoops(defined.Root, true)
	}
	if e.parsed == nil {
		e.parsed = map[parseKey]*template.Template{}
	}
	e.parsed[key] = parsed
	return parsed, nil
}

// substitute does plain {{name}} substitution. A tag is left unchanged unless it names a string parameter.
func substitute(text string, params Params, out *meteredWriter) (string, error) {
	if !strings.Contains(text, "}}") {
		return text, nil
	}
	parsed, err := fasttemplate.NewTemplate(text, "{{", "}}")
	if err != nil {
		return "", fmt.Errorf("invalid template: %w", err)
	}
	_, err = parsed.ExecuteFunc(out, func(w io.Writer, tag string) (int, error) {
		value, known := params[strings.TrimSpace(tag)].(string)
		if !known {
			value = "{{" + tag + "}}"
		}
		return io.WriteString(w, value)
	})
	return out.text.String(), err
}
