package rules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/lookup"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/variables"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// Write is a request as rules see it. It computes each of its variables once, on first use.
type Write struct {
	*policy.Request
	// Mutated is the object as the rules so far have changed it, or nil if none has.
	Mutated map[string]any
	// Verdicts is nil, or has those of earlier writes with the same operation, kind and subresource, under the same policies.
	Verdicts *reuse.Cache[*Rule, verdict.Verdict]

	kind       schema.GroupVersionKind // for a subresource, the kind of its parent
	exceptions []*Exception
	metadata   metav1.Object
	// isReplay is true for a write that is made up from an existing object, which matches whatever the operation.
	isReplay bool

	request, images map[string]any
	roles           *boundRoles
}

type boundRoles struct{ roles, clusterRoles []string }

// NewWrite prepares a request. The kind is that of the resource, also for a write to a subresource.
func NewWrite(r *policy.Request, kind schema.GroupVersionKind, exceptions []*Exception) *Write {
	w := &Write{Request: r, kind: kind, exceptions: exceptions, metadata: r.Metadata()}
	if w.metadata == nil {
		w.metadata = &metav1.ObjectMeta{Namespace: r.GetNamespace(), Name: r.GetName()}
	}
	return w
}

// NewReplay is like NewWrite, for a request that is made up from an existing object.
func NewReplay(r *policy.Request, exceptions []*Exception) *Write {
	w := NewWrite(r, r.GetKind(), exceptions)
	w.isReplay = true
	return w
}

// Current returns the object after the mutations so far. It is nil for a deletion.
func (w *Write) Current() map[string]any {
	if w.Mutated != nil {
		return w.Mutated
	}
	return w.Object()
}

// SetObject records the result of a mutation.
func (w *Write) SetObject(object map[string]any) {
	w.Mutated, w.metadata, w.request, w.images = object, &unstructured.Unstructured{Object: object}, nil, nil
}

// asOldCreation returns an update's old object as if nobody in particular were creating it.
func (w *Write) asOldCreation() *Write {
	return NewWrite(policy.NewRequest(w.Cluster, admission.Create, &unstructured.Unstructured{Object: w.OldObject()}, nil), w.kind, w.exceptions)
}

func (w *Write) namespaceLabels() map[string]string {
	if namespace := w.Namespace(); namespace != nil {
		return namespace.Labels
	}
	return nil
}

func (w *Write) boundRoles() *boundRoles {
	if w.roles == nil {
		roles, clusterRoles := lookup.Roles(w.Cluster, w.GetUserInfo())
		w.roles = &boundRoles{roles, clusterRoles}
	}
	return w.roles
}

// scope returns the variables that every rule has.
func (w *Write) scope(rule *Rule, b *budget.Budget, reads *reuse.Reads) variables.Scope {
	runtime := jmespath.Runtime{
		Budget: b, Reads: reads,
		Now:  func() time.Time { reads.MarkNotReusable(); return w.Cluster.Now() },
		Rand: func() uint64 { reads.MarkNotReusable(); return w.Rand("kyverno random") },
	}
	serviceAccount := func() (namespace, name string) {
		reads.Request().Field("userInfo").Field("username").ReadAll()
		namespace, name, _ = serviceaccount.SplitUsername(w.GetUserInfo().GetName())
		return namespace, name
	}
	return variables.Scope{Runtime: runtime, IsDelete: w.GetOperation() == admission.Delete}.
		WithLazy("serviceAccountName", func() (any, error) { _, name := serviceAccount(); return name, nil }).
		WithLazy("serviceAccountNamespace", func() (any, error) { namespace, _ := serviceAccount(); return namespace, nil }).
		WithLazy("images", func() (any, error) { return w.imagesVariable(reads) }).
		WithLazy("request", func() (any, error) { return w.requestVariable(rule, reads), nil }).From(reads.Request())
}

func (w *Write) requestVariable(rule *Rule, reads *reuse.Reads) map[string]any {
	if w.request == nil {
		w.request = jmespath.WithFloats(w.Review()).(map[string]any)
		if w.Mutated != nil {
			w.request = withKey(w.request, "object", jmespath.WithFloats(w.Mutated))
		}
	}
	if !rule.mentions("request.roles", "request.clusterRoles") {
		return w.request // finding the roles reads every binding
	}
	reads.MarkNotReusable()
	bound := w.boundRoles()
	return withKey(withKey(w.request, "roles", jmespath.List(bound.roles)), "clusterRoles", jmespath.List(bound.clusterRoles))
}

func withKey(object map[string]any, key string, value any) map[string]any {
	object = maps.Clone(object)
	object[key] = value
	return object
}

// mentions reports whether the rule has any of the texts, anywhere.
func (r *Rule) mentions(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(r.text, text) })
}

// imagesVariable returns the parts of each container's image, by the container's list and name.
func (w *Write) imagesVariable(reads *reuse.Reads) (any, error) {
	pod, prefix := w.pod()
	listImageReads(reads, prefix)
	if w.images != nil {
		return w.images, nil
	}
	images := map[string]any{}
	for _, list := range containerLists {
		containers, _, _ := unstructured.NestedFieldNoCopy(pod, "spec", list)
		items, _ := containers.([]any)
		byName := map[string]any{}
		for i, item := range items {
			container, _ := item.(map[string]any)
			name, _ := container["name"].(string)
			if image, _ := container["image"].(string); strings.TrimSpace(image) != "" {
				parts, err := jmespath.ParseImage(image)
				if err != nil {
					return nil, fmt.Errorf("failed to extract images: invalid image '%s' (%w)", image, err)
				}
				parts["jsonPointer"] = fmt.Sprintf("/%sspec/%s/%d/image", strings.ReplaceAll(prefix, ".", "/"), list, i)
				byName[name], images[list] = parts, byName
			}
		}
	}
	w.images = images
	return images, nil
}

var containerLists = [...]string{"initContainers", "containers", "ephemeralContainers"}

func listImageReads(reads *reuse.Reads, prefix string) {
	spec := reads.Request().Field("object")
	for name := range strings.SplitSeq(prefix+"spec", ".") {
		spec = spec.Field(name)
	}
	for _, list := range containerLists {
		container := spec.Field(list).Items()
		container.Field("name").ReadAll()
		container.Field("image").ReadAll()
	}
}

// pod returns the pod or the pod template of the object, or nil, and its path, such as "spec.template.".
func (w *Write) pod() (pod map[string]any, prefix string) {
	if w.kind.Kind == "Pod" {
		return w.Current(), ""
	}
	for _, group := range controllerGroups {
		if slices.ContainsFunc(group.kinds, func(kind string) bool { return path.Base(kind) == w.kind.Kind }) {
			template, _, _ := unstructured.NestedFieldNoCopy(w.Current(), group.template...)
			pod, _ = template.(map[string]any)
			return pod, strings.Join(group.template, ".") + "."
		}
	}
	return nil, ""
}
