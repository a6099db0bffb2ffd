package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// The errors with which Open rejects a file. A rejected file is not modified.
var (
	ErrInUse   = errors.New("is in use by another process")
	ErrDamaged = errors.New("is damaged")
	ErrForeign = errors.New("is not a gitopsim state file")
	ErrNewer   = errors.New("was written by a newer gitopsim")
	// ErrStrayLog means that a log has writes, but that its state file has been removed or replaced.
	ErrStrayLog = errors.New("holds the latest writes to a state file that has been removed or replaced")
)

// TemporaryFiles matches the names that a store and [Save] give a file until it is complete. If the process is
// killed, such a file may be left in the folder of the path that they were given.
const TemporaryFiles = temporaryPrefix + "[0-9]*"

const temporaryPrefix = ".state-"

// Decoder turns a saved object back into the value and the tags that were passed to Put. The data is JSON
// unless the object was a [Marshaler].
type Decoder func(key Key, data []byte) (object any, tags []string, err error)

// Open returns a store that is saved in the file at path. It creates the file if there is none. Until the store
// is closed, its latest writes are in a second file, whose name ends in [LogSuffix].
func Open(path string, decode Decoder) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := openLogOf(path, header{}, true); err != nil {
			return nil, err
		}
		if err := create(path); err != nil {
			return nil, fmt.Errorf("creating %s: %w", path, err)
		}
	}
	// Opening a bbolt file for writing can modify it, so the file is first verified read-only.
	if err := Verify(path); err != nil {
		return nil, err
	}
	f, revision, err := openFile(path, false)
	if err != nil {
		return nil, err
	}
	s, err := f.load(revision, decode)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w: %w", path, ErrDamaged, err), f.release())
	}
	// A killed process may have left writes that it had not yet synced, and the store is about to rely on them.
	if err := f.sync(); err != nil {
		return nil, errors.Join(fmt.Errorf("syncing %s: %w", path, err), f.release())
	}
	return s, nil
}

// Verify returns an error unless the file at path is an undamaged state file, with its log if it needs one. It
// modifies neither.
func Verify(path string) error {
	f, _, err := openFile(path, true)
	if err != nil {
		return err
	}
	return f.release()
}

// Close flushes what has been sealed, moves the log's writes into the state file, and releases that file. Any
// goroutine may call it.
func (s *Store) Close() error {
	err := s.Flush()
	if s.file == nil {
		return err
	}
	return errors.Join(err, s.file.close())
}

// Save writes a snapshot to a file that [Open] can read. It replaces any file at path, but only once the new
// one is complete. Until then the new file is named path + ".draft".
func Save(snapshot *View, path string) (err error) {
	draft := path + ".draft"
	_ = os.Remove(draft)                    // a crash may have left one behind
	defer func() { _ = os.Remove(draft) }() // it still exists only after an error
	if err := create(draft); err != nil {
		return fmt.Errorf("creating %s: %w", draft, err)
	}
	db, _, err := openDatabase(draft, false)
	if err != nil {
		return err
	}
	err = db.write(encode(allDifferences(&View{}, snapshot)), func(h *header) { h.Revision = snapshot.revision })
	if err := errors.Join(err, db.Close()); err != nil {
		return fmt.Errorf("saving %s: %w", draft, err)
	}
	return renameDurably(draft, path)
}

// create builds an empty state file under a temporary name and then links it to path. So path never names an
// incomplete file, and if two processes race, both end up with the same file.
func create(path string) error {
	temp, err := os.CreateTemp(filepath.Dir(path), temporaryPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	if err := temp.Close(); err != nil {
		return err
	}
	if err := initDatabase(temp.Name()); err != nil {
		return err
	}
	if err := os.Link(temp.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(temp.Name(), path) // the file system has no hard links
}

// renameDurably renames a file, and syncs its folder so that the new name survives a power loss.
func renameDurably(from, to string) error {
	if err := os.Rename(from, to); err != nil || runtime.GOOS == "windows" { // Windows cannot sync a folder
		return err
	}
	folder, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil // nor can some shared and network file systems
	}
	return errors.Join(err, folder.Close())
}

// openFile opens and verifies a database and its log. It also returns the database's revision.
func openFile(path string, readOnly bool) (*file, int64, error) {
	db, h, err := openDatabase(path, readOnly)
	if err != nil {
		return nil, 0, err
	}
	f := &file{path: path, db: db}
	if f.log, err = openLogOf(path, h, readOnly); err != nil {
		return nil, 0, errors.Join(err, db.Close())
	}
	if f.log != nil {
		f.state = logInUse
	}
	return f, h.Revision, nil
}

// openLogOf opens the log that the database at path needs, and returns nil if it needs none. A log that it does
// not need must hold nothing that would be lost, because the next log replaces it.
func openLogOf(path string, h header, readOnly bool) (*writeAheadLog, error) {
	logPath := path + LogSuffix
	l, err := openLog(logPath, readOnly)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && h.NeedsLog:
		return nil, fmt.Errorf("%s %w: its latest writes are in %s, which is missing", path, ErrDamaged, logPath)
	case missing:
		return nil, nil
	case err != nil:
		return nil, err
	case h.NeedsLog && l.id == h.Log:
		return l, nil
	case h.NeedsLog:
		err = fmt.Errorf("%s %w: its latest writes are in a log that is missing, and %s is another log", path, ErrDamaged, logPath)
	case l.id != h.Log && !l.isEmpty():
		err = fmt.Errorf("%s %w", logPath, ErrStrayLog)
	}
	return nil, errors.Join(err, l.file.Close())
}

// load returns a store with the contents of the files. The revision is that of the database.
func (f *file) load(revision int64, decode Decoder) (_ *Store, err error) {
	logged := logIndex{revision: revision}
	if f.log != nil && !f.log.isEmpty() {
		if logged, err = f.log.index(); err != nil {
			return nil, err
		}
	}
	s := New()
	err = f.db.read(func(e entry) error {
		if _, replaced := logged.values[string(e.key)]; replaced {
			return nil
		}
		return s.loadEntry(e, decode)
	})
	if err != nil {
		return nil, err
	}
	for e, err := range logged.entries() {
		if err == nil && len(e.value) > 0 {
			err = s.loadEntry(e, decode)
		}
		if err != nil {
			return nil, err
		}
	}
	s.revision = logged.revision
	s.dirtyTables[""] = struct{}{} // forces a new snapshot, which has the revision even if there are no values
	f.saved = s.Snapshot()
	s.file, s.unsealed, s.feed = f, batch{}, newFeed(f.saved)
	return s, nil
}

func (s *Store) loadEntry(e entry, decode Decoder) error {
	key, data := decodeKey(e.key), bytes.Clone(e.value[1:])
	if e.value[0] == recordPrefix {
		s.set(&item{Key: key, value: encodedRecord(data)})
		return nil
	}
	object, tags, err := decode(key, data)
	if err != nil {
		return fmt.Errorf("reading %v: %w", key, err)
	}
	s.Put(key, object, tags)
	return nil
}
