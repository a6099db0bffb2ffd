// Package yamltext looks over YAML for what its parsers handle badly: a short
// text that stands for a huge value, and mistakes that cannot be seen.
package yamltext

import (
	"bytes"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

const (
	// maxExpansion is how much the aliases of one text may add to it.
	maxExpansion = 10 << 20
	// nodeSize makes a great many empty values count too.
	nodeSize = 16
	maxDepth = 256
)

// Check refuses a text whose aliases expand to more than 10 MiB, or whose
// aliases or brackets nest more than 256 levels deep. It passes anything that
// is not YAML, which is for whoever decodes it to refuse.
func Check(text []byte) error {
	if !mayHaveAliases(text) && !mayBeDeep(text) {
		return nil
	}
	room := budget(maxExpansion)
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return nil
		}
		if err := room.walk(&document, 0, nil); err != nil {
			return err
		}
	}
}

// Unmarshal is Kubernetes' decoding of YAML, after [Check].
func Unmarshal(text []byte, into any) error {
	if err := Check(text); err != nil {
		return err
	}
	return kubeyaml.Unmarshal(text, into)
}

// budget is how much aliases may still add.
type budget int

// walk follows aliases as a decoder would. alias is the outermost one that led to node, if any did.
func (b *budget) walk(node *yaml.Node, depth int, alias *yaml.Node) error {
	if alias != nil {
		*b -= budget(nodeSize + len(node.Value))
	}
	switch {
	case *b < 0:
		return fmt.Errorf("yaml: line %d: aliases expand to more than the limit of %d MiB; repeat less with them", alias.Line, maxExpansion>>20)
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

// mayHaveAliases and mayBeDeep spare nearly every file a second parsing.
func mayHaveAliases(text []byte) bool {
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return true // it is UTF-16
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
