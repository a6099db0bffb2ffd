package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/remote"
	"github.com/gitopsim/gitopsim/sim"
)

func labCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lab",
		Short:   "List the labs, show a lab's task, and verify your solution",
		Example: "  gitopsim lab list\n  gitopsim up --lab self-heal\n  gitopsim lab verify",
	}
	dir := cli.DirFlag(cmd)
	return cli.WithSubcommands(cmd, &cobra.Command{
		Use: "list", Short: "List the built-in labs", Example: "  gitopsim lab list", Args: cli.Arguments(0, 0), RunE: listLabs,
	}, showLabCommand(dir), verifyLabCommand(dir))
}

func listLabs(cmd *cobra.Command, _ []string) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tDESCRIPTION")
	for _, name := range sim.LabNames() {
		lab, err := sim.LoadLab(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", lab.Name, lab.Summary)
	}
	return table.Flush()
}

func showLabCommand(dir *string) *cobra.Command {
	cmd := &cobra.Command{
		Use: "show [NAME|FOLDER]", Short: "Print the task of a lab (default: the running lab)",
		Example: "  gitopsim lab show app-of-apps\n  gitopsim lab show --hint", Args: cli.Arguments(0, 1), ValidArgsFunction: completeLabs,
	}
	hint := cmd.Flags().Bool("hint", false, "print the hint instead of the task")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var lab *sim.Lab
		if len(args) > 0 {
			lab, err = sim.LoadLab(args[0])
		} else {
			err = remote.Call(cmd.Context(), *dir, http.MethodGet, "/api/lab", nil, &lab)
		}
		switch {
		case err != nil:
			return err
		case *hint:
			fmt.Fprintln(cmd.OutOrStdout(), cmp.Or(lab.Hint, "This lab has no hint."))
		default:
			fmt.Fprint(cmd.OutOrStdout(), describeLab(lab))
		}
		return nil
	}
	return cmd
}

func verifyLabCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use: "verify [NAME]", Short: "Check whether the running lab is solved; exit with status 1 if it is not",
		Example: "  gitopsim lab verify", Args: cli.Arguments(0, 1), ValidArgsFunction: completeLabs,
		RunE: func(cmd *cobra.Command, args []string) error {
			var lab sim.Lab
			if err := remote.Call(cmd.Context(), *dir, http.MethodGet, "/api/lab", nil, &lab); err != nil {
				return err
			}
			if len(args) > 0 && args[0] != lab.Name {
				return fmt.Errorf("the running lab is %s, not %s", lab.Name, args[0])
			}
			err := remote.Call(cmd.Context(), *dir, http.MethodPost, "/api/lab/verify", nil, &struct{}{})
			if apiErr, ok := errors.AsType[remote.APIError](err); ok && apiErr.Status == http.StatusConflict {
				fmt.Fprintf(cmd.OutOrStdout(), "%s is %v\n\nFor a hint: gitopsim lab show --hint\n", lab.Name, err)
				return cli.ExitFailed
			} else if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is solved.\n", lab.Name)
			return nil
		},
	}
}

func describeLab(lab *sim.Lab) string {
	return lab.Task + "\n\nRun 'gitopsim lab verify' to check your solution, or 'gitopsim lab show --hint' for a hint.\n"
}

func completeLabs(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return sim.LabNames(), cobra.ShellCompDirectiveDefault
}
