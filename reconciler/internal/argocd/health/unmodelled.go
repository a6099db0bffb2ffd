package health

import (
	_ "embed" // for the list of kinds
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// checkedByArgoCD lists the kinds that Argo CD ships health checks for. Each line has an API group followed
// by its kinds.
//
//go:embed checked_kinds.txt
var checkedByArgoCD string

var checkedKinds = sync.OnceValue(func() (groups [][]string) {
	for line := range strings.Lines(checkedByArgoCD) {
		groups = append(groups, strings.Fields(line))
	}
	return groups
})

// Unmodelled returns a notice if Argo CD has a health check for the kind and this checker does not, because a
// Healthy status could then be wrong. Otherwise it returns "".
func (c Checker) Unmodelled(kind schema.GroupKind) string {
	if !strings.Contains(kind.Group, ".") || c.builtinCheck(kind) != nil {
		return ""
	}
	checked := slices.ContainsFunc(checkedKinds(), func(line []string) bool {
		inGroup := line[0] == kind.Group
		if line[0][0] == '*' {
			inGroup, _ = path.Match(line[0], kind.Group)
		}
		return inGroup && (line[1] == "*" || slices.Contains(line[1:], kind.Kind))
	})
	if _, scripted := c.script(kind); scripted || !checked {
		return ""
	}
	return "Argo CD ships a health check for " + kind.String() + ", but gitopsim does not, so these objects have no health status; " +
		"load a copy of Argo CD's resource_customizations folder, or add a check to argocd-cm"
}
