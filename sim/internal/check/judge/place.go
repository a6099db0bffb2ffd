package judge

import (
	"cmp"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// pinpoint narrows a manifest's place to the line of a field that its kind does not have, if it has one.
func (h *hearing) pinpoint(at report.Place, manifest *unstructured.Unstructured) report.Place {
	if unknown := h.cluster.API.UnknownFields(manifest); len(unknown) > 0 {
		return h.lineOfField(at, unknown[0])
	}
	return at
}

// faultyField finds the first path in a refusal such as `Service "s" is invalid: spec.ports[0].port: Invalid
// value`, unless it is of a field that is missing and so has no line.
var faultyField = regexp.MustCompile(`" is invalid: \[?(\w+(?:\.\w+|\[\d+\])*): (?:Invalid|Unsupported|Forbidden|Too long)`)

// lineOfField narrows a manifest's place to the line of a path such as spec.ports[0].port, if that is beyond doubt.
func (h *hearing) lineOfField(at report.Place, path string) report.Place {
	if text, err := h.Files.Read(at.File); err == nil && h.pin(h.app) == "" {
		key, _, _ := strings.Cut(path[strings.LastIndex(path, ".")+1:], "[")
		at.Line = cmp.Or(lineOf(key, string(text), at.Line), at.Line)
	}
	return at
}

// lineOf returns the line that sets a key in the document that begins at start or, if
// that is 0, in a whole template. It returns 0 unless there is just one.
func lineOf(key, text string, start int) (found int) {
	sets := regexp.MustCompile(`^[^#]*?(^|[\s{,"'])` + regexp.QuoteMeta(key) + `["']?:`)
	for i, line := range strings.Split(text, "\n") {
		switch number := i + 1; {
		case number < start:
		case number > start && start > 0 && strings.HasPrefix(line, "---"):
			return found
		case sets.MatchString(line) && found > 0:
			return 0
		case sets.MatchString(line):
			found = number
		}
	}
	return found
}
