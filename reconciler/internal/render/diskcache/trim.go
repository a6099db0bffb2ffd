package diskcache

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"
)

// maxSize is roughly how many bytes the folder may hold.
const maxSize = 256 << 20

// entryName matches the files that may be deleted.
var entryName = regexp.MustCompile(`^[0-9a-f]{32}\.\d$`)

// trimmer bounds the size of the folder. A file's modification time says when it was last used.
type trimmer struct {
	maxSize int64

	mu sync.Mutex
	// room is how many bytes may be written before the folder is measured again.
	room int64
}

// makeRoom is called before a write. At the first, and whenever the folder may be full, it deletes the entries that
// were used longest ago, until a quarter of the folder is free.
func (t *trimmer) makeRoom(dir string, size int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.room -= size; t.room >= 0 {
		return
	}
	t.room = t.maxSize - size
	full := false
	for _, file := range newestFirst(dir) {
		if full = full || t.room-file.Size() < t.maxSize/4; full {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		} else {
			t.room -= file.Size()
		}
	}
}

func newestFirst(dir string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entryName.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

func markUsed(file string) {
	_ = os.Chtimes(file, time.Time{}, time.Now()) //nolint:forbidigo // it decides only what is deleted first
}

// leastRecentlyUsed returns the first file that does not exist, or else the one that was used longest ago.
func leastRecentlyUsed(files [versions]string) (oldest string) {
	var used time.Time
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			return file
		}
		if oldest == "" || info.ModTime().Before(used) {
			oldest, used = file, info.ModTime()
		}
	}
	return oldest
}
