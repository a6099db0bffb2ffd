package main

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/remote"
	"github.com/gitopsim/gitopsim/sim"
)

func whyCommand() *cobra.Command {
	var question sim.Question
	format := "text"
	cmd := &cobra.Command{
		Use:     "why APP|KIND/NAME",
		Short:   "Explain an object's last change: its causes, its effects and what is still pending",
		Example: "  gitopsim why guestbook\n  gitopsim why deployment/web -n shop",
		Args:    cli.Arguments(1, 1),
	}
	dir := cli.DirFlag(cmd)
	cmd.Flags().StringVarP(&question.Namespace, "namespace", "n", "", "the object's namespace; needed only if the name exists in several namespaces")
	cmd.Flags().StringVar(&question.Cluster, "cluster", "", "the registered cluster that has the object (default: the cluster that Argo CD runs in)")
	cmd.Flags().VarP(oneOf(&format, "text", "json"), "output", "o", "output format")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		question.Object = args[0]
		var explanation sim.Explanation
		if err := remote.Call(cmd.Context(), *dir, http.MethodPost, "/api/history/why", question, &explanation); err != nil {
			return err
		}
		if format == "json" {
			return writeJSON(cmd.OutOrStdout(), explanation)
		}
		printExplanation(cmd.OutOrStdout(), explanation)
		return nil
	}
	return cmd
}

func printExplanation(out io.Writer, explanation sim.Explanation) {
	fmt.Fprintf(out, "Last change to %s:\n", explanation.Object)
	if explanation.Dropped {
		fmt.Fprintln(out, "  (the original cause is too old to be in the journal)")
	}
	for _, change := range explanation.Chain {
		printChange(out, "  ", change)
	}
	section := func(title string, lines []string) {
		fmt.Fprintln(out, title)
		for _, line := range lines {
			fmt.Fprintln(out, " ", printable(line))
		}
	}
	if len(explanation.Effects) > 0 {
		section("Effects:", explanation.Effects)
	}
	if len(explanation.Waiting) > 0 {
		section("Waiting for:", explanation.Waiting)
	} else {
		fmt.Fprintln(out, "Nothing is pending.")
	}
}
