package directory

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/manifest"
)

const maxJsonnetOutput = 100 << 20

// evaluate runs a Jsonnet file, which gives an object or an array of them.
func evaluate(ctx context.Context, files *tree.Tree, dir, name string, options api.ApplicationSourceJsonnet) ([]manifest.Manifest, error) {
	imports := &importer{ctx: ctx, files: files, search: []string{dir}, loaded: map[string]jsonnet.Contents{checkpoint: jsonnet.MakeContents("")}}
	for _, lib := range options.Libs {
		located, err := tree.Locate(".", lib)
		if err != nil {
			return nil, err
		}
		imports.search = append([]string{located}, imports.search...)
	}
	vm := jsonnet.MakeVM()
	vm.Importer(imports)
	vm.SetTraceOut(io.Discard)
	bind(options.TLAs, vm.TLAVar, vm.TLACode)
	bind(options.ExtVars, vm.ExtVar, vm.ExtCode)
	addCheckpoints(vm, "", name, map[ast.Node]bool{})
	output, err := vm.EvaluateFile(name)
	if err != nil {
		line := lineIn(name, err)
		err = fmt.Errorf("Failed to evaluate jsonnet %q: %w", path.Base(name), err) //nolint:staticcheck // Argo CD's wording
		return nil, &manifest.Error{Line: line, Err: err}
	}
	if len(output) > maxJsonnetOutput {
		return nil, &limit.SizeError{What: "the output of " + name, Size: maxJsonnetOutput}
	}
	if !strings.HasPrefix(output, "[") {
		output = "[" + output + "]"
	}
	var objects []*unstructured.Unstructured
	if err := kubejson.Unmarshal([]byte(output), &objects); err != nil {
		return nil, fmt.Errorf("Failed to unmarshal generated json %q: %w", path.Base(name), err) //nolint:staticcheck // Argo CD's wording
	}
	var found []manifest.Manifest
	for _, object := range objects {
		if object != nil {
			found = append(found, manifest.Manifest{Object: object.Object})
		}
	}
	return found, nil
}

// lineIn finds a file's first mention in a stack trace, written "FILE:2:4-9" or "FILE:(2:4)-(3:1)".
func lineIn(name string, trace error) int {
	_, place, _ := strings.Cut(trace.Error(), name+":")
	number, _, _ := strings.Cut(strings.TrimPrefix(place, "("), ":")
	line, _ := strconv.Atoi(number) // 0 if the trace never reaches the file
	return line
}

func bind(variables []api.JsonnetVar, text, code func(name, value string)) {
	for _, v := range variables {
		if v.Code {
			code(v.Name, v.Value)
		} else {
			text(v.Name, v.Value)
		}
	}
}

// importer looks beside the importing file and then along the search path, in the repository only.
type importer struct {
	ctx    context.Context
	files  *tree.Tree
	search []string
	// loaded gives the same Contents for a file each time, as the interpreter demands.
	loaded map[string]jsonnet.Contents
}

func (i *importer) Import(from, name string) (jsonnet.Contents, string, error) {
	if i.ctx.Err() != nil {
		return jsonnet.Contents{}, "", context.Cause(i.ctx)
	}
	if name == checkpoint {
		return i.loaded[checkpoint], checkpoint, nil
	}
	if path.IsAbs(name) {
		return jsonnet.Contents{}, "", fmt.Errorf("couldn't open import %q: %w", name, tree.ErrOutside)
	}
	for _, dir := range append([]string{path.Dir(from)}, i.search...) {
		candidate := path.Join(dir, name)
		if contents, ok := i.loaded[candidate]; ok {
			return contents, candidate, nil
		}
		content, err := i.files.ReadFile(candidate)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, tree.ErrOutside) {
			continue
		} else if err != nil {
			return jsonnet.Contents{}, "", err
		}
		i.loaded[candidate] = jsonnet.MakeContentsRaw(content)
		return i.loaded[candidate], candidate, nil
	}
	return jsonnet.Contents{}, "", fmt.Errorf("couldn't open import %q: no match locally or in the Jsonnet library paths", name)
}
