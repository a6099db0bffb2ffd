package world

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/infra"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
	"github.com/gitopsim/gitopsim/sim/internal/workloads"
	"github.com/gitopsim/gitopsim/store"
)

// HomeName is the name of the home cluster, which the GitOps engines run in. Every other cluster is a spoke.
const HomeName = "in-cluster"

// homeServer is the home cluster's address, as its own pods see it.
const homeServer = "https://kubernetes.default.svc"

// clusterID identifies a cluster. Users refer to it by Name, and apps by the address in Server.
type clusterID struct {
	Name   string `json:"name"`
	Server string `json:"server"`
}

// Cluster is one API server with its controllers.
type Cluster struct {
	clusterID
	API  *apiserver.Server
	Pods apiserver.Pods

	controllers *kube.Cluster
}

func index(object apiserver.Object) []string {
	return append(infra.Index(object), engineIndex(object)...)
}

func (w *World) spokes() store.Records[clusterID] {
	return store.RecordsIn[clusterID](w.Store, "clusters")
}

// attachSpokes replaces the world's spokes with those that the store lists.
func (w *World) attachSpokes() {
	w.clustersMu.Lock()
	w.clusters = []*Cluster{w.Home}
	w.clustersMu.Unlock()
	for _, spoke := range w.spokes().All("") {
		w.attachCluster(spoke)
	}
}

func (w *World) attachCluster(id clusterID) *Cluster {
	notice := func(about apiserver.Ref, text string) {
		w.addNotice(Notice{Cluster: id.Name, About: about, Text: text})
	}
	c := &Cluster{clusterID: id}
	c.controllers = &kube.Cluster{Name: id.Name, Store: w.Store, Loop: w.Loop, OnNotice: notice}
	pods := &podsWithControllerLogs{world: w, cluster: c}
	c.API = apiserver.New(apiserver.Config{
		Store: w.Store, Name: id.Name, APIs: w.Origin.apisOf(id), Host: apiHost{w.Loop}, Pods: pods, Index: index,
		OnChange: func(change apiserver.Change) { w.observe(c, change) }, OnNotice: notice,
		MaxObjects: w.config.MaxObjects, CallWebhooks: w.config.CallWebhooks,
		InjectFault: func(verb, actor string, resource schema.GroupResource, name string) error {
			return w.injectedWriteError(c, verb, actor, resource, name)
		},
	})
	c.controllers.Server = c.API
	pods.Pods = infra.Pods(c.controllers)
	c.Pods, c.controllers.Pods = pods, pods.Pods
	maps.Copy(w.handlers, c.controllers.Add(slices.Concat(workloads.Controllers(), infra.Controllers(), standin.Controllers(), policyControllers(c.API))...))
	maps.Copy(w.handlers, c.controllers.Add(addon.Controllers(c.controllers, id.Name == HomeName)...))

	w.clustersMu.Lock()
	defer w.clustersMu.Unlock()
	w.clusters = append(w.clusters, c)
	return c
}

func (c *Cluster) bootstrap() error {
	if err := c.API.Bootstrap(); err != nil {
		return err
	}
	client := c.API.Client("gitopsim")
	return errors.Join(infra.Bootstrap(client), standin.Bootstrap(client))
}

// EnsureCluster returns the cluster whose address is server. If there is none, it creates a spoke.
func (w *World) EnsureCluster(server, name string) (*Cluster, error) {
	for _, c := range w.Clusters() {
		if c.Server == server {
			return c, nil
		}
	}
	id := clusterID{Name: w.uniqueClusterName(name), Server: server}
	w.spokes().Put("", fmt.Sprintf("%06d", w.spokes().Len()), id) // the keys sort in order of creation
	c := w.attachCluster(id)
	if err := c.bootstrap(); err != nil {
		return nil, fmt.Errorf("creating cluster %s: %w", id.Name, err)
	}
	if w.onClustersChanged != nil {
		w.onClustersChanged()
	}
	return c, nil
}

// uniqueClusterName returns an unused name, like the requested name, that is safe in a URL path and as a store
// table's name.
func (w *World) uniqueClusterName(requested string) string {
	base := strings.Map(func(r rune) rune {
		if r > 'z' || r <= ' ' || strings.ContainsRune(`/\?#%`, r) {
			return '-'
		}
		return r
	}, requested)
	if strings.Trim(base, ".") == "" {
		base = "cluster"
	}
	name := base
	for n := 2; ; n++ {
		if _, err := w.Cluster(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s-%d", base, n)
	}
}

// OnClustersChanged sets the function that is called, with the world lock held, when the list of clusters may have
// changed.
func (w *World) OnClustersChanged(callback func()) { w.onClustersChanged = callback }

// Clusters returns the home cluster and then the spokes. It does not need the world lock.
func (w *World) Clusters() []*Cluster {
	w.clustersMu.Lock()
	defer w.clustersMu.Unlock()
	return slices.Clip(w.clusters)
}

// Cluster returns the cluster with the given name, or the home cluster if the name is empty. It does not need the
// world lock.
func (w *World) Cluster(name string) (*Cluster, error) {
	var names []string
	for _, c := range w.Clusters() {
		if c.Name == name || name == "" {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return nil, fmt.Errorf("there is no cluster %q, only %s; a cluster Secret in argocd adds one", name, strings.Join(names, ", "))
}

// apiHost adapts the event loop to the host that an API server asks for.
type apiHost struct{ *loop.Loop }

func (apiHost) TimeAt(v *store.View) time.Time { return loop.TimeAt(v) }

// standInLookup returns a function that reports whether a stand-in gives a kind its status in any cluster. It
// returns nil unless [Config.AssumeHealthy] is set.
func (w *World) standInLookup() func(schema.GroupKind) bool {
	if !w.config.AssumeHealthy {
		return nil
	}
	return func(kind schema.GroupKind) bool {
		return slices.ContainsFunc(w.Clusters(), func(c *Cluster) bool {
			spec := standin.Builtin().WithThoseIn(c.API.Reader).For(kind)
			return spec != nil && spec.Status != nil
		})
	}
}
