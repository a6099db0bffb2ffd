package kubectl

import (
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/component-helpers/auth/rbac/reconciliation"

	"github.com/gitopsim/gitopsim/apiserver"
)

// AuthReconcile is kubectl auth reconcile for one role or binding. It adds missing rules and subjects but
// removes none, and recreates a binding whose roleRef has changed.
func AuthReconcile(client apiserver.Client, manifest *unstructured.Unstructured, options Options) (Output, error) {
	return run(client, manifest, options, (*request).reconcileRBAC)
}

func (r *request) reconcileRBAC() error {
	namespace := apiserver.Ref{Kind: "Namespace", Name: r.ref.Namespace}
	if !r.ClientDryRun && r.resource.Namespaced && r.client.Get(namespace) == nil {
		return fmt.Errorf("error getting namespace %s: %w", namespace.Name, apierrors.NewNotFound(corev1.Resource("namespaces"), namespace.Name))
	}
	data, err := r.manifest.MarshalJSON()
	if err != nil {
		return err
	}
	object, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
	if err != nil {
		return fmt.Errorf("unable to decode %q: %w", r.File, err)
	}
	if role := asRole(object); role != nil {
		result, err := (&reconciliation.ReconcileRoleOptions{Role: role, Confirm: !r.ClientDryRun, Client: roleClient{r}}).Run()
		if err != nil {
			return err
		}
		r.printResult("reconciled")
		printReconcileDetails(&r.stderr, result.Operation, result.Protected, "rules", result.MissingRules)
		return nil
	}
	if binding := asBinding(object); binding != nil {
		result, err := (&reconciliation.ReconcileRoleBindingOptions{RoleBinding: binding, Confirm: !r.ClientDryRun, Client: bindingClient{r}}).Run()
		if err != nil {
			return err
		}
		r.printResult("reconciled")
		printReconcileDetails(&r.stderr, result.Operation, result.Protected, "subjects", result.MissingSubjects)
		return nil
	}
	return fmt.Errorf("%v is neither a role nor a binding: apply it instead", r.ref)
}

func printReconcileDetails[T any](out io.Writer, operation reconciliation.ReconcileOperation, protected bool, what string, missing []T) {
	if operation == reconciliation.ReconcileNone {
		return
	}
	fmt.Fprintf(out, "\treconciliation required %s", operation)
	if protected {
		fmt.Fprint(out, ", but object opted out (rbac.authorization.kubernetes.io/autoupdate: false)")
	}
	if len(missing) > 0 {
		fmt.Fprintf(out, "\n\tmissing %s added:", what)
	}
	for _, item := range missing {
		fmt.Fprintf(out, "\n\t\t%+v", item)
	}
}

// asRole returns a copy of a Role or ClusterRole, or nil for any other object.
func asRole(object runtime.Object) reconciliation.RuleOwner {
	switch object := object.(type) {
	case *rbacv1.Role:
		return reconciliation.RoleRuleOwner{Role: object.DeepCopy()}
	case *rbacv1.ClusterRole:
		return reconciliation.ClusterRoleRuleOwner{ClusterRole: object.DeepCopy()}
	}
	return nil
}

// asBinding returns a copy of a RoleBinding or ClusterRoleBinding, or nil for any other object.
func asBinding(object runtime.Object) reconciliation.RoleBinding {
	switch object := object.(type) {
	case *rbacv1.RoleBinding:
		return reconciliation.RoleBindingAdapter{RoleBinding: object.DeepCopy()}
	case *rbacv1.ClusterRoleBinding:
		return reconciliation.ClusterRoleBindingAdapter{ClusterRoleBinding: object.DeepCopy()}
	}
	return nil
}

func (r *request) stored() (apiserver.Object, error) {
	if object := r.client.Get(r.ref); object != nil {
		return object, nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource(r.resource.Plural), r.ref.Name)
}

// roleClient is the client through which Kubernetes' reconciliation library reads and writes a request's role.
type roleClient struct{ *request }

func (s roleClient) Get(_, _ string) (reconciliation.RuleOwner, error) {
	object, err := s.stored()
	return asRole(object), err
}

func (s roleClient) Create(role reconciliation.RuleOwner) (reconciliation.RuleOwner, error) {
	object, err := s.client.Create(role.GetObject().(apiserver.Object))
	return asRole(object), err
}

func (s roleClient) Update(role reconciliation.RuleOwner) (reconciliation.RuleOwner, error) {
	object, err := s.client.Update(role.GetObject().(apiserver.Object))
	return asRole(object), err
}

// bindingClient is the client through which the library reads and writes a request's binding.
type bindingClient struct{ *request }

func (s bindingClient) Get(_, _ string) (reconciliation.RoleBinding, error) {
	object, err := s.stored()
	return asBinding(object), err
}

func (s bindingClient) Create(binding reconciliation.RoleBinding) (reconciliation.RoleBinding, error) {
	object, err := s.client.Create(binding.GetObject().(apiserver.Object))
	if apierrors.IsAlreadyExists(err) {
		// The old binding is still terminating. The library would retry forever, because no virtual time passes.
		return nil, fmt.Errorf("%v: %w", s.ref, ErrStillDeleting)
	}
	return asBinding(object), err
}

func (s bindingClient) Update(binding reconciliation.RoleBinding) (reconciliation.RoleBinding, error) {
	object, err := s.client.Update(binding.GetObject().(apiserver.Object))
	return asBinding(object), err
}

func (s bindingClient) Delete(_, _ string, _ types.UID) error {
	return s.client.Delete(s.ref, metav1.DeleteOptions{})
}
