package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// formatVersion is the version of the files' layout and of the encoding of every value in them. Format 1 had
// no log. Such a database is read as it is, and gets the current version with its first write.
const formatVersion = 2

const (
	headerBucket = "gitopsim"
	headerKey    = "header"
	valuesBucket = "values"

	// lockTimeout is how long to wait for the file lock, which a process that was just killed may still hold.
	lockTimeout = 500 * time.Millisecond

	// transactionBytes limits the size of a transaction, because bbolt keeps all of it in memory.
	transactionBytes = 2 << 20
)

// header describes a database.
type header struct {
	Format   int   `json:"format"`
	Revision int64 `json:"revision"`
	contents
	// Log is the ID of the newest log. While NeedsLog is true, the database is incomplete without that log.
	Log      uint64 `json:"log,omitempty"`
	NeedsLog bool   `json:"needsLog,omitempty"`
}

// contents holds the count and the checksum of the entries in the values bucket. bbolt checksums only its meta
// pages, so without these a damaged data page would go unnoticed.
type contents struct {
	Values   int    `json:"values"`
	Checksum uint64 `json:"checksum"` // the sum of every entry's checksum
}

func (c *contents) add(e entry) {
	c.Values++
	c.Checksum += e.checksum()
}

func (c *contents) subtract(e entry) {
	c.Values--
	c.Checksum -= e.checksum()
}

func (e entry) checksum() uint64 {
	return uint64(crc32.Update(crc32.ChecksumIEEE(e.key), crc32.IEEETable, e.value))
}

// database is a bbolt file with a header and a bucket of values. While it is open, it is locked against other
// processes.
type database struct{ *bolt.DB }

// initDatabase makes an empty file into a database without values.
func initDatabase(path string) error {
	db, err := bolt.Open(path, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range []string{headerBucket, valuesBucket} {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return writeHeader(tx, header{})
	})
	return errors.Join(err, db.Close())
}

// openDatabase opens a database, and checks its header and the checksum of its values.
func openDatabase(path string, readOnly bool) (db database, h header, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return db, h, err
	}
	if info.Size() == 0 {
		return db, h, fmt.Errorf("%s %w: it is empty", path, ErrDamaged)
	}
	// bbolt does not validate its pages, so a damaged page causes a panic or an access outside the memory map.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s %w: %v", path, ErrDamaged, cause)
		}
		if err != nil && db.DB != nil {
			_ = db.Close()
		}
	}()
	db.DB, err = bolt.Open(path, 0o600, &bolt.Options{
		ReadOnly: readOnly, Timeout: lockTimeout, NoFreelistSync: true, FreelistType: bolt.FreelistMapType,
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return db, h, fmt.Errorf("%s %w", path, ErrInUse)
	case errors.Is(err, fs.ErrPermission):
		return db, h, err
	case err != nil:
		return db, h, fmt.Errorf("%s %w, or %w: %w", path, ErrDamaged, ErrForeign, err)
	}
	err = db.View(func(tx *bolt.Tx) (err error) {
		if h, err = verifyDatabase(tx, info.Size()); err != nil {
			return fmt.Errorf("%s %w", path, err)
		}
		return nil
	})
	return db, h, err
}

func verifyDatabase(tx *bolt.Tx, fileSize int64) (header, error) {
	if fileSize < tx.Size() {
		return header{}, fmt.Errorf("%w: it has only %d of its %d bytes", ErrDamaged, fileSize, tx.Size())
	}
	h, err := readHeader(tx)
	if err != nil {
		return h, err
	}
	if h.Format > formatVersion {
		return h, fmt.Errorf("%w: its format is %d, and this version reads formats up to %d", ErrNewer, h.Format, formatVersion)
	}
	var found contents
	values := tx.Bucket([]byte(valuesBucket))
	if values != nil {
		_ = values.ForEach(func(key, value []byte) error {
			found.add(entry{key, value})
			return nil
		})
	}
	if values == nil || found != h.contents {
		return h, fmt.Errorf("%w: its contents do not match their checksum", ErrDamaged)
	}
	return h, nil
}

func readHeader(tx *bolt.Tx) (h header, err error) {
	headers := tx.Bucket([]byte(headerBucket))
	if headers == nil {
		return h, ErrForeign
	}
	if err := json.Unmarshal(headers.Get([]byte(headerKey)), &h); err != nil || h.Format < 1 {
		return h, fmt.Errorf("%w: its header is unreadable", ErrDamaged)
	}
	return h, nil
}

func writeHeader(tx *bolt.Tx, h header) error {
	h.Format = formatVersion
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return tx.Bucket([]byte(headerBucket)).Put([]byte(headerKey), data)
}

// read calls visit for every entry. The entry's bytes are valid only during the call.
func (db database) read(visit func(entry) error) error {
	defer db.releasePages()
	return db.View(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(valuesBucket)).ForEach(func(key, value []byte) error { return visit(entry{key, value}) })
	})
}

// write saves entries in as many transactions as they need. The last transaction also edits the header.
func (db database) write(all entries, edit func(*header)) error {
	var pending []entry
	var data []byte // holds the bytes of the pending entries, which bbolt needs until it commits
	for e, err := range all {
		if err != nil {
			return err
		}
		start := len(data)
		data = append(append(data, e.key...), e.value...)
		pending = append(pending, entry{data[start:][:len(e.key)], data[start+len(e.key):]})
		if len(data) >= transactionBytes {
			if err := db.commit(pending, func(*header) {}); err != nil {
				return err
			}
			pending, data = pending[:0], data[:0]
		}
	}
	return db.commit(pending, edit)
}

// commit saves entries and edits the header, in one transaction.
func (db database) commit(pending []entry, edit func(*header)) error {
	defer db.releasePages()
	return db.Update(func(tx *bolt.Tx) error {
		h, err := readHeader(tx) // not cached, because a commit that reported an error may still have taken effect
		if err != nil {
			return err
		}
		values := tx.Bucket([]byte(valuesBucket))
		values.FillPercent = 0.9 // most keys are inserted in order and are not moved later, so pages can be nearly full
		for _, e := range pending {
			if err := writeEntry(values, &h.contents, e); err != nil {
				return err
			}
		}
		edit(&h)
		return writeHeader(tx, h)
	})
}

func writeEntry(values *bolt.Bucket, c *contents, e entry) error {
	if old := values.Get(e.key); old != nil {
		c.subtract(entry{e.key, old})
	}
	if len(e.value) == 0 {
		return values.Delete(e.key)
	}
	c.add(e)
	return values.Put(e.key, e.value)
}
