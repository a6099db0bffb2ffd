// Package stage plays the people around a rehearsal: it sets the clusters up,
// applies the roots, syncs what is not automated, and waits for things to settle.
package stage

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/argoserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// Stage is a world with a memory of what has gone on in it. Methods take the turn themselves.
type Stage struct {
	World *world.World
	// Began is when the present act did, and Since the journal's last entry before it.
	Began time.Time
	Since uint64
	// Refused has the roots' objects that could not be applied.
	Refused map[apiserver.Ref]error
	// Established is set while the act stands for a cluster that is running, where no app races another's webhook.
	Established bool

	horizon time.Duration
	applied map[apiserver.Ref]*unstructured.Unstructured
	// waiting are the givens whose namespaces do not exist yet.
	waiting []assume.Given
	watch
}

// New returns a stage on which no act lasts longer than the horizon.
func New(w *world.World, horizon time.Duration) (*Stage, error) {
	s := &Stage{World: w, Refused: map[apiserver.Ref]error{}, horizon: horizon, applied: map[apiserver.Ref]*unstructured.Unstructured{}}
	s.watch = watch{now: w.Loop.Now, status: w.ArgoCD.Status, apps: map[apiserver.Ref]*Progress{}}
	return s, w.Do(func() error {
		w.Watch(s.hear)
		// This one is there only for its log. Where Argo CD manages itself, git's would be refused as an update of it.
		placeholder := apiserver.Ref{Group: "apps", Kind: "StatefulSet", Namespace: api.Namespace, Name: api.ControllerName}
		return w.Home.API.Client("kubectl").Delete(placeholder, metav1.DeleteOptions{})
	})
}

// Cluster returns the one at an address, or nil.
func (s *Stage) Cluster(server string) *world.Cluster {
	for _, c := range s.World.Clusters() {
		if c.Server == server {
			return c
		}
	}
	return nil
}

// Put applies an object as a person would, and as strictly. It needs the turn.
func Put(cluster *world.Cluster, object *unstructured.Unstructured) error {
	client := cluster.API.Client(kubectl.ClientSideManager)
	client.Strict = true
	object = object.DeepCopy()
	if resource, ok := client.Resource(object.GroupVersionKind()); ok && !resource.Namespaced {
		object.SetNamespace("")
	}
	options := kubectl.ApplyOptions{}
	if object.GetKind() == "CustomResourceDefinition" { // many are too long for the last-applied annotation
		client.Manager, options.ServerSide = "argocd-controller", true
	}
	_, err := kubectl.Apply(client, object, options)
	return err
}

// Give puts into the clusters what they are taken to have.
func (s *Stage) Give(ctx context.Context, setup assume.Setup) error {
	if err := s.World.Do(func() error { return s.place(setup.Argo) }); err != nil {
		return err
	}
	if err := s.World.Advance(ctx, time.Second); err != nil { // for the clusters to be made
		return err
	}
	return s.World.Do(func() error { return s.place(setup.Clusters) })
}

// place passes over a refusal of what came from git, which is reported where it is deployed.
func (s *Stage) place(givens []assume.Given) error {
	for _, given := range givens {
		cluster, ref := s.Cluster(given.Server), apiserver.RefTo(given.Object)
		switch {
		case cluster == nil || given.IfAbsent && cluster.API.Get(ref) != nil:
		case ref.Namespace != "" && cluster.API.Get(apiserver.Ref{Kind: "Namespace", Name: ref.Namespace}) == nil:
			s.waiting = append(s.waiting, given)
		default:
			if err := Put(cluster, given.Object); err != nil && strings.HasPrefix(ref.Name, assume.Configured) {
				return fmt.Errorf("the configuration: %w", err)
			}
		}
	}
	return nil
}

// Begin starts an act. It deletes the roots' objects that have gone, applies those
// that are new or changed, and refreshes every app, as a git server's webhook would.
func (s *Stage) Begin(apply, remove []survey.Object) error {
	return s.World.Do(func() error {
		s.Began, s.Since = s.World.Loop.Now(), s.World.Journal.Head().Sequence
		s.reset()
		home := s.World.Home
		if err := s.refresh(); err != nil {
			return err
		}
		for _, o := range slices.SortedStableFunc(slices.Values(apply), func(a, b survey.Object) int { return cmp.Compare(turnOf(a), turnOf(b)) }) {
			if placed := o.Placed(); !reflect.DeepEqual(placed, s.applied[o.Ref]) || s.Refused[o.Ref] != nil {
				s.applied[o.Ref], s.Refused[o.Ref] = placed, Put(home, placed)
			}
		}
		for _, o := range remove {
			if o.Ref.Name != api.ConfigMapName && home.API.Get(o.Ref) != nil {
				_ = home.API.Client("kubectl").Delete(o.Ref, metav1.DeleteOptions{}) // what cannot be deleted stays, as it would
			}
		}
		return nil
	})
}

// Foster applies by hand the apps that their parent Application has failed to create, and returns them.
func (s *Stage) Foster(apps []*survey.App) (fostered []*survey.App, err error) {
	err = s.World.Loop.Do(func() {
		home := s.World.Home
		for _, app := range apps {
			orphaned := app.Parent != nil && app.Parent.Application != nil && home.API.Get(app.Parent.Ref) != nil && home.API.Get(app.Ref) == nil
			// A parent that has only now been applied gets its own chance, and what is refused stays absent.
			if orphaned && !slices.Contains(fostered, app.Parent) && Put(home, app.Placed()) == nil {
				fostered = append(fostered, app)
			}
		}
	})
	return fostered, err
}

func turnOf(o survey.Object) int {
	switch {
	case o.Ref.Kind == "Namespace" || o.Ref.Kind == "CustomResourceDefinition":
		return 0
	case survey.IsApp(o.Ref):
		return 2
	}
	return 1
}

func (s *Stage) argo() argoserver.Server {
	return s.World.ArgoCD.Server(s.World.Home.API.Client(argoserver.Manager))
}

func (s *Stage) refresh() error {
	argo := s.argo()
	for _, app := range argo.Client.List(api.ApplicationKind, "") {
		if err := argo.Refresh(apiserver.RefTo(app), false); err != nil {
			return err
		}
	}
	patch := apiserver.Patch{Type: types.MergePatchType, Data: fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, api.AnnotationApplicationSetRefresh)}
	for _, set := range argo.Client.List(api.ApplicationSetKind, "") {
		if _, err := argo.Client.Patch(apiserver.RefTo(set), patch); err != nil {
			return err
		}
	}
	return nil
}
