package apiserver

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
	"github.com/gitopsim/gitopsim/apiserver/internal/patches"
	"github.com/gitopsim/gitopsim/apiserver/internal/wire"
)

// patch changes an object. A server-side apply creates the object if it does not exist.
func (s *Server) patch(q *request, patch Patch) (stored Object, isNew bool, err error) {
	if err := checkPatchType(q, patch.Type); err != nil {
		return nil, false, err
	}
	switch {
	case q.subresource == "scale":
		stored, err = s.patchScale(q, patch)
		return stored, false, err
	case q.subresource != "" && q.resource.Subresources[q.subresource] == nil:
		return nil, false, errNoRoute()
	case patch.Type == types.ApplyYAMLPatchType:
		return s.update(q, q.subresource == "", func(live liveObject) (proposal, error) {
			manifest, err := readManifest(q, patch.Data)
			if err != nil {
				return proposal{}, err
			}
			return s.proposeApply(q, live, manifest, patch.Force)
		})
	}
	return s.update(q, false, func(live liveObject) (proposal, error) {
		object, err := patched(q, live, patch)
		if err != nil {
			return proposal{}, err
		}
		return s.propose(q, live, object, managedfields.Of(object))
	})
}

func checkPatchType(q *request, kind types.PatchType) error {
	accepted := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyYAMLPatchType)}
	if q.resource.Definition == nil {
		accepted = slices.Insert(accepted, 2, string(types.StrategicMergePatchType))
	}
	if slices.Contains(accepted, string(kind)) {
		return nil
	}
	return failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
		"the body of the request was in an unknown format - accepted media types include: "+strings.Join(accepted, ", "))
}

// patchedObject returns the live object with a JSON, merge or strategic merge patch applied.
func patched(q *request, live liveObject, patch Patch) (Object, error) {
	original := live.object
	if bytes.Contains(patch.Data, []byte("managedFields")) {
		original = catalog.Shallow(original)
		managedfields.Attach(original, live.owners)
	}
	data, repeated, err := patches.Apply(patch.Type, patch.Data, original)
	if err != nil {
		return nil, err
	}
	if err := wire.CheckDepth(data); err != nil {
		return nil, err
	}
	decoded, err := q.resource.Decode(catalog.StrictJSON, data)
	if undecodable := (*catalog.DecodeError)(nil); errors.As(err, &undecodable) {
		return nil, patches.Invalid(patch.Type, patch.Data, data, undecodable.Err)
	} else if err != nil {
		return nil, err
	}
	if err := q.judge(append(repeated, decoded.Dropped...)); err != nil {
		return nil, patches.Invalid(patch.Type, patch.Data, data, err)
	}
	return decoded.Object, checkName(q, decoded.Object)
}

// readManifest decodes the body of a server-side apply.
func readManifest(q *request, data []byte) (*unstructured.Unstructured, error) {
	manifest := &unstructured.Unstructured{Object: map[string]any{}}
	if err := yaml.Unmarshal(data, &manifest.Object); err != nil {
		return nil, apierrors.NewBadRequest("error decoding YAML: " + err.Error())
	}
	if q.validation == metav1.FieldValidationIgnore {
		return manifest, nil
	}
	if err := yaml.UnmarshalStrict(data, &map[string]any{}); err != nil {
		if q.validation == metav1.FieldValidationStrict {
			return nil, apierrors.NewBadRequest("error strict decoding YAML: " + err.Error())
		}
		q.warn(strings.Join(strings.Fields(err.Error()), " "))
	}
	return manifest, nil
}

func (s *Server) proposeApply(q *request, live liveObject, manifest *unstructured.Unstructured, force bool) (proposal, error) {
	write := managedfields.Write{Manager: q.manager, Now: s.config.Host.Now(), Live: live.object, Owners: live.owners, Object: manifest}
	object, entries, err := q.resource.Tracker(q.subresource).Apply(write, force)
	if err != nil {
		return proposal{}, err
	}
	if q.resource.Definition != nil {
		if object, err = q.accept(q.resource.Adopt(object)); err != nil {
			return proposal{}, err
		}
	}
	if uid := object.GetUID(); uid != "" && live.stored == nil {
		return proposal{}, conflict(q, fmt.Errorf("uid mismatch: the provided object specified UID %s, and no existing object was found", uid))
	}
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(q.namespace, object); err != nil {
		return proposal{}, err
	}
	return proposal{object, entries}, checkName(q, object)
}
