package remote

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
)

func recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Print a scenario that repeats everything done to the running cluster",
		Long: `Print a scenario that repeats everything done to the cluster since it was
created, at the same virtual times, and then expects the cluster's current state.
The scenario contains everything that was applied or pushed, with placeholders
in place of the values of Secrets.`,
		Example: "  gitopsim record > incident.yaml\n  gitopsim run incident.yaml",
		Args:    cli.Arguments(0, 0),
	}
	dir := cli.DirFlag(cmd)
	showSecrets := cmd.Flags().Bool("show-secrets", false, "write the real values of Secrets instead of placeholders")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var recording string
		path := fmt.Sprintf("/api/history/recording?showSecrets=%t", *showSecrets)
		if err := Call(cmd.Context(), *dir, http.MethodGet, path, nil, &recording); err != nil {
			return err
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), recording)
		return err
	}
	return cmd
}
