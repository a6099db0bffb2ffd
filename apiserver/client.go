package apiserver

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
)

// Client writes from inside the process, and needs the turn. Its errors are
// Kubernetes' Status errors, for k8s.io/apimachinery/pkg/api/errors to read.
//
// It takes typed objects, whose apiVersion and kind may be left out, or
// unstructured ones in any served version. It may keep or change what it is
// given, and it returns the object as stored. A write that changes nothing
// stores nothing and returns the very object that was there.
type Client struct {
	Reader
	server *Server

	// Manager is the field manager.
	Manager string
	// Actor is who the journal says made the write, if that is not the Manager.
	Actor string
	// User is the name that admission sees; empty means the cluster's administrator.
	User string
	// DryRun does everything but store.
	DryRun bool
	// Strict refuses unknown fields instead of dropping them.
	Strict bool
}

// Client returns a client that writes as the given field manager.
func (s *Server) Client(manager string) Client {
	return Client{Reader: s.Reader, server: s, Manager: manager}
}

// Patch is a change to one object.
type Patch struct {
	Type types.PatchType
	Data []byte
	// APIVersion is the version that Data is written for; empty means the preferred one.
	APIVersion string
	// Subresource is "status", "scale" or empty. A patch of the scale returns the scaled object.
	Subresource string
	// Force takes conflicting fields over in a server-side apply.
	Force bool
}

// Create stores a new object.
func (c Client) Create(object Object) (Object, error) { panic("contract") }

// Update replaces an object.
func (c Client) Update(object Object) (Object, error) { panic("contract") }

// UpdateStatus replaces an object's status.
func (c Client) UpdateStatus(object Object) (Object, error) { panic("contract") }

// Patch changes an object or, with a server-side apply, may create it.
func (c Client) Patch(ref Ref, patch Patch) (Object, error) { panic("contract") }

// Delete removes an object, or marks it while finalizers or a grace period hold it.
func (c Client) Delete(ref Ref, options metav1.DeleteOptions) error { panic("contract") }

// Scale reads an object's scale subresource.
func (r Reader) Scale(ref Ref) (*autoscalingv1.Scale, error) { panic("contract") }

// SetScale writes an object's replica count through its scale subresource.
func (c Client) SetScale(ref Ref, replicas int32) error { panic("contract") }

// Bind assigns a pod to a node, as its binding subresource does.
func (c Client) Bind(pod Ref, node string) error { panic("contract") }

// Finalize removes the "kubernetes" finalizer from a namespace's spec, as its
// finalize subresource does.
func (c Client) Finalize(namespace string) error { panic("contract") }

// Types returns the schema by which field ownership is tracked for a kind.
func (r Reader) Types(resource Resource) (managedfields.TypeConverter, error) { panic("contract") }
