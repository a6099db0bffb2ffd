package scenario

import "go.yaml.in/yaml/v3"

// yamlValue is free-form YAML, decoded to JSON's types, with the line that it starts on.
type yamlValue struct {
	Data any
	Line int

	node *yaml.Node
}

// UnmarshalYAML decodes map keys and dates as strings, as Kubernetes does.
func (v *yamlValue) UnmarshalYAML(node *yaml.Node) error {
	keepAsText(node)
	v.Line, v.node = node.Line, node
	return node.Decode(&v.Data)
}

// MarshalYAML writes what UnmarshalYAML reads.
func (v yamlValue) MarshalYAML() (any, error) { return v.Data, nil }

// lineOf returns the line of a field, given the keys and list indexes that lead to it. If the field cannot be
// found, it returns the line of its nearest parent.
func (v yamlValue) lineOf(path []any) int {
	node, line := v.node, v.Line
	for _, part := range path {
		if node == nil {
			break
		}
		children := node.Content
		node = nil
		if i, isIndex := part.(int); isIndex && i < len(children) {
			node, line = children[i], children[i].Line
		}
		for i := 0; i+1 < len(children); i += 2 {
			if children[i].Value == part {
				node, line = children[i+1], children[i].Line
			}
		}
	}
	return line
}

func keepAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	if node.Alias != nil {
		keepAsText(node.Alias)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Tag != "!!merge" {
			child.Tag = "!!str"
		}
		keepAsText(child)
	}
}
