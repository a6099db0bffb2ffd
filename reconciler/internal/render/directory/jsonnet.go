package directory

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/google/go-jsonnet"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// JsonnetOptions are the inputs of Jsonnet files.
type JsonnetOptions struct {
	// ExtVars are external variables, and TLAs are top-level arguments.
	ExtVars, TLAs []JsonnetVar
	// Libs are directories to search for imports, relative to the root of the tree. The last is searched first.
	Libs []string
}

// JsonnetVar is a string or, if Code is set, a Jsonnet expression.
type JsonnetVar struct {
	Name, Value string
	Code        bool
}

// evaluateJsonnet evaluates a Jsonnet file, which must produce an object or an array of objects.
func evaluateJsonnet(files filetree.FS, dir, name string, options JsonnetOptions) ([]render.Manifest, error) {
	imports := &importer{files: files, search: []string{dir}, loaded: map[string]jsonnet.Contents{}}
	for _, lib := range options.Libs {
		libDir := path.Join(".", lib)
		if filetree.Escapes(libDir) {
			return nil, &render.Error{Failure: render.JsonnetLibOutside, Subject: lib, File: name, Message: fmt.Sprintf("the Jsonnet library %s is outside the repository", lib)}
		}
		imports.search = append([]string{libDir}, imports.search...)
	}
	vm := jsonnet.MakeVM()
	vm.Importer(imports)
	vm.SetTraceOut(io.Discard)
	bind(options.TLAs, vm.TLAVar, vm.TLACode)
	bind(options.ExtVars, vm.ExtVar, vm.ExtCode)
	output, err := vm.EvaluateFile(name)
	if err != nil {
		return nil, render.NewError(render.JsonnetFailed, err).At(name, lineInTrace(name, err))
	}
	if !strings.HasPrefix(output, "[") {
		output = "[" + output + "]"
	}
	var objects []*unstructured.Unstructured
	if err := kubejson.Unmarshal([]byte(output), &objects); err != nil {
		return nil, render.NewError(render.JsonnetOutputInvalid, err).At(name, 0)
	}
	var found []render.Manifest
	for _, object := range objects {
		if object != nil {
			found = append(found, render.Manifest{Object: object.Object})
		}
	}
	return found, nil
}

// lineInTrace returns the line of a file's first mention in a stack trace, written "FILE:2:4-9" or "FILE:(2:4)-(3:1)".
func lineInTrace(name string, trace error) int {
	_, location, _ := strings.Cut(trace.Error(), name+":")
	number, _, _ := strings.Cut(strings.TrimPrefix(location, "("), ":")
	line, _ := strconv.Atoi(number) // 0 if the trace never reaches the file
	return line
}

func bind(variables []JsonnetVar, text, code func(name, value string)) {
	for _, v := range variables {
		if v.Code {
			code(v.Name, v.Value)
		} else {
			text(v.Name, v.Value)
		}
	}
}

// importer resolves an import next to the importing file and then along the search path. It never leaves the tree.
type importer struct {
	files  filetree.FS
	search []string
	// loaded holds the files imported so far. The interpreter requires the same Contents for every import of a file.
	loaded map[string]jsonnet.Contents
}

func (i *importer) Import(from, name string) (jsonnet.Contents, string, error) {
	if path.IsAbs(name) {
		return jsonnet.Contents{}, "", fmt.Errorf("couldn't open import %q: %w", name, filetree.ErrOutside)
	}
	for _, dir := range append([]string{path.Dir(from)}, i.search...) {
		candidate := path.Join(dir, name)
		if contents, ok := i.loaded[candidate]; ok {
			return contents, candidate, nil
		}
		content, err := i.files.ReadFile(candidate)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, filetree.ErrOutside) {
			continue
		} else if err != nil {
			return jsonnet.Contents{}, "", err
		}
		i.loaded[candidate] = jsonnet.MakeContentsRaw(content)
		return i.loaded[candidate], candidate, nil
	}
	return jsonnet.Contents{}, "", fmt.Errorf("couldn't open import %q: no match locally or in the Jsonnet library paths", name)
}
