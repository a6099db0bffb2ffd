package remote

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
)

type clockRequest struct {
	Duration string `json:"duration,omitempty"`
	Speed    string `json:"speed,omitempty"`
}

// ClockState is the response to every request about the clock.
type ClockState struct {
	Now   time.Time `json:"now"`
	Speed string    `json:"speed"`
}

func clockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "clock",
		Short:   "Show or control the virtual clock of a running cluster",
		Example: "  gitopsim clock pause\n  gitopsim clock advance 30s",
	}
	clock := remoteClock{cli.DirFlag(cmd)}
	return cli.WithSubcommands(cmd, &cobra.Command{
		Use: "now", Short: "Print the virtual time", Example: "  gitopsim clock now", Args: cli.Arguments(0, 0),
		RunE: clock.now,
	}, &cobra.Command{
		Use: "advance DURATION", Short: "Advance the clock by a duration, as fast as possible", Example: "  gitopsim clock advance 30s", Args: cli.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return clock.postDuration(cmd, "advance", args[0]) },
	}, &cobra.Command{
		Use: "settle [TIMEOUT]", Short: "Advance the clock until the cluster stops changing, or fail after TIMEOUT of virtual time (default 1h)",
		Example: "  gitopsim clock settle\n  gitopsim clock settle 10m", Args: cli.Arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return clock.postDuration(cmd, "settle", append(args, "1h")[0])
		},
	}, &cobra.Command{
		Use: "step", Short: "Advance the clock to the next change, or by an hour if there is none", Example: "  gitopsim clock step", Args: cli.Arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return clock.post(cmd, "step", clockRequest{}) },
	}, &cobra.Command{
		Use: "rewind DURATION", Short: "Return the cluster to its state of DURATION ago, and keep the current state as the snapshot before-rewind", Example: "  gitopsim clock rewind 5m", Args: cli.Arguments(1, 1),
		RunE: clock.rewind,
	}, &cobra.Command{
		Use: "pause", Short: "Pause the clock", Example: "  gitopsim clock pause", Args: cli.Arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return clock.post(cmd, "speed", clockRequest{Speed: "paused"})
		},
	}, &cobra.Command{
		Use: "resume", Short: "Resume the clock at the speed it had before the pause", Example: "  gitopsim clock resume", Args: cli.Arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return clock.post(cmd, "resume", clockRequest{}) },
	}, &cobra.Command{
		Use: "speed real|paused|auto|10x", Short: "Set the speed of the clock", Example: "  gitopsim clock speed 10x", Args: cli.Arguments(1, 1),
		Long: `Set the speed of the clock:

  real     one virtual second for each real second
  paused   the clock moves only when a command advances it
  auto     like real, but the clock jumps ahead whenever work is pending
  10x      ten times real time; other factors work too`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return clock.post(cmd, "speed", clockRequest{Speed: args[0]})
		},
	})
}

// remoteClock controls the clock of the cluster that is running in a state folder.
type remoteClock struct{ dir *string }

func (c remoteClock) now(cmd *cobra.Command, _ []string) error {
	var state ClockState
	if err := Call(cmd.Context(), *c.dir, http.MethodGet, "/api/clock", nil, &state); err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), state.Now.Format(time.RFC3339))
	return nil
}

func (c remoteClock) rewind(cmd *cobra.Command, args []string) error {
	if err := c.postDuration(cmd, "rewind", args[0]); err != nil {
		return err
	}
	printBackup(cmd, "before-rewind")
	return nil
}

func (c remoteClock) postDuration(cmd *cobra.Command, verb, duration string) error {
	if _, err := time.ParseDuration(duration); err != nil {
		return fmt.Errorf("%q is not a duration; write it like 30s, 5m or 1h30m", duration)
	}
	return c.post(cmd, verb, clockRequest{Duration: duration})
}

func (c remoteClock) post(cmd *cobra.Command, verb string, request clockRequest) error {
	var state ClockState
	err := Call(cmd.Context(), *c.dir, http.MethodPost, "/api/clock/"+verb, request, &state)
	if apiErr := (APIError{}); errors.As(err, &apiErr) && apiErr.Status == http.StatusConflict {
		return cli.Failure{Cause: err}
	} else if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s (%s)\n", state.Now.Format(time.RFC3339), state.Speed)
	return nil
}
