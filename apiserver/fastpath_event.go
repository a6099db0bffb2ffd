package apiserver

import (
	"cmp"
	"maps"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// createEventFast is the fast path of [Server.create] for an Event as an event recorder makes it. Half of all writes
// are such Events. It returns nil, and stores nothing, if the Event needs the whole pipeline.
//
// It is safe because an Event has no defaults, and of Kubernetes' own admission plugins only the one for namespaces
// looks at it.
func (s *Server) createEventFast(req *request, given *corev1.Event) *corev1.Event {
	if !shortcuts.Enabled() || !isPlainEvent(given) || s.admission().MayObserve(admissionTarget(req.resource, "")) {
		return nil
	}
	if namespace := s.namespace(req.namespace); namespace == nil || namespace.Status.Phase == corev1.NamespaceTerminating {
		return nil
	}
	if s.checkCanCreate(req, given) != nil {
		return nil
	}
	event := *given
	event.SetGroupVersionKind(req.resource.Kind)
	event.Annotations = maps.Clone(given.Annotations)
	event.FirstTimestamp.Time, event.LastTimestamp.Time = given.FirstTimestamp.Truncate(time.Second), given.LastTimestamp.Truncate(time.Second)
	write := managedfields.Write{Manager: req.manager, Now: s.managedFieldsTime(req), Live: emptyEvent, Object: &event}
	event.ManagedFields = req.resource.Tracker("").Update(write, nil)
	s.assignIdentity(req, &event)
	s.commit(req, nil, &event)
	return &event
}

// repeatEventFast is like createEventFast, for an update that counts an Event again: a shallow copy of the stored Event
// with a higher count, and perhaps another message and time. Those fields have no rules unless the Event has an eventTime.
func (s *Server) repeatEventFast(req *request, given *corev1.Event) *corev1.Event {
	live, ok := s.Get(req.ref()).(*corev1.Event)
	if !shortcuts.Enabled() || !ok || req.subresource != "" || given.Count <= live.Count || !live.EventTime.IsZero() || live.DeletionTimestamp != nil {
		return nil
	}
	event := *live
	event.Count, event.Message, event.LastTimestamp = given.Count, given.Message, given.LastTimestamp
	if !shortcuts.Identical(reflect.ValueOf(&event).Elem(), reflect.ValueOf(given).Elem()) || !catalog.FitsInStorage(given) ||
		s.namespace(req.namespace) == nil || s.admission().MayObserve(admissionTarget(req.resource, "")) {
		return nil
	}
	event.LastTimestamp.Time, event.ManagedFields = given.LastTimestamp.Truncate(time.Second), nil
	write := managedfields.Write{Manager: req.manager, Now: s.managedFieldsTime(req), Live: catalog.WithoutManagedFields(live), LiveEntries: live.ManagedFields, Object: &event}
	event.ManagedFields = req.resource.Tracker("").Update(write, nil)
	s.commit(req, live, &event)
	return &event
}

var emptyEvent = &corev1.Event{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: eventKind.Kind}}

// isPlainEvent reports whether an Event is valid, and has none of the fields that have further rules.
func isPlainEvent(event *corev1.Event) bool {
	rest := event.ObjectMeta
	rest.Namespace, rest.Name, rest.Annotations = "", "", nil
	return reflect.ValueOf(rest).IsZero() &&
		event.EventTime.IsZero() && event.Series == nil && event.Related == nil &&
		event.Namespace == cmp.Or(event.InvolvedObject.Namespace, metav1.NamespaceDefault) &&
		event.Name != "" && len(content.IsPathSegmentName(event.Name)) == 0 &&
		len(apivalidation.ValidateAnnotations(event.Annotations, nil)) == 0 && catalog.FitsInStorage(event)
}

// deleteEventFast is the fast path of [Server.delete] for an Event that has expired. Without finalizers and options,
// an Event is removed at once. It returns false, and removes nothing, for any other deletion.
func (s *Server) deleteEventFast(req *request, options metav1.DeleteOptions) (done bool) {
	if !shortcuts.Enabled() || req.resource.Kind.GroupKind() != eventKind || !reflect.ValueOf(options).IsZero() {
		return false
	}
	event := s.Get(req.ref())
	if event == nil || len(event.GetFinalizers()) > 0 || s.admission().MayObserve(admissionTarget(req.resource, "")) {
		return false
	}
	s.commit(req, event, nil)
	return true
}
