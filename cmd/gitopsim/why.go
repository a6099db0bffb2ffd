package main

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/sim"
)

func whyCommand() *cobra.Command {
	var question sim.Question
	format := "text"
	cmd := &cobra.Command{
		Use:     "why APP|KIND/NAME",
		Short:   "Tell who last changed something, what that set off, and what is being waited for",
		Example: "  gitopsim why guestbook\n  gitopsim why deployment/web -n shop",
		Args:    arguments(1, 1),
	}
	dir := dirFlag(cmd)
	cmd.Flags().StringVarP(&question.Namespace, "namespace", "n", "", "the object's namespace, if there are several such")
	cmd.Flags().StringVar(&question.Cluster, "cluster", "", "the spoke that holds it")
	cmd.Flags().VarP(oneOf(&format, "text", "json"), "output", "o", "format of the answer")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		question.Object = args[0]
		var answer sim.Explanation
		if err := call(cmd.Context(), *dir, http.MethodPost, "/api/history/why", question, &answer); err != nil {
			return err
		}
		if format == "json" {
			return writeJSON(cmd.OutOrStdout(), answer)
		}
		printExplanation(cmd.OutOrStdout(), answer)
		return nil
	}
	return cmd
}

func printExplanation(out io.Writer, answer sim.Explanation) {
	fmt.Fprintf(out, "%s is as it is because:\n", answer.Object)
	if answer.Dropped {
		fmt.Fprintln(out, "  (the first cause has been dropped: it is older than the journal)")
	}
	for _, change := range answer.Chain {
		printChange(out, "  ", change)
	}
	section := func(title string, lines []string) {
		fmt.Fprintln(out, title)
		for _, line := range lines {
			fmt.Fprintln(out, " ", printable(line))
		}
	}
	if len(answer.Effects) > 0 {
		section("That set off:", answer.Effects)
	}
	if len(answer.Waiting) > 0 {
		section("Waiting now:", answer.Waiting)
	} else {
		fmt.Fprintln(out, "Nothing is being waited for.")
	}
}
