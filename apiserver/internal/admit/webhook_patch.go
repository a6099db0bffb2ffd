package admit

import (
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/admission"
)

// applyPatch applies a mutating webhook's JSON patch to the object that is being written.
func (r *webhookReview) applyPatch(operations []byte, o admission.ObjectInterfaces) error {
	patch, err := jsonpatch.DecodePatch(operations)
	if err != nil || len(patch) == 0 {
		return err
	}
	before := r.attributes.VersionedObject.Object()
	if before == nil {
		return fmt.Errorf("admission webhook %q attempted to modify the object, which is not supported for this operation", r.hook.GetName())
	}
	text, err := json.Marshal(before)
	if err != nil {
		return err
	}
	if text, err = patch.Apply(text); err != nil {
		return err
	}
	return ReplaceObject(text, r.attributes, o)
}

// ReplaceObject replaces the object that is being written with a mutated one, given as JSON in the version of the
// attributes. If that changes the object, the mutating phase runs a second time.
func ReplaceObject(text []byte, versioned *admission.VersionedAttributes, o admission.ObjectInterfaces) (err error) {
	a, before := versioned.Attributes, versioned.VersionedObject.Object()
	var after runtime.Object = &unstructured.Unstructured{}
	if _, custom := before.(*unstructured.Unstructured); !custom {
		if after, err = o.GetObjectCreater().New(versioned.VersionedKind); err != nil {
			return err
		}
	}
	if err := utiljson.Unmarshal(text, after); err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	a.GetReinvocationContext().SetShouldReinvoke()
	o.GetObjectDefaulter().Default(after)
	return o.GetObjectConvertor().Convert(after, a.GetObject(), nil)
}

// objectsAfterHook holds, by hook UID, the object as it was after each hook with reinvocationPolicy IfNeeded
// last ran.
type objectsAfterHook map[string]runtime.Object

// objectsAfterHookFor returns the objectsAfterHook of a write. Both rounds of mutating admission share it.
func objectsAfterHookFor(a admission.Attributes) objectsAfterHook {
	const key = "MutatingAdmissionWebhook"
	seen, ok := a.GetReinvocationContext().Value(key).(objectsAfterHook)
	if !ok {
		seen = objectsAfterHook{}
		a.GetReinvocationContext().SetValue(key, seen)
	}
	return seen
}

func (s objectsAfterHook) record(h hook, object runtime.Object) {
	if h.reinvocable && object != nil {
		s[h.GetUID()] = object.DeepCopyObject()
	}
}

func (s objectsAfterHook) changedSince(h hook, object runtime.Object) bool {
	last, ok := s[h.GetUID()]
	return ok && !equality.Semantic.DeepEqual(last, object)
}
