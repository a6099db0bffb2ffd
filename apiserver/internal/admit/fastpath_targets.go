package admit

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// targetCache remembers whether the webhooks or policies of a kind have a rule for a target. Each write asks that
// several times, and the answer changes only with [Cluster.RulesVersion].
type targetCache struct {
	cluster Cluster
	version uint64
	answers map[targetQuestion]bool
}

type targetQuestion struct {
	rules  schema.GroupKind
	target Target
}

// hasRule returns false if the cluster has no object of a kind, and otherwise the result of search.
func (c *targetCache) hasRule(kind schema.GroupKind, target Target, search func() bool) bool {
	if c.cluster.Count(kind) == 0 {
		return false
	}
	if version := c.cluster.RulesVersion(); c.answers == nil || version != c.version || !shortcuts.Enabled() {
		c.version, c.answers = version, map[targetQuestion]bool{}
	}
	question := targetQuestion{kind, target}
	answer, known := c.answers[question]
	if !known {
		answer = search()
		c.answers[question] = answer
	}
	return answer
}
