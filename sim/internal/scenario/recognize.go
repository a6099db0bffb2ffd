package scenario

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The signs of a scenario, in text whose top-level keys start their lines.
var (
	ownAPIVersion = regexp.MustCompile(`(?mi)^["']?apiVersion\W.*gitopsim`)
	ownKind       = regexp.MustCompile(`(?mi)^["']?kind\W+Scenario\b`)
	stepsKey      = regexp.MustCompile(`(?m)^["']?steps\W`)
	ownStep       = regexp.MustCompile(`(?m)^\s*- (advance|settle|expect|absent|eventually|never|always):`)
)

// Recognize reports whether a YAML file is meant to be a scenario, as opposed to a manifest, a chart's template
// or some other file. It needs any two of a scenario's apiVersion, its kind and its steps, or else steps that
// only a scenario has. So a scenario with a mistake is still recognized, and [Parse] can report the mistake.
func Recognize(data []byte) bool {
	text := decodeText(data)
	if !strings.Contains(text, "steps") && !strings.Contains(text, "gitopsim") {
		return false
	}
	// A file in flow style, or one that is indented, gets its top-level keys on lines of their own.
	var top map[string]yaml.Node
	if yaml.Unmarshal(data, &top) == nil {
		for key, value := range top {
			text += "\n" + key + ": " + value.Value
		}
	}
	version, kind, steps := ownAPIVersion.MatchString(text), ownKind.MatchString(text), stepsKey.MatchString(text)
	return version && kind || steps && (version || kind || ownStep.MatchString(text))
}
