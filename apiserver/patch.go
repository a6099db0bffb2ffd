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
func (s *Server) patch(req *request, patch Patch) (stored Object, isNew bool, err error) {
	if err := checkPatchType(req, patch.Type); err != nil {
		return nil, false, err
	}
	switch {
	case req.subresource == "scale":
		stored, err = s.patchScale(req, patch)
		return stored, false, err
	case req.subresource != "" && req.resource.Subresources[req.subresource] == nil:
		return nil, false, errNoRoute()
	case patch.Type == types.ApplyYAMLPatchType:
		return s.update(req, req.subresource == "", func(live liveObject) (pendingWrite, error) { return s.prepareApplyCached(req, live, patch) })
	}
	return s.update(req, false, func(live liveObject) (pendingWrite, error) {
		object, err := patchedObject(req, live, patch)
		if err != nil {
			return pendingWrite{}, err
		}
		return s.prepareWrite(req, live, object, managedfields.Of(object))
	})
}

func checkPatchType(req *request, kind types.PatchType) error {
	accepted := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyYAMLPatchType)}
	if req.resource.CRD == nil {
		accepted = slices.Insert(accepted, 2, string(types.StrategicMergePatchType))
	}
	if slices.Contains(accepted, string(kind)) {
		return nil
	}
	return statusError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
		"the body of the request was in an unknown format - accepted media types include: "+strings.Join(accepted, ", "))
}

// patchedObject returns the live object with a JSON, merge or strategic merge patch applied.
func patchedObject(req *request, live liveObject, patch Patch) (Object, error) {
	original := live.object
	if bytes.Contains(patch.Data, []byte("managedFields")) {
		original = catalog.ShallowCopy(original)
		managedfields.Attach(original, live.entries)
	}
	data, duplicates, err := patches.Apply(patch.Type, patch.Data, original)
	if err != nil {
		return nil, err
	}
	if err := wire.CheckDepth(data); err != nil {
		return nil, err
	}
	decoded, err := req.resource.Decode(catalog.StrictJSON, data)
	if undecodable := (*catalog.DecodeError)(nil); errors.As(err, &undecodable) {
		return nil, patches.Invalid(patch.Type, patch.Data, data, undecodable.Err)
	} else if err != nil {
		return nil, err
	}
	if err := req.checkDroppedFields(append(duplicates, decoded.Dropped...)); err != nil {
		return nil, patches.Invalid(patch.Type, patch.Data, data, err)
	}
	return decoded.Object, checkName(req, decoded.Object)
}

// readManifest decodes the body of a server-side apply.
func readManifest(req *request, data []byte) (*unstructured.Unstructured, error) {
	if fields := readJSONFast(req, data); fields != nil {
		return &unstructured.Unstructured{Object: fields}, nil
	}
	manifest := &unstructured.Unstructured{Object: map[string]any{}}
	if err := yaml.Unmarshal(data, &manifest.Object); err != nil {
		return nil, apierrors.NewBadRequest("error decoding YAML: " + err.Error())
	}
	if req.fieldValidation == metav1.FieldValidationIgnore {
		return manifest, nil
	}
	if err := yaml.UnmarshalStrict(data, &map[string]any{}); err != nil {
		if req.fieldValidation == metav1.FieldValidationStrict {
			return nil, apierrors.NewBadRequest("error strict decoding YAML: " + err.Error())
		}
		req.warn(strings.Join(strings.Fields(err.Error()), " "))
	}
	return manifest, nil
}

func (s *Server) prepareApplyPatch(req *request, live liveObject, patch Patch) (pendingWrite, error) {
	manifest, err := readManifest(req, patch.Data)
	if err != nil {
		return pendingWrite{}, err
	}
	return s.prepareApply(req, live, manifest, patch.Force)
}

func (s *Server) prepareApply(req *request, live liveObject, manifest *unstructured.Unstructured, force bool) (pendingWrite, error) {
	write := managedfields.Write{Manager: req.manager, Now: s.config.Host.Now(), Live: live.object, LiveEntries: live.entriesBeforeApply(req, manifest.Object), Object: manifest}
	object, entries, err := req.resource.Tracker(req.subresource).Apply(write, force)
	if err != nil {
		return pendingWrite{}, err
	}
	if req.resource.CRD != nil {
		if object, err = req.checkDecoded(req.resource.DecodeObject(object)); err != nil {
			return pendingWrite{}, err
		}
	}
	if uid := object.GetUID(); uid != "" && live.stored == nil {
		return pendingWrite{}, conflict(req, fmt.Errorf("uid mismatch: the provided object specified UID %s, and no existing object was found", uid))
	}
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(req.namespace, object); err != nil {
		return pendingWrite{}, err
	}
	return pendingWrite{object, entries}, checkName(req, object)
}
