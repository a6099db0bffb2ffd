package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UnmarshalYAML accepts the text of manifests, or {file: PATH}. The second form leaves the text empty, and
// [manifestsFileOf] reads its path.
func (m *Manifests) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode((*string)(m))
	}
	var form map[string]string
	if node.Decode(&form) != nil || len(form) != 1 || form["file"] == "" {
		return errorAt(node.Line, "expected the manifests as a string, or {file: PATH}, but found %s", describeTag(strings.TrimPrefix(node.ShortTag(), "!!")))
	}
	return nil
}

// UnmarshalYAML accepts the same forms as an apply step.
func (c *createStep) UnmarshalYAML(node *yaml.Node) error { return (*Manifests)(c).UnmarshalYAML(node) }

// manifestsFileOf returns the path of an apply or create step that is written as {file: PATH}, or else "".
func manifestsFileOf(step *yaml.Node) string {
	var forms struct{ Apply, Create struct{ File string } }
	_ = step.Decode(&forms) // it fails for manifests that are given as text, and leaves the path empty
	return forms.Apply.File + forms.Create.File
}

// withManifestsRead returns the step with the text of its file, if it has one. A recording of the step then does
// not need the file.
func (s Step) withManifestsRead(env stepEnv) (Step, error) {
	if s.manifestsFile == "" {
		return s, nil
	}
	text, err := readManifests(env.path(s.manifestsFile))
	if err != nil {
		return s, fmt.Errorf("file: %w", err)
	}
	if s.Apply != nil {
		s.Apply = new(Manifests(text))
	} else {
		s.Create = new(createStep(text))
	}
	return s, nil
}

// readManifests reads a file or, like kubectl -f, the YAML and JSON files that are directly in a folder.
func readManifests(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return readText(path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	var all strings.Builder
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			text, err := readText(filepath.Join(path, entry.Name()))
			if err != nil {
				return "", err
			}
			all.WriteString("---\n" + text + "\n")
		}
	}
	if all.Len() == 0 {
		return "", fmt.Errorf("%s holds no .yaml, .yml or .json files", path)
	}
	return all.String(), nil
}

// readText reads a file as UTF-8, or as UTF-16 if it starts with that byte order mark.
func readText(file string) (string, error) {
	data, err := ReadFile(file)
	if err != nil {
		return "", err
	}
	if len(data) > maxSize {
		return "", fmt.Errorf("%s is larger than %d MiB", file, maxSize>>20)
	}
	return decodeText(data), nil
}

func decodeText(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the decoders replace invalid bytes
	return string(text)
}
