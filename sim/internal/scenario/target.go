package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
)

// target is a partial object, with the parts that say which live objects it is about.
type target struct {
	yamlValue
	kind schema.GroupVersionKind
	// namespace and name are as written. They may be empty, and may have "..." in them.
	namespace, name string
	// labels is set only if there is no name.
	labels map[string]string
}

func validatePartials(partials []yamlValue) error {
	for _, partial := range partials {
		content, _ := partial.Data.(object)
		identity := unstructured.Unstructured{Object: content}
		if _, ok := content["metadata"].(object); !ok || identity.GetAPIVersion() == "" || identity.GetKind() == "" {
			return errorAt(partial.Line, "an object needs apiVersion, kind and metadata")
		}
		if identity.GroupVersionKind().Version == "" {
			return errorAt(partial.Line, "apiVersion is %q; write it like v1 or apps/v1", identity.GetAPIVersion())
		}
		for _, key := range []string{"name", "namespace"} {
			if _, _, err := unstructured.NestedString(content, "metadata", key); err != nil {
				return errorAt(partial.Line, "metadata.%s must be a string; put it in quotes", key)
			}
		}
		if _, _, err := unstructured.NestedStringMap(content, "metadata", "labels"); err != nil && identity.GetName() == "" {
			return errorAt(partial.Line, "label values must be strings; put them in quotes")
		}
	}
	return require("a list of objects", len(partials) > 0)
}

// targetOf reads a partial object that [validatePartials] has accepted.
func targetOf(partial yamlValue) target {
	identity := unstructured.Unstructured{Object: partial.Data.(object)}
	t := target{yamlValue: partial, kind: identity.GroupVersionKind(), namespace: identity.GetNamespace(), name: identity.GetName()}
	if t.name == "" {
		t.labels = identity.GetLabels()
	}
	return t
}

// fields returns the partial object without the parts that select objects. It is empty if the partial object
// asks only whether an object exists.
func (t target) fields() object {
	fields := maps.Clone(t.Data.(object))
	metadata := maps.Clone(fields["metadata"].(object))
	delete(fields, "apiVersion")
	delete(fields, "kind")
	delete(metadata, "name")
	delete(metadata, "namespace")
	if t.name == "" {
		delete(metadata, "labels")
	}
	if fields["metadata"] = metadata; len(metadata) == 0 {
		delete(fields, "metadata")
	}
	return fields
}

func (t target) namesOneObject() bool {
	return t.name != "" && !strings.Contains(t.name, anyText) && !strings.Contains(t.namespace, anyText)
}

// selects reports whether the partial object is about a live object of its kind.
func (t target) selects(live apiserver.Object) bool {
	for key, want := range t.labels {
		if got, has := live.GetLabels()[key]; !has || !matches(want, got) {
			return false
		}
	}
	return t.selectsNamespace(live.GetNamespace()) && (t.name == "" || matchText(t.name, live.GetName()))
}

func (t target) selectsNamespace(namespace string) bool {
	return namespace == "" || matchText(cmp.Or(t.namespace, metav1.NamespaceDefault), namespace)
}

// ref returns the target's kind and name, in the namespace that kubectl would use.
func (t target) ref(reader apiserver.Reader) apiserver.Ref {
	namespace := t.namespace
	if resource, served := reader.Resource(t.kind); served {
		namespace = namespaceFor(resource, namespace)
	}
	return apiserver.RefIn(t.kind.GroupKind(), namespace, t.name)
}

// find returns the content of each object that the target selects. If its kind is not served, there are none.
func (t target) find(reader apiserver.Reader) ([]any, error) {
	if _, served := reader.Resource(t.kind); !served {
		return nil, nil
	}
	var candidates []apiserver.Object
	switch ref := t.ref(reader); {
	case strings.Contains(ref.Namespace, anyText):
		candidates = reader.List(ref.GroupKind(), "")
	case !t.namesOneObject():
		candidates = reader.List(ref.GroupKind(), ref.Namespace)
	default:
		if live := reader.Get(ref); live != nil {
			candidates = append(candidates, live)
		}
	}
	var found []any
	for _, live := range candidates {
		if t.selects(live) {
			got, err := t.content(reader, live)
			if err != nil {
				return nil, &Error{Line: t.Line, Err: err}
			}
			found = append(found, got)
		}
	}
	return found, nil
}

// content returns a copy of a live object in the target's API version.
func (t target) content(reader apiserver.Reader, live apiserver.Object) (object, error) {
	served, err := reader.Unstructured(live, t.kind.GroupVersion().String())
	if err != nil {
		return nil, err
	}
	return served.Object, nil
}

// describe returns "Deployment shop/web" or, if there is no name, "Pod with the labels app=web in shop".
func (t target) describe(reader apiserver.Reader) string {
	ref := t.ref(reader)
	if t.name != "" {
		return ref.String()
	}
	text := ref.Kind
	if len(t.labels) > 0 {
		text += fmt.Sprintf(" with the labels %s", labels.Set(t.labels))
	}
	if ref.Namespace != "" {
		text += " in " + ref.Namespace
	}
	return text
}

// suggest returns the end of a message about a target that selects nothing. It names the object that was
// probably meant, or is empty.
func (t target) suggest(reader apiserver.Reader) string {
	if _, served := reader.Resource(t.kind); !served {
		return fmt.Sprintf("; the cluster has no kind %s in %s%s", t.kind.Kind, t.kind.GroupVersion(), addOnHint(reader, t.kind.Group))
	}
	byName := map[string]apiserver.Ref{}
	for _, live := range reader.List(t.kind.GroupKind(), "") {
		if _, similar := t.resembles(live); similar && (t.name != "" || len(t.labels) > 0) {
			return fmt.Sprintf("; did you mean %s?", t.describeLive(live))
		}
		if t.selectsNamespace(live.GetNamespace()) || live.GetName() == t.name {
			byName[live.GetName()] = apiserver.RefTo(live)
		}
	}
	if name := nearest(t.name, maps.Keys(byName)); name != "" {
		return fmt.Sprintf("; did you mean %s?", byName[name])
	}
	return ""
}

// describeLive names a live object, with its labels if the target selects by labels.
func (t target) describeLive(live apiserver.Object) string {
	if len(t.labels) == 0 {
		return apiserver.RefTo(live).String()
	}
	return fmt.Sprintf("%s with the labels %s", apiserver.RefTo(live), labels.Set(live.GetLabels()))
}

func refOf(content any) apiserver.Ref {
	return apiserver.RefTo(&unstructured.Unstructured{Object: content.(object)})
}
