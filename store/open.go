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

// The errors with which Open rejects a file. A rejected file is not modified.
var (
	ErrInUse   = errors.New("is in use by another process")
	ErrDamaged = errors.New("is damaged")
	ErrForeign = errors.New("is not a gitopsim state file")
	ErrNewer   = errors.New("was written by a newer gitopsim")
)

// lockTimeout is how long Open waits for the file lock, which a process that was just killed may still hold.
const lockTimeout = 500 * time.Millisecond

// TemporaryFiles matches the names that [Open] and [Save] give a file until it is complete. If the process is
// killed, such a file may be left in the folder of the path that they were given.
const TemporaryFiles = temporaryPrefix + "[0-9]*"

const temporaryPrefix = ".state-"

// Decoder turns a saved object back into the value and the tags that were passed to Put. The data is JSON
// unless the object was a [Marshaler].
type Decoder func(key Key, data []byte) (object any, tags []string, err error)

// Open returns a store that is saved in the file at path. It creates the file if there is none.
func Open(path string, decode Decoder) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("creating %s: %w", path, err)
		}
	}
	// Opening a bbolt file for writing can modify it, so the file is first verified read-only.
	if err := Verify(path); err != nil {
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

// Verify returns an error unless the file at path is an undamaged state file. It does not modify the file.
func Verify(path string) error {
	f, err := openVerified(path, true)
	if err != nil {
		return err
	}
	return f.db.Close()
}

// Close flushes what has been sealed and releases the file. Any goroutine may call it.
func (s *Store) Close() error {
	err := s.Flush()
	if s.file == nil {
		return err
	}
	return errors.Join(err, s.file.db.Close())
}

// create builds an empty state file under a temporary name and then links it to path. So path never names an
// incomplete file, and if two processes race, both end up with the same file.
func create(path string) (err error) {
	temp, err := os.CreateTemp(filepath.Dir(path), temporaryPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	if err := temp.Close(); err != nil {
		return err
	}
	db, err := bolt.Open(temp.Name(), 0o600, nil)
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
	if err := os.Link(temp.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(temp.Name(), path) // the file system has no hard links
}

// openVerified opens the file, and checks its header and the checksum of its values.
func openVerified(path string, readOnly bool) (f *file, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return nil, fmt.Errorf("%s %w: it is empty", path, ErrDamaged)
	}
	var db *bolt.DB
	// bbolt does not validate its pages, so a damaged page causes a panic or an access outside the memory map.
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
		ReadOnly: readOnly, Timeout: lockTimeout, NoFreelistSync: true, FreelistType: bolt.FreelistMapType,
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
		return fmt.Errorf("%w: it has only %d of its %d bytes", ErrDamaged, size, tx.Size())
	}
	headers, values := tx.Bucket([]byte(headerBucket)), tx.Bucket([]byte(valuesBucket))
	if headers == nil {
		return ErrForeign
	}
	if err := json.Unmarshal(headers.Get([]byte(headerKey)), &f.header); err != nil {
		return fmt.Errorf("%w: its header is unreadable", ErrDamaged)
	}
	if f.header.Format > formatVersion {
		return fmt.Errorf("%w: its format is %d, and this version reads formats up to %d", ErrNewer, f.header.Format, formatVersion)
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
			if value[0] == recordPrefix {
				s.set(&item{Key: key, value: encodedRecord(data)})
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
