package reconciler

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/project"
)

// registerTask is followed by a kind, a slash and a name in Argo CD's namespace.
const registerTask = "register/"

// registrar looks at cluster Secrets and projects as they are written, before
// any Application needs them.
type registrar struct {
	host Host
	home apiserver.Reader
}

func (r registrar) observe(change apiserver.Change) {
	isProject := change.New != nil && change.Ref == apiserver.RefIn(api.AppProjectKind, api.Namespace, change.Ref.Name)
	if isProject || clusters.IsSecret(change.New) {
		r.host.Wake(registerTask+change.Ref.Kind+"/"+change.Ref.Name, 0)
	}
}

func (r registrar) run(task string) {
	kind, name, _ := strings.Cut(strings.TrimPrefix(task, registerTask), "/")
	if kind == api.AppProjectKind.Kind {
		r.reviewProject(name)
	} else {
		r.makeSpoke(apiserver.Ref{Kind: kind, Namespace: api.Namespace, Name: name})
	}
}

// makeSpoke brings into being the cluster that a Secret describes. It outlives the Secret, as a real one would.
func (r registrar) makeSpoke(ref apiserver.Ref) {
	secret := r.home.Get(ref)
	if !clusters.IsSecret(secret) {
		return
	}
	cluster, err := clusters.FromSecret(secret.(*corev1.Secret))
	if err == nil {
		_, err = r.host.Cluster(cluster.Server, cluster.Name)
	}
	if err != nil {
		r.host.Notice(ref, "it registers no cluster: "+err.Error())
	}
}

func (r registrar) reviewProject(name string) {
	p, err := project.Load(r.home, clusters.Registry{}, name)
	if err != nil {
		return // its Applications say so
	}
	for _, note := range p.Unmodelled() {
		r.host.Notice(apiserver.RefIn(api.AppProjectKind, api.Namespace, name), note)
	}
}
