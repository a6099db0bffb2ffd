package health

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// Folder is a set of Lua health checks, laid out like Argo CD's resource_customizations folder.
type Folder struct {
	sources   map[string]string // keyed by "group/Kind"
	wildcards []string          // the keys that contain a *, in file order
}

// LoadFolder reads every GROUP/KIND/health.lua, and KIND/health.lua for the core group. An underscore in
// either name is a wildcard. If dir is empty, LoadFolder returns nil.
func LoadFolder(dir string) (*Folder, error) {
	if dir == "" {
		return nil, nil
	}
	folder, err := readFolder(os.DirFS(dir))
	if err != nil {
		return nil, fmt.Errorf("loading health checks from %s: %w", dir, err)
	}
	return folder, nil
}

func readFolder(files fs.FS) (*Folder, error) {
	folder := &Folder{sources: map[string]string{}}
	for _, pattern := range []string{"*/health.lua", "*/*/health.lua"} {
		names, err := fs.Glob(files, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			source, err := fs.ReadFile(files, name)
			if err != nil {
				return nil, err
			}
			key := strings.ReplaceAll(path.Dir(name), "_", "*")
			folder.sources[key] = string(source)
			if strings.Contains(key, "*") {
				folder.wildcards = append(folder.wildcards, key)
			}
		}
	}
	if len(folder.sources) == 0 {
		return nil, errors.New("no health checks found; the folder must contain files named GROUP/KIND/health.lua")
	}
	return folder, nil
}

func (f *Folder) script(key string) (script, bool) {
	if f == nil {
		return script{}, false
	}
	source, found := f.sources[key]
	for i := 0; !found && i < len(f.wildcards); i++ {
		if found, _ = path.Match(f.wildcards[i], key); found {
			source = f.sources[f.wildcards[i]]
		}
	}
	return script{source: source, openLibs: true}, found
}
