package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
)

func recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Print what has been done to a running cluster as a scenario",
		Long: `Print a scenario that does all that has been done to the cluster since it was
made, at the same virtual times, and expects the state that it is in now.
It holds whatever was applied or pushed, Secrets included.`,
		Example: "  gitopsim record > incident.yaml\n  gitopsim run incident.yaml",
		Args:    arguments(0, 0),
	}
	dir := dirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var recording string
		if err := call(cmd.Context(), *dir, http.MethodGet, "/api/history/recording", nil, &recording); err != nil {
			return err
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), recording)
		return err
	}
	return cmd
}
