// Package scenario reads and replays Scenario files: steps that act on a world,
// and expectations of what it then holds.
package scenario

import (
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsim/gitopsim/reconciler"
)

// Scenario is one file.
type Scenario struct {
	APIVersion  string             `yaml:"apiVersion"`
	Kind        string             `yaml:"kind"`
	Description string             `yaml:"description,omitempty"`
	Profile     reconciler.Profile `yaml:"profile,omitempty"`
	Seed        uint64             `yaml:"seed,omitempty"`
	Start       time.Time          `yaml:"start,omitempty"`
	Steps       []Step             `yaml:"steps"`

	File string `yaml:"-"`
	// Terse leaves an object's history out of a failure.
	Terse bool `yaml:"-"`
}

// Step does exactly one thing.
type Step struct {
	Commit     *Commit     `yaml:"commit,omitempty"`
	Apply      *Manifests  `yaml:"apply,omitempty"`
	Create     *Create     `yaml:"create,omitempty"`
	Patch      *Patch      `yaml:"patch,omitempty"`
	Scale      *Scale      `yaml:"scale,omitempty"`
	Delete     *Delete     `yaml:"delete,omitempty"`
	Refresh    *Refresh    `yaml:"refresh,omitempty"`
	Sync       *Sync       `yaml:"sync,omitempty"`
	Terminate  *Terminate  `yaml:"terminate,omitempty"`
	Rollback   *Rollback   `yaml:"rollback,omitempty"`
	Fault      *Fault      `yaml:"fault,omitempty"`
	Include    *Include    `yaml:"include,omitempty"`
	Advance    *Advance    `yaml:"advance,omitempty"`
	Settle     *Settle     `yaml:"settle,omitempty"`
	Expect     *Expect     `yaml:"expect,omitempty"`
	Absent     *Absent     `yaml:"absent,omitempty"`
	Eventually *Eventually `yaml:"eventually,omitempty"`
	Never      *Never      `yaml:"never,omitempty"`

	// Cluster names the spoke that the step addresses.
	Cluster string `yaml:"cluster,omitempty"`
	// Fails is the error with which the step must be refused.
	Fails *string `yaml:"fails,omitempty"`

	Line int `yaml:"-"`
}

// action is the value of a step.
type action interface {
	// check says what is wrong with the value as it is written.
	check() error
	play(target) error
}

// Error is a fault in a scenario file, or a step that did not do as it says.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// errorAt is for a fault whose line is known. The file is filled in further up.
func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

// Duration is written as Go writes it: 90s, 1h30m.
type Duration struct{ time.Duration }

// UnmarshalYAML refuses a bare number, whose unit would be a guess.
func (d *Duration) UnmarshalYAML(node *yaml.Node) (err error) {
	if d.Duration, err = time.ParseDuration(node.Value); err != nil || d.Duration < 0 {
		return errorAt(node.Line, "%q is not a duration; write it like 30s, 5m or 1h30m", node.Value)
	}
	return nil
}

// MarshalYAML writes what UnmarshalYAML reads.
func (d Duration) MarshalYAML() (any, error) { return d.String(), nil }
