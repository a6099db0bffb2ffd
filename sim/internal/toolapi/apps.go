package toolapi

import (
	"fmt"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// AppDetails says what an app of any engine manages, and what it is waiting for.
type AppDetails struct {
	// Cluster is the name of the cluster that has the Managed objects.
	Cluster    string
	Managed    []apiserver.Ref
	WaitingFor []string
}

// AppDetails describes one app, as last published.
func (c API) AppDetails(ref apiserver.Ref) (AppDetails, error) {
	e, isApp := c.world.EngineFor(ref.GroupKind())
	object := c.world.Home.API.At(c.world.Store.Published()).Get(ref)
	if !isApp || object == nil {
		return AppDetails{}, fmt.Errorf("%s: %w", ref, world.ErrNotFound)
	}
	app, err := e.App(object)
	return AppDetails{Cluster: c.world.DestinationCluster(app.Destination).Name, Managed: e.ManagedObjects(object), WaitingFor: e.WaitingFor(object)}, err
}

// DesiredObjects returns what an app's sources render to, with the values of Secrets masked.
func (c API) DesiredObjects(ref apiserver.Ref) (objects []engine.DesiredObject, err error) {
	e, isApp := c.world.EngineFor(ref.GroupKind())
	if !isApp {
		return nil, fmt.Errorf("%s: %w", ref, world.ErrNotFound)
	}
	err = c.world.Do(func() (err error) {
		objects, err = e.DesiredObjects(ref)
		return err
	})
	return objects, err
}
