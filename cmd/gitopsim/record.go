package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
)

func recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Print a scenario that repeats everything done to the running cluster",
		Long: `Print a scenario that repeats everything done to the cluster since it was
created, at the same virtual times, and then expects the cluster's current state.
The scenario contains everything that was applied or pushed, including Secrets.`,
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
