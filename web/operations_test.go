package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

func TestTerminateBeforeTheSyncStarts(t *testing.T) {
	for name, request := range map[string]func(site){
		"through the server": func(s site) { requestJSON[struct{}](s, "/api/apps/argocd/shop/sync", "{}") },
		"with kubectl, which leaves the last state": func(s site) {
			s.play(`- patch: {resource: application/shop, namespace: argocd, merge: {operation: {sync: {}}}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.commit("shop.yaml", strings.Replace(shopManifests, "replicas: 3", "replicas: 4", 1))
			request(s)
			for range 2 {
				requestJSON[struct{}](s, "/api/apps/argocd/shop/terminate", "{}")
			}
			s.wait()
			s.expectShop(`operation: null, status: {operationState: {phase: Failed, message: Operation terminated}}`)
			s.play(`- expect: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}]`)
			events := slices.DeleteFunc(s.Timeline(sim.Filter{}), func(c sim.Change) bool { return !strings.Contains(c.Text, "terminated running operation") })
			if len(events) != 1 {
				t.Errorf("the Events about terminating are %v", events)
			}
		})
	}
}

func TestRewindTo(t *testing.T) {
	s := newShop(t)
	now := s.Now()
	request := func(target time.Time) string { return `{"time": "` + target.Format(time.RFC3339Nano) + `"}` }
	for body, want := range map[string]string{
		"{}": "give the", request(now): "the clock is already at", request(now.Add(-time.Hour)): "the past is now kept only from",
	} {
		if response := s.request("/api/clock/rewind-to", body); response.Code != http.StatusBadRequest || !strings.Contains(response.Body.String(), want) {
			t.Errorf("%s: status %d, %s; want an error with %q", body, response.Code, response.Body, want)
		}
	}
	must(t, s.SetSpeed("600x"))
	target := now.Add(-10 * time.Second)
	if got := requestJSON[rewindResponse](s, "/api/clock/rewind-to", request(target)); !got.Now.Equal(target) || got.From.Before(now) || got.Speed != sim.Paused {
		t.Errorf("the rewind to %s gave %+v", target, got)
	}
}
