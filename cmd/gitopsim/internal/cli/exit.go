package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// ExitStatus is the error of a command that has already printed its output. The program exits with this status, and
// prints nothing more.
type ExitStatus int

// The exit statuses.
const (
	ExitFailed     ExitStatus = 1 // a scenario, a check, a lab or a clock command failed
	ExitCannotRun  ExitStatus = 2
	ExitIncomplete ExitStatus = 3 // a check found no problem, but could not judge everything
)

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Failure is an error that is printed like any other, but exits with [ExitFailed] in place of [ExitCannotRun].
type Failure struct{ Cause error }

func (f Failure) Error() string { return f.Cause.Error() }

// Execute runs the command that the program's arguments name, prints its error, and returns the exit status.
func Execute(root *cobra.Command) int {
	err := interruptible(root.ExecuteContext)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[ExitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintf(root.ErrOrStderr(), "%s: %v\n", root.Name(), err)
	if errors.As(err, &Failure{}) {
		return int(ExitFailed)
	}
	return int(ExitCannotRun)
}
