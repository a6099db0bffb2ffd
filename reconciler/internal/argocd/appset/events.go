package appset

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// eventBurst is how many Events about one object Kubernetes' event recorder allows in a burst.
const eventBurst = 25

// recordEvent records an Event on the set that says what was done to an Application.
func (p *reconcilePass) recordEvent(reason, format, app string) {
	if p.events++; p.events > eventBurst {
		return
	}
	// An Event's name ends in the time in nanoseconds. The virtual clock does not move during a task, so count up
	// until the name is free.
	ref := apiserver.Ref{Kind: "Event", Namespace: p.set.Namespace}
	for nanos := p.host.Now().UnixNano(); ref.Name == "" || p.client.Get(ref) != nil; nanos++ {
		ref.Name = fmt.Sprintf("%s.%x", p.set.Name, nanos)
	}
	// As in a real cluster, a rejected Event is dropped.
	_, _ = p.client.Create(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: api.APIVersion, Kind: p.ref.Kind, Namespace: p.set.Namespace, Name: p.set.Name, UID: p.set.UID,
		},
		Source:         corev1.EventSource{Component: "applicationset-controller"},
		FirstTimestamp: p.now, LastTimestamp: p.now, Count: 1,
		Type: corev1.EventTypeNormal, Reason: reason, Message: fmt.Sprintf(format, app),
	})
}
