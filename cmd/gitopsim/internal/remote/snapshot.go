package remote

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
)

type snapshotRequest struct {
	Name  string `json:"name"`
	Force bool   `json:"force,omitempty"`
}

func snapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "snapshot",
		Short:   "Save and restore the whole state of a running cluster",
		Example: "  gitopsim snapshot save before\n  gitopsim snapshot restore before",
	}
	dir := cli.DirFlag(cmd)
	return cli.WithSubcommands(cmd, saveSnapshotCommand(dir), restoreSnapshotCommand(dir), &cobra.Command{
		Use: "list", Short: "List the snapshots", Example: "  gitopsim snapshot list", Args: cli.Arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var names []string
			err := Call(cmd.Context(), *dir, http.MethodGet, "/api/history/snapshots", nil, &names)
			for _, name := range names {
				fmt.Fprintln(cmd.OutOrStdout(), name)
			}
			return err
		},
	})
}

func saveSnapshotCommand(dir *string) *cobra.Command {
	cmd := &cobra.Command{
		Use: "save NAME", Short: "Save the current state as a snapshot", Example: "  gitopsim snapshot save before", Args: cli.Arguments(1, 1),
	}
	force := cmd.Flags().Bool("force", false, "replace the snapshot that has this name")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := Call(cmd.Context(), *dir, http.MethodPost, "/api/history/snapshots/save", snapshotRequest{args[0], *force}, new([]string))
		if apiErr, ok := errors.AsType[APIError](err); ok && apiErr.Status == http.StatusConflict {
			return fmt.Errorf("%w; use another name, or replace it with --force", err)
		} else if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "snapshot %q saved\n", args[0])
		return nil
	}
	return cmd
}

func restoreSnapshotCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use: "restore NAME", Short: "Restore the objects, timers, hosted repositories and clock from a snapshot",
		Example: "  gitopsim snapshot restore before", Args: cli.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := Call(cmd.Context(), *dir, http.MethodPost, "/api/history/snapshots/restore", snapshotRequest{Name: args[0]}, new([]string)); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "snapshot %q restored\n", args[0])
			printBackup(cmd, "before-restore")
			return nil
		},
	}
}

// printBackup names the snapshot that keeps the state that a command has replaced. It writes to standard error, so
// that a script can still parse the command's output.
func printBackup(cmd *cobra.Command, name string) {
	fmt.Fprintf(cmd.ErrOrStderr(), "The state that this replaced is kept as a snapshot. To go back to it: gitopsim snapshot restore %s\n", name)
}
