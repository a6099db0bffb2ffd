package store_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	bolt "go.etcd.io/bbolt"

	"github.com/gitopsim/gitopsim/store"
)

func decodeText(_ store.Key, data []byte) (any, []string, error) {
	var text string
	err := json.Unmarshal(data, &text)
	return text, strings.Fields(text), err
}

func open(t *testing.T, path string) *store.Store {
	t.Helper()
	s, err := store.Open(path, decodeText)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileKeepsWhatWasFlushed(t *testing.T) {
	type timer struct{ Due int }
	path := filepath.Join(t.TempDir(), "state.db")
	s := open(t, path)
	s.Put(key("n", "a"), "red round", []string{"red", "round"})
	s.Put(key("n", "gone"), "red", []string{"red"})
	store.RecordsIn[timer](s, "timers").Put("any\x00/bytes", "", timer{7})
	commit(t, s)
	s.Delete(key("n", "gone"))
	commit(t, s)
	s.Put(key("n", "unsealed"), "red", []string{"red"})
	check(t, s.Close())

	s = open(t, path)
	defer s.Close()
	equal(t, "revision", s.Revision(), 3)
	equal(t, "red", values(s.Published().Tagged("red")), []any{"red round"})
	equal(t, "timers", values(store.RecordsIn[timer](s, "timers").All("any\x00/bytes")), []timer{{7}})
}

func TestSmallAndLargeBatchesAreSavedCorrectly(t *testing.T) {
	path, tables := filepath.Join(t.TempDir(), "state.db"), []string{"a", "b", "c"}
	random := rand.New(rand.NewPCG(1, 1))
	want := map[store.Key]any{}
	for round, writes := range []int{10, 20_000, 3, 3000, 9000, 0, 100} {
		s := open(t, path)
		for n := range writes {
			key := store.Key{Table: tables[random.IntN(1+round%3)], Namespace: fmt.Sprint(random.IntN(3)), Name: fmt.Sprint(random.IntN(900))}
			if random.IntN(3) == 0 {
				s.Delete(key)
				delete(want, key)
			} else {
				want[key] = fmt.Sprint(round, "-", n)
				s.Put(key, want[key], nil)
			}
			if n%1000 == 0 {
				s.Seal()
			} else if n%7000 == 1 {
				commit(t, s)
			}
		}
		s.Seal()
		check(t, s.Close())

		s = open(t, path)
		got := map[store.Key]any{}
		for _, table := range tables {
			maps.Insert(got, s.Scan(table, ""))
		}
		equal(t, fmt.Sprint("after round ", round), got, want)
		check(t, s.Close())
	}
}

// blockingObject is an object whose Marshal blocks until the test sends it a result.
type blockingObject chan error

func (g blockingObject) Marshal() ([]byte, error) { return []byte(`""`), <-g }

func TestCallersShareAFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, outcomes, returned := open(t, filepath.Join(t.TempDir(), "state.db")), make(blockingObject), make(chan error, 9)
		write := func(name string, flushes int) {
			s.Put(key("n", name), outcomes, nil)
			s.Seal()
			for range flushes {
				go func() { returned <- s.Flush() }()
			}
			synctest.Wait()
		}
		finish := func(outcome error, callers int, published int64) {
			t.Helper()
			outcomes <- outcome
			synctest.Wait()
			equal(t, "callers that returned", len(returned), callers)
			equal(t, "published revision", s.Published().Revision(), published)
			for range len(returned) {
				if err := <-returned; !errors.Is(err, outcome) {
					t.Errorf("got %v, want %v", err, outcome)
				}
			}
		}
		write("a", 4)
		finish(errors.New("no room"), 1, 0) // the next caller tries again
		write("b", 2)
		finish(nil, 3, 1) // the callers that flushed a do not wait for b
		finish(nil, 2, 2)
		check(t, s.Close())
	})
}

func TestAnOpenFileCannotBeOpenedAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	defer open(t, path).Close()
	if _, err := store.Open(path, decodeText); !errors.Is(err, store.ErrInUse) {
		t.Errorf("got %v, want ErrInUse", err)
	}
}

func goodFile(t *testing.T) (path string, data []byte) {
	path = filepath.Join(t.TempDir(), "state.db")
	s := open(t, path)
	for i := range 500 {
		s.Put(key("n", fmt.Sprint(i)), fmt.Sprintf("value-%d %s", i, strings.Repeat("x", 100)), nil)
	}
	s.Seal()
	check(t, s.Close())
	data, err := os.ReadFile(path)
	check(t, err)
	return path, data
}

func TestBadFilesAreRejectedAndNotModified(t *testing.T) {
	_, good := goodFile(t)
	foreign := filepath.Join(t.TempDir(), "other.db")
	db, err := bolt.Open(foreign, 0o600, nil)
	check(t, err)
	check(t, db.Close())
	otherDatabase, err := os.ReadFile(foreign)
	check(t, err)

	for name, test := range map[string]struct {
		data []byte
		want error
	}{
		"empty":            {nil, store.ErrDamaged},
		"truncated":        {good[:len(good)/4], store.ErrDamaged},
		"one byte changed": {bytes.ReplaceAll(good, []byte("value-77 "), []byte("value-78 ")), store.ErrDamaged},
		"text":             {bytes.Repeat([]byte("apiVersion: v1\n"), 5000), store.ErrForeign},
		"another database": {otherDatabase, store.ErrForeign},
		"a newer format":   {bytes.ReplaceAll(good, []byte(`"format":2`), []byte(`"format":9`)), store.ErrNewer},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "state.db")
			check(t, os.WriteFile(path, test.data, 0o600))
			if _, err := store.Open(path, decodeText); !errors.Is(err, test.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want %v with the file's name", err, test.want)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(after, test.data) {
				t.Error("the file was changed")
			}
		})
	}
}

// Whichever page is overwritten, Open either rejects the file or, if the page was unused, loads all of it.
func TestADamagedPageNeverLosesDataSilently(t *testing.T) {
	path, good := goodFile(t)
	const metaPages = 2 // skipped, because bbolt treats a bad meta page as an interrupted commit
	size, refused := os.Getpagesize(), 0
	for page := metaPages; page < len(good)/size; page++ {
		for _, fill := range []byte{0x00, 0xff} {
			data := bytes.Clone(good)
			copy(data[page*size:], bytes.Repeat([]byte{fill}, size))
			check(t, os.WriteFile(path, data, 0o600))
			s, err := store.Open(path, decodeText)
			if err != nil {
				refused++
				continue
			}
			equal(t, fmt.Sprintf("values with page %d lost", page), s.Len("things"), 500)
			check(t, s.Close())
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
