package scenario

import "go.yaml.in/yaml/v3"

// yamlValue is free-form YAML, decoded to JSON's types, with the line that it starts on.
type yamlValue struct {
	Data any
	Line int
}

// UnmarshalYAML decodes map keys and dates as strings, as Kubernetes does.
func (v *yamlValue) UnmarshalYAML(node *yaml.Node) error {
	keepAsText(node)
	v.Line = node.Line
	return node.Decode(&v.Data)
}

// MarshalYAML writes what UnmarshalYAML reads.
func (v yamlValue) MarshalYAML() (any, error) { return v.Data, nil }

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
