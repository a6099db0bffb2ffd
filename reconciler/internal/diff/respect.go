package diff

import (
	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// RespectIgnored returns what RespectIgnoreDifferences=true applies: the
// manifest with its ignored fields, except status, as they are live. The
// manifest of an absent object comes back as it is.
func (d *Differ) RespectIgnored(target, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if target == nil || live == nil {
		return target, nil
	}
	bareTarget, bareLive := d.reconcileOwnership(target.Object, live.Object)
	bareTarget, bareLive = d.dropIgnored(bareTarget), without(d.dropIgnored(bareLive), "status")
	patched, err := restoreIgnored(bareTarget, bareLive, without(live.Object, "status"))
	if err != nil {
		return nil, err
	}
	return wrap(keepOnlyIgnored(patched, target.Object, bareTarget, bareLive)), nil
}

// restoreIgnored makes the change to a manifest that leads from bareLive back to live.
func restoreIgnored(manifest, bareLive, live object) (result object, err error) {
	defer survivePatch(&err)
	texts, err := marshalAll(manifest, bareLive, live)
	if err != nil {
		return nil, err
	}
	var patch, patched []byte
	if typed, unknown := scheme.Scheme.New(kindOf(live)); unknown == nil {
		fields := strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(typed)}
		if patch, err = strategicpatch.CreateThreeWayMergePatch(texts[2], texts[2], texts[1], fields, true); err == nil {
			patched, err = strategicpatch.StrategicMergePatch(texts[0], patch, typed)
		}
	} else if patch, err = jsonpatch.CreateMergePatch(texts[1], texts[2]); err == nil {
		patched, err = jsonpatch.MergePatch(texts[0], patch)
	}
	if err != nil {
		return nil, err
	}
	err = kubejson.Unmarshal(patched, &result)
	return result, err
}

// keepOnlyIgnored takes back what a patch brought from the live object only
// because it replaces a field whole. It does not look into a list that holds an
// ignored field, so in a custom resource such a list comes entirely from the live object.
func keepOnlyIgnored(patched, target, bareTarget, bareLive object) object {
	result := make(object, len(patched))
	for key, value := range patched {
		if _, compared := bareLive[key]; !compared {
			result[key] = value
		}
	}
	for key, declared := range target {
		value, present := patched[key]
		bare, compared := bareTarget[key]
		patchedPart, _ := value.(object)
		targetPart, _ := declared.(object)
		barePart, _ := bare.(object)
		switch {
		case patchedPart != nil && targetPart != nil && barePart != nil:
			livePart, _ := bareLive[key].(object)
			result[key] = keepOnlyIgnored(patchedPart, targetPart, barePart, livePart)
		case compared && equal(bare, declared):
			result[key] = declared
		case present:
			result[key] = value
		}
	}
	return result
}
