package app

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Argo CD has no limit on how deeply Applications nest. These limits stop a chart that generates Applications
// of itself long before it exhausts the machine's memory.
const (
	maxAncestors = 64
	// If every Application has two children, there are thousands long before the depth is 64. So a lower limit on
	// the depth applies once there are many Applications.
	deepAncestors, maxAppsWhenDeep = 8, 2000
)

// checkNestingDepth returns an error if an Application is nested too deeply in an app of apps.
func (c *Controller) checkNestingDepth(app apiserver.Ref) error {
	chain := []apiserver.Ref{app}
	for len(chain) <= maxAncestors+1 {
		instance := c.managingApp(c.home.Get(chain[len(chain)-1]))
		if instance == "" || slices.Contains(chain, instanceRef(instance)) {
			break
		}
		chain = append(chain, instanceRef(instance))
	}
	switch ancestors := len(chain) - 1; {
	case ancestors > maxAncestors:
		return fmt.Errorf("gitopsim renders an app of apps to a depth of %d, and this one lies deeper; does a source make Applications of itself?", maxAncestors)
	case ancestors > deepAncestors && len(c.home.List(api.ApplicationKind, "")) > maxAppsWhenDeep:
		return fmt.Errorf("gitopsim renders an app of apps with over %d Applications to a depth of %d, and this one lies deeper; does a source make Applications of itself?", maxAppsWhenDeep, deepAncestors)
	}
	return nil
}
