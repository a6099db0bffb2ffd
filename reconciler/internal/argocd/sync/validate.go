package sync

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
)

// validate reports whether every task is valid, and fails the attempt if any is not.
func (p *syncPass) validate(first bool) bool {
	var reasons []string
	definedByCRD := p.kindsDefinedByCRDs()
	var lastValid *Task
	for _, task := range p.tasks {
		// As a shortcut after the first pass, a namespaced object is valid if another of its kind and namespace is.
		if !first && lastValid != nil && task.Ref.Namespace == lastValid.Ref.Namespace && task.kind() == lastValid.kind() {
			continue
		}
		reason, detail := p.validateTask(task, definedByCRD[task.Ref.GroupKind()], first)
		if reason != "" {
			reasons = append(reasons, reason)
			task.Result.Status = api.ResultSyncFailed
			p.record(task, "", detail)
		} else if resource, _ := p.Client.Resource(task.kind()); resource.Namespaced && shortcuts.Enabled() {
			lastValid = task
		}
	}
	if len(reasons) > 0 {
		slices.Sort(reasons)
		p.Phase = api.OperationFailed
		p.Message = "one or more synchronization tasks are not valid: " + strings.Join(slices.Compact(reasons), "; ")
	}
	return len(reasons) == 0
}

// kindsDefinedByCRDs returns the kinds whose CRDs are among the Application's manifests.
func (p *syncPass) kindsDefinedByCRDs() map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	add := func(manifest *compare.Manifest) {
		if manifest != nil && manifest.Ref.GroupKind() == compare.CRDKind {
			kinds[definedKind(manifest.Object)] = true
		}
	}
	for i := range p.Resources {
		add(p.Resources[i].Desired)
	}
	for _, hook := range p.Hooks {
		add(hook)
	}
	return kinds
}

// validateTask checks that a task's kind is served and that the project permits the object. With
// RejectUnknown, the first pass also checks for unknown fields. If the task is invalid, reason goes into the
// operation's message and detail into the task's own result.
func (p *syncPass) validateTask(task *Task, definedByCRD, first bool) (reason, detail string) {
	strict := p.RefuseUnknown && !task.isPrune() && !p.hasOption(task, "Validate=false")
	resource, served := p.Client.Resource(task.kind())
	if !served {
		if definedByCRD || p.hasOption(task, "SkipDryRunOnMissingResource=true") {
			task.kindMissing = true
			return "", ""
		}
		if strict {
			p.RejectedUnknownKind = true
			reason = fmt.Sprintf("resource mapping not found for name: %q namespace: %q: no matches for kind %q in version %q",
				task.Ref.Name, task.Ref.Namespace, task.Ref.Kind, task.kind().GroupVersion())
			return reason, reason
		}
		return p.discoveryFailure(task)
	}
	if err := p.CheckPermitted(task.Ref, resource.Namespaced); err != nil {
		return err.Error(), err.Error()
	}
	if strict && first && !definedByCRD {
		reason = unknownFields(task, p.Client.UnknownFields(task.Desired))
		p.RejectedUnknownField = p.RejectedUnknownField || reason != ""
	}
	return reason, reason
}

// hasOption reports whether a sync option is set on the operation or on the task's own object.
func (p *syncPass) hasOption(task *Task, option string) bool {
	return p.options().Has(option) || task.Annotations.SyncOptions.Has(option)
}

func unknownFields(task *Task, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	problems := make([]string, len(paths))
	for i, path := range paths {
		problems[i] = "unknown field " + strconv.Quote(path)
	}
	return fmt.Sprintf("error validating %s: %s", task.Ref, strings.Join(problems, ", "))
}

// discoveryFailure returns Argo CD's messages for a kind that is not served. They depend on whether the
// cluster serves the group version, and whether it serves the kind in another version.
func (p *syncPass) discoveryFailure(task *Task) (reason, detail string) {
	kind, result := task.kind(), task.Result
	if slices.ContainsFunc(p.Client.Resources(), func(r apiserver.Resource) bool { return r.Kind.GroupVersion() == kind.GroupVersion() }) {
		reason = fmt.Sprintf(`%s "" not found`, kind.GroupKind())
		return reason, reason
	}
	reason = fmt.Sprintf("failed to discover server resources for group version %s: the server could not find the requested resource", kind.GroupVersion())
	resource := fmt.Sprintf("%s/%s for requested resource %s/%s", result.Group, result.Kind, result.Namespace, result.Name)
	if other, ok := p.Client.Resource(kind.GroupKind().WithVersion("")); ok {
		return reason, fmt.Sprintf("The Kubernetes API could not find version %q of %s. Version %q of %s/%s is installed on the destination cluster.",
			result.Version, resource, other.Kind.Version, result.Group, result.Kind)
	}
	return reason, fmt.Sprintf("The Kubernetes API could not find %s. Make sure the %q CRD is installed on the destination cluster.", resource, result.Kind)
}

// initialDryRun begins an attempt and reports whether it may continue. It really creates the destination
// namespace, and then does a client-side dry run of all other tasks, which catches few errors.
func (p *syncPass) initialDryRun() bool {
	isNewNamespace := func(t *Task) bool { return t.Live == nil && t.Ref == compare.NamespaceRef(p.Namespace) }
	if namespace := filter(p.tasks, isNewNamespace); p.run(namespace, p.Sync.DryRun) == outcomeFailed {
		p.Phase, p.Message = api.OperationFailed, withReasons("the namespace failed to apply", namespace)
		return false
	}
	if p.run(filter(p.tasks, func(t *Task) bool { return !isNewNamespace(t) && p.needsSync(t) }), true) == outcomeFailed {
		p.Phase, p.Message = api.OperationFailed, "one or more objects failed to apply (dry run)"
		return false
	}
	return true
}
