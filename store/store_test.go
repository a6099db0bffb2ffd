package store_test

import (
	"errors"
	"fmt"
	"iter"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/store"
)

func key(namespace, name string) store.Key {
	return store.Key{Table: "things", Namespace: namespace, Name: name}
}

func values[T any](all iter.Seq2[store.Key, T]) []T {
	var found []T
	for _, value := range all {
		found = append(found, value)
	}
	return found
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func commit(t *testing.T, s *store.Store) {
	t.Helper()
	s.Seal()
	if err := s.Flush(); err != nil {
		t.Fatal(err)
	}
}

func TestScansComeInKeyOrder(t *testing.T) {
	s := store.New()
	for _, k := range []store.Key{key("b", "2"), key("a", "9"), key("b", "1"), key("c", "0"), {Table: "other", Namespace: "b"}} {
		s.Put(k, k.Namespace+k.Name, nil)
	}
	equal(t, "all", values(s.Scan("things", "")), []any{"a9", "b1", "b2", "c0"})
	equal(t, "one namespace", values(s.Scan("things", "b")), []any{"b1", "b2"})
	equal(t, "no such table", values(s.Scan("none", "")), nil)
}

func TestTheIndexFollowsWrites(t *testing.T) {
	s := store.New()
	s.Put(key("", "a"), "a1", []string{"red", "round", "red"})
	s.Put(key("", "b"), "b1", []string{"red"})
	s.Put(key("", "a"), "a2", []string{"round", "blue"})
	equal(t, "red", values(s.Tagged("red")), []any{"b1"})
	equal(t, "round", values(s.Tagged("round")), []any{"a2"})
	s.Delete(key("", "a"))
	equal(t, "blue", values(s.Tagged("blue")), nil)
}

func TestSnapshotsAndCopiesAreIndependent(t *testing.T) {
	s := store.New()
	s.Put(key("", "a"), "old", []string{"tag"})
	snapshot := s.Snapshot()
	fork := store.From(snapshot)
	s.Put(key("", "a"), "original", nil)
	fork.Put(key("", "b"), "forked", []string{"tag"})

	equal(t, "snapshot", values(snapshot.Tagged("tag")), []any{"old"})
	equal(t, "original", values(s.Snapshot().Scan("things", "")), []any{"original"})
	equal(t, "fork", values(fork.Snapshot().Tagged("tag")), []any{"old", "forked"})
}

func TestOnlyFlushedWritesArePublished(t *testing.T) {
	s := store.New()
	_, updated, _ := s.Changes(0)
	s.Put(key("", "a"), "one", nil)
	store.RecordsIn[int](s, "counts").Put("", "a", 1)
	s.Delete(key("", "a"))
	s.Seal()
	s.Put(key("", "b"), "unsealed", nil)
	equal(t, "revision before the flush", s.Published().Revision(), 0)

	if err := s.Flush(); err != nil {
		t.Fatal(err)
	}
	<-updated
	changes, _, _ := s.Changes(0)
	equal(t, "changes", changes, []store.Change{
		{Revision: 1, Key: key("", "a"), New: "one"},
		{Revision: 2, Key: key("", "a"), Old: "one"},
	})
	equal(t, "the unsealed write", s.Published().Get(key("", "b")), nil)
}

func TestASlowReaderGetsErrCompacted(t *testing.T) {
	s := store.New()
	for i := range 30_000 {
		s.Put(key("", fmt.Sprint(i%10)), i, nil)
		if i%1000 == 999 {
			commit(t, s)
		}
	}
	if _, _, err := s.Changes(1); !errors.Is(err, store.ErrCompacted) {
		t.Errorf("reading from the start: got %v, want ErrCompacted", err)
	}
	changes, _, err := s.Changes(29_998)
	if err != nil || len(changes) != 2 || changes[0].Revision != 29_999 {
		t.Errorf("reading the end: got %v, %v", changes, err)
	}
}

func TestALongBacklogIsKeptOnlyForAReaderThatWaits(t *testing.T) {
	for _, waits := range []bool{true, false} {
		s := store.New()
		if waits {
			_, _, _ = s.Changes(0)
		}
		for i := range 30_000 {
			s.Put(key("", fmt.Sprint(i%10)), i, nil)
		}
		commit(t, s)
		_, _, err := s.Changes(0)
		equal(t, "reading from the start works", err == nil, waits)
		changes, _, err := s.Changes(25_000)
		if err != nil || len(changes) != 5_000 || changes[0].Revision != 25_001 {
			t.Errorf("reading the end: got %d changes, %v", len(changes), err)
		}
	}
}
