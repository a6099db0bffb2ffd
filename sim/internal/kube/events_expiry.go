package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/store"
)

const (
	eventTTL = time.Hour
	// minSweepInterval spaces the sweeps out, so that one timer deletes many Events.
	minSweepInterval = time.Minute
	// maxEvents limits the number of Events in a cluster. Above the limit, the oldest are deleted early.
	maxEvents = 20_000
)

// EventExpiry returns the controller that deletes each Event an hour after its last write, whoever created
// the Event. In a real cluster, etcd's leases do this.
func EventExpiry() ControllerSpec {
	return ControllerSpec{
		Name:    "event-expiry",
		Watches: []schema.GroupKind{Event},
		New:     func(env *Env) Controller { return eventExpirer{env, StateTable[lease](env, "leases")} },
	}
}

// allEvents is the only key that the expiry controller reconciles.
func allEvents() apiserver.Ref { return apiserver.RefIn(Event, "", "") }

type eventExpirer struct {
	env    *Env
	leases store.Records[lease] // sorted by the Event's resourceVersion, and therefore by expiry time
}

type lease struct {
	Event   apiserver.Ref `json:"event"`
	Expires time.Time     `json:"ends"`
}

// leaseKey pads an Event's resourceVersion to 20 digits, so that the keys sort in numeric order.
func leaseKey(event apiserver.Object) string {
	const zeros = "00000000000000000000"
	version := event.GetResourceVersion()
	return zeros[len(version):] + version
}

func (x eventExpirer) Observe(change apiserver.Change) {
	if change.Old != nil {
		x.leases.Delete("", leaseKey(change.Old))
	}
	if change.New == nil {
		if event, ok := change.Old.(*corev1.Event); ok {
			x.deleteCorrelator(event)
		}
		return
	}
	x.leases.Put("", leaseKey(change.New), lease{change.Ref, x.env.Now().Add(eventTTL)})
	switch x.leases.Len() {
	case 1:
		x.env.EnqueuePeriodic(allEvents(), eventTTL)
	case maxEvents + 1:
		x.env.EnqueuePeriodic(allEvents(), ReactionDelay)
	}
}

func (x eventExpirer) deleteCorrelator(event *corev1.Event) {
	key := correlatorKey(event)
	if previous, ok := x.env.correlators.Get(event.Namespace, key); ok && previous.LatestEvent == event.Name {
		x.env.correlators.Delete(event.Namespace, key)
	}
}

func (x eventExpirer) Reconcile(apiserver.Ref) error {
	var keys []string
	var events []apiserver.Ref
	excess := x.leases.Len() - maxEvents
	for key, entry := range x.leases.All("") {
		if left := entry.Expires.Sub(x.env.Now()); left > 0 && len(keys) >= excess {
			x.env.EnqueuePeriodic(allEvents(), max(left, minSweepInterval))
			break
		}
		keys, events = append(keys, key.Name), append(events, entry.Event)
	}
	for i, event := range events {
		if err := x.env.API.Delete(event, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		x.leases.Delete("", keys[i])
	}
	return nil
}
