package filetree

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/internal/lru"
)

const (
	maxFileSize = 100 << 20
	// entryWeight is roughly how many bytes an Entry and its name take in memory.
	entryWeight = 96
)

// These caches are keyed by content hash, so all repositories and clusters can share them.
var (
	listingCache = lru.New[plumbing.Hash, []Entry](32 << 20)
	blobCache    = lru.New[plumbing.Hash, []byte](32 << 20)
)

// emptyTree is the hash of a directory without entries. A repository need not store that object.
var emptyTree = plumbing.ComputeHash(plumbing.TreeObject, nil)

// objectReader decodes git objects through the caches.
type objectReader struct {
	// stores has the objects of a repository, and then those of its submodules.
	stores []storer.EncodedObjectStorer
	// lock, if set, is held while the stores are read.
	lock *sync.Mutex
}

func (o objectReader) lockStores() (unlock func()) {
	if o.lock == nil {
		return func() {}
	}
	o.lock.Lock()
	return o.lock.Unlock
}

func (o objectReader) find(kind plumbing.ObjectType, hash plumbing.Hash) (found plumbing.EncodedObject, err error) {
	for _, store := range o.stores {
		if found, err = store.EncodedObject(kind, hash); !errors.Is(err, plumbing.ErrObjectNotFound) {
			break
		}
	}
	return found, err
}

func (o objectReader) list(hash plumbing.Hash) ([]Entry, error) {
	if hash == emptyTree {
		return nil, nil
	}
	return listingCache.Fill(hash, func() ([]Entry, int, error) {
		defer o.lockStores()()
		var decoded object.Tree
		encoded, err := o.find(plumbing.TreeObject, hash)
		if err == nil {
			err = decoded.Decode(encoded)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("git tree %s: %w", hash, err)
		}
		entries := make([]Entry, len(decoded.Entries))
		for i, e := range decoded.Entries {
			if e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") {
				return nil, 0, fmt.Errorf("git tree %s: invalid path %q", hash, e.Name)
			}
			entries[i] = Entry{Path: e.Name, Kind: kindOf(e.Mode), Hash: e.Hash}
		}
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
		return entries, (len(entries) + 1) * entryWeight, nil
	})
}

func kindOf(mode filemode.FileMode) Kind {
	switch mode {
	case filemode.Dir:
		return Dir
	case filemode.Symlink:
		return Symlink
	case filemode.Submodule:
		return Submodule
	default:
		return File
	}
}

func (o objectReader) blob(hash plumbing.Hash) ([]byte, error) {
	return blobCache.Fill(hash, func() ([]byte, int, error) {
		defer o.lockStores()()
		encoded, err := o.find(plumbing.BlobObject, hash)
		if err != nil {
			return nil, 0, fmt.Errorf("git blob %s: %w", hash, err)
		}
		if encoded.Size() > maxFileSize {
			return nil, 0, fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
		}
		reader, err := encoded.Reader()
		if err != nil {
			return nil, 0, err
		}
		defer reader.Close()
		content, err := io.ReadAll(reader)
		return slices.Clip(content), cap(content) + entryWeight, err
	})
}
