package scenario

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// Flux parses some values of Secrets: the values of a HelmRelease, and a kubeconfig. A single placeholder in place
// of such a document would make the replay fail, so each scalar in it gets a placeholder of its own.

// documentKeys are the keys under which Flux looks for a document, unless a reference names another.
var documentKeys = map[string]string{"valuesFrom": "values.yaml", "kubeConfig": "value"}

// noteDocumentKey records the keys of Secrets that a field of a manifest says are documents.
func (f *secretFinder) noteDocumentKey(key, value string) {
	switch {
	case key == "valuesKey":
		f.documentKeys[value] = true
	case documentKeys[key] != "":
		f.documentKeys[documentKeys[key]] = true
	}
}

// parseDocument returns the root of a Secret's value, if Flux parses that value and it is a YAML map.
func parseDocument(keys map[string]bool, key, value string) (*yaml.Node, bool) {
	if !keys[key] && !keys[strings.TrimSuffix(key, ".yaml")] {
		return nil, false
	}
	documents, ok := parseCollections(value)
	if !ok || len(documents) != 1 || documents[0].Content[0].Kind != yaml.MappingNode {
		return nil, false
	}
	return documents[0].Content[0], true
}

// eachSecretScalar calls visit for the scalars of a document that may be secret, and removes its comments. It passes
// over the names and settings that the simulation depends on, such as a replica count or a cluster's address.
func eachSecretScalar(key string, node *yaml.Node, visit func(key string, scalar *yaml.Node)) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	isSetting := nameKey.MatchString(key) || secrets.IsOrdinaryKey(key) || key == "current-context"
	if node.Kind == yaml.ScalarNode && node.ShortTag() != "!!null" && !isSetting {
		visit(key, node)
	}
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			eachSecretScalar(key, child, visit)
		case i%2 == 0:
			eachSecretScalar("name", child, visit)
		case node.Content[i-1].Value == "context": // a kubeconfig's context only refers to a cluster and a user
			eachSecretScalar("", child, func(string, *yaml.Node) {})
		default:
			eachSecretScalar(node.Content[i-1].Value, child, visit)
		}
	}
}

// entriesInDocuments returns the scalars of the Secrets' documents, as if each were an entry of a Secret.
func (f *secretFinder) entriesInDocuments() (entries []secrets.Entry) {
	for _, entry := range f.entries {
		if root, ok := parseDocument(f.documentKeys, entry.Key, string(entry.Value)); ok {
			eachSecretScalar("", root, func(key string, scalar *yaml.Node) {
				entries = append(entries, secrets.Entry{Key: key, Value: []byte(scalar.Value)})
			})
		}
	}
	return entries
}

// hideInDocument returns a document with placeholders for its scalars.
func (h *secretHider) hideInDocument(root *yaml.Node) string {
	eachSecretScalar("", root, func(key string, scalar *yaml.Node) {
		if scalar.Value = h.placeholder(scalar.Value); strings.HasSuffix(key, "-data") {
			scalar.SetString(toBase64(scalar.Value)) // a kubeconfig has certificates and keys in base64
		}
	})
	return h.hidePasswordsInURLs(encode(root))
}
