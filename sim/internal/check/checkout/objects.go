package checkout

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// objects is a read-only go-git object store: the repository's objects, and those that
// the working tree adds. It is safe for concurrent use once the working tree has been read.
type objects struct {
	folder string
	// inMemory has the working tree's commit, trees, symlinks and converted files.
	inMemory map[plumbing.Hash]plumbing.EncodedObject
	// paths has the working tree's other new blobs, which are read from their files when needed.
	paths    map[plumbing.Hash]string
	database *database // nil for a plain folder
}

func newObjects(folder string) *objects {
	return &objects{folder: folder, inMemory: map[plumbing.Hash]plumbing.EncodedObject{}, paths: map[plumbing.Hash]string{}}
}

func newObject(kind plumbing.ObjectType, content []byte) plumbing.EncodedObject {
	object := &plumbing.MemoryObject{}
	object.SetType(kind)
	_, _ = object.Write(content) // writing to memory cannot fail
	return object
}

func (o *objects) add(object plumbing.EncodedObject) plumbing.Hash {
	o.inMemory[object.Hash()] = object
	return object.Hash()
}

// addFile adds the blob of a file or symlink, byte for byte.
func (o *objects) addFile(root *os.Root, name string) (entry, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return entry{}, err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := root.Readlink(name)
		return entry{mode: filemode.Symlink, hash: o.add(newObject(plumbing.BlobObject, []byte(filepath.ToSlash(target))))}, err
	}
	hash, err := hashFile(root, name)
	o.paths[hash] = name
	return entry{mode: filemode.Regular, hash: hash}, err
}

func hashFile(root *os.Root, name string) (plumbing.Hash, error) {
	file, err := root.Open(name)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return plumbing.ZeroHash, err
	}
	hasher := plumbing.NewHasher(plumbing.BlobObject, info.Size())
	_, err = io.Copy(hasher, file)
	return hasher.Sum(), err
}

func (o *objects) isAdded(hash plumbing.Hash) bool {
	return o.inMemory[hash] != nil || o.paths[hash] != ""
}

func (o *objects) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (object plumbing.EncodedObject, err error) {
	switch {
	case o.inMemory[hash] != nil:
		object = o.inMemory[hash]
	case o.paths[hash] != "":
		object, err = o.readFile(o.paths[hash], hash)
	case o.database != nil:
		object, err = o.database.read(kind, hash)
	default:
		err = plumbing.ErrObjectNotFound
	}
	if err == nil && kind != plumbing.AnyObject && object.Type() != kind {
		return nil, plumbing.ErrObjectNotFound
	}
	return object, err
}

func (o *objects) readFile(name string, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	file, err := os.OpenInRoot(o.folder, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	if blob := newObject(plumbing.BlobObject, content); blob.Hash() == hash {
		return blob, nil
	}
	return nil, editedError(name)
}

func editedError(name string) error {
	return fmt.Errorf("%s was edited while it was being checked", name)
}

func (o *objects) HasEncodedObject(hash plumbing.Hash) error {
	_, err := o.EncodedObject(plumbing.AnyObject, hash)
	return err
}

func (o *objects) EncodedObjectSize(hash plumbing.Hash) (int64, error) {
	object, err := o.EncodedObject(plumbing.AnyObject, hash)
	if err != nil {
		return 0, err
	}
	return object.Size(), nil
}

// IterEncodedObjects lists only the repository's commits, which is enough to find one by an abbreviated hash.
func (o *objects) IterEncodedObjects(kind plumbing.ObjectType) (storer.EncodedObjectIter, error) {
	if kind != plumbing.CommitObject {
		return nil, fmt.Errorf("listing objects of type %s: %w", kind, errors.ErrUnsupported)
	}
	if o.database == nil {
		return storer.NewEncodedObjectSliceIter(nil), nil
	}
	commits, err := o.database.commits()
	return storer.NewEncodedObjectSliceIter(commits), err
}

var errReadOnly = errors.New("the checkout is read-only")

func (o *objects) NewEncodedObject() plumbing.EncodedObject { return &plumbing.MemoryObject{} }

func (o *objects) SetEncodedObject(plumbing.EncodedObject) (plumbing.Hash, error) {
	return plumbing.ZeroHash, errReadOnly
}

func (o *objects) AddAlternate(string) error { return errReadOnly }
