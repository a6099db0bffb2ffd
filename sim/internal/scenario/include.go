package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// includeStep plays the steps of another scenario file. The path is relative to the including file.
type includeStep string

func (i *includeStep) validate() error { return require("a file", *i != "") }

func (i *includeStep) play(env stepEnv) error {
	file := filepath.Join(env.folder, filepath.FromSlash(string(*i)))
	if slices.Contains(env.included, file) {
		return fmt.Errorf("%s includes itself", file)
	}
	data, err := ReadFile(file)
	if err != nil {
		return err
	}
	other, err := Parse(file, data)
	if err != nil {
		return flatten(err)
	}
	env.folder, env.included = filepath.Dir(file), append(slices.Clip(env.included), file)
	for _, step := range other.Steps {
		if err := step.play(env); err != nil {
			return flatten(locate(file, step.Line, err))
		}
	}
	return nil
}

// flatten turns an error in an included file into plain text. Otherwise [locate] would report its line as a
// line of the including file.
func flatten(err error) error { return errors.New(err.Error()) }
