// Package yamltext checks YAML for two things that parsers handle badly: a short text that expands to a huge
// value, and mistakes that are hard to see in an editor.
package yamltext

import (
	"bytes"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

const (
	// maxExpansion is how many bytes aliases may add to one text.
	maxExpansion = 10 << 20
	// nodeSize is the cost of each node, so that a huge number of empty values also reaches the limit.
	nodeSize = 16
	maxDepth = 256
)

// Check refuses a text whose aliases expand to more than 10 MiB, or whose aliases or brackets nest more than
// 256 levels deep. It accepts invalid YAML, and leaves that error to the decoder.
func Check(text []byte) error {
	if !mayHaveAliases(text) && !mayBeDeep(text) {
		return nil
	}
	remaining := budget(maxExpansion)
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return nil
		}
		if err := remaining.walk(&document, 0, nil); err != nil {
			return err
		}
	}
}

// Unmarshal runs [Check], and then decodes the YAML as Kubernetes does.
func Unmarshal(text []byte, into any) error {
	if err := Check(text); err != nil {
		return err
	}
	return kubeyaml.Unmarshal(text, into)
}

// budget is how many bytes aliases may still add.
type budget int

// walk follows aliases as a decoder would. The argument alias is the outermost alias that led to node, or
// nil.
func (b *budget) walk(node *yaml.Node, depth int, alias *yaml.Node) error {
	if alias != nil {
		*b -= budget(nodeSize + len(node.Value))
	}
	switch {
	case *b < 0:
		return fmt.Errorf("yaml: line %d: aliases expand to more than the limit of %d MiB; use fewer aliases or smaller anchors", alias.Line, maxExpansion>>20)
	case depth > maxDepth && alias != nil:
		return fmt.Errorf("yaml: line %d: *%s contains itself, or is nested deeper than the limit of %d levels", alias.Line, alias.Value, maxDepth)
	case depth > maxDepth:
		return fmt.Errorf("yaml: line %d: values are nested deeper than the limit of %d levels", node.Line, maxDepth)
	case node.Alias != nil && alias == nil:
		return b.walk(node.Alias, depth, node)
	case node.Alias != nil:
		return b.walk(node.Alias, depth, alias)
	}
	for _, child := range node.Content {
		if err := b.walk(child, depth+1, alias); err != nil {
			return err
		}
	}
	return nil
}

var anchorName, aliasName = regexp.MustCompile(`&[\w-]+`), regexp.MustCompile(`\*[\w-]+`)

// mayHaveAliases reports whether a text might use an alias. Check parses only the texts for which
// mayHaveAliases or mayBeDeep is true, which are very few.
func mayHaveAliases(text []byte) bool {
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return true // the text is UTF-16, which the patterns cannot search
	}
	named := map[string]bool{}
	for _, name := range anchorName.FindAll(text, -1) {
		named[string(name[1:])] = true
	}
	for _, name := range aliasName.FindAll(text, -1) {
		if named[string(name[1:])] {
			return true
		}
	}
	return false
}

func mayBeDeep(text []byte) bool {
	depth := 0
	for _, c := range text {
		switch c {
		case '{', '[':
			if depth++; depth > maxDepth {
				return true
			}
		case '}', ']':
			depth = max(depth-1, 0)
		}
	}
	return false
}
