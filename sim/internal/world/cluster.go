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
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/infra"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
	"github.com/gitopsim/gitopsim/sim/internal/workloads"
	"github.com/gitopsim/gitopsim/store"
)

// HomeName is the name of the cluster that Argo CD runs in.
const HomeName = "in-cluster"

// address is how a cluster is known: by name to people, by server to Applications.
type address struct {
	Name   string `json:"name"`
	Server string `json:"server"`
}

// Cluster is one API server with its controllers.
type Cluster struct {
	address
	API  *apiserver.Server
	Pods apiserver.Pods

	controllers *kube.Cluster
}

func index(object apiserver.Object) []string {
	return append(infra.Index(object), reconciler.Index(object)...)
}

func (w *World) spokes() store.Records[address] { return store.RecordsIn[address](w.Store, "clusters") }

func (w *World) attachCluster(at address) *Cluster {
	notice := func(about apiserver.Ref, text string) { w.notice(Notice{Cluster: at.Name, About: about, Text: text}) }
	c := &Cluster{address: at}
	c.controllers = &kube.Cluster{Name: at.Name, Store: w.Store, Loop: w.Loop, OnNotice: notice}
	pods := &argoPods{world: w, home: at.Name == HomeName}
	c.API = apiserver.New(apiserver.Config{
		Store: w.Store, Name: at.Name, Host: apiHost{w.Loop}, Pods: pods, Index: index,
		OnChange: func(change apiserver.Change) { w.observe(c, change) }, OnNotice: notice,
		MaxObjects: w.config.MaxObjects, CallWebhooks: w.config.CallWebhooks,
		Interfere: func(verb, actor string, resource schema.GroupResource, name string) error {
			return w.interfere(c, verb, actor, resource, name)
		},
	})
	c.controllers.Server = c.API
	pods.Pods = infra.Pods(c.controllers)
	c.Pods, c.controllers.Pods = pods, pods.Pods
	maps.Copy(w.handlers, c.controllers.Add(slices.Concat(workloads.Controllers(), infra.Controllers(), standin.Controllers())...))

	w.listing.Lock()
	defer w.listing.Unlock()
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

// observe is the one path from a write to whatever reacts to it.
func (w *World) observe(c *Cluster, change apiserver.Change) {
	entry := journal.Describe(change)
	entry.Cluster = c.Name
	for _, watcher := range w.watchers {
		watcher.hear(c, change)
	}
	w.Loop.Because(w.record(entry), func() {
		c.controllers.Observe(change)
		if !w.config.NoReconciler {
			w.Reconciler.Observe(c.Server, change)
		}
	})
}

type watcher struct {
	hear    func(*Cluster, apiserver.Change)
	closely bool
}

// Watch has hear told of every write, holding the turn, until stop is called. Both need the turn.
func (w *World) Watch(hear func(*Cluster, apiserver.Change)) (stop func()) {
	return w.addWatcher(&watcher{hear: hear})
}

// WatchClosely is Watch for a listener to whom it matters that each idle poll has a write of its own.
func (w *World) WatchClosely(hear func(*Cluster, apiserver.Change)) (stop func()) {
	return w.addWatcher(&watcher{hear: hear, closely: true})
}

func (w *World) addWatcher(added *watcher) (stop func()) {
	w.watchers = append(w.watchers, added)
	return func() {
		w.watchers = slices.DeleteFunc(w.watchers, func(other *watcher) bool { return other == added })
	}
}

// clusterAt returns the cluster that stands for a server, making it on first use.
func (w *World) clusterAt(server, name string) (*Cluster, error) {
	for _, c := range w.Clusters() {
		if c.Server == server {
			return c, nil
		}
	}
	at := address{Name: w.freeName(name), Server: server}
	w.spokes().Put("", fmt.Sprintf("%06d", w.spokes().Len()), at) // in the order of their making
	c := w.attachCluster(at)
	if err := c.bootstrap(); err != nil {
		return nil, fmt.Errorf("creating cluster %s: %w", at.Name, err)
	}
	if w.onCluster != nil {
		w.onCluster()
	}
	return c, nil
}

// freeName makes a name fit for a URL path and a table, and unlike every other cluster's.
func (w *World) freeName(wanted string) string {
	base := strings.Map(func(r rune) rune {
		if r > 'z' || r <= ' ' || strings.ContainsRune(`/\?#%`, r) {
			return '-'
		}
		return r
	}, wanted)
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

// OnCluster sets what is called, holding the turn, when the list of clusters may have changed.
func (w *World) OnCluster(added func()) { w.onCluster = added }

// Clusters returns the home cluster and then the spokes. It needs no turn.
func (w *World) Clusters() []*Cluster {
	w.listing.Lock()
	defer w.listing.Unlock()
	return slices.Clip(w.clusters)
}

// Cluster finds a cluster by name; empty means the home cluster. It needs no turn.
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

// apiHost is the loop as an API server sees it.
type apiHost struct{ *loop.Loop }

func (apiHost) TimeAt(v *store.View) time.Time { return loop.TimeAt(v) }
