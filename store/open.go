package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Reasons for which Open refuses a file. It leaves such a file as it found it.
var (
	ErrInUse   = errors.New("is in use by another process")
	ErrDamaged = errors.New("is damaged")
	ErrForeign = errors.New("is not a gitopsim state file")
	ErrNewer   = errors.New("was written by a newer gitopsim")
)

// lockWait covers a process that has been killed but has not yet let go of the file.
const lockWait = 500 * time.Millisecond

// Decoder turns a saved object, which is JSON unless it was a [Marshaler], back
// into the value and tags that were given to Put.
type Decoder func(key Key, data []byte) (object any, tags []string, err error)

// Open returns a store that is mirrored in the file at path, which it creates if need be.
func Open(path string, decode Decoder) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("creating %s: %w", path, err)
		}
	}
	// Opening for writing may itself write, so the file is vetted read-only first.
	vetted, err := openVerified(path, true)
	if err != nil {
		return nil, err
	}
	if err := vetted.db.Close(); err != nil {
		return nil, err
	}
	f, err := openVerified(path, false)
	if err != nil {
		return nil, err
	}
	s, err := f.load(decode)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w: %w", path, ErrDamaged, err), f.db.Close())
	}
	return s, nil
}

// Close flushes what has been sealed and releases the file. Any goroutine may call it.
func (s *Store) Close() error {
	err := s.Flush()
	if s.file == nil {
		return err
	}
	return errors.Join(err, s.file.db.Close())
}

// create makes an empty state file beside path and then links it into place, so
// that path never names a half-made file and, of two racing processes, one wins.
func create(path string) (err error) {
	draft, err := os.CreateTemp(filepath.Dir(path), ".state-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := draft.Close(); err != nil {
		return err
	}
	db, err := bolt.Open(draft.Name(), 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range []string{headerBucket, valuesBucket} {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return saveHeader(tx, header{Format: formatVersion})
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(draft.Name(), path) // a file system without hard links
}

// openVerified opens the file and checks every byte of it that matters.
func openVerified(path string, readOnly bool) (f *file, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return nil, fmt.Errorf("%s %w: it is empty", path, ErrDamaged)
	}
	var db *bolt.DB
	// bbolt trusts its pages: a bad one panics, or faults outside the mapping.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			f, err = nil, fmt.Errorf("%s %w: %v", path, ErrDamaged, cause)
		}
		if err != nil && db != nil {
			_ = db.Close()
		}
	}()
	db, err = bolt.Open(path, 0o600, &bolt.Options{
		ReadOnly: readOnly, Timeout: lockWait, NoFreelistSync: true, FreelistType: bolt.FreelistMapType,
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s %w", path, ErrInUse)
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%s %w, or %w: %w", path, ErrDamaged, ErrForeign, err)
	}
	f = &file{db: db}
	if err := db.View(func(tx *bolt.Tx) error { return f.verify(tx, info.Size()) }); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return f, nil
}

func (f *file) verify(tx *bolt.Tx, size int64) error {
	if size < tx.Size() {
		return fmt.Errorf("%w: it has %d of its %d bytes", ErrDamaged, size, tx.Size())
	}
	headers, values := tx.Bucket([]byte(headerBucket)), tx.Bucket([]byte(valuesBucket))
	if headers == nil {
		return ErrForeign
	}
	if err := json.Unmarshal(headers.Get([]byte(headerKey)), &f.header); err != nil {
		return fmt.Errorf("%w: its header is unreadable", ErrDamaged)
	}
	if f.header.Format > formatVersion {
		return fmt.Errorf("%w: it has format %d, and this one reads up to %d", ErrNewer, f.header.Format, formatVersion)
	}
	found := header{Format: formatVersion, Revision: f.header.Revision}
	if values != nil {
		_ = values.ForEach(func(key, value []byte) error {
			found.add(key, value)
			return nil
		})
	}
	if values == nil || found != f.header {
		return fmt.Errorf("%w: its contents do not match their checksum", ErrDamaged)
	}
	return nil
}

func (f *file) load(decode Decoder) (*Store, error) {
	s := New()
	err := f.db.View(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(valuesBucket)).ForEach(func(name, value []byte) error {
			key, data := decodeKey(name), bytes.Clone(value[1:])
			if value[0] == recordMark {
				s.set(&item{Key: key, value: saved(data)})
				return nil
			}
			object, tags, err := decode(key, data)
			if err != nil {
				return fmt.Errorf("reading %v: %w", key, err)
			}
			s.Put(key, object, tags)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	s.revision = f.header.Revision
	f.saved = s.Snapshot()
	s.file, s.unsealed, s.feed = f, batch{}, newFeed(f.saved)
	return s, nil
}
