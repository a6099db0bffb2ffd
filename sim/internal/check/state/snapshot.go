package state

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Snapshot is an environment's apps at one moment of a rehearsal.
type Snapshot struct {
	// Apps has the roots, and then every app that is in the cluster or that a parent gives, parents first.
	Apps []*App
	// Clusters has each cluster's objects, by address.
	Clusters map[string]apiserver.Reader

	byRef    map[apiserver.Ref]*App
	byObject map[Key][]Desired
}

// Desired is an object with the app that deploys it.
type Desired struct {
	Object
	App *App
}

// NewSnapshot links the apps that are in the cluster to their parents, starting from the roots. The function
// child returns a stand-in for the app that an object declares, or nil if the object declares none. The
// stand-in is kept only if the app is not among the live ones.
func NewSnapshot(roots, live []*App, child func(parent *App, object Object) *App) *Snapshot {
	s := &Snapshot{byRef: map[apiserver.Ref]*App{}, byObject: map[Key][]Desired{}}
	inCluster := map[apiserver.Ref]*App{}
	for _, app := range live {
		inCluster[app.Ref] = app
	}
	next := 0
	addWithDescendants := func(apps ...*App) {
		for _, app := range apps {
			s.add(app)
		}
		for ; next < len(s.Apps); next++ {
			s.addChildren(s.Apps[next], inCluster, child)
		}
	}
	addWithDescendants(roots...)
	// The remaining apps have left git, or their parent cannot be rendered. Parents must still come first.
	declared := map[apiserver.Ref]bool{}
	for _, app := range live {
		for _, o := range app.Objects {
			declared[o.Ref] = declared[o.Ref] || o.Ref != app.Ref && inCluster[o.Ref] != nil
		}
	}
	for _, topmostOnly := range []bool{true, false} {
		for _, app := range live {
			if s.byRef[app.Ref] == nil && !(topmostOnly && declared[app.Ref]) {
				addWithDescendants(app)
			}
		}
	}
	return s
}

func (s *Snapshot) add(app *App) {
	s.byRef[app.Ref], s.Apps = app, append(s.Apps, app)
	for _, o := range app.Objects {
		key := Key{app.Server, o.Ref}
		s.byObject[key] = append(s.byObject[key], Desired{o, app})
	}
}

func (s *Snapshot) addChildren(parent *App, inCluster map[apiserver.Ref]*App, child func(*App, Object) *App) {
	for _, o := range slices.Backward(parent.Objects) { // of two with one name, the last is applied
		app := child(parent, o)
		if app == nil || s.byRef[o.Ref] != nil {
			continue
		}
		if app.Absent = true; inCluster[o.Ref] != nil {
			app = inCluster[o.Ref]
		}
		app.Parent, app.Manifest = parent, o
		s.add(app)
	}
}

// App returns an app, or nil. The snapshot may be nil.
func (s *Snapshot) App(ref apiserver.Ref) *App {
	if s == nil {
		return nil
	}
	return s.byRef[ref]
}

// Desired returns every manifest of an object. There are several if more than one app deploys it. The snapshot may be nil.
func (s *Snapshot) Desired(key Key) []Desired {
	if s == nil {
		return nil
	}
	return s.byObject[key]
}

// Manifest returns one app's manifest of an object. The snapshot may be nil.
func (s *Snapshot) Manifest(app, object apiserver.Ref) (Object, bool) {
	if found := s.App(app); found != nil {
		for _, desired := range slices.Backward(s.byObject[Key{found.Server, object}]) {
			if desired.App == found {
				return desired.Object, true
			}
		}
	}
	return Object{}, false
}

// Live returns an object as it is in its cluster, or nil. The snapshot may be nil.
func (s *Snapshot) Live(key Key) apiserver.Object {
	if s == nil {
		return nil
	}
	if cluster, exists := s.Clusters[key.Server]; exists {
		return cluster.Get(key.Ref)
	}
	return nil
}

// UnrenderedIn returns an app that deploys to a namespace and whose objects are not known for lack of an
// input, or nil. Such an app may create anything there.
func (s *Snapshot) UnrenderedIn(server, namespace string) *App {
	for _, app := range s.Apps {
		if app.Error != nil && app.Error.Missing && app.Role == Deployer && app.Server == server && app.Namespace == namespace {
			return app
		}
	}
	return nil
}
