package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/gitopsim/gitopsim/store"
)

const (
	databaseName = "state.db"
	logName      = databaseName + store.LogSuffix
)

// folder is the contents of a folder, by file name. Reading the folder of an open store gives what a crash would
// leave behind.
type folder map[string][]byte

func readFolder(t *testing.T, path string) folder {
	t.Helper()
	files, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	f := folder{}
	for _, file := range files {
		f[file.Name()], err = os.ReadFile(filepath.Join(filepath.Dir(path), file.Name()))
		check(t, err)
	}
	return f
}

// write creates the files in a new folder, and returns the path of the state file.
func (f folder) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range f {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return filepath.Join(dir, databaseName)
}

// expect opens a copy of the folder, and checks its revision and its objects.
func (f folder) expect(t *testing.T, what string, revision int64, want ...any) {
	t.Helper()
	s := open(t, f.write(t))
	equal(t, what+": revision", s.Published().Revision(), revision)
	equal(t, what, values(s.Scan("things", "")), want)
	check(t, s.Close())
}

// expectRejected checks that Open refuses a copy of the folder, names a file, and changes nothing.
func (f folder) expectRejected(t *testing.T, what string, want error, named string) {
	t.Helper()
	path := f.write(t)
	if _, err := store.Open(path, decodeText); !errors.Is(err, want) || !strings.Contains(err.Error(), named) {
		t.Fatalf("%s: got %v, want %v with the name %s", what, err, want, named)
	}
	if !maps.EqualFunc(readFolder(t, path), f, bytes.Equal) {
		t.Errorf("%s: the folder was changed", what)
	}
}

func put(t *testing.T, s *store.Store, name, value string) {
	t.Helper()
	s.Put(key("n", name), value, nil)
	commit(t, s)
}

// history is a store's folder at each step of its life.
type history struct{ stopped, oneBatch, twoBatches, stoppedAgain folder }

func newHistory(t *testing.T) (h history) {
	path := filepath.Join(t.TempDir(), databaseName)
	s := open(t, path)
	put(t, s, "a", "old")
	put(t, s, "b", "removed")
	check(t, s.Close())
	h.stopped = readFolder(t, path)

	s = open(t, path)
	put(t, s, "a", "new")
	h.oneBatch = readFolder(t, path)
	s.Delete(key("n", "b"))
	put(t, s, "c", "last")
	h.twoBatches = readFolder(t, path)
	check(t, s.Close())
	h.stoppedAgain = readFolder(t, path)
	return h
}

// withoutZeros returns a log without its preallocated end.
func withoutZeros(log []byte) []byte { return bytes.Clone(bytes.TrimRight(log, "\x00")) }

func TestACrashKeepsEveryFlush(t *testing.T) {
	h := newHistory(t)
	h.oneBatch.expect(t, "after one flush", 3, "new", "removed")
	h.twoBatches.expect(t, "after two flushes", 5, "new", "last")
	equal(t, "files after Close", len(h.stoppedAgain), 1)
	h.stoppedAgain.expect(t, "after Close", 5, "new", "last")

	folder{databaseName: h.stoppedAgain[databaseName], logName: h.twoBatches[logName]}.expect(t, "before the log was removed", 5, "new", "last")

	path := h.twoBatches.write(t)
	check(t, open(t, path).Close())
	equal(t, "files after a recovery and Close", len(readFolder(t, path)), 1)
	readFolder(t, path).expect(t, "after a recovery and Close", 5, "new", "last")
}

func TestAnIncompleteFlushIsDropped(t *testing.T) {
	h := newHistory(t)
	synced := withoutZeros(h.oneBatch[logName])
	whole := append(bytes.Clone(synced), withoutZeros(h.twoBatches[logName])[len(synced):]...)
	with := func(log []byte) folder { return folder{databaseName: h.oneBatch[databaseName], logName: log} }
	with(whole).expect(t, "a complete batch that the header does not count", 5, "new", "last")
	for at := len(synced); at < len(whole); at += 3 {
		with(whole[:at]).expect(t, fmt.Sprint("cut at ", at), 3, "new", "removed")
		torn := bytes.Clone(whole)
		torn[at] ^= 0xff
		with(torn).expect(t, fmt.Sprint("a wrong byte at ", at), 3, "new", "removed")
	}

	path := with(whole[:len(whole)-1]).write(t)
	s := open(t, path)
	defer s.Close()
	put(t, s, "d", "")
	readFolder(t, path).expect(t, "a flush over the incomplete one", 4, "new", "removed", "")
}

func TestDamageToAnyAcknowledgedByteIsReported(t *testing.T) {
	h := newHistory(t)
	good := withoutZeros(h.twoBatches[logName])
	for at := range good {
		damaged := bytes.Clone(good)
		damaged[at] ^= 0x80
		for what, log := range map[string][]byte{"a wrong byte at ": damaged, "cut at ": good[:at]} {
			folder{databaseName: h.twoBatches[databaseName], logName: log}.expectRejected(t, fmt.Sprint(what, at), store.ErrDamaged, logName)
		}
	}
}

func TestALogOpensOnlyWithItsOwnDatabase(t *testing.T) {
	h, other := newHistory(t), newHistory(t)
	running, stopped, log := h.twoBatches[databaseName], h.stopped[databaseName], h.twoBatches[logName]
	for name, test := range map[string]struct {
		files folder
		want  error
	}{
		"no log":            {folder{databaseName: running}, store.ErrDamaged},
		"another log":       {folder{databaseName: running, logName: other.twoBatches[logName]}, store.ErrDamaged},
		"no database":       {folder{logName: log}, store.ErrStrayLog},
		"an older database": {folder{databaseName: stopped, logName: log}, store.ErrStrayLog},
		"a user's file":     {folder{databaseName: stopped, logName: []byte("notes")}, store.ErrForeign},
		"only a user's":     {folder{logName: []byte("notes")}, store.ErrForeign},
	} {
		test.files.expectRejected(t, name, test.want, logName)
	}
}

func TestAFailedFirstFlushLeavesAUsableFolder(t *testing.T) {
	h := newHistory(t)
	path := h.stopped.write(t)
	s, outcomes := open(t, path), make(blockingObject, 1)
	defer s.Close()
	s.Put(key("n", "big"), strings.Repeat("x", 200_000), nil) // part of the batch reaches the file before the error
	s.Put(key("n", "c"), outcomes, nil)
	s.Seal()
	outcomes <- errors.New("no room")
	if s.Flush() == nil {
		t.Fatal("the flush did not fail")
	}
	failed := readFolder(t, path)
	failed.expect(t, "after the failure", 2, "old", "removed")
	folder{databaseName: h.stopped[databaseName], logName: failed[logName]}.expect(t, "before the database named the log", 2, "old", "removed")

	s.Delete(key("n", "big"))
	put(t, s, "c", "last")
	readFolder(t, path).expect(t, "after the next flush", 6, "old", "removed", "last")
}

func TestAFullLogIsMovedIntoTheDatabase(t *testing.T) {
	path := filepath.Join(t.TempDir(), databaseName)
	s := open(t, path)
	defer s.Close()
	want := make([]any, 3) // more than one transaction holds
	for n := range 40 {
		want[n%3] = fmt.Sprint(n, strings.Repeat("x", 1<<20))
		put(t, s, fmt.Sprint(n%3), want[n%3].(string))
	}
	files := readFolder(t, path)
	if size := len(files[logName]); size > 10<<20 {
		t.Errorf("the log has %d bytes", size)
	}
	files.expect(t, "after a checkpoint", 40, want...)
}

func TestAnInterruptedCheckpointIsRepeated(t *testing.T) {
	h := newHistory(t)
	// This database has all the values of the checkpoint, and the header says that it still needs the log.
	database := bytes.ReplaceAll(h.stoppedAgain[databaseName], []byte(`"revision":5`), []byte(`"revision":2`))
	path := folder{databaseName: database, logName: h.twoBatches[logName]}.write(t)
	editHeader(t, path, func(header string) string { return strings.Replace(header, "{", `{"needsLog":true,`, 1) })
	readFolder(t, path).expect(t, "after the crash", 5, "new", "last")
	check(t, open(t, path).Close())
	readFolder(t, path).expect(t, "after the next checkpoint", 5, "new", "last")
}

// A gitopsim that knows no log refuses a format above 1, so the header must have one before the log has a write.
func TestFormat1IsUpgradedByTheFirstWrite(t *testing.T) {
	path := newHistory(t).stopped.write(t)
	editHeader(t, path, func(header string) string {
		header, _, _ = strings.Cut(header, `,"log"`)
		return strings.Replace(header, `"format":2`, `"format":1`, 1) + "}"
	})
	before := readFolder(t, path)
	check(t, open(t, path).Close())
	equal(t, "the folder after only reading it", readFolder(t, path), before)

	s := open(t, path)
	defer s.Close()
	put(t, s, "a", "new")
	after := readFolder(t, path)
	after.expect(t, "after a write", 3, "new", "removed")
	editHeader(t, after.write(t), func(header string) string {
		if !strings.Contains(header, `"format":2`) {
			t.Errorf("the header is %s", header)
		}
		return header
	})
}

func editHeader(t *testing.T, path string, edit func(string) string) {
	t.Helper()
	db, err := bolt.Open(path, 0o600, nil)
	check(t, err)
	check(t, db.Update(func(tx *bolt.Tx) error {
		bucket, name := tx.Bucket([]byte("gitopsim")), []byte("header")
		return bucket.Put(name, []byte(edit(string(bucket.Get(name)))))
	}))
	check(t, db.Close())
}
