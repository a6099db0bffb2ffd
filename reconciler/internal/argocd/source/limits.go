package source

import (
	"bytes"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
)

// These limits bound the work that is done outside a worker process.
const (
	// maxValuesSize limits the files that are read for one chart's values, together.
	maxValuesSize = 100 << 20
	// maxParameterFileSize limits an override file, and a file of an ApplicationSet's git generator.
	maxParameterFileSize = 1 << 20
	// maxGeneratorSize limits the files of one git generator together, with their aliases expanded.
	maxGeneratorSize = 16 << 20
	// maxGlobAlternatives limits the combinations of a glob's braces, each of which is tried on every file.
	maxGlobAlternatives = 1000
)

// readParameterFile reads a small YAML file.
func readParameterFile(files *filetree.Tree, name string) ([]byte, error) {
	content, err := files.ReadUnchecked(name)
	if err != nil {
		return nil, err
	}
	if len(content) > maxParameterFileSize {
		return nil, &limit.SizeError{What: name, Size: maxParameterFileSize}
	}
	return filetree.CheckYAML(name, content)
}

// expandedSize returns the size of a YAML text after its aliases have been expanded.
func expandedSize(text []byte) int {
	if !bytes.Contains(text, []byte("&")) {
		return len(text)
	}
	expanded, _ := yaml.YAMLToJSON(text) // whoever parses the text reports the error
	return max(len(text), len(expanded))
}

// checkAlternatives returns an error if a glob stands for too many patterns. "{a,b}/{c,d,e}" stands for six.
func checkAlternatives(glob string) error {
	// A group counts the patterns of the alternatives before its last comma, and of the one after it.
	type group struct{ finished, current int }
	open := []group{{current: 1}}
	for i := 0; i < len(glob); i++ {
		switch last := &open[len(open)-1]; {
		case glob[i] == '\\':
			i++
		case glob[i] == '{':
			open = append(open, group{current: 1})
		case glob[i] == ',' && len(open) > 1:
			*last = group{last.finished + last.current, 1}
		case glob[i] == '}' && len(open) > 1:
			open = open[:len(open)-1]
			outer := &open[len(open)-1]
			if outer.current *= last.finished + last.current; outer.current > maxGlobAlternatives {
				return fmt.Errorf("its braces have more than the limit of %d combinations", maxGlobAlternatives)
			}
		}
	}
	return nil
}
