package flux

import (
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// TargetServer returns the address of the cluster that an app in a namespace deploys to, or "" if its kubeConfig
// cannot be read. It needs the world lock only if the reader does.
func TargetServer(home apiserver.Reader, namespace string, kubeConfig *meta.KubeConfigReference) string {
	server, _ := target.Server(home, target.Spec{Namespace: namespace, KubeConfig: kubeConfig}) // the app's status has the error
	return server
}
