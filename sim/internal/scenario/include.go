package scenario

import (
	"errors"
	"fmt"
	"slices"
)

// includeStep plays the steps of another scenario file. The path is relative to the including file.
type includeStep string

func (i *includeStep) validate() error { return require("a file", *i != "") }

func (i *includeStep) play(env stepEnv) error {
	file := env.path(string(*i))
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
	if err := other.checkClusterFits(env.world); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if err := env.world.EnableAddOns(other.With...); err != nil {
		return err
	}
	env.file, env.included = file, append(slices.Clip(env.included), file)
	for _, step := range other.Steps {
		if err := step.play(env); err != nil {
			return flatten(locate(file, step.Line, err))
		}
	}
	return nil
}

// flatten turns an error in an included file into plain text. [locate] then puts the line of the include step
// before it.
func flatten(err error) error {
	if isMistake(err) {
		return mistake{errors.New(err.Error())}
	}
	return errors.New(err.Error())
}
