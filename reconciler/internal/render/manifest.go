package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Manifest is one rendered object.
type Manifest struct {
	// Object is shared with caches. Copy it before modifying it.
	Object map[string]any
	// File is the path in the repository, or empty if it is not known.
	File string
	// Line is where the object begins in File, or 0 if it is not known.
	Line int
}

// Kind returns the object's kind, or "".
func (m Manifest) Kind() string { return (&unstructured.Unstructured{Object: m.Object}).GetKind() }

// Name returns the object's name, or "".
func (m Manifest) Name() string { return (&unstructured.Unstructured{Object: m.Object}).GetName() }

// ToUTF8 decodes a file according to its byte order mark, if it has one, and removes the mark.
func ToUTF8(content []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return content
	}
	return text
}

// Split decodes a stream of YAML or JSON documents. At the first invalid document it stops, and returns the objects
// before that document together with an [*Error].
func Split(text []byte) ([]Manifest, error) {
	var manifests []Manifest
	for _, doc := range documents(text) {
		decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(doc.text), 4096)
		for {
			var object *unstructured.Unstructured
			err := decoder.Decode(&object)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return manifests, doc.decodeError(err)
			}
			if object != nil {
				manifests = append(manifests, Manifest{Object: object.Object, Line: doc.contentLine()})
			}
		}
	}
	return manifests, nil
}

// document is one document of a stream, including its leading "---" if it has one.
type document struct {
	text []byte
	line int
}

func documents(text []byte) []document {
	var docs []document
	start, offset, startLine, number := 0, 0, 1, 1
	for line := range bytes.Lines(text) {
		if isSeparator(line) {
			docs = append(docs, document{text[start:offset], startLine})
			start, startLine = offset, number
		}
		offset, number = offset+len(line), number+1
	}
	return append(docs, document{text[start:], startLine})
}

func isSeparator(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("---"))
	rest = bytes.TrimSpace(rest)
	return ok && (len(rest) == 0 || rest[0] == '#')
}

// contentLine returns the number of the first line that is not blank, a comment or the separator.
func (d document) contentLine() int {
	number := d.line
	for line := range bytes.Lines(d.text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && !isSeparator(line) {
			return number
		}
		number++
	}
	return d.line
}

var yamlLine = regexp.MustCompile(`yaml: line (\d+):`)

// decodeError converts a parser's error, so that its line number counts from the top of the file and not of the
// document.
func (d document) decodeError(err error) *Error {
	message, line := err.Error(), d.contentLine()
	if at := yamlLine.FindStringSubmatchIndex(message); at != nil {
		within, _ := strconv.Atoi(message[at[2]:at[3]])
		line = d.line + within - 1
		message = message[:at[2]] + strconv.Itoa(line) + message[at[3]:]
	} else {
		message += fmt.Sprintf(" (line %d)", line)
	}
	return &Error{Failure: InvalidManifest, Message: message, Line: line}
}

// Flatten replaces each List with its items. The error is an [*Error].
func Flatten(manifests []Manifest) ([]Manifest, error) {
	flat := make([]Manifest, 0, len(manifests))
	for _, m := range manifests {
		items, isList := m.Object["items"].([]any)
		if !isList && !isNullList(m.Object) {
			flat = append(flat, m)
		}
		for _, item := range items {
			object, ok := item.(map[string]any)
			if !ok {
				return nil, NewError(InvalidList, fmt.Errorf("items member is not an object: %T", item)).At(m.File, m.Line)
			}
			flat = append(flat, Manifest{Object: object, File: m.File, Line: m.Line})
		}
	}
	return flat, nil
}

// isNullList reports whether an object is a List with "items: null", which a template that ranges over nothing
// produces.
func isNullList(object map[string]any) bool {
	items, hasItems := object["items"]
	_, hasSpec := object["spec"]
	_, hasStatus := object["status"]
	return hasItems && items == nil && !hasSpec && !hasStatus
}

// YAMLErrorLine returns the line number in a YAML parser's error, or 0.
func YAMLErrorLine(err error) int {
	match := yamlLine.FindStringSubmatch(err.Error())
	if match == nil {
		return 0
	}
	line, _ := strconv.Atoi(match[1])
	return line
}
