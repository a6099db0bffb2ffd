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
	served, err := resource.Serve(stored)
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
func (s *Server) rescale(q *request, edit scaleEdit) (Object, error) {
	return s.updateScale(q, edit, func(live liveObject, replicas int32) (proposal, error) {
		object := live.object.DeepCopyObject().(Object)
		if err := q.resource.Scale.Write(object, replicas); err != nil {
			return proposal{}, err
		}
		return s.propose(q, live, object, nil)
	})
}

func (s *Server) patchScale(q *request, patch Patch) (Object, error) {
	applied := patch.Type == types.ApplyYAMLPatchType
	edit := func(scale *autoscalingv1.Scale) (*autoscalingv1.Scale, error) { return patchedScale(q, scale, patch) }
	if !applied {
		return s.rescale(q, edit)
	}
	// A server-side apply of a Scale applies only the replicas field of the scaled object.
	return s.updateScale(q, edit, func(live liveObject, replicas int32) (proposal, error) {
		manifest := &unstructured.Unstructured{}
		manifest.SetGroupVersionKind(q.resource.Kind)
		if err := q.resource.Scale.Write(manifest, replicas); err != nil {
			return proposal{}, err
		}
		return s.proposeApply(q, live, manifest, patch.Force)
	})
}

func patchedScale(q *request, scale *autoscalingv1.Scale, patch Patch) (*autoscalingv1.Scale, error) {
	if patch.Type == types.ApplyYAMLPatchType {
		manifest, err := readManifest(q, patch.Data)
		if err != nil {
			return nil, err
		}
		if patch.Data, err = manifest.MarshalJSON(); err != nil {
			return nil, err
		}
		patch.Type = types.MergePatchType
	}
	data, repeated, err := patches.Apply(patch.Type, patch.Data, scale)
	if err != nil {
		return nil, err
	}
	scale = &autoscalingv1.Scale{}
	dropped, err := catalog.DecodeInto(catalog.StrictJSON, data, catalog.ScaleKind, scale)
	if err = cmp.Or(err, q.judge(append(repeated, dropped...))); err != nil {
		return nil, patches.Invalid(patch.Type, patch.Data, data, err)
	}
	return scale, nil
}

func (s *Server) updateScale(q *request, edit scaleEdit, propose func(liveObject, int32) (proposal, error)) (Object, error) {
	if q.resource.Scale == nil {
		return nil, errNoRoute()
	}
	q.subresource = "scale"
	stored, _, err := s.update(q, false, func(live liveObject) (proposal, error) {
		old, _, err := q.resource.Scale.Read(live.object)
		if err != nil {
			return proposal{}, err
		}
		wanted, err := edit(old.DeepCopy())
		if err != nil {
			return proposal{}, err
		}
		replicas, err := s.judgeScale(q, wanted, old)
		if err != nil {
			return proposal{}, err
		}
		if s.Get(q.ref()) != live.stored {
			return proposal{}, errStale
		}
		return propose(live, replicas)
	})
	return stored, err
}
