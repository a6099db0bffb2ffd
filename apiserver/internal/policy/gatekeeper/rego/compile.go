// Package rego runs the Rego of a ConstraintTemplate with OPA. A run depends only on its input, the virtual time and
// the seed, and its work is counted and limited.
package rego

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"
)

// Program is a compiled template. It is safe for concurrent use.
type Program struct {
	compiler *ast.Compiler
	query    ast.Body
	// ReadsInventory is true if the code refers to data.inventory.
	ReadsInventory bool
	// ReadsClock is true if the code calls time.now_ns.
	ReadsClock bool
	// unsupported is set if the program cannot be run within the limits.
	unsupported error
}

var (
	inventoryRoot = ast.MustParseRef("data.inventory")
	libraryRoot   = ast.MustParseRef("data.lib")
	templateRoot  = ast.MustParseRef("data.template")

	// externalData is the function that Gatekeeper adds to Rego, which calls a Provider.
	externalData = &ast.Builtin{Name: "external_data", Decl: types.NewFunction(types.Args(types.A), types.A)}
)

// violationVariable is the variable that the query binds to each member of the rule violation.
const violationVariable ast.Var = "found"

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion(ast.CapabilitiesRegoVersion(ast.RegoV0))
	c.Builtins, c.AllowNet = append(c.Builtins, externalData), []string{}
	return c
})

// Compile compiles a template's code and libraries. The syntax is that of Rego v0 unless version is "v1".
func Compile(code string, libraries []string, version string) (*Program, error) {
	modules, err := parse(code, libraries, version)
	if err != nil {
		return nil, err
	}
	p := &Program{compiler: ast.NewCompiler().WithCapabilities(capabilities())}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if err := checkDataReferences(modules[name]); err != nil {
			return nil, err
		}
	}
	if p.compiler.Compile(modules); p.compiler.Failed() {
		return nil, p.compiler.Errors
	}
	if p.query, err = p.compiler.QueryCompiler().Compile(ast.MustParseBody(fmt.Sprintf("%s.violation[%s]", templateRoot, violationVariable))); err != nil {
		return nil, err
	}
	for _, module := range p.compiler.Modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			p.ReadsInventory = p.ReadsInventory || ref.HasPrefix(inventoryRoot)
			p.ReadsClock = p.ReadsClock || ref.Equal(ast.NowNanos.Ref())
			return false
		})
		if err := guardCalls(module); err != nil {
			p.unsupported = err
		}
	}
	return p, nil
}

// parse returns the modules by name. Whatever package the template's own module declares, it becomes data.template.
func parse(code string, libraries []string, version string) (map[string]*ast.Module, error) {
	options := ast.ParserOptions{RegoVersion: ast.RegoV0, Capabilities: capabilities()}
	switch version {
	case "", "v0":
	case "v1":
		options.RegoVersion = ast.RegoV1
	default:
		return nil, fmt.Errorf("the Rego version is %q, and must be v0 or v1", version)
	}
	template, err := ast.ParseModuleWithOpts("template", code, options)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(template.Rules, func(rule *ast.Rule) bool { return rule.Head.Ref()[0].Equal(ast.VarTerm("violation")) }) {
		return nil, errors.New("invalid rego: invalid module: missing required rules: [violation]")
	}
	template.Package.Path = templateRoot.Copy()
	modules := map[string]*ast.Module{"template": template}
	for i, text := range libraries {
		name := fmt.Sprintf("libs[%d]", i)
		if modules[name], err = ast.ParseModuleWithOpts(name, text, options); err != nil {
			return nil, err
		}
		if path := modules[name].Package.Path; !path.HasPrefix(libraryRoot) {
			return nil, fmt.Errorf("%s: path %s not found in lib prefixes", name, path)
		}
	}
	return modules, nil
}

// checkDataReferences refuses code that reads anything in data but the inventory and the libraries.
func checkDataReferences(module *ast.Module) (err error) {
	check := func(ref ast.Ref) bool {
		if err == nil && ref.HasPrefix(ast.DefaultRootRef) && !ref.HasPrefix(inventoryRoot) && !ref.HasPrefix(libraryRoot) {
			err = fmt.Errorf("check refs failed on module {%s}: disallowed ref %s", module.Package.Location.File, ref)
		}
		return false
	}
	for _, imported := range module.Imports {
		ast.WalkRefs(imported, check)
	}
	for _, rule := range module.Rules {
		ast.WalkRefs(rule, check)
	}
	return err
}
