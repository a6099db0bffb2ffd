// Package scenario parses, plays and records scenarios. A scenario is a YAML file with steps that act on a
// world, and steps that check the world's state.
package scenario

import (
	"errors"
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gitopsim/gitopsim/reconciler"
)

// Scenario is a parsed scenario file.
type Scenario struct {
	APIVersion  string             `yaml:"apiVersion"`
	Kind        string             `yaml:"kind"`
	Description string             `yaml:"description,omitempty"`
	Profile     reconciler.Profile `yaml:"profile,omitempty"`
	Seed        uint64             `yaml:"seed,omitempty"`
	Start       time.Time          `yaml:"start,omitempty"`
	With        []string           `yaml:"with,omitempty,flow"`
	Facts       string             `yaml:"facts,omitempty"`
	KubeVersion string             `yaml:"kubeVersion,omitempty"`
	Steps       []Step             `yaml:"steps"`

	File string `yaml:"-"`
	// OmitHistory leaves an object's recent changes out of failure messages.
	OmitHistory bool `yaml:"-"`
	// AllowUnreadRepos lets the steps commit to repositories that no app reads, because the apps may be created
	// after the scenario has ended.
	AllowUnreadRepos bool `yaml:"-"`
}

// Step is one step of a scenario. Exactly one of its actions, from Commit to Always, is set.
type Step struct {
	Commit     *Commit         `yaml:"commit,omitempty"`
	Apply      *Manifests      `yaml:"apply,omitempty"`
	Create     *createStep     `yaml:"create,omitempty"`
	Patch      *patchStep      `yaml:"patch,omitempty"`
	Scale      *scaleStep      `yaml:"scale,omitempty"`
	Delete     *deleteStep     `yaml:"delete,omitempty"`
	Refresh    *refreshStep    `yaml:"refresh,omitempty"`
	Sync       *syncStep       `yaml:"sync,omitempty"`
	Terminate  *terminateStep  `yaml:"terminate,omitempty"`
	Rollback   *rollbackStep   `yaml:"rollback,omitempty"`
	Reconcile  *reconcileStep  `yaml:"reconcile,omitempty"`
	Fault      *faultStep      `yaml:"fault,omitempty"`
	Include    *includeStep    `yaml:"include,omitempty"`
	Advance    *advanceStep    `yaml:"advance,omitempty"`
	Settle     *settleStep     `yaml:"settle,omitempty"`
	Expect     *expectStep     `yaml:"expect,omitempty"`
	Absent     *absentStep     `yaml:"absent,omitempty"`
	Eventually *eventuallyStep `yaml:"eventually,omitempty"`
	Never      *neverStep      `yaml:"never,omitempty"`
	Always     *alwaysStep     `yaml:"always,omitempty"`

	// Cluster runs the step in another cluster that is registered with Argo CD, instead of the home cluster.
	Cluster string `yaml:"cluster,omitempty"`
	// Fails is the error that the step must fail with. "..." in it matches any text.
	Fails *string `yaml:"fails,omitempty"`

	Line int `yaml:"-"`
	// manifestsFile is set if Apply or Create is written as {file: PATH}. The file is read when the step is played.
	manifestsFile string
}

// action is what a step does. Each type of step implements it.
type action interface {
	// validate checks the step as it is written, without a world.
	validate() error
	play(stepEnv) error
}

// Error is a mistake in a scenario file or a step that failed, with its location.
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

// errorAt returns an error at a line. A caller adds the file with [locate].
func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

// ErrMistake is matched by the error of an assertion that is written wrongly, such as one with a misspelt field.
// No state of the cluster could make such an assertion meaningful.
var ErrMistake = errors.New("the assertion is written wrongly")

type mistake struct{ error }

func (mistake) Is(target error) bool { return target == ErrMistake }

func mistakeAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Err: mistake{fmt.Errorf(format, args...)}}
}

func isMistake(err error) bool { return errors.Is(err, ErrMistake) }

// Duration is a time.Duration that is written in Go's syntax, such as 90s or 1h30m.
type Duration struct{ time.Duration }

// UnmarshalYAML rejects a number without a unit, and a negative duration.
func (d *Duration) UnmarshalYAML(node *yaml.Node) (err error) {
	if d.Duration, err = time.ParseDuration(node.Value); err != nil || d.Duration < 0 {
		return errorAt(node.Line, "%q is not a duration; write it like 30s, 5m or 1h30m", node.Value)
	}
	return nil
}

// MarshalYAML writes what UnmarshalYAML reads.
func (d Duration) MarshalYAML() (any, error) { return d.String(), nil }
