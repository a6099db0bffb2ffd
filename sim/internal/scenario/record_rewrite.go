package scenario

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// rewriter is called for each piece of text in a recording's steps, including the manifests and files in them.
// Each method returns the text to write in its place.
type rewriter interface {
	// secret is called for the decoded value of a key in a Secret.
	secret(key, value string, ofArgoCD bool) string
	// field is called for any other value in a map. For a file, the key is its path.
	field(key, value string) string
	// variable is called for a line such as KEY=value.
	variable(key, value string) string
	// text is called for the text that the other methods have left unchanged.
	text(text string) string
	// message is called for an error message that a step expects.
	message(text string) string
}

var secretResource = regexp.MustCompile(`(?i)^secrets?(\.[^/]*)?/`)

// yamlRewrite walks the nodes of one YAML text.
type yamlRewrite struct {
	rewriter
	// done holds the nodes that have been rewritten. A node that has an anchor can be reached more than once.
	done    map[*yaml.Node]bool
	changed bool
}

// rewriteSteps rewrites a YAML list of steps.
func rewriteSteps(text string, r rewriter) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", fmt.Errorf("looking for Secrets in a recorded step: %w", err)
	}
	if len(document.Content) == 0 {
		return r.text(text), nil // the text is only a comment
	}
	w := &yamlRewrite{rewriter: r, done: map[*yaml.Node]bool{}}
	for _, step := range document.Content[0].Content {
		w.step(step)
	}
	if !w.changed {
		return text, nil
	}
	return encode(&document), nil
}

func (w *yamlRewrite) step(step *yaml.Node) {
	w.scalar(at(step, "fails"), w.message)
	for _, expected := range at(step, "expect").Content {
		w.scalar(at(expected, "status", "operationState", "message"), w.message)
	}
	w.secretValue("password", at(step, "commit", "password"), false, false)
	if patch := at(step, "patch"); secretResource.MatchString(at(patch, "resource").Value) {
		w.secretObject(at(patch, "merge"))
		w.secretObject(at(patch, "strategic"))
		for _, operation := range at(patch, "json").Content {
			w.secretOperation(operation)
		}
	}
	w.walk(step)
}

// walk rewrites the Secrets first, so that a value that a Secret takes from an anchor is treated as a Secret's.
func (w *yamlRewrite) walk(root *yaml.Node) {
	w.secrets(root)
	w.fields("", root)
}

func (w *yamlRewrite) secrets(node *yaml.Node) {
	if at(node, "kind").Value == "Secret" {
		w.secretObject(node)
	}
	for _, generator := range at(node, "secretGenerator").Content {
		ofArgoCD := at(generator, "options", "labels", api.LabelSecretType).Value != ""
		for _, literal := range at(generator, "literals").Content {
			w.scalar(literal, func(text string) string {
				key, value, _ := strings.Cut(text, "=")
				return strings.TrimSuffix(text, value) + insideQuotes(value, func(value string) string { return w.secret(key, value, ofArgoCD) })
			})
		}
	}
	for _, child := range node.Content {
		w.secrets(child)
	}
}

func (w *yamlRewrite) secretObject(secret *yaml.Node) {
	ofArgoCD := at(secret, "metadata", "labels", api.LabelSecretType).Value != ""
	w.secretValue("", at(secret, "data"), true, ofArgoCD)
	w.secretValue("", at(secret, "stringData"), false, ofArgoCD)
}

// secretOperation rewrites one operation of a JSON patch to a Secret.
func (w *yamlRewrite) secretOperation(operation *yaml.Node) {
	field, key, _ := strings.Cut(strings.TrimPrefix(at(operation, "path").Value, "/"), "/")
	if field == "data" || field == "stringData" {
		w.secretValue(key, at(operation, "value"), field == "data", false)
	}
}

// secretValue rewrites every scalar at or below a node as a value of a Secret.
func (w *yamlRewrite) secretValue(key string, node *yaml.Node, isBase64, ofArgoCD bool) {
	if node = resolved(node); node.Kind == yaml.ScalarNode {
		w.scalar(node, func(text string) string { return rewriteSecret(w, key, text, isBase64, ofArgoCD) })
		return
	}
	if w.done[node] {
		return
	}
	w.done[node] = true
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode {
			w.secretValue(key, child, isBase64, ofArgoCD)
		} else if i%2 == 1 {
			w.secretValue(node.Content[i-1].Value, child, isBase64, ofArgoCD)
		}
	}
}

// rewriteSecret rewrites a Secret's value as it is written in a manifest. Text that should be base64 and is not
// gets a plain placeholder, which the API server also rejects.
func rewriteSecret(r rewriter, key, text string, isBase64, ofArgoCD bool) string {
	r.field(key, "") // the key is a name that the steps use
	decoded, err := base64.StdEncoding.DecodeString(text)
	if !isBase64 || err != nil {
		return r.secret(key, text, ofArgoCD)
	}
	if value := r.secret(key, string(decoded), ofArgoCD); value != string(decoded) {
		return toBase64(value)
	}
	return text
}

// fields rewrites the scalars and comments that are not part of a Secret's data.
func (w *yamlRewrite) fields(key string, node *yaml.Node) {
	for _, comment := range []*string{&node.HeadComment, &node.LineComment, &node.FootComment} {
		w.set(comment, w.text(*comment))
	}
	if node.Kind == yaml.ScalarNode {
		w.scalar(node, func(text string) string { return rewriteValue(w.rewriter, key, text) })
	}
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			w.fields(key, child)
		case i%2 == 0:
			w.field(child.Value, "") // the key is a name that the steps use
			w.scalar(child, w.text)
			w.fields("", child)
		case node.Content[i-1].Value == "value" && at(node, "name").Value != "":
			w.fields(at(node, "name").Value, child) // an environment variable or a Helm parameter
		default:
			w.fields(node.Content[i-1].Value, child)
		}
	}
}

// scalar rewrites a node's text, unless the node is not a scalar, is null or has already been rewritten.
func (w *yamlRewrite) scalar(node *yaml.Node, rewrite func(string) string) {
	if node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" || w.done[node] {
		return
	}
	w.done[node] = true
	text := node.Value
	if node.ShortTag() == "!!binary" && node.Decode(&text) != nil {
		return
	}
	next := rewrite(text)
	switch {
	case next == text:
		return
	case node.ShortTag() != "!!str" && numeric.MatchString(next):
		node.Tag, node.Value = "", next
	default:
		node.SetString(next)
	}
	w.changed = true
}

func (w *yamlRewrite) set(text *string, next string) {
	w.changed = w.changed || *text != next
	*text = next
}

// rewriteValue rewrites a scalar, which may be a whole file, or YAML inside YAML such as an Application's
// helm.values. The text keeps its formatting unless something in it is replaced.
func rewriteValue(r rewriter, key, text string) string {
	if next := r.field(key, text); next != text || !utf8.ValidString(text) {
		return next
	}
	// A Helm template can parse as YAML, but would not survive being encoded again.
	isTemplate := strings.Contains(key, "templates/") && strings.Contains(text, "{{")
	if !isTemplate && strings.Contains(text, ":") {
		if documents, ok := parseCollections(text); ok {
			return rewriteDocuments(r, text, documents)
		}
	}
	return rewriteLines(r, text)
}

// parseCollections parses YAML text, and reports whether each of its documents is a map, a list or empty.
func parseCollections(text string) (documents []*yaml.Node, ok bool) {
	if yamltext.Check([]byte(text)) != nil {
		return nil, false
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); err != nil {
			return documents, errors.Is(err, io.EOF) && len(documents) > 0
		}
		if root := document.Content[0]; root.Kind == yaml.ScalarNode && root.ShortTag() != "!!null" {
			return nil, false
		}
		documents = append(documents, document)
	}
}

func rewriteDocuments(r rewriter, text string, documents []*yaml.Node) string {
	w := &yamlRewrite{rewriter: r, done: map[*yaml.Node]bool{}}
	for _, document := range documents {
		w.walk(document)
	}
	if !w.changed {
		return text
	}
	var content any
	if json.Valid([]byte(text)) && documents[0].Decode(&content) == nil {
		data, _ := json.Marshal(content) // it was decoded from JSON
		return string(data) + text[len(strings.TrimRight(text, "\n")):]
	}
	var parts []string
	for _, document := range documents {
		// kubectl reads text that starts with a brace as JSON first.
		document.Content[0].Style &^= yaml.FlowStyle
		parts = append(parts, encode(document))
	}
	return strings.Join(parts, "---\n")
}

// at returns the node at a path of map keys, or an empty node if there is none.
func at(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		next := new(yaml.Node)
		if node.Kind == yaml.MappingNode {
			for pair := range slices.Chunk(node.Content, 2) {
				if pair[0].Value == key {
					next = resolved(pair[1])
				}
			}
		}
		node = next
	}
	return node
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}
