package checkout

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/memory"
)

// objects lays what the working tree adds over the objects on disk. Once that
// has been read, any goroutine may use it.
type objects struct {
	// ObjectStorage has the working tree's trees, links and commit.
	*memory.ObjectStorage
	folder string
	// paths has the working tree's files, which are read again when they are needed.
	paths map[plumbing.Hash]string

	reading sync.Mutex
	disk    storer.EncodedObjectStorer // nil for a plain folder
	// borrowed are the alternates, kept open because disk would read their indexes again for each object.
	borrowed []*filesystem.ObjectStorage
}

func newObjects(folder string, disk storer.EncodedObjectStorer) *objects {
	return &objects{ObjectStorage: &memory.NewStorage().ObjectStorage, folder: folder, paths: map[plumbing.Hash]string{}, disk: disk}
}

func (o *objects) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	if path, ok := o.paths[hash]; ok && (kind == plumbing.BlobObject || kind == plumbing.AnyObject) {
		return o.file(path, hash)
	}
	if added, err := o.ObjectStorage.EncodedObject(kind, hash); err == nil || o.disk == nil {
		return added, err
	}
	o.reading.Lock()
	defer o.reading.Unlock()
	read := o.disk.EncodedObject
	for _, lender := range o.borrowed {
		if lender.HasEncodedObject(hash) == nil {
			read = lender.EncodedObject
		}
	}
	stored, err := read(kind, hash)
	if err != nil {
		return nil, err
	}
	content, err := stored.Reader()
	if err != nil {
		return nil, err
	}
	return inMemory(stored.Type(), content)
}

func (o *objects) file(path string, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	content, err := os.OpenInRoot(o.folder, path)
	if err != nil {
		return nil, err
	}
	blob, err := inMemory(plumbing.BlobObject, content)
	if err == nil && blob.Hash() != hash {
		return nil, fmt.Errorf("%s was edited while it was being checked", path)
	}
	return blob, err
}

// IterEncodedObjects is used to find an abbreviated commit, which can only be on disk.
func (o *objects) IterEncodedObjects(kind plumbing.ObjectType) (storer.EncodedObjectIter, error) {
	var all []plumbing.EncodedObject
	if o.disk == nil {
		return storer.NewEncodedObjectSliceIter(all), nil
	}
	o.reading.Lock()
	defer o.reading.Unlock()
	stored, err := o.disk.IterEncodedObjects(kind)
	if err == nil {
		err = stored.ForEach(func(object plumbing.EncodedObject) error {
			all = append(all, object)
			return nil
		})
	}
	return storer.NewEncodedObjectSliceIter(all), err
}

func inMemory(kind plumbing.ObjectType, content io.ReadCloser) (plumbing.EncodedObject, error) {
	defer content.Close()
	object := &plumbing.MemoryObject{}
	object.SetType(kind)
	_, err := io.Copy(object, content)
	return object, err
}
