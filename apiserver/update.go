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
	object Object
	owners managedfields.Entries
}

func (s *Server) live(q *request) (liveObject, error) {
	stored := s.Get(q.ref())
	if stored == nil {
		return liveObject{object: q.resource.Empty()}, nil
	}
	object, err := q.resource.Serve(catalog.Bare(stored))
	return liveObject{stored: stored, object: object, owners: managedfields.Of(stored)}, err
}

// internal returns a deep copy of the object in the internal version.
func (l liveObject) internal(resource *catalog.Resource) (Object, error) {
	return resource.Internal(l.object.DeepCopyObject().(Object))
}

// replace updates an object with a complete new object in the served version, as a PUT does. Admission
// modifies the object that it is given, so each attempt gets its own copy from newCopy.
func (s *Server) replace(q *request, object Object, fresh func() Object) (stored Object, isNew bool, err error) {
	if err := checkName(q, object); err != nil {
		return nil, false, err
	}
	uid, claimed := object.GetUID(), managedfields.Of(object)
	mayCreate := q.subresource == "" && q.resource.Strategy.AllowCreateOnUpdate(q.ctx)
	return s.update(q, mayCreate, func(live liveObject) (proposal, error) {
		if uid != "" && uid != live.object.GetUID() {
			return proposal{}, conflict(q, storage.NewInvalidObjError(path.Join("/registry", q.resource.Plural, q.namespace, q.name),
				fmt.Sprintf("Precondition failed: UID in precondition: %v, UID in object meta: %v", uid, live.object.GetUID())))
		}
		return s.propose(q, live, fresh(), claimed)
	})
}

// update changes an object, or creates a missing object if mayCreate is true. It calls prepare once for each
// attempt.
func (s *Server) update(q *request, mayCreate bool, propose func(liveObject) (proposal, error)) (stored Object, isNew bool, err error) {
	err = attempt(q, func() error {
		live, err := s.live(q)
		if err != nil {
			return err
		}
		if isNew = live.stored == nil; isNew && !mayCreate {
			return notFound(q)
		}
		p, err := propose(live)
		if err != nil {
			return err
		}
		if !isNew {
			stored, err = s.revise(q, live, p)
			return err
		}
		if err := s.authorizeCreation(q); err != nil {
			return err
		}
		p.object.SetResourceVersion("")
		if stored, err = s.insert(q, p); apierrors.IsAlreadyExists(err) {
			return errStale
		}
		return err
	})
	return stored, isNew, err
}

// updateExisting admits, validates and stores a new version of an existing object.
func (s *Server) revise(q *request, live liveObject, p proposal) (Object, error) {
	revision := s.view.Revision()
	if err := s.judgeUpdate(q, live, p.object); err != nil {
		return nil, err
	}
	stored, err := q.resource.Store(p.object, live.stored, q.subresource)
	if err != nil {
		return nil, err
	}
	if s.view.Revision() != revision && (s.Get(q.ref()) != live.stored || s.overtaken(q, stored)) {
		return nil, errStale
	}
	if released(stored, live.stored) {
		s.commit(q, live.stored, nil)
		managedfields.Attach(stored, p.owners)
		return stored, nil
	}
	if catalog.Equal(stored, catalog.Bare(live.stored)) && managedfields.Same(p.owners, live.owners) {
		return live.stored, nil
	}
	managedfields.Attach(stored, p.owners)
	s.commit(q, live.stored, stored)
	return stored, nil
}

// authorizeCreation checks that an external caller has the create permission, when an update or patch turns
// out to create the object.
func (s *Server) authorizeCreation(q *request) error {
	if !q.external {
		return nil
	}
	return s.authorize(s.Reader, authorizer.AttributesRecord{
		User: q.user, Verb: "create", ResourceRequest: true, Namespace: q.namespace, Name: q.name,
		APIGroup: q.resource.Kind.Group, APIVersion: q.resource.Kind.Version, Resource: q.resource.Plural,
	})
}
