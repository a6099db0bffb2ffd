package sync

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/resourceops"
)

// DryRunResult is the answer to the dry run of one object.
type DryRunResult struct {
	// Ref has the name PREFIX* if the object's name is generated.
	Ref apiserver.Ref
	// Err is nil if the object was accepted.
	Err error
}

// DryRun sends each wanted object to the destination as a server-side dry run, in the way that a sync would send it.
// Delete hooks are included. The results are in the order of a sync.
func DryRun(request Request, destination Destination, wanted func(apiserver.Ref) bool) []DryRunResult {
	destination.Client.DryRun = true
	p := &syncPass{Request: request, Destination: destination}
	var tasks []*Task
	refs := map[*Task]apiserver.Ref{}
	add := func(manifest *compare.Manifest, task *Task) {
		ref := manifest.Ref
		if prefix := manifest.Object.GetGenerateName(); ref.Name == "" && prefix != "" {
			ref.Name = prefix + "*"
		}
		if wanted(ref) {
			tasks, refs[task] = append(tasks, task), ref
		}
	}
	for _, resource := range request.Resources {
		if parsed := resource.Annotations(); resource.Desired != nil && !parsed.IsHook && !parsed.Skipped {
			add(resource.Desired, new(Task).setResource(&resource))
		}
	}
	for _, hook := range request.Hooks {
		if phases := slices.Concat(hook.Annotations.SyncHooks, hook.Annotations.DeleteHooks); len(phases) > 0 {
			add(hook, hookTask(request, hook, api.SyncPhase(phases[0])))
		}
	}
	sortTasks(tasks, false)
	definedByCRD := p.kindsDefinedByCRDs()
	results := make([]DryRunResult, len(tasks))
	for i, task := range tasks {
		results[i] = DryRunResult{refs[task], p.serverDryRun(task, definedByCRD[task.Ref.GroupKind()])}
	}
	return results
}

func (p *syncPass) serverDryRun(task *Task, definedByCRD bool) error {
	// For a kind that is not served, kubectl gives a typed error below.
	if resource, served := p.Client.Resource(task.kind()); served {
		if err := p.CheckPermitted(task.Ref, resource.Namespaced); err != nil {
			return err
		}
		if reason, _ := p.validateTask(task, definedByCRD, true); reason != "" {
			return errors.New(reason)
		}
	}
	if !task.isHook() || p.Client.Get(task.Ref) == nil {
		if _, err := p.runKubectl(task, false); !errors.Is(err, kubectl.ErrStillDeleting) {
			return err
		}
	}
	// A sync would delete the live object first. The API server looks for a duplicate name last, so that error means
	// that the new object is valid.
	if _, err := resourceops.Create(p.Client, withoutHeldAddresses(task.Desired, p.Client.Get(task.Ref)), false); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// withoutHeldAddresses removes from a Service the cluster IP and the node ports that its live object holds. Deleting
// that object would free them, but a dry run finds them taken. Any other object is returned as it is.
func withoutHeldAddresses(desired *unstructured.Unstructured, live apiserver.Object) *unstructured.Unstructured {
	service, ok := live.(*corev1.Service)
	if !ok {
		return desired
	}
	desired = desired.DeepCopy()
	spec, _ := desired.Object["spec"].(map[string]any)
	if address := service.Spec.ClusterIP; address != corev1.ClusterIPNone && spec["clusterIP"] == address {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	removeIfHeld := func(fields map[string]any, name string) {
		port, _ := fields[name].(int64)
		isHeld := func(held corev1.ServicePort) bool { return int64(held.NodePort) == port }
		if port != 0 && (slices.ContainsFunc(service.Spec.Ports, isHeld) || int64(service.Spec.HealthCheckNodePort) == port) {
			delete(fields, name)
		}
	}
	removeIfHeld(spec, "healthCheckNodePort")
	ports, _ := spec["ports"].([]any)
	for _, port := range ports {
		fields, _ := port.(map[string]any)
		removeIfHeld(fields, "nodePort")
	}
	return desired
}
