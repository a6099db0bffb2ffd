package diskcache

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
)

// files answers a question, which is a name, with that file's content.
type files map[string]string

func (f files) put(c *Cache, request, result string, questions ...string) {
	var transcript Transcript
	for _, question := range questions {
		transcript.Add([]byte(question), []byte(f[question]))
	}
	c.Put([]byte(request), &transcript, []byte(result))
}

// get returns "" for a miss.
func (f files) get(c *Cache, request string) (result string, asked []string) {
	stored, _ := c.Get([]byte(request), func() func([]byte) []byte {
		return func(question []byte) []byte {
			asked = append(asked, string(question))
			return []byte(f[string(question)])
		}
	})
	return string(stored), asked
}

func open(t *testing.T) *Cache {
	c := Open(filepath.Join(t.TempDir(), "renders"))
	if c == nil {
		t.Fatal("the test program has no build ID")
	}
	return c
}

func TestAResultNeedsTheSameBuildRequestAndAnswers(t *testing.T) {
	c, base := open(t), files{"a": "1", "b": "2", "c": "3"}
	base.put(c, "shop", "rendered", "a", "b", "c")
	if got, _ := (files{"a": "1", "b": "2", "c": "3", "other": "4"}).get(Open(c.dir), "shop"); got != "rendered" {
		t.Errorf("a file that was not asked for gives %q", got)
	}
	if got, asked := (files{"a": "1", "b": "edited", "c": "3"}).get(c, "shop"); got != "" || !slices.Equal(asked, []string{"a", "b"}) {
		t.Errorf("an edit gives %q, after the questions %q", got, asked)
	}
	if got, _ := base.get(c, "cart"); got != "" {
		t.Errorf("another request gives %q", got)
	}
	c.build = []byte("another")
	if got, _ := base.get(c, "shop"); got != "" {
		t.Errorf("another build gives %q", got)
	}
}

func TestSeveralVersionsAreKept(t *testing.T) {
	c := open(t)
	for n := range versions {
		files{"a": fmt.Sprint(n)}.put(c, "shop", fmt.Sprint("result ", n), "a")
	}
	for n := range versions {
		if got, _ := (files{"a": fmt.Sprint(n)}).get(c, "shop"); got != fmt.Sprint("result ", n) {
			t.Errorf("version %d gives %q", n, got)
		}
	}
	files{"a": "newest"}.put(c, "shop", "newest", "a")
	if got, _ := (files{"a": "newest"}).get(c, "shop"); got != "newest" || len(newestFirst(c.dir)) != versions {
		t.Errorf("the newest gives %q, and there are %d files", got, len(newestFirst(c.dir)))
	}
}

func TestAnEntryHidesItsContentAndDetectsDamage(t *testing.T) {
	c, all := open(t), files{"secret.yaml": "hunter2"}
	all.put(c, "password: hunter2", "hunter2", "secret.yaml")
	info := newestFirst(c.dir)[0]
	file := filepath.Join(c.dir, info.Name())
	content, err := os.ReadFile(file)
	if err != nil || bytes.Contains(content, []byte("hunter2")) || bytes.Contains(content, []byte("secret.yaml")) {
		t.Fatalf("the entry is %q: %v", content, err)
	}
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the entry has the mode %v", info.Mode())
	}
	for i := range content {
		flipped := slices.Clone(content)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, content[:i]} {
			if err := os.WriteFile(file, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if got, _ := all.get(c, "password: hunter2"); got != "" {
				t.Fatalf("damage at byte %d gives %q", i, got)
			}
		}
	}
}

func TestAFolderThatCannotBeWrittenOnlyMisses(t *testing.T) {
	c := open(t)
	if err := os.WriteFile(c.dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	files{}.put(c, "shop", "rendered")
	if got, _ := (files{}).get(c, "shop"); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestTheOldestEntriesMakeRoom(t *testing.T) {
	c, result := open(t), string(make([]byte, 1000))
	c.maxSize = 10_000
	for n := range 30 {
		files{}.put(c, fmt.Sprint(n), result)
		if err := os.Chtimes(c.files(sum(c.build, fmt.Append(nil, n)))[0], time.Time{}, time.Unix(int64(1000+n), 0)); err != nil {
			t.Fatal(err)
		}
		if got, _ := (files{}).get(c, "0"); got != result {
			t.Fatalf("the entry in use is gone after %d others", n)
		}
	}
	if kept := len(newestFirst(c.dir)); kept < 5 || kept > 10 {
		t.Errorf("%d entries are kept", kept)
	}
	if got, _ := (files{}).get(c, "29"); got != result {
		t.Error("the newest entry is gone")
	}
}
