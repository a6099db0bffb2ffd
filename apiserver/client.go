package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/gitopsim/gitopsim/apiserver/internal/access"
	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
)

// Client writes objects from inside the process. The caller must hold the world lock. Errors are Kubernetes
// Status errors, which k8s.io/apimachinery/pkg/api/errors can inspect.
//
// A Client accepts typed objects, whose apiVersion and kind may be omitted, and unstructured objects in any
// served version. It never modifies its arguments, and it returns the object as stored. A write that changes
// nothing stores nothing and returns the existing stored object (the same pointer).
type Client struct {
	Reader
	server *Server

	// Manager is the field manager.
	Manager string
	// Actor is the writer that the journal records. Empty means the Manager.
	Actor string
	// User is the user name that admission sees. Empty means the cluster's administrator.
	User string
	// Authorize refuses the writes that RBAC does not allow the User to make.
	Authorize bool
	// DryRun runs every step of a write except storing the result.
	DryRun bool
	// Strict refuses unknown fields instead of dropping them.
	Strict bool
	// Preexisting is for an object that a real cluster has already. Admission policies, webhooks and policy engines do
	// not see the write.
	Preexisting bool
	// External treats a write as if it came over HTTP.
	External bool
	// DeferredUpdates, if set, makes one update count as several that were deferred.
	DeferredUpdates DeferredUpdates
	// OnPolicyResult, if set, is called for each rule of a policy engine that a write does not pass. With DryRun, it
	// evaluates an object without storing it.
	OnPolicyResult func(PolicyResult)
}

// DeferredUpdates describes a series of updates that were not made, because each would have overwritten the
// one before. The single write that replaces them advances metadata.generation by Updates, and records Last
// as its time in managedFields.
type DeferredUpdates struct {
	Updates int64     `json:"updates"`
	Last    time.Time `json:"last"`
}

// Client returns a client that writes as the given field manager.
func (s *Server) Client(manager string) Client {
	return Client{Reader: s.Reader, server: s, Manager: manager}
}

// Patch is a change to one object.
type Patch struct {
	Type types.PatchType
	Data []byte
	// APIVersion is the version that Data is written for. Empty means the preferred version.
	APIVersion string
	// Subresource is "status", "scale" or empty. A patch of the scale returns the scaled object.
	Subresource string
	// Force takes ownership of conflicting fields in a server-side apply.
	Force bool
}

// Create stores a new object.
func (c Client) Create(object Object) (Object, error) {
	req, err := c.requestWithBody("create", "", object)
	if err != nil {
		return nil, err
	}
	return c.server.createFrom(req, object)
}

// createFrom creates an object that is in memory already, and does not modify it.
func (s *Server) createFrom(req *request, given Object) (Object, error) {
	if event, ok := given.(*corev1.Event); ok {
		if stored := s.createEventFast(req, event); stored != nil {
			return stored, nil
		}
	}
	object, err := req.checkDecoded(req.resource.DecodeObject(given))
	if err != nil {
		return nil, err
	}
	return s.create(req, object)
}

// Update replaces an object.
func (c Client) Update(object Object) (Object, error) {
	return c.update(object, "")
}

// UpdateStatus replaces an object's status.
func (c Client) UpdateStatus(object Object) (Object, error) {
	return c.update(object, "status")
}

func (c Client) update(given Object, subresource string) (Object, error) {
	req, err := c.requestWithBody("update", subresource, given)
	if err != nil {
		return nil, err
	}
	return c.server.updateFrom(req, given, subresource)
}

// updateFrom replaces an object, or its subresource, with one that is in memory already, and does not modify that.
func (s *Server) updateFrom(req *request, given Object, subresource string) (Object, error) {
	req.subresource = subresource
	if event, ok := given.(*corev1.Event); ok {
		if stored := s.repeatEventFast(req, event); stored != nil {
			return stored, nil
		}
	}
	if stored, done, err := s.updateCustomFast(req, given); done {
		return stored, err
	}
	object, err := req.checkDecoded(req.resource.DecodeObject(given))
	if err != nil {
		return nil, err
	}
	if subresource != "" && req.resource.Subresources[subresource] == nil {
		return nil, errNoRoute()
	}
	used := false
	stored, _, err := s.replace(req, object, func() Object {
		if used { // Retries are rare, so the copy for a retry is made only when it is needed.
			decoded, _ := req.resource.DecodeObject(given) // the first call decoded it without error
			return decoded.Object
		}
		used = true
		return object
	})
	return stored, err
}

// Patch changes an object. A server-side apply creates the object if it does not exist.
func (c Client) Patch(ref Ref, patch Patch) (Object, error) {
	kind := ref.GroupKind().WithVersion("")
	if patch.APIVersion != "" {
		kind = schema.FromAPIVersionAndKind(patch.APIVersion, ref.Kind)
	}
	req, err := c.request("patch", kind, patch.Subresource, ref.Namespace, ref.Name)
	if err != nil {
		return nil, err
	}
	req.subresource = patch.Subresource
	if req.dryRun && patch.Type == types.ApplyYAMLPatchType {
		return c.server.dryRunApply(req, patch)
	}
	stored, _, err := c.server.patch(req, patch)
	return stored, err
}

// Delete removes an object. If finalizers or a grace period delay the removal, Delete only sets the
// deletionTimestamp.
func (c Client) Delete(ref Ref, options metav1.DeleteOptions) error {
	req, err := c.requestForRef("delete", "", ref)
	if err != nil {
		return err
	}
	if c.server.deleteEventFast(req, options) {
		return nil
	}
	_, _, err = c.server.delete(req, options)
	return err
}

// Scale reads an object's scale subresource.
func (r Reader) Scale(ref Ref) (*autoscalingv1.Scale, error) {
	resource := r.byKind(ref.GroupKind().WithVersion(""))
	if resource == nil || resource.Scale == nil {
		return nil, errNoRoute()
	}
	stored := r.Get(ref)
	if stored == nil {
		return nil, apierrors.NewNotFound(resource.GroupResource(), ref.Name)
	}
	return scaleOf(resource, stored)
}

// SetScale writes an object's replica count through its scale subresource.
func (c Client) SetScale(ref Ref, replicas int32) error {
	req, err := c.requestForRef("update", "scale", ref)
	if err != nil {
		return err
	}
	_, err = c.server.setScale(req, func(scale *autoscalingv1.Scale) (*autoscalingv1.Scale, error) {
		scale.Spec.Replicas = replicas
		return scale, nil
	})
	return err
}

// Bind assigns a pod to a node, as its binding subresource does.
func (c Client) Bind(pod Ref, node string) error {
	req, err := c.requestForRef("create", "binding", RefIn(podKind, pod.Namespace, pod.Name))
	if err != nil {
		return err
	}
	req.subresource = "binding"
	return c.server.bind(req, &core.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Target:     core.ObjectReference{Kind: "Node", Name: node},
	})
}

// Finalize removes the "kubernetes" finalizer from a namespace's spec, as its
// finalize subresource does.
func (c Client) Finalize(namespace string) error {
	stored := c.namespace(namespace)
	if stored == nil {
		return apierrors.NewNotFound(corev1.Resource("namespaces"), namespace)
	}
	stored = stored.DeepCopy()
	stored.Spec.Finalizers = slices.DeleteFunc(stored.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	_, err := c.update(stored, "finalize")
	return err
}

// TypeConverter returns the schema that server-side apply and managedFields use for a kind.
func (r Reader) TypeConverter(resource Resource) (managedfields.TypeConverter, error) {
	found := r.byKind(resource.Kind)
	if found == nil {
		return nil, noSuchKind(resource.Kind)
	}
	return found.Types, nil
}

// requestWithBody starts a request that carries an object.
func (c Client) requestWithBody(verb, subresource string, object Object) (*request, error) {
	kind := object.GetObjectKind().GroupVersionKind()
	if typed := catalog.Builtin().ByType(object); typed != nil {
		kind = typed.Kind
	}
	return c.request(verb, kind, subresource, object.GetNamespace(), object.GetName())
}

func (c Client) requestForRef(verb, subresource string, ref Ref) (*request, error) {
	return c.request(verb, ref.GroupKind().WithVersion(""), subresource, ref.Namespace, ref.Name)
}

func (c Client) request(verb string, kind schema.GroupVersionKind, subresource, namespace, name string) (*request, error) {
	resource := c.server.byKind(kind)
	switch {
	case resource == nil:
		return nil, noSuchKind(kind)
	case !resource.Namespaced:
		namespace = ""
	case namespace == "":
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s %q needs a namespace", kind.Kind, name))
	}
	if err := c.check(verb, resource, subresource, namespace, name); err != nil {
		return nil, err
	}
	req := &request{
		ctx: context.Background(), verb: verb, resource: resource, namespace: namespace, name: name,
		user: c.user(), manager: c.Manager, actor: cmp.Or(c.Actor, c.Manager), dryRun: c.DryRun, fieldValidation: metav1.FieldValidationIgnore,
		external: c.External, checkAccess: c.External || c.Authorize, deferred: c.DeferredUpdates,
	}
	if c.OnPolicyResult != nil {
		req.ctx = policy.WithOnResult(req.ctx, c.OnPolicyResult)
	}
	if c.Preexisting {
		req.ctx = admit.WithoutEngines(req.ctx)
	}
	if c.Strict {
		req.fieldValidation = metav1.FieldValidationStrict
	}
	if interfere := c.server.config.InjectFault; interfere != nil {
		return req, interfere(verb, req.actor, resource.GroupResource(), name)
	}
	return req, nil
}

func (c Client) user() user.Info {
	if c.User == "" {
		return access.Administrator()
	}
	if c.server.users[c.User] == nil {
		groups := []string{user.AllAuthenticated}
		if namespace, _, err := serviceaccount.SplitUsername(c.User); err == nil {
			groups = append(serviceaccount.MakeGroupNames(namespace), groups...)
		}
		c.server.users[c.User] = &user.DefaultInfo{Name: c.User, Groups: groups}
	}
	return c.server.users[c.User]
}
