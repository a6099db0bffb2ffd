// Package directory renders a folder of plain manifests and Jsonnet files.
package directory

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gobwas/glob"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

const (
	maxCombinedSize = 10_000_000
	skipMarker      = "+argocd:skip-file-rendering"
)

// decoded holds the objects of plain files, which many apps and revisions have in common.
var decoded = lru.New[decodedKey, []manifest.Manifest](4 << 20)

type decodedKey struct {
	content plumbing.Hash
	json    bool
}

// Options say which files are read, and how.
type Options struct {
	api.ApplicationSourceDirectory
	SkipJsonnet bool
}

// Render returns the objects of the files in dir, in lexical order.
func Render(ctx context.Context, files *tree.Tree, dir string, options Options) ([]manifest.Manifest, error) {
	chosen, err := choose(files, dir, options)
	if err != nil {
		return nil, fmt.Errorf("failed to get potentially valid manifests: %w", err)
	}
	var all []manifest.Manifest
	for _, f := range chosen {
		found, err := f.objects(ctx, files, dir, options.Jsonnet)
		if err != nil {
			fault := &manifest.Error{File: f.path, Err: err, Precondition: true}
			if inner, ok := errors.AsType[*manifest.Error](err); ok {
				fault.Line = inner.Line
			}
			return nil, fault
		}
		for _, m := range found {
			m.File = f.path
			all = append(all, m)
		}
	}
	return all, nil
}

type file struct {
	path string
	hash plumbing.Hash
	text []byte
}

func choose(files *tree.Tree, dir string, options Options) ([]file, error) {
	included, excluded := matcher(options.Include, true), matcher(options.Exclude, false)
	extensions := []string{".yaml", ".yml", ".json"}
	if !options.SkipJsonnet {
		extensions = append(extensions, ".jsonnet")
	}
	var chosen []file
	size := 0
	err := files.Walk(dir, func(entry tree.Entry) error {
		if entry.Kind == tree.Dir || entry.Kind == tree.Submodule {
			if options.Recurse {
				return nil
			}
			return fs.SkipDir
		}
		extension, relative := path.Ext(entry.Path), strings.TrimPrefix(entry.Path, dir+"/")
		if !slices.Contains(extensions, extension) || excluded(relative) || !included(relative) {
			return nil
		}
		f, err := read(files, entry.Path)
		if err != nil || f == nil {
			return err
		}
		if extension != ".jsonnet" {
			size += len(f.text)
		}
		if size > maxCombinedSize {
			return errors.New("exceeded max combined manifest file size")
		}
		chosen = append(chosen, *f)
		return nil
	})
	return chosen, err
}

// matcher compiles a glob whose * also matches slashes. One that is malformed matches nothing.
func matcher(pattern string, whenEmpty bool) func(string) bool {
	if pattern == "" {
		return func(string) bool { return whenEmpty }
	}
	compiled, err := glob.Compile(pattern)
	return func(name string) bool { return err == nil && compiled.Match(name) }
}

// read returns nil for a file that asks to be skipped, and for a symlink that leads to no file.
func read(files *tree.Tree, name string) (*file, error) {
	target, err := files.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && target.Kind != tree.File {
		return nil, nil
	}
	content, err := files.ReadFile(name)
	if err != nil {
		return nil, &manifest.Error{File: name, Err: fmt.Errorf("invalid manifest file %q: %w", name, err)}
	}
	text := manifest.Text(content)
	if bytes.Contains(text, []byte(skipMarker)) {
		return nil, nil
	}
	return &file{name, target.Hash, text}, nil
}

func (f file) objects(ctx context.Context, files *tree.Tree, dir string, jsonnet api.ApplicationSourceJsonnet) ([]manifest.Manifest, error) {
	extension := path.Ext(f.path)
	if extension == ".jsonnet" {
		return evaluate(ctx, files, dir, f.path, jsonnet)
	}
	key, decode := decodedKey{f.hash, extension == ".json"}, f.decodeYAML
	if key.json {
		decode = f.decodeJSON
	}
	return decoded.Fill(key, func() ([]manifest.Manifest, int, error) {
		found, err := decode()
		return found, len(f.text) + 64, err
	})
}

// decodeYAML passes over a file that does not parse, unless it looks meant as a manifest.
func (f file) decodeYAML() ([]manifest.Manifest, error) {
	found, err := manifest.Split(f.text)
	has := func(key string) bool { return bytes.Contains(f.text, []byte(key)) }
	if err != nil && (len(found) > 0 || has("apiVersion:") && has("kind:") && has("metadata:")) {
		return nil, fmt.Errorf("Failed to unmarshal %q: %w", path.Base(f.path), err) //nolint:staticcheck // Argo CD's wording
	}
	return found, nil
}

// decodeJSON takes any object, even one with no kind, which then stops the app as it does in Argo CD.
func (f file) decodeJSON() ([]manifest.Manifest, error) {
	var raw json.RawMessage
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(f.text))
	err := decoder.Decode(&raw)
	if err == nil {
		err = kubejson.Unmarshal(raw, &object)
	}
	if err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(f.text[:min(int(syntax.Offset), len(f.text))], []byte("\n"))
		}
		err = fmt.Errorf("Failed to unmarshal %q: %w (line %d)", path.Base(f.path), err, line) //nolint:staticcheck // Argo CD's wording
		return nil, &manifest.Error{Line: line, Err: err}
	}
	if decoder.More() {
		return nil, fmt.Errorf("Found multiple objects in %q. Only single objects are allowed in JSON files.", path.Base(f.path)) //nolint:staticcheck // Argo CD's wording
	}
	return []manifest.Manifest{{Object: object, Line: 1}}, nil
}
