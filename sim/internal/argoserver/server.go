// Package argoserver does the work of argocd-server, the API behind Argo CD's CLI and UI. It validates a
// request, writes the Application or AppProject, and records an Event. The reconciler then acts on the write.
//
// A rejected request returns a Kubernetes Status error with Argo CD's message. The HTTP code stands for the
// gRPC code: 400 for InvalidArgument, 403 for PermissionDenied, 404 for NotFound and 412 for
// FailedPrecondition.
package argoserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

const (
	// Manager is the server's field manager, and the source of its Events.
	Manager = "argocd-server"
	// adminUser is the user that every request is attributed to.
	adminUser = "admin"
)

// Server serves one request. The caller must hold the world lock. A call to the Reconciler may release the
// lock, so the methods read an object again before they write it.
type Server struct {
	Client     apiserver.Client
	Reconciler *reconciler.Reconciler
	Now        time.Time
}

// AppRef returns the reference for an Application name: "web" in Argo CD's namespace, or "team/web".
func AppRef(name string) apiserver.Ref {
	if namespace, name, qualified := strings.Cut(name, "/"); qualified {
		return apiserver.RefIn(api.ApplicationKind, namespace, name)
	}
	return apiserver.RefIn(api.ApplicationKind, api.Namespace, name)
}

func statusError(code int32, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Message: fmt.Sprintf(format, args...)}}
}

func invalidArgument(format string, args ...any) error {
	return statusError(http.StatusBadRequest, format, args...)
}

func failedPrecondition(format string, args ...any) error {
	return statusError(http.StatusPreconditionFailed, format, args...)
}

// Get reads and decodes one Argo CD object.
func Get[T any](reader apiserver.Reader, ref apiserver.Ref) (*T, error) {
	stored := reader.Get(ref)
	if stored == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: ref.Group, Resource: strings.ToLower(ref.Kind) + "s"}, ref.Name)
	}
	return api.Decode[T](stored)
}

// List reads and decodes every object of an Argo CD kind.
func List[T any](reader apiserver.Reader, kind schema.GroupKind) ([]*T, error) {
	stored := reader.List(kind, "")
	all := make([]*T, len(stored))
	for i, object := range stored {
		var err error
		if all[i], err = api.Decode[T](object); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s Server) getApp(ref apiserver.Ref) (*api.Application, error) {
	return Get[api.Application](s.Client.Reader, ref)
}

// patchFields is an object in a JSON merge patch.
type patchFields = map[string]any

func (s Server) mergePatch(ref apiserver.Ref, patch patchFields) error {
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = s.Client.Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: data})
	return err
}

// write creates or updates a resource, and then records an Event.
func (s Server) write(verb func(apiserver.Object) (apiserver.Object, error), resource api.Resource, reason, action string) error {
	object, err := api.Encode(resource)
	if err != nil {
		return err
	}
	stored, err := verb(object)
	if err != nil {
		return err
	}
	s.recordEvent(stored, reason, action)
	return nil
}

// recordEvent records an Event that says what the user did to an object.
func (s Server) recordEvent(object apiserver.Object, reason, action string) {
	// An Event's name ends in the time in nanoseconds. The virtual clock may not have moved since the last Event,
	// so count up until the name is free.
	subject, ref := apiserver.RefTo(object), apiserver.Ref{Kind: "Event", Namespace: object.GetNamespace()}
	for nanos := s.Now.UnixNano(); ref.Name == "" || s.Client.Get(ref) != nil; nanos++ {
		ref.Name = fmt.Sprintf("%s.%x", subject.Name, nanos)
	}
	now := metav1.Unix(s.Now.Unix(), 0)
	_, _ = s.Client.Create(&corev1.Event{ // the request has succeeded even if the Event is rejected
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Annotations: map[string]string{"user": adminUser}},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: api.APIVersion, Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name, UID: object.GetUID(),
		},
		Source:         corev1.EventSource{Component: Manager},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Type: corev1.EventTypeNormal, Reason: reason, Message: adminUser + " " + action,
	})
}
