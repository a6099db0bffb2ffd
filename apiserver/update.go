package apiserver

import (
	"fmt"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/storage"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
)

// liveObject is the current state of the object that a request addresses.
type liveObject struct {
	stored Object // nil if the object does not exist
	// object is in the served version and without managedFields. It shares memory with stored.
	object  Object
	entries managedfields.Entries
}

func (s *Server) live(req *request) (liveObject, error) {
	stored := s.Get(req.ref())
	if stored == nil {
		return liveObject{object: req.resource.Empty()}, nil
	}
	object, err := req.resource.ToServed(catalog.WithoutManagedFields(stored))
	return liveObject{stored: stored, object: object, entries: managedfields.Of(stored)}, err
}

// internal returns a deep copy of the object in the internal version.
func (l liveObject) internal(resource *catalog.Resource) (Object, error) {
	return resource.ToInternal(l.object.DeepCopyObject().(Object))
}

// replace updates an object with a complete new object in the served version, as a PUT does. Admission
// modifies the object that it is given, so each attempt gets its own copy from newCopy.
func (s *Server) replace(req *request, object Object, newCopy func() Object) (stored Object, isNew bool, err error) {
	if err := checkName(req, object); err != nil {
		return nil, false, err
	}
	uid, requested := object.GetUID(), managedfields.Of(object)
	mayCreate := req.subresource == "" && req.resource.Strategy.AllowCreateOnUpdate(req.ctx)
	return s.update(req, mayCreate, func(live liveObject) (pendingWrite, error) {
		if uid != "" && uid != live.object.GetUID() {
			return pendingWrite{}, conflict(req, storage.NewInvalidObjError(path.Join("/registry", req.resource.Plural, req.namespace, req.name),
				fmt.Sprintf("Precondition failed: UID in precondition: %v, UID in object meta: %v", uid, live.object.GetUID())))
		}
		return s.prepareWrite(req, live, newCopy(), requested)
	})
}

// update changes an object, or creates a missing object if mayCreate is true. It calls prepare once for each
// attempt.
func (s *Server) update(req *request, mayCreate bool, prepare func(liveObject) (pendingWrite, error)) (stored Object, isNew bool, err error) {
	err = retryIfStale(req, func() error {
		live, err := s.live(req)
		if err != nil {
			return err
		}
		if isNew = live.stored == nil; isNew && !mayCreate {
			return notFound(req)
		}
		p, err := prepare(live)
		if err != nil {
			return err
		}
		if !isNew {
			stored, err = s.updateExisting(req, live, p)
			return err
		}
		if err := s.authorizeCreation(req); err != nil {
			return err
		}
		p.object.SetResourceVersion("")
		if stored, err = s.createNew(req, p); apierrors.IsAlreadyExists(err) {
			return errStale
		}
		return err
	})
	return stored, isNew, err
}

// updateExisting admits, validates and stores a new version of an existing object.
func (s *Server) updateExisting(req *request, live liveObject, p pendingWrite) (Object, error) {
	revision := s.view.Revision()
	if err := s.admitAndValidateUpdate(req, live, p.object); err != nil {
		return nil, err
	}
	stored, err := req.resource.ToStored(p.object, live.stored, req.subresource)
	if err != nil {
		return nil, err
	}
	if s.view.Revision() != revision && (s.Get(req.ref()) != live.stored || s.dependenciesChanged(req, stored)) {
		return nil, errStale
	}
	if readyToRemove(stored, live.stored) {
		s.commit(req, live.stored, nil)
		managedfields.Attach(stored, p.entries)
		return stored, nil
	}
	if catalog.Equal(stored, catalog.WithoutManagedFields(live.stored)) && managedfields.Same(p.entries, live.entries) {
		return live.stored, nil
	}
	managedfields.Attach(stored, p.entries)
	s.commit(req, live.stored, stored)
	return stored, nil
}

// authorizeCreation checks that the caller has the create permission, when an update or patch turns
// out to create the object.
func (s *Server) authorizeCreation(req *request) error {
	if !req.checkAccess {
		return nil
	}
	return s.authorize(s.Reader, authorizer.AttributesRecord{
		User: req.user, Verb: "create", ResourceRequest: true, Namespace: req.namespace, Name: req.name,
		APIGroup: req.resource.Kind.Group, APIVersion: req.resource.Kind.Version, Resource: req.resource.Plural,
	})
}
