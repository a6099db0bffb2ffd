package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
)

func snapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "snapshot",
		Short:   "Save and restore the whole state of a running cluster",
		Example: "  gitopsim snapshot save before\n  gitopsim snapshot restore before",
	}
	dir := dirFlag(cmd)
	post := func(verb, done string) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			request := map[string]string{"name": args[0]}
			if err := call(cmd.Context(), *dir, http.MethodPost, "/api/history/snapshots/"+verb, request, new([]string)); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "snapshot %q %s\n", args[0], done)
			return nil
		}
	}
	return withSubcommands(cmd, &cobra.Command{
		Use: "save NAME", Short: "Save the current state, replacing any snapshot with the same name", Example: "  gitopsim snapshot save before",
		Args: arguments(1, 1), RunE: post("save", "saved"),
	}, &cobra.Command{
		Use: "restore NAME", Short: "Restore the objects, timers, hosted repositories and clock from a snapshot", Example: "  gitopsim snapshot restore before",
		Args: arguments(1, 1), RunE: post("restore", "restored"),
	}, &cobra.Command{
		Use: "list", Short: "List the snapshots", Example: "  gitopsim snapshot list", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var names []string
			err := call(cmd.Context(), *dir, http.MethodGet, "/api/history/snapshots", nil, &names)
			for _, name := range names {
				fmt.Fprintln(cmd.OutOrStdout(), name)
			}
			return err
		},
	})
}
