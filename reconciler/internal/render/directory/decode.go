package directory

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

import kubejson "k8s.io/apimachinery/pkg/util/json"

// decodeCache holds the objects of YAML and JSON files by content, because many apps and revisions share files.
var decodeCache = lru.New[decodeKey, []render.Manifest](4 << 20)

type decodeKey struct {
	content plumbing.Hash
	isJSON  bool
}

// decode returns the objects in a YAML or JSON file.
func (f file) decode() ([]render.Manifest, error) {
	key, decode := decodeKey{f.hash, path.Ext(f.path) == ".json"}, f.decodeYAML
	if key.isJSON {
		decode = f.decodeJSON
	}
	if !shortcuts.Enabled() {
		return decode()
	}
	return decodeCache.Fill(key, func() ([]render.Manifest, int, error) {
		manifests, err := decode()
		return manifests, len(f.text) + 64, err
	})
}

// decodeYAML ignores a file that cannot be decoded, unless the file appears to be meant as a manifest.
func (f file) decodeYAML() ([]render.Manifest, error) {
	manifests, err := render.Split(f.text)
	has := func(key string) bool { return bytes.Contains(f.text, []byte(key)) }
	if invalid, ok := errors.AsType[*render.Error](err); ok && (len(manifests) > 0 || has("apiVersion:") && has("kind:") && has("metadata:")) {
		return nil, invalid.At(f.path, invalid.Line)
	}
	return manifests, nil
}

// decodeJSON accepts any JSON object, even one without a kind. Rejecting that is left to the caller of [Render].
func (f file) decodeJSON() ([]render.Manifest, error) {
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
		return nil, render.NewError(render.InvalidJSON, err).At(f.path, line)
	}
	if decoder.More() {
		return nil, &render.Error{Failure: render.MultipleJSONValues, Message: "the file has more than one JSON value", File: f.path}
	}
	return []render.Manifest{{Object: object, Line: 1}}, nil
}
