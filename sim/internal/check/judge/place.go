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
	unknown := h.cluster.API.UnknownFields(manifest)
	if text, err := h.Files.Read(at.File); err == nil && len(unknown) > 0 && h.pin(h.app) == "" {
		key := unknown[0][strings.LastIndex(unknown[0], ".")+1:]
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
