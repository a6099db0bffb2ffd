package apiserver

import (
	"encoding/binary"
	"errors"

	"github.com/google/uuid"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
)

// pendingWrite is the object that a request asks to store, before admission and validation.
type proposal struct {
	object Object // in the internal version, without managedFields
	owners managedfields.Entries
}

// prepareWrite converts an object in the served version to the internal version, and computes the
// managedFields that it will have once it replaces live. The argument requested holds the managedFields that
// the request itself set, if any.
func (s *Server) propose(q *request, live liveObject, object Object, claimed managedfields.Entries) (proposal, error) {
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(q.namespace, object); err != nil {
		return proposal{}, err
	}
	object.SetManagedFields(nil)
	internal, err := q.resource.Internal(object)
	if err != nil {
		return proposal{}, apierrors.NewBadRequest(err.Error())
	}
	// Conversion moves some fields, such as a Secret's stringData. Ownership is tracked for the fields that they
	// move to.
	if object, err = q.resource.External(internal); err != nil {
		return proposal{}, err
	}
	write := managedfields.Write{Manager: q.manager, Now: s.dateOf(q), Live: live.object, Owners: live.owners, Object: object}
	return proposal{internal, q.resource.Tracker(q.subresource).Update(write, claimed)}, nil
}

// create stores a new object. The object must be in the served version, and create may modify it.
func (s *Server) create(q *request, object Object) (Object, error) {
	q.name = object.GetName()
	rest.WipeObjectMetaSystemFields(object)
	p, err := s.propose(q, liveObject{object: q.resource.Empty()}, object, managedfields.Of(object))
	if err != nil {
		return nil, withStatus(err)
	}
	stored, err := s.insert(q, p)
	if errors.Is(err, errStale) {
		err = conflict(q, err)
	}
	return stored, withStatus(err)
}

// createNew admits, validates and stores an object that does not exist yet.
func (s *Server) insert(q *request, p proposal) (Object, error) {
	object := p.object
	revision, err := s.admitAndValidateCreate(q, object)
	if err != nil {
		return nil, err
	}
	if err := s.checkVacancy(q, object); err != nil {
		return nil, err
	}
	stored, err := q.resource.Store(object, nil, "")
	if err != nil {
		return nil, err
	}
	if s.view.Revision() != revision && s.overtaken(q, stored) {
		return nil, errStale
	}
	managedfields.Attach(stored, p.owners)
	s.commit(q, nil, stored)
	return stored, nil
}

func (s *Server) checkVacancy(q *request, object Object) error {
	if object.GetResourceVersion() != "" && object.GetResourceVersion() != "0" && !q.dryRun {
		return errors.New("resourceVersion should not be set on objects to be created")
	}
	existing := s.Get(q.ref())
	if existing == nil {
		return s.checkRoom(q)
	}
	err := apierrors.NewAlreadyExists(q.resource.GroupResource(), q.name)
	if existing.GetDeletionTimestamp() != nil {
		err.ErrStatus.Message = "object is being deleted: " + err.ErrStatus.Message
	}
	return err
}

// assignIdentity gives a new object its UID, its creation time and, if it uses generateName, its name.
func (s *Server) identify(q *request, object Object) {
	rest.WipeObjectMetaSystemFields(object)
	q.name = object.GetName()
	if prefix := object.GetGenerateName(); q.name == "" && prefix != "" {
		for range maxAttempts {
			q.name = prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + suffix(s.draw(q, "name", prefix))
			if s.Get(q.ref()) == nil {
				break
			}
		}
		object.SetName(q.name)
	}
	object.SetUID(uidFrom(s.draw(q, "uid", q.name)))
	object.SetCreationTimestamp(s.now())
}

// randFor returns a random number for a request. A dry run uses a separate sequence, so that it does not
// change the numbers that real writes get.
func (s *Server) draw(q *request, purpose, name string) uint64 {
	if q.dryRun {
		purpose = "dry-run " + purpose
	}
	return s.config.Host.Rand(purpose, s.table(q.resource.Stored.GroupKind())+"/"+q.namespace+"/"+name)
}

// nameSuffix encodes a number as the five characters that Kubernetes appends to a generateName.
func suffix(n uint64) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var letters [5]byte
	for i := range letters {
		letters[i], n = alphabet[n%uint64(len(alphabet))], n/uint64(len(alphabet))
	}
	return string(letters[:])
}

func uidFrom(n uint64) types.UID {
	id := uuid.NewSHA1(uuid.Nil, binary.BigEndian.AppendUint64(nil, n)) //nolint:forbidigo // a hash, not a random source
	id[6] = id[6]&0x0f | 0x40                                           // version 4, like Kubernetes' own
	return types.UID(id.String())
}
