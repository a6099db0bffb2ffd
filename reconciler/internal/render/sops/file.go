// Package sops reads files that sops has encrypted, without any key. It keeps their structure, which sops leaves in the
// clear, and puts a placeholder where each encrypted value was. A placeholder changes when its ciphertext does.
package sops

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// File is an encrypted file. As in sops, the extension of its path gives its format.
type File struct {
	Path    string
	Content []byte
}

// Value is the value of one key of a Secret.
type Value struct {
	// Text is the ciphertext if Encrypted is set.
	Text      string
	Encrypted bool
}

// errNotEncrypted has the words of sops, which refuses to decrypt such a file.
var errNotEncrypted = errors.New("sops metadata not found")

// NeedsDecryption returns the missing input for a file that placeholders cannot stand in for.
func NeedsDecryption(format string, args ...any) error {
	return fetch.Missingf(fetch.Plugin, "sops", "%s, and sops is never run by gitopsim", fmt.Sprintf(format, args...))
}

func (f File) isStructured() bool {
	extension := path.Ext(f.Path)
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}

// Value returns the whole file as one value.
func (f File) Value() (Value, error) {
	var err error
	switch path.Ext(f.Path) {
	case ".env":
		_, err = f.dotenv()
	case ".ini":
		if !bytes.Contains(f.Content, []byte("[sops]")) {
			err = errNotEncrypted
		}
	default: // sops stores a file of any other format as JSON
		_, err = f.documents()
	}
	return Value{Text: strings.ReplaceAll(string(render.ToUTF8(f.Content)), "\r\n", "\n"), Encrypted: true}, err
}

// Variables returns the keys and values of a dotenv, YAML or JSON file.
func (f File) Variables() (map[string]Value, error) {
	if path.Ext(f.Path) == ".env" {
		return f.dotenv()
	}
	if !f.isStructured() {
		return nil, f.encryptedWhole()
	}
	documents, err := f.documents()
	variables := map[string]Value{}
	for _, document := range documents {
		for key, value := range document {
			variables[key] = newValue(value)
		}
	}
	return variables, err
}

// encryptedWhole returns the error for a file whose structure is needed but hidden.
func (f File) encryptedWhole() error {
	if _, err := f.Value(); err != nil {
		return err
	}
	return NeedsDecryption("the file is encrypted as a whole")
}

func newValue(value any) Value {
	if value == nil {
		return Value{}
	}
	return Value{Text: fmt.Sprint(value), Encrypted: containsCiphertext(value)}
}

func (f File) dotenv() (map[string]Value, error) {
	variables, err := map[string]Value{}, errNotEncrypted
	for line := range strings.Lines(string(render.ToUTF8(f.Content))) {
		switch key, text, ok := strings.Cut(strings.TrimSpace(line), "="); {
		case strings.HasPrefix(key, "sops_"):
			err = nil
		case ok && !strings.HasPrefix(key, "#"):
			variables[strings.TrimSpace(strings.TrimPrefix(key, "export "))] = newValue(text)
		}
	}
	return variables, err
}

// documents returns the YAML or JSON documents of the file, without the metadata of sops.
func (f File) documents() ([]map[string]any, error) {
	var documents []map[string]any
	encrypted := false
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(render.ToUTF8(f.Content)), 4096); ; {
		var document map[string]any
		err := decoder.Decode(&document)
		if err != nil && !errors.Is(err, io.EOF) && f.isStructured() {
			return nil, err
		} else if err != nil {
			break
		}
		encrypted = encrypted || document["sops"] != nil
		if delete(document, "sops"); len(document) > 0 {
			documents = append(documents, document)
		}
	}
	if !encrypted {
		return nil, errNotEncrypted
	}
	return documents, nil
}
