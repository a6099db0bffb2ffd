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
	heads    comprehensionHeads
	// ReadsBeyondInput is true if the code refers to data.inventory, the clock or random values.
	ReadsBeyondInput bool
	// ReadsClock is true if the code calls a function that reads the time.
	ReadsClock bool
	// unsupported is set if the program cannot be run within the limits.
	unsupported error
}

var (
	inventoryRoot = ast.MustParseRef("data.inventory")
	libraryRoot   = ast.MustParseRef("data.lib")
	templateRoot  = ast.MustParseRef("data.template")
	violationRule = ast.MustParseRef("data.template.violation")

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

// Compile compiles a template's code and libraries. The syntax is that of Rego v0 unless version is "v1". Code that
// exceeds a limit is accepted, but is never evaluated.
func Compile(code string, libraries []string, version string) (*Program, error) {
	p, err := compile(code, libraries, version)
	if reason, ok := errors.AsType[NotEvaluatedError](err); ok {
		return &Program{unsupported: reason}, nil
	}
	return p, err
}

func compile(code string, libraries []string, version string) (*Program, error) {
	if err := checkText(append([]string{code}, libraries...)); err != nil {
		return nil, err
	}
	modules, err := parse(code, libraries, version)
	if err != nil {
		return nil, err
	}
	if err := checkSyntaxTrees(modules); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if err := checkDataReferences(modules[name]); err != nil {
			return nil, err
		}
	}
	p := &Program{compiler: ast.NewCompiler().WithCapabilities(capabilities()), heads: comprehensionHeads{}}
	indexNoRules(p.compiler)
	if err := compileWithinLimits(p.compiler, modules); err != nil {
		return nil, err
	}
	if p.query, err = p.compiler.QueryCompiler().Compile(ast.MustParseBody(fmt.Sprintf("%s[%s]", violationRule, violationVariable))); err != nil {
		return nil, err
	}
	for _, module := range p.compiler.Modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			p.ReadsBeyondInput = p.ReadsBeyondInput || ref.HasPrefix(inventoryRoot) || nondeterministic()[ref.String()]
			p.ReadsClock = p.ReadsClock || ref.Equal(ast.NowNanos.Ref()) || ref.Equal(ast.JWTDecodeVerify.Ref())
			return false
		})
		p.heads.addAll(module)
		if err := guardCalls(module); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// indexNoRules hides the rules' bodies while OPA builds its index of them. An index would read the input on behalf of
// expressions that are then not reached, and with the query's own switch for it, rules would run in Go's map order.
func indexNoRules(compiler *ast.Compiler) {
	bodies := map[*ast.Rule]ast.Body{}
	after := func(stage ast.StageID, visit func(*ast.Rule)) {
		compiler.WithStageAfterID(stage, ast.CompilerStageDefinition{Name: "After" + string(stage), Stage: func(*ast.Compiler) *ast.Error {
			for _, module := range compiler.Modules {
				ast.WalkRules(module, func(rule *ast.Rule) bool { visit(rule); return false })
			}
			return nil
		}})
	}
	after(ast.StageCheckDeprecatedBuiltins, func(rule *ast.Rule) { bodies[rule], rule.Body = rule.Body, nil })
	after(ast.StageBuildRuleIndices, func(rule *ast.Rule) { rule.Body = bodies[rule] })
}

// nondeterministic has the names of the functions whose result does not follow from their arguments, before and after
// [guardCalls].
var nondeterministic = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, builtin := range capabilities().Builtins {
		if builtin.Nondeterministic {
			names[builtin.Name], names[guardedName(builtin.Name)] = true, true
		}
	}
	return names
})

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
