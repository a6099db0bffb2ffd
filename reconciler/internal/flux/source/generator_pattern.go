package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// maxOutputs limits the ExternalArtifacts of one ArtifactGenerator.
const maxOutputs = 5000

// quotedCapture is "{name}" after [regexp.QuoteMeta].
var quotedCapture = regexp.MustCompile(`\\\{(\w+)\\\}`)

// expandPathPattern returns the artifacts that a generator makes: those of its spec, once for each folder that its
// path pattern matches.
func expandPathPattern(spec generatorSpec, inputs map[string]generatorInput) ([]outputArtifact, error) {
	if spec.PathPattern == "" {
		return spec.Artifacts, nil
	}
	input, pattern, err := findInput(spec.PathPattern, inputs)
	if err != nil {
		return nil, err
	}
	folders, err := regexp.Compile("^" + quotedCapture.ReplaceAllString(regexp.QuoteMeta(strings.Trim(pattern, "/")), "(?P<$1>[^/]+)") + "$")
	if err != nil {
		return nil, err
	}
	var outputs []outputArtifact
	err = filetree.Walk(input.files, ".", func(entry filetree.Entry) error {
		values := folders.FindStringSubmatch(entry.Path)
		if values == nil || entry.Kind != filetree.Dir {
			return nil
		}
		for _, template := range spec.Artifacts {
			output := template.with(folders.SubexpNames()[1:], values[1:])
			if slices.ContainsFunc(outputs, func(other outputArtifact) bool { return other.Name == output.Name }) {
				return fmt.Errorf("several folders give the artifact name '%s'", output.Name)
			}
			if outputs = append(outputs, output); len(outputs) > maxOutputs {
				return fmt.Errorf("there are more than %d artifacts", maxOutputs)
			}
		}
		return nil
	})
	return outputs, err
}

// with fills in the captures of a path pattern. Names and labels get them in lower case, and paths as they are.
func (o outputArtifact) with(captures, values []string) outputArtifact {
	o.Labels, o.Copy = map[string]string{}, slices.Clone(o.Copy)
	for i, capture := range captures {
		placeholder := "{" + capture + "}"
		o.Labels[capture] = strings.ToLower(values[i])
		o.Name = strings.ReplaceAll(o.Name, placeholder, o.Labels[capture])
		for j, operation := range o.Copy {
			o.Copy[j].From = strings.ReplaceAll(operation.From, placeholder, values[i])
			o.Copy[j].To = strings.ReplaceAll(operation.To, placeholder, values[i])
		}
	}
	return o
}
