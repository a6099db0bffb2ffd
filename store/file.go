package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// LogSuffix is added to the path of a state file to name its write-ahead log.
const LogSuffix = ".wal"

// The log may grow to minLogLimit, or to logLimitPerValue for each value in the store if that is more. A typical
// value has less than 1 KiB, so most of a log that has reached its limit is out of date.
const (
	minLogLimit      = 32 << 20
	logLimitPerValue = 4 << 10
)

// file saves a store in a database and a write-ahead log. The state is that of the database, with the log's
// entries applied to it.
//
// A flush only appends to the log. A checkpoint copies the log's entries into the database, and removes the log.
// That happens when the log reaches its limit, and when the store is closed. A crash may interrupt a checkpoint
// anywhere, because applying an entry twice does no harm.
type file struct {
	path string

	mu    sync.Mutex // guards the fields below, because Close may be called during a background flush
	db    database
	log   *writeAheadLog // nil until the first save after a checkpoint
	state logState
	saved *View // the snapshot that the files currently hold
}

// logState says what the database's header may say about the log. A commit that reported an error may or may not
// have taken effect, so it is repeated before anything else is saved.
type logState int

const (
	logUnused        logState = iota // there is no log, or the header may not name it yet
	logInUse                         // the header says that the database needs the log
	logCheckpointing                 // the header may say that the database no longer needs the log
	filesClosed
)

// save updates the files to match v, with one sync. written lists the keys that may differ from the last save.
func (f *file) save(v *View, written dirtyKeys) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(written.keys) == 0 && !written.overflowed && v.revision == f.saved.revision {
		return nil
	}
	err := f.prepareLog()
	if err == nil {
		err = f.log.append(v.revision, encode(written.differences(f.saved, v)))
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", f.path, err)
	}
	f.saved = v
	return nil
}

// prepareLog makes sure that there is a log with room for a batch, and that the database names it.
func (f *file) prepareLog() (err error) {
	switch {
	case f.state == filesClosed:
		return fs.ErrClosed
	case f.state == logInUse && !f.logIsFull():
		return nil
	case f.state != logUnused:
		if err := f.checkpoint(); err != nil {
			return err
		}
	}
	if f.log == nil {
		if f.log, err = createLog(f.path + LogSuffix); err != nil {
			return err
		}
	}
	if err := f.db.commit(nil, func(h *header) { h.Log, h.NeedsLog = f.log.id, true }); err != nil {
		return err
	}
	f.state = logInUse
	return nil
}

func (f *file) logIsFull() bool {
	return f.log.size > minLogLimit && f.log.size > logLimitPerValue*int64(f.saved.LenPrefixed(""))
}

// checkpoint copies the last entry of each key from the log into the database, and then removes the log.
func (f *file) checkpoint() error {
	// The database would give a damaged value a valid checksum, so the log is verified first.
	if _, err := f.log.verifyBatches(f.log.size, f.log.size); err != nil {
		return err
	}
	index, err := f.log.index()
	if err != nil {
		return err
	}
	f.state = logCheckpointing
	if err := f.db.write(index.entries(), func(h *header) { h.Revision, h.NeedsLog = f.saved.revision, false }); err != nil {
		return err
	}
	// These errors do not matter: Open ignores a log that the database no longer needs, and the next log replaces it.
	_ = f.log.file.Close()
	_ = os.Remove(f.path + LogSuffix)
	f.log, f.state = nil, logUnused
	return nil
}

func (f *file) sync() error {
	if err := f.db.Sync(); err != nil || f.log == nil {
		return err
	}
	return syncData(f.log.file)
}

// close makes a checkpoint, so that the database is complete by itself, and releases the files.
func (f *file) close() (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state == filesClosed {
		return nil
	}
	if f.log != nil {
		if err = f.checkpoint(); err != nil {
			err = fmt.Errorf("the latest writes stay in %s, because they could not be moved into %s: %w", f.path+LogSuffix, f.path, err)
		}
	}
	return errors.Join(err, f.release())
}

// release closes the files without modifying them.
func (f *file) release() (err error) {
	if f.log != nil {
		err = f.log.file.Close()
	}
	f.state = filesClosed
	return errors.Join(err, f.db.Close())
}
