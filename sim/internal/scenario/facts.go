package scenario

import (
	"errors"

	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// FactsFile returns the path of the scenario's facts, or "". In the scenario, it is relative to the scenario's file.
func (s *Scenario) FactsFile() string {
	if s.Facts == "" {
		return ""
	}
	return stepEnv{file: s.File}.path(s.Facts)
}

// checkClusterFits refuses to play a scenario that names facts or a Kubernetes version in a world that was created
// without them, as that of a lab or of an including scenario may be.
func (s *Scenario) checkClusterFits(w *world.World) error {
	if s.Facts != "" && w.Origin.FactsFile == "" || s.KubeVersion != "" && w.Origin.APIs[""].Version == "" {
		return errors.New("facts and kubeVersion apply only to a new cluster; give them in the outermost scenario, or to gitopsim up")
	}
	return nil
}
