package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim"
)

const (
	mask        = "++++++++"
	maxEvents   = 500
	maxLogLines = 2000
)

// objectRequest names an object in a cluster. An empty Cluster means the home cluster.
type objectRequest struct {
	Cluster string        `json:"cluster"`
	Object  apiserver.Ref `json:"object"`
}

func (s objectRequest) get(cluster *sim.Cluster) (*unstructured.Unstructured, error) {
	objects, err := cluster.ToolAPI().Objects(s.Cluster)
	if err != nil {
		return nil, err
	}
	stored := objects.Get(s.Object)
	if stored == nil {
		return nil, fmt.Errorf("%s: %w", s.Object, sim.ErrNotFound)
	}
	return objects.Unstructured(stored, "")
}

// show returns the object as a page may show it: without its managed fields, and masked if it is a Secret.
func (s objectRequest) show(cluster *sim.Cluster) (*unstructured.Unstructured, error) {
	object, err := s.get(cluster)
	if err == nil {
		object.SetManagedFields(nil)
		maskSecret(object)
	}
	return object, err
}

func objectRoutes(cluster *sim.Cluster) http.Handler {
	r := chi.NewRouter()
	r.Post("/get", jsonHandler(func(s objectRequest) (*unstructured.Unstructured, error) { return s.show(cluster) }))
	r.Post("/events", jsonHandler(func(q eventsRequest) ([]event, error) { return q.list(cluster) }))
	r.Post("/log", jsonHandler(func(q logRequest) ([]logLine, error) { return q.read(cluster) }))
	return r
}

// maskSecret masks a Secret's data. It masks the annotations too, because kubectl's last-applied annotation
// repeats the data.
func maskSecret(object *unstructured.Unstructured) {
	if object.GroupVersionKind() != corev1.SchemeGroupVersion.WithKind("Secret") {
		return
	}
	for _, path := range [][]string{{"data"}, {"metadata", "annotations"}} {
		field, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		values, _ := field.(map[string]any)
		for key := range values {
			values[key] = mask
		}
	}
}

type eventsRequest struct {
	Cluster string          `json:"cluster"`
	Objects []apiserver.Ref `json:"objects"`
}

type event struct {
	Object  apiserver.Ref `json:"object"`
	Type    string        `json:"type"`
	Reason  string        `json:"reason"`
	Message string        `json:"message"`
	Count   int32         `json:"count"`
	Time    time.Time     `json:"time"`
}

// list returns the objects' Events, newest first.
func (q eventsRequest) list(cluster *sim.Cluster) ([]event, error) {
	objects, err := cluster.ToolAPI().Objects(q.Cluster)
	if err != nil {
		return nil, err
	}
	selected, namespaces := map[apiserver.Ref]bool{}, map[string]bool{}
	for _, ref := range q.Objects {
		selected[ref], namespaces[cmp.Or(ref.Namespace, metav1.NamespaceDefault)] = true, true
	}
	events := []event{}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		for _, stored := range objects.List(schema.GroupKind{Kind: "Event"}, namespace) {
			if e := newEvent(stored.(*corev1.Event)); selected[e.Object] {
				events = append(events, e)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.Time.Compare(b.Time) })
	slices.Reverse(events)
	return events[:min(len(events), maxEvents)], nil
}

func newEvent(e *corev1.Event) event {
	involved := e.InvolvedObject
	return event{
		Object: apiserver.RefIn(involved.GroupVersionKind().GroupKind(), involved.Namespace, involved.Name),
		Type:   e.Type, Reason: e.Reason, Message: e.Message, Count: max(e.Count, 1),
		Time: cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time),
	}
}

type logRequest struct {
	objectRequest
	Container string `json:"container"`
	Previous  bool   `json:"previous"`
}

type logLine struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

func (q logRequest) read(cluster *sim.Cluster) ([]logLine, error) {
	all, err := cluster.ToolAPI().Log(q.Cluster, q.Object, q.Container, q.Previous)
	lines := []logLine{}
	for _, line := range all[max(len(all)-maxLogLines, 0):] {
		lines = append(lines, logLine(line))
	}
	return lines, err
}
