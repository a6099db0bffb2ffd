package app

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Argo CD has no such limits. They stop a chart that makes Applications of
// itself, in a chain or in a tree, long before the machine's memory would.
const (
	maxAncestors = 64
	// A tree that doubles has thousands of apps long before it is 64 deep.
	deepAncestors, maxAppsWhenDeep = 8, 2000
)

// checkLineage refuses an Application that lies too far down an app of apps.
func (c *Controller) checkLineage(app apiserver.Ref) error {
	line := []apiserver.Ref{app}
	for len(line) <= maxAncestors+1 {
		instance := c.manager(c.home.Get(line[len(line)-1]))
		if instance == "" || slices.Contains(line, instanceRef(instance)) {
			break
		}
		line = append(line, instanceRef(instance))
	}
	switch ancestors := len(line) - 1; {
	case ancestors > maxAncestors:
		return fmt.Errorf("gitopsim renders an app of apps to a depth of %d, and this one lies deeper; does a source make Applications of itself?", maxAncestors)
	case ancestors > deepAncestors && len(c.home.List(api.ApplicationKind, "")) > maxAppsWhenDeep:
		return fmt.Errorf("gitopsim renders an app of apps with over %d Applications to a depth of %d, and this one lies deeper; does a source make Applications of itself?", maxAppsWhenDeep, deepAncestors)
	}
	return nil
}
