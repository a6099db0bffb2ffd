package kube

import (
	"cmp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Timestamp returns the virtual time in whole seconds, which is how the API stores it. A more precise time in
// an object would not survive a restart.
func (e *Env) Timestamp() metav1.Time { return metav1.NewTime(e.Now().Truncate(time.Second)) }

// Event records an Event about an object. It aggregates repeats as client-go's event recorder does.
func (e *Env) Event(about apiserver.Object, eventType, reason, message string) {
	e.ContainerEvent(about, "", eventType, reason, message)
}

// ContainerEvent records an Event about a part of an object, such as "spec.containers{main}".
func (e *Env) ContainerEvent(about apiserver.Object, fieldPath, eventType, reason, message string) {
	e.record(e.newEvent(about, fieldPath, eventType, reason), message)
}

// AnnotatedEvent is like Event. A repeat keeps the annotations of the first Event.
func (e *Env) AnnotatedEvent(about apiserver.Object, annotations map[string]string, eventType, reason, message string) {
	event := e.newEvent(about, "", eventType, reason)
	event.Annotations = annotations
	e.record(event, message)
}

func (e *Env) record(event *corev1.Event, message string) {
	key := correlatorKey(event)
	previous, _ := e.correlators.Get(event.Namespace, key)
	next, result := previous.record(eventKey{Reason: event.Reason, FieldPath: event.InvolvedObject.FieldPath, Message: message}, e.Now())
	if !result.dropped {
		// record puts the current series last, in a new slice that is safe to modify.
		series := &next.Series[len(next.Series)-1]
		if series.Event == "" {
			series.Event = e.freeEventName(event)
		}
		event.Name, event.Message = series.Event, result.message
		event.Count, event.FirstTimestamp = series.Count, metav1.NewTime(series.First.Truncate(time.Second))
		if e.writeEvent(event) == nil {
			next.LatestEvent = series.Event
		}
	}
	// A correlator is deleted together with its latest Event, so a correlator with no Event is not stored.
	if next.LatestEvent != "" {
		e.correlators.Put(event.Namespace, key, next)
	}
}

func (e *Env) newEvent(about apiserver.Object, fieldPath, eventType, reason string) *corev1.Event {
	apiVersion, kind := about.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	source := corev1.EventSource{Component: e.name}
	if pod, ok := about.(*corev1.Pod); ok && e.name == "kubelet" {
		source.Host = pod.Spec.NodeName
	}
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(about.GetNamespace(), metav1.NamespaceDefault)},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: apiVersion, Kind: kind, Namespace: about.GetNamespace(), Name: about.GetName(),
			UID: about.GetUID(), FieldPath: fieldPath,
		},
		Type:                eventType,
		Reason:              reason,
		Source:              source,
		LastTimestamp:       e.Timestamp(),
		ReportingController: source.Component,
		ReportingInstance:   source.Host,
	}
}

// freeEventName names an Event after its object and the current time. Virtual time does not advance during a
// Reconcile, so further Events take the next unused nanosecond.
func (e *Env) freeEventName(event *corev1.Event) string {
	const suffix = len(".0123456789abcdef")
	prefix := event.InvolvedObject.Name
	if len(prefix) > validation.DNS1123SubdomainMaxLength-suffix {
		prefix = string(event.InvolvedObject.UID)
	}
	for nanos := e.Now().UnixNano(); ; nanos++ {
		name := prefix + "." + strconv.FormatInt(nanos, 16)
		if e.API.Get(apiserver.RefIn(Event, event.Namespace, name)) == nil {
			return name
		}
	}
}

func (e *Env) writeEvent(event *corev1.Event) error {
	stored := Get[*corev1.Event](e, apiserver.RefIn(Event, event.Namespace, event.Name))
	if stored == nil {
		_, err := e.API.Create(event)
		return err
	}
	stored = new(*stored)
	stored.Count, stored.Message, stored.LastTimestamp = event.Count, event.Message, event.LastTimestamp
	_, err := e.API.Update(stored)
	return err
}

// correlatorKey identifies the correlator that an Event belongs to.
func correlatorKey(event *corev1.Event) string {
	return string(event.InvolvedObject.UID) + "/" + event.Source.Component + "/" + event.Type
}
