package clusters

import (
	"testing"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func TestFind(t *testing.T) {
	spokes := []Cluster{{Server: "https://a.test", Name: "east"}, {Server: "https://b.test", Name: "twin"}, {Server: "https://c.test", Name: "twin"}}
	usual := Registry{Clusters: append([]Cluster{{Server: api.InClusterServer, Name: "hub"}}, spokes...)}
	disabled := Registry{Clusters: spokes, HomeDisabled: true}
	for _, c := range []struct {
		registry           Registry
		server, name, want string
	}{
		{usual, "https://a.test/", "", "east"},
		{usual, "", "east", "east"},
		{usual, "", "in-cluster", "hub"},
		{usual, "", "", "Destination server missing from app spec"},
		{usual, "https://a.test", "east", "application destination can't have both name and server defined: east https://a.test"},
		{usual, "", "mars", "there are no clusters with this name: mars"},
		{usual, "", "twin", "there are 2 clusters with the same name: [https://b.test https://c.test]"},
		{usual, "https://d.test", "", `error getting cluster by server "https://d.test": rpc error: code = NotFound desc = cluster "https://d.test" not found`},
		{disabled, "", "in-cluster", "there are no clusters with this name: in-cluster"},
		{disabled, api.InClusterServer, "", `error getting cluster by server "https://kubernetes.default.svc": rpc error: code = NotFound desc = cluster "https://kubernetes.default.svc" is disabled`},
	} {
		cluster, err := c.registry.Find(api.ApplicationDestination{Server: c.server, Name: c.name})
		got := cluster.Name
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("server %q, name %q: %q, want %q", c.server, c.name, got, c.want)
		}
	}
}
