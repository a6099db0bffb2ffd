package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
)

const (
	// apiVersion is the apiVersion of a scenario file.
	apiVersion = "gitopsim.dev/v1alpha1"
	// scenarioKind is the kind of a scenario file.
	scenarioKind = "Scenario"
	// maxSize is the size limit of a scenario file, in bytes.
	maxSize = 32 << 20
)

// ReadFile reads a scenario file. If the file is too large, it reads just enough for [Parse] to report that.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize+1))
}

// Parse parses and validates a scenario. Any error is an [*Error].
func Parse(file string, data []byte) (*Scenario, error) {
	s := &Scenario{File: file}
	root, err := decode(data, s)
	if err == nil {
		err = s.validate(root)
	}
	if err != nil {
		return nil, locate(file, 0, err)
	}
	return s, nil
}

// ParseSteps parses and validates a list of steps, written like the value of a scenario's "steps" field.
func ParseSteps(file string, data []byte) (*Scenario, error) {
	s := &Scenario{File: file}
	root, err := decode(data, &s.Steps)
	if err == nil {
		err = validateSteps(s.Steps, root)
	}
	if err != nil {
		return nil, locate(file, 0, err)
	}
	return s, nil
}

// decode decodes the single YAML document in data into value, and rejects unknown fields. It returns the
// document's root node, which has the line numbers.
func decode(data []byte, value any) (*yaml.Node, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("the file is larger than %d MiB", maxSize>>20)
	}
	if err := yamltext.Check(data); err != nil {
		return nil, explainYAMLError(err)
	}
	var root *yaml.Node
	nodes, values := yaml.NewDecoder(bytes.NewReader(data)), yaml.NewDecoder(bytes.NewReader(data))
	values.KnownFields(true)
	for {
		var document yaml.Node
		switch err := nodes.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainYAMLError(fmt.Errorf("%w%s", err, yamltext.Hint(data)))
		}
		into := value
		switch node := document.Content[0]; {
		case node.Tag == "!!null":
			into = new(yaml.Node)
		case root != nil:
			return nil, errorAt(node.Line, "a second YAML document starts here; a file can hold only one scenario")
		default:
			root = node
			// Decoding the whole document applies the library's limit on aliases. Partial objects are decoded one by one,
			// and would escape that limit.
			if err := node.Decode(new(any)); err != nil {
				return nil, explainYAMLError(err)
			}
		}
		if err := values.Decode(into); err != nil {
			return nil, explainYAMLError(err)
		}
	}
}

func (s *Scenario) validate(root *yaml.Node) error {
	switch {
	case s.APIVersion != apiVersion:
		return errorAt(child(root, "apiVersion").Line, "apiVersion is %q, but must be %s", s.APIVersion, apiVersion)
	case s.Kind != scenarioKind:
		return errorAt(child(root, "kind").Line, "kind is %q, but must be %s", s.Kind, scenarioKind)
	case s.Profile != "" && s.Profile != reconciler.Strict && s.Profile != reconciler.Stock:
		return errorAt(child(root, "profile").Line, "unknown profile %q; use strict or stock", s.Profile)
	case len(s.Steps) == 0:
		return errorAt(child(root, "steps").Line, "there are no steps")
	}
	if _, err := apiserver.ParseVersion(s.KubeVersion); err != nil && s.KubeVersion != "" {
		return &Error{Line: child(root, "kubeVersion").Line, Err: err}
	}
	if _, err := addon.FindAll(s.With); err != nil {
		return &Error{Line: child(root, "with").Line, Err: err}
	}
	return validateSteps(s.Steps, child(root, "steps"))
}

// child returns the value of a key in a YAML map. If the key is missing, it returns the map itself.
func child(node *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return node
}

func validateSteps(steps []Step, list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode {
		return errorAt(list.Line, "steps must be written as a YAML list")
	}
	for i, node := range list.Content {
		// The library skips an empty item, which would give every later step the wrong line number.
		if node.ShortTag() == "!!null" {
			return errorAt(node.Line, "this step is empty")
		}
		steps[i].Line = node.Line
		verb, action, err := steps[i].action()
		if err != nil {
			return &Error{Line: node.Line, Err: err}
		}
		if steps[i].manifestsFile = manifestsFileOf(node); steps[i].manifestsFile != "" {
			continue
		}
		if err := action.validate(); err != nil {
			return locate("", node.Line, fmt.Errorf("%s: %w", verb, err))
		}
	}
	return nil
}

// action returns the name and the value of the step's only action, such as "apply".
func (s Step) action() (string, action, error) {
	var known, given []string
	var found action
	for field, value := range reflect.ValueOf(s).Fields() {
		if !field.IsExported() {
			continue
		}
		if a, ok := value.Interface().(action); ok {
			verb, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			known = append(known, verb)
			if !value.IsNil() {
				given, found = append(given, verb), a
			}
		}
	}
	switch len(given) {
	case 0:
		return "", nil, fmt.Errorf("a step needs one of %s, with a value", strings.Join(known, ", "))
	case 1:
		return given[0], found, nil
	}
	return "", nil, fmt.Errorf("a step can have only one action, but this one has %s; make each a separate list item", strings.Join(given, " and "))
}

// locate returns err as an [*Error] with the given file and line, unless err already has its own.
func locate(file string, line int, err error) *Error {
	if located := new(Error); errors.As(err, &located) {
		return &Error{File: cmp.Or(located.File, file), Line: located.Line, Err: located.Err}
	}
	return &Error{File: file, Line: line, Err: err}
}
