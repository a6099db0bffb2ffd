package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	modulePath = "github.com/gitopsim/gitopsim/"
	moduleRoot = "../.."
)

// layers lists the top-level folders. A folder may import only itself and those after it.
var layers = []string{"cmd", "web", "sim", "reconciler", "apiserver", "store", "internal", "fixtures"}

func TestImportsGoOneWay(t *testing.T) {
	rank := func(path string) int {
		top, _, _ := strings.Cut(path, "/")
		return slices.Index(layers, top)
	}
	for _, layer := range layers {
		for _, file := range parseGoFiles(t, layer) {
			for _, imported := range file.moduleImports() {
				if rank(imported) < rank(file.path) {
					t.Errorf("%s imports %s, which is above it", file.path, imported)
				}
			}
		}
	}
}

// engineNeutral lists the code that must work for any GitOps engine, with the files and folders in it that
// belong to one engine.
var engineNeutral = []struct {
	folder string
	except []string
}{
	{"web", []string{"web/argocd.go", "web/flux.go"}},
	{"sim", []string{
		"sim/argocd.go",
		"sim/flux.go",
		"sim/internal/addon/table.go", // it lists the add-ons
		"sim/internal/argoserver",
		"sim/internal/check/flux",
		"sim/internal/engine/flux",
		"sim/internal/check/argocd",
		"sim/internal/check/flux",
		"sim/internal/check/check.go", // it makes the options and the source cache that the engine is given
		"sim/internal/engine/argocd",
		"sim/internal/facts/argocd.go",
		"sim/internal/scenario", // it has steps for each engine
		"sim/internal/secrets",  // it knows which keys of Argo CD's Secrets are settings
	}},
	{"reconciler/internal/fetch", nil},
	{"reconciler/internal/render", nil},
	{"apiserver", nil},
}

// engineList is the one engine-neutral file that imports the engines' adapters.
const engineList = "sim/internal/world/engines.go"

func TestEngineNeutralCodeImportsNoEngine(t *testing.T) {
	for _, neutral := range engineNeutral {
		for _, file := range parseGoFiles(t, neutral.folder) {
			if file.isTest() || isWithin(file.path, neutral.except...) {
				continue
			}
			for _, imported := range file.moduleImports() {
				if (isArgoCD(imported) || isFlux(imported)) && (file.path != engineList || !isWithin(imported, "sim/internal/engine")) {
					t.Errorf("%s imports %s; use package sim/internal/engine", file.path, imported)
				}
			}
		}
	}
}

func isArgoCD(pkg string) bool {
	return pkg == "reconciler" || isWithin(pkg, "reconciler/api", "reconciler/internal/argocd", "sim/internal/argoserver", "sim/internal/engine/argocd")
}

func isFlux(pkg string) bool {
	return isWithin(pkg, "reconciler/flux", "reconciler/internal/flux", "sim/internal/engine/flux")
}

func TestTheEnginesDoNotImportEachOther(t *testing.T) {
	for folder, isOther := range map[string]func(string) bool{
		"reconciler/internal/flux": isArgoCD, "sim/internal/engine/flux": isArgoCD, "sim/internal/check/flux": isArgoCD,
		"reconciler/internal/argocd": isFlux, "sim/internal/engine/argocd": isFlux, "sim/internal/check/argocd": isFlux,
	} {
		for _, file := range parseGoFiles(t, folder) {
			if i := slices.IndexFunc(file.moduleImports(), isOther); i >= 0 && !file.isTest() {
				t.Errorf("%s imports %s; move what the engines share out of both", file.path, file.moduleImports()[i])
			}
		}
	}
}

// engineWords matches the string literals by which code could recognize an engine's objects.
var engineWords = regexp.MustCompile(`argoproj\.io|fluxcd\.io|^"(Application|operationState|Kustomization|HelmRelease)"$`)

// Code can also depend on an engine without an import: by reading unstructured objects, or through a field of World.
func TestTheWorldAndItsReadersNameNoEngine(t *testing.T) {
	for _, path := range []string{"sim/internal/world", "sim/internal/explain", "sim/internal/seedsearch", "sim/internal/toolapi", "web/applist.go"} {
		for _, file := range parseGoFiles(t, path) {
			if file.isTest() || file.path == engineList {
				continue
			}
			for node := range ast.Preorder(file.syntax) {
				switch node := node.(type) {
				case *ast.BasicLit:
					if engineWords.MatchString(node.Value) {
						t.Errorf("%s has the string %s; use package sim/internal/engine", file.path, node.Value)
					}
				case *ast.SelectorExpr:
					if node.Sel.Name == "ArgoCD" || node.Sel.Name == "Flux" {
						t.Errorf("%s uses %s directly; use package sim/internal/engine", file.path, node.Sel.Name)
					}
				}
			}
		}
	}
}

type goFile struct {
	path   string // relative to the module's root
	syntax *ast.File
}

// parseGoFiles parses one file, or every Go file below a folder.
func parseGoFiles(t *testing.T, root string) (files []goFile) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(moduleRoot), root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(moduleRoot, path), nil, parser.SkipObjectResolution)
		files = append(files, goFile{path, syntax})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func (f goFile) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

// moduleImports returns the imported packages of this module, relative to its root.
func (f goFile) moduleImports() (packages []string) {
	for _, spec := range f.syntax.Imports {
		if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePath); ours {
			packages = append(packages, imported)
		}
	}
	return packages
}

// isWithin reports whether a path is one of the roots, or is below one of them.
func isWithin(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}
