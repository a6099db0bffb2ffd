package apiserver

import (
	"cmp"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/patches"
)

// scaleEdit returns the Scale that a request asks for. Its argument is a copy of the current Scale, which it
// may modify.
type scaleEdit func(*autoscalingv1.Scale) (*autoscalingv1.Scale, error)

func scaleOf(resource *catalog.Resource, stored Object) (*autoscalingv1.Scale, error) {
	served, err := resource.ToServed(stored)
	if err != nil {
		return nil, err
	}
	scale, given, err := resource.Scale.Read(served)
	if err == nil && !given {
		err = fmt.Errorf("the spec replicas field %q does not exist", resource.Scale.Path())
	}
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	return scale, nil
}

// setScale writes an object's replica count, and returns the object.
func (s *Server) setScale(req *request, edit scaleEdit) (Object, error) {
	return s.updateScale(req, edit, func(live liveObject, replicas int32) (pendingWrite, error) {
		object := live.object.DeepCopyObject().(Object)
		if err := req.resource.Scale.Write(object, replicas); err != nil {
			return pendingWrite{}, err
		}
		return s.prepareWrite(req, live, object, nil)
	})
}

func (s *Server) patchScale(req *request, patch Patch) (Object, error) {
	applied := patch.Type == types.ApplyYAMLPatchType
	edit := func(scale *autoscalingv1.Scale) (*autoscalingv1.Scale, error) { return patchedScale(req, scale, patch) }
	if !applied {
		return s.setScale(req, edit)
	}
	// A server-side apply of a Scale applies only the replicas field of the scaled object.
	return s.updateScale(req, edit, func(live liveObject, replicas int32) (pendingWrite, error) {
		manifest := &unstructured.Unstructured{}
		manifest.SetGroupVersionKind(req.resource.Kind)
		if err := req.resource.Scale.Write(manifest, replicas); err != nil {
			return pendingWrite{}, err
		}
		return s.prepareApply(req, live, manifest, patch.Force)
	})
}

func patchedScale(req *request, scale *autoscalingv1.Scale, patch Patch) (*autoscalingv1.Scale, error) {
	if patch.Type == types.ApplyYAMLPatchType {
		manifest, err := readManifest(req, patch.Data)
		if err != nil {
			return nil, err
		}
		if patch.Data, err = manifest.MarshalJSON(); err != nil {
			return nil, err
		}
		patch.Type = types.MergePatchType
	}
	data, duplicates, err := patches.Apply(patch.Type, patch.Data, scale)
	if err != nil {
		return nil, err
	}
	scale = &autoscalingv1.Scale{}
	dropped, err := catalog.DecodeInto(catalog.StrictJSON, data, catalog.ScaleKind, scale)
	if err = cmp.Or(err, req.checkDroppedFields(append(duplicates, dropped...))); err != nil {
		return nil, patches.Invalid(patch.Type, patch.Data, data, err)
	}
	return scale, nil
}

func (s *Server) updateScale(req *request, edit scaleEdit, prepare func(liveObject, int32) (pendingWrite, error)) (Object, error) {
	if req.resource.Scale == nil {
		return nil, errNoRoute()
	}
	req.subresource = "scale"
	stored, _, err := s.update(req, false, func(live liveObject) (pendingWrite, error) {
		old, _, err := req.resource.Scale.Read(live.object)
		if err != nil {
			return pendingWrite{}, err
		}
		desired, err := edit(old.DeepCopy())
		if err != nil {
			return pendingWrite{}, err
		}
		replicas, err := s.admitAndValidateScale(req, desired, old)
		if err != nil {
			return pendingWrite{}, err
		}
		if s.Get(req.ref()) != live.stored {
			return pendingWrite{}, errStale
		}
		return prepare(live, replicas)
	})
	return stored, err
}
