package reconciler

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
)

// spokes creates a cluster as soon as a cluster Secret describes it, so that users can prepare the cluster before
// anything is deployed there. The cluster remains after the Secret is deleted.
type spokes struct {
	host Host
	home apiserver.Reader
}

func (s spokes) observe(change apiserver.Change) {
	if clusters.IsSecret(change.New) {
		s.host.Schedule(spokeTaskPrefix+change.Ref.Name, 0)
	}
}

func (s spokes) ensure(secretName string) {
	ref := apiserver.Ref{Kind: "Secret", Namespace: api.Namespace, Name: secretName}
	secret := s.home.Get(ref)
	if !clusters.IsSecret(secret) {
		return
	}
	cluster, err := clusters.FromSecret(secret.(*corev1.Secret))
	if err == nil {
		_, err = s.host.Cluster(cluster.Server, cluster.Name)
	}
	if err != nil {
		s.host.Notice(ref, "it registers no cluster: "+err.Error())
	}
}
