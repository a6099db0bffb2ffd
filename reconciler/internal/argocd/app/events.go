package app

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// recordEvent creates an Event about an Application, and logs its message. Argo CD never aggregates repeated
// Events.
func (c *Controller) recordEvent(app *application, eventType, reason, message string) {
	c.logf(app, info, "%s", message)
	// An Event's name ends in the time in nanoseconds. The virtual clock does not move during a task, so count
	// upwards until the name is free.
	ref, now := apiserver.Ref{Kind: "Event", Namespace: app.Namespace}, c.timestamp()
	for nanos := c.host.Now().UnixNano(); ref.Name == "" || c.home.Get(ref) != nil; nanos++ {
		ref.Name = fmt.Sprintf("%s.%x", app.Name, nanos)
	}
	_, err := c.home.Create(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: ref.Namespace, Name: ref.Name,
			Annotations: map[string]string{"dest-server": app.Spec.Destination.Server, "dest-namespace": app.Spec.Destination.Namespace},
		},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: api.APIVersion, Kind: api.ApplicationKind.Kind,
			Namespace: app.Namespace, Name: app.Name, UID: app.UID, ResourceVersion: app.ResourceVersion,
		},
		Source:         corev1.EventSource{Component: api.ControllerName},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Type: eventType, Reason: reason, Message: message,
	})
	if err != nil {
		c.logf(app, warning, "Unable to create audit event: %v", err)
	}
}
