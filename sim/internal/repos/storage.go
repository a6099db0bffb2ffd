package repos

import (
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage"

	"github.com/gitopsim/gitopsim/store"
)

const (
	objectsTable   = "git-objects"
	refsTable      = "git-refs"
	passwordsTable = "git-passwords"
)

type gitObject struct {
	Type plumbing.ObjectType `json:"type"`
	Data []byte              `json:"data"`
}

// hostedRepo implements go-git's storage interface with store records. The repository's name is their group.
type hostedRepo struct {
	name      string
	objects   store.Records[gitObject]
	refs      store.Records[string] // each is a hash, or "ref: " and the name of another ref
	passwords store.Records[string]
}

// hostedIn returns a repository for reading and writing. The caller must hold the world lock.
func hostedIn(s *store.Store, name string) hostedRepo {
	return hostedRepo{name, store.RecordsIn[gitObject](s, objectsTable), store.RecordsIn[string](s, refsTable), store.RecordsIn[string](s, passwordsTable)}
}

// hostedAt returns a repository in a snapshot, for reading only.
func hostedAt(v *store.View, name string) hostedRepo {
	return hostedRepo{name, store.RecordsAt[gitObject](v, objectsTable), store.RecordsAt[string](v, refsTable), store.RecordsAt[string](v, passwordsTable)}
}

func (h hostedRepo) exists() bool {
	_, ok := h.refs.Get(h.name, plumbing.HEAD.String())
	return ok
}

// Password returns the password that is needed to read the repository, or "" if the repository is public.
func (h hostedRepo) Password() string {
	password, _ := h.passwords.Get(h.name, "")
	return password
}

func (h hostedRepo) NewEncodedObject() plumbing.EncodedObject { return &plumbing.MemoryObject{} }

func (h hostedRepo) SetEncodedObject(object plumbing.EncodedObject) (plumbing.Hash, error) {
	reader, err := object.Reader()
	if err != nil {
		return plumbing.ZeroHash, err
	}
	defer reader.Close()
	data, err := io.ReadAll(reader)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return h.add(object.Type(), data), nil
}

func (h hostedRepo) add(kind plumbing.ObjectType, data []byte) plumbing.Hash {
	hash := plumbing.ComputeHash(kind, data)
	if h.HasEncodedObject(hash) != nil {
		h.objects.Put(h.name, hash.String(), gitObject{kind, data})
	}
	return hash
}

func (h hostedRepo) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	object, ok := h.objects.Get(h.name, hash.String())
	if !ok || !object.is(kind) {
		return nil, plumbing.ErrObjectNotFound
	}
	return object.encoded(), nil
}

func (h hostedRepo) IterEncodedObjects(kind plumbing.ObjectType) (storer.EncodedObjectIter, error) {
	var objects []plumbing.EncodedObject
	for _, object := range h.objects.All(h.name) {
		if object.is(kind) {
			objects = append(objects, object.encoded())
		}
	}
	return storer.NewEncodedObjectSliceIter(objects), nil
}

func (h hostedRepo) HasEncodedObject(hash plumbing.Hash) error {
	_, err := h.EncodedObjectSize(hash)
	return err
}

func (h hostedRepo) EncodedObjectSize(hash plumbing.Hash) (int64, error) {
	object, ok := h.objects.Get(h.name, hash.String())
	if !ok {
		return 0, plumbing.ErrObjectNotFound
	}
	return int64(len(object.Data)), nil
}

func (h hostedRepo) AddAlternate(string) error {
	return errors.New("a hosted repository has no alternates")
}

func (o gitObject) is(kind plumbing.ObjectType) bool {
	return kind == plumbing.AnyObject || kind == o.Type
}

func (o gitObject) encoded() plumbing.EncodedObject {
	object := &plumbing.MemoryObject{}
	object.SetType(o.Type)
	_, _ = object.Write(o.Data) // writing to memory cannot fail
	return object
}

func (h hostedRepo) SetReference(ref *plumbing.Reference) error {
	parts := ref.Strings()
	h.refs.Put(h.name, parts[0], parts[1])
	return nil
}

func (h hostedRepo) CheckAndSetReference(ref, old *plumbing.Reference) error {
	if old != nil {
		if current, err := h.Reference(old.Name()); err == nil && current.Hash() != old.Hash() {
			return storage.ErrReferenceHasChanged
		}
	}
	return h.SetReference(ref)
}

func (h hostedRepo) Reference(name plumbing.ReferenceName) (*plumbing.Reference, error) {
	target, ok := h.refs.Get(h.name, name.String())
	if !ok {
		return nil, plumbing.ErrReferenceNotFound
	}
	return plumbing.NewReferenceFromStrings(name.String(), target), nil
}

func (h hostedRepo) IterReferences() (storer.ReferenceIter, error) {
	var refs []*plumbing.Reference
	for key, target := range h.refs.All(h.name) {
		refs = append(refs, plumbing.NewReferenceFromStrings(key.Name, target))
	}
	return storer.NewReferenceSliceIter(refs), nil
}

func (h hostedRepo) RemoveReference(name plumbing.ReferenceName) error {
	h.refs.Delete(h.name, name.String())
	return nil
}

func (h hostedRepo) CountLooseRefs() (int, error) { return 0, nil }

func (h hostedRepo) PackRefs() error { return nil }
