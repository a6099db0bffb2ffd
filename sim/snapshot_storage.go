package sim

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// snapshotStorage keeps snapshots by name. Its save and rename replace any snapshot that has the new name.
type snapshotStorage interface {
	names() ([]string, error)
	has(name string) bool
	load(name string) (*store.View, error)
	save(name string, snapshot *store.View) error
	rename(from, to string) error
}

func newSnapshotStorage(dir string) snapshotStorage {
	if dir == "" {
		return memorySnapshots{}
	}
	return folderSnapshots(stateFolder(dir).path(snapshotFolder))
}

// memorySnapshots holds the snapshots of a cluster that has no state folder.
type memorySnapshots map[string]*store.View

func (m memorySnapshots) names() ([]string, error) { return slices.Sorted(maps.Keys(m)), nil }

func (m memorySnapshots) has(name string) bool { return m[name] != nil }

func (m memorySnapshots) load(name string) (*store.View, error) { return m[name], nil }

func (m memorySnapshots) save(name string, snapshot *store.View) error {
	m[name] = snapshot
	return nil
}

func (m memorySnapshots) rename(from, to string) error {
	m[to] = m[from]
	delete(m, from)
	return nil
}

// folderSnapshots is the path of a folder that has one file for each snapshot.
type folderSnapshots string

func (f folderSnapshots) path(name string) string {
	return filepath.Join(string(f), name+snapshotExtension)
}

func (f folderSnapshots) names() ([]string, error) {
	entries, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := []string{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), snapshotExtension); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// has asks the file system, which may treat names that differ only in case as the same.
func (f folderSnapshots) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func (f folderSnapshots) load(name string) (*store.View, error) {
	return world.LoadSnapshot(f.path(name))
}

func (f folderSnapshots) save(name string, snapshot *store.View) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return store.Save(snapshot, f.path(name))
}

func (f folderSnapshots) rename(from, to string) error { return os.Rename(f.path(from), f.path(to)) }
