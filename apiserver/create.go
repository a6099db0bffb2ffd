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
type pendingWrite struct {
	object  Object // in the internal version, without managedFields
	entries managedfields.Entries
}

// prepareWrite converts an object in the served version to the internal version, and computes the
// managedFields that it will have once it replaces live. The argument requested holds the managedFields that
// the request itself set, if any.
func (s *Server) prepareWrite(req *request, live liveObject, object Object, requested managedfields.Entries) (pendingWrite, error) {
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(req.namespace, object); err != nil {
		return pendingWrite{}, err
	}
	object.SetManagedFields(nil)
	internal, err := req.resource.ToInternal(object)
	if err != nil {
		return pendingWrite{}, apierrors.NewBadRequest(err.Error())
	}
	// Conversion moves a Secret's stringData into data, so ownership is tracked on the converted object.
	if object, err = req.resource.FromInternal(internal); err != nil {
		return pendingWrite{}, err
	}
	write := managedfields.Write{Manager: req.manager, Now: s.managedFieldsTime(req), Live: live.object, LiveEntries: live.entries, Object: object}
	return pendingWrite{internal, req.resource.Tracker(req.subresource).Update(write, requested)}, nil
}

// create stores a new object. The object must be in the served version, and create may modify it.
func (s *Server) create(req *request, object Object) (Object, error) {
	req.name = object.GetName()
	rest.WipeObjectMetaSystemFields(object)
	p, err := s.prepareWrite(req, liveObject{object: req.resource.Empty()}, object, managedfields.Of(object))
	if err != nil {
		return nil, withStatus(err)
	}
	stored, err := s.createNew(req, p)
	if errors.Is(err, errStale) {
		err = conflict(req, err)
	}
	return stored, withStatus(err)
}

// createNew admits, validates and stores an object that does not exist yet.
func (s *Server) createNew(req *request, p pendingWrite) (Object, error) {
	if err := s.checkCRDNotTerminating(req); err != nil {
		return nil, err
	}
	if err := s.runMutatingAdmission(s.requestContext(req), req, creation(req, p.object)); err != nil {
		return nil, err
	}
	return s.createMutated(req, p)
}

// createMutated validates and stores a new object that mutating admission has seen.
func (s *Server) createMutated(req *request, p pendingWrite) (Object, error) {
	object := p.object
	revision, err := s.validateCreate(req, object)
	if err != nil {
		return nil, err
	}
	if err := s.checkCanCreate(req, object); err != nil {
		return nil, err
	}
	stored, err := req.resource.ToStored(object, nil, "")
	if err != nil {
		return nil, err
	}
	if s.view.Revision() != revision && s.dependenciesChanged(req, stored) {
		return nil, errStale
	}
	managedfields.Attach(stored, p.entries)
	s.commit(req, nil, stored)
	return stored, nil
}

func (s *Server) checkCanCreate(req *request, object Object) error {
	if object.GetResourceVersion() != "" && object.GetResourceVersion() != "0" && !req.dryRun {
		return errors.New("resourceVersion should not be set on objects to be created")
	}
	existing := s.Get(req.ref())
	if existing == nil {
		return s.checkObjectLimit(req)
	}
	err := apierrors.NewAlreadyExists(req.resource.GroupResource(), req.name)
	if existing.GetDeletionTimestamp() != nil {
		err.ErrStatus.Message = "object is being deleted: " + err.ErrStatus.Message
	}
	return err
}

// assignIdentity gives a new object its UID, its creation time and, if it uses generateName, its name.
func (s *Server) assignIdentity(req *request, object Object) {
	rest.WipeObjectMetaSystemFields(object)
	req.name = object.GetName()
	if prefix := object.GetGenerateName(); req.name == "" && prefix != "" {
		for range maxAttempts {
			req.name = prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + nameSuffix(s.randFor(req, "name", prefix))
			if s.Get(req.ref()) == nil {
				break
			}
		}
		object.SetName(req.name)
	}
	object.SetUID(uidFrom(s.randFor(req, "uid", req.name)))
	object.SetCreationTimestamp(s.now())
}

// randFor returns a random number for a request. A dry run uses a separate sequence, so that it does not
// change the numbers that real writes get.
func (s *Server) randFor(req *request, purpose, name string) uint64 {
	if req.dryRun {
		purpose = "dry-run " + purpose
	}
	return s.config.Host.Rand(purpose, s.table(req.resource.StorageKind.GroupKind())+"/"+req.namespace+"/"+name)
}

// nameSuffix encodes a number as the five characters that Kubernetes appends to a generateName.
func nameSuffix(n uint64) string {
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
