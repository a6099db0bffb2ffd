package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	linePrefix   = regexp.MustCompile(`(?s)^(?:yaml: )?line (\d+): (.*)$`)
	unknownField = regexp.MustCompile(`^field (.*) not found in type \S+$`)
	wrongType    = regexp.MustCompile("(?s)^cannot unmarshal !!(\\w+)( `.*`)? into (\\S+)$")
)

// explainYAMLError rewrites the YAML library's first error without the names of Go types, and extracts its
// line.
func explainYAMLError(err error) error {
	if located := new(Error); errors.As(err, &located) {
		return located
	}
	text := err.Error()
	if typeErr := new(yaml.TypeError); errors.As(err, &typeErr) {
		text = typeErr.Errors[0]
	}
	line := 0
	if match := linePrefix.FindStringSubmatch(text); match != nil {
		line, _ = strconv.Atoi(match[1])
		text = match[2]
	}
	if match := wrongType.FindStringSubmatch(text); match != nil {
		text = fmt.Sprintf("expected %s, but found %s%s", describeGoType(match[3]), describeTag(match[1]), match[2])
	}
	text = strings.TrimPrefix(text, "yaml: ")
	return errorAt(line, "%s", unknownField.ReplaceAllString(text, `unknown field "$1"`))
}

func describeTag(tag string) string {
	switch tag {
	case "seq":
		return "a list"
	case "map":
		return "a map"
	}
	return "the value"
}

// describeGoType says what to write in YAML for a Go type, which is named as the YAML library prints it.
func describeGoType(name string) string {
	switch {
	case strings.HasPrefix(name, "[]"), name == "scenario.expectStep", name == "scenario.absentStep", name == "scenario.neverStep",
		name == "scenario.alwaysStep":
		return "a list"
	case strings.Contains(name, "int"):
		return "an integer"
	case name == "bool":
		return "true or false"
	case name == "string", name == "scenario.includeStep",
		name == "reconciler.Profile", name == "world.FaultKind":
		return "a string"
	}
	return "a map"
}
