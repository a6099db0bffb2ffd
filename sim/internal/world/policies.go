package world

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// policyControllers returns the controllers of a server's policy engines.
func policyControllers(server *apiserver.Server) []kube.ControllerSpec {
	var specs []kube.ControllerSpec
	for _, controller := range server.PolicyControllers() {
		specs = append(specs, kube.ControllerSpec{Name: controller.Name(), New: func(env *kube.Env) kube.Controller {
			controller.Start(env)
			return controller
		}})
	}
	return specs
}
