package helm

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// This file finds the values that a chart's templates use, without running the templates.

// valueUse is an expression such as .Values.image.
type valueUse struct {
	path keyPath
	// whole is set unless the value is only tested, as in "if .Values.image". Once a map is printed, assigned or handed
	// to a function, with or range, any key in it may be used.
	whole bool
}

// templateUses is what one template refers to.
type templateUses struct {
	values []valueUse
	// includes has the names of the templates that it includes. includesAny is set if a name is computed.
	includes    []string
	includesAny bool
	// usesSubcharts is set if it has .Subcharts, with which it can run any template on a subchart's values.
	usesSubcharts bool
}

// templateIndex holds the templates of a chart and of all its subcharts.
type templateIndex struct {
	// files has what each chart's files refer to, outside their define blocks.
	files map[*chart.Chart]*templateUses
	// defined has the define blocks, by name. Every chart can include each of them.
	defined map[string]*templateUses
	// inValues has the templates in values, which tpl may run for any of the charts.
	inValues *templateUses
}

func indexTemplates(root *chart.Chart, values Values) *templateIndex {
	index := &templateIndex{files: map[*chart.Chart]*templateUses{}, defined: map[string]*templateUses{}, inValues: &templateUses{}}
	index.addValues(map[string]any(values))
	for _, loaded := range withSubcharts(root) {
		index.files[loaded] = &templateUses{}
		for _, file := range loaded.Templates {
			if !index.add(string(file.Data), index.files[loaded]) {
				index.files[loaded].values = append(index.files[loaded].values, valueUse{whole: true})
			}
		}
		for _, file := range loaded.Files { // tpl may run any of these
			if bytes.Contains(file.Data, []byte("{{")) && !strings.HasSuffix(file.Name, ".md") && !valuesFileName.MatchString(file.Name) {
				index.add(string(file.Data), index.files[loaded])
			}
		}
		index.addValues(loaded.Values)
	}
	return index
}

func (x *templateIndex) addValues(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			x.addValues(key)
			x.addValues(item)
		}
	case []any:
		for _, item := range value {
			x.addValues(item)
		}
	case string:
		// A fragment such as "{{ if .Values.a }}" cannot be parsed alone, but may be joined with others before tpl.
		if strings.Contains(value, "{{") && !x.add(value, x.inValues) && strings.Contains(value, ".Values") {
			x.inValues.values = append(x.inValues.values, valueUse{whole: true})
		}
	}
}

// add parses a file, and reports whether it is a valid template. What it has outside define blocks is added to file.
func (x *templateIndex) add(text string, file *templateUses) bool {
	const fileName = "\x00" // no define block has this name
	parser, trees := parse.New(fileName), map[string]*parse.Tree{}
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(text, "", "", trees); err != nil {
		return false
	}
	for name, tree := range trees {
		uses := file
		if name != fileName {
			if x.defined[name] == nil {
				x.defined[name] = &templateUses{}
			}
			uses = x.defined[name]
		}
		uses.visit(tree.Root, true)
	}
	return true
}

// usesOf returns, in no particular order, the uses in a chart's files and in every template that they include.
func (x *templateIndex) usesOf(loaded *chart.Chart) []valueUse {
	var uses []valueUse
	seen := map[*templateUses]bool{}
	for queue := []*templateUses{x.files[loaded], x.inValues}; len(queue) > 0; queue = queue[1:] {
		template := queue[0]
		if template == nil || seen[template] {
			continue
		}
		seen[template], uses = true, append(uses, template.values...)
		for _, name := range template.includes {
			queue = append(queue, x.defined[name])
		}
		if template.includesAny {
			queue = slices.AppendSeq(queue, maps.Values(x.defined))
		}
		if template.usesSubcharts {
			for _, dependency := range loaded.Metadata.Dependencies {
				uses = append(uses, valueUse{keyPath{dependency.Name}, true}, valueUse{keyPath{dependency.Alias}, true})
			}
			for _, subchart := range loaded.Dependencies() {
				uses = append(uses, valueUse{keyPath{subchart.Name()}, true})
			}
		}
	}
	return uses
}

// visit records the uses in a node. whole is false if the node's value is only tested.
func (t *templateUses) visit(node parse.Node, whole bool) {
	if path, ok := valuesPath(node); ok {
		t.values = append(t.values, valueUse{path, whole})
		return
	}
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			t.visit(child, true)
		}
	case *parse.ActionNode:
		t.visit(node.Pipe, true)
	case *parse.IfNode:
		t.visitBranch(node.BranchNode, false)
	case *parse.WithNode:
		t.visitBranch(node.BranchNode, true)
	case *parse.RangeNode:
		t.visitBranch(node.BranchNode, true)
	case *parse.TemplateNode:
		if t.includes = append(t.includes, node.Name); node.Pipe != nil {
			t.visit(node.Pipe, true)
		}
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			t.visit(command, whole || len(node.Decl) > 0 || len(node.Cmds) > 1)
		}
	case *parse.CommandNode:
		t.visitCommand(node, whole)
	case *parse.ChainNode:
		t.visit(node.Node, true)
	}
	t.usesSubcharts = t.usesSubcharts || slices.Contains(fieldsOf(node), "Subcharts")
}

func (t *templateUses) visitBranch(branch parse.BranchNode, whole bool) {
	t.visit(branch.Pipe, whole)
	t.visit(branch.List, true)
	if branch.ElseList != nil {
		t.visit(branch.ElseList, true)
	}
}

func (t *templateUses) visitCommand(command *parse.CommandNode, whole bool) {
	function, arguments := functionOf(command), command.Args
	switch function {
	case "", "and", "or":
		// The result is one of the arguments.
	case "not", "empty", "kindIs":
		whole = false
	case "hasKey":
		if path, ok := indexedPath(arguments[1:]); ok {
			t.values = append(t.values, valueUse{path: path})
			return
		}
		whole = true
	case "include":
		t.addInclude(arguments[1:])
		whole = true
	default:
		whole = true
	}
	for _, argument := range arguments {
		// An expression such as (index . "Values" "a") hides which values it uses.
		if text, ok := argument.(*parse.StringNode); ok && text.Text == "Values" && function != "dict" {
			t.values = append(t.values, valueUse{whole: true})
		}
		t.visit(argument, whole)
	}
}

func (t *templateUses) addInclude(arguments []parse.Node) {
	if len(arguments) == 0 {
		return
	}
	if name, ok := arguments[0].(*parse.StringNode); ok {
		t.includes = append(t.includes, name.Text)
	} else if !strings.Contains(arguments[0].String(), ".Template.BasePath") { // that includes one of the chart's files
		t.includesAny = true
	}
}

// functionOf returns the name of the function that a command calls, or "".
func functionOf(command *parse.CommandNode) string {
	if name, ok := command.Args[0].(*parse.IdentifierNode); ok {
		return name.Ident
	}
	return ""
}

func fieldsOf(node parse.Node) []string {
	switch node := node.(type) {
	case *parse.FieldNode:
		return node.Ident
	case *parse.VariableNode:
		return node.Ident
	case *parse.ChainNode:
		return node.Field
	}
	return nil
}

// valuesPath returns the path of the value that an expression stands for. It understands .Values.a.b,
// $root.Values.a.b, (.Values.a).b and (index .Values "a" "b").
func valuesPath(node parse.Node) (keyPath, bool) {
	fields := fieldsOf(node)
	if i := slices.Index(fields, "Values"); i >= 0 && !slices.Contains(fields[:i], "Subcharts") {
		if fields = fields[i+1:]; len(fields) > 0 && slices.Contains(valuesMethods, fields[0]) {
			return nil, true
		}
		return fields, true
	}
	switch node := node.(type) {
	case *parse.ChainNode:
		path, ok := valuesPath(node.Node)
		return slices.Concat(path, fields), ok
	case *parse.PipeNode:
		if len(node.Cmds) == 1 && len(node.Decl) == 0 {
			return valuesPath(node.Cmds[0])
		}
	case *parse.CommandNode:
		if function := functionOf(node); function == "index" || function == "get" {
			return indexedPath(node.Args[1:])
		} else if len(node.Args) == 1 {
			return valuesPath(node.Args[0])
		}
	}
	return nil, false
}

// valuesMethods are the methods of .Values, which look like keys in a template.
var valuesMethods = []string{"AsMap", "YAML", "Table", "PathValue"}

// indexedPath returns the path for arguments such as: .Values.a "b" "c".
func indexedPath(arguments []parse.Node) (keyPath, bool) {
	if len(arguments) < 2 {
		return nil, false
	}
	path, ok := valuesPath(arguments[0])
	for _, argument := range arguments[1:] {
		key, isText := argument.(*parse.StringNode)
		if !isText {
			return nil, false
		}
		path = append(slices.Clip(path), key.Text)
	}
	return path, ok
}
