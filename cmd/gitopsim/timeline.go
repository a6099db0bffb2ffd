package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/remote"
	"github.com/gitopsim/gitopsim/sim"
)

func timelineCommand() *cobra.Command {
	var filter sim.Filter
	var since time.Duration
	format := "text"
	cmd := &cobra.Command{
		Use:     "timeline [KIND[/NAME]]",
		Short:   "List the cluster's changes, with the virtual time and who made each",
		Example: "  gitopsim timeline deployment/web\n  gitopsim timeline --actor argocd-controller --since 5m -o json",
		Args:    cli.Arguments(0, 1),
	}
	dir := cli.DirFlag(cmd)
	f := cmd.Flags()
	f.StringVarP(&filter.Namespace, "namespace", "n", "", "show only objects in this namespace")
	f.StringVar(&filter.Actor, "actor", "", "show only changes by this actor, such as kubectl or argocd-controller")
	f.DurationVar(&since, "since", 0, "show only changes newer than this duration of virtual time, such as 5m")
	f.IntVar(&filter.Last, "last", 100, "show only the last `N` changes; 0 shows all")
	f.VarP(oneOf(&format, "text", "json"), "output", "o", "output format")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			filter.Kind, filter.Name, _ = strings.Cut(args[0], "/")
		}
		if since > 0 {
			var clock remote.ClockState
			if err := remote.Call(cmd.Context(), *dir, http.MethodGet, "/api/clock", nil, &clock); err != nil {
				return err
			}
			filter.Since = clock.Now.Add(-since)
		}
		var changes []sim.Change
		if err := remote.Call(cmd.Context(), *dir, http.MethodPost, "/api/history/timeline", filter, &changes); err != nil {
			return err
		}
		if format == "json" {
			return writeJSON(cmd.OutOrStdout(), struct {
				Changes []sim.Change `json:"changes"`
			}{changes})
		}
		if len(changes) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "no changes found; check the kind and the name, or remove a filter")
		}
		for _, change := range changes {
			printChange(cmd.OutOrStdout(), "", change)
		}
		return nil
	}
	return cmd
}

func printChange(out io.Writer, margin string, change sim.Change) {
	const layout = "15:04:05.000"
	when := change.Time.Format(layout)
	if change.Time.IsZero() {
		when = strings.Repeat(" ", len(layout))
	}
	fmt.Fprintf(out, "%s%s  %s\n", margin, when, printable(change.Text))
}

// printable replaces control characters with spaces, so that text from an object stays on one line and cannot
// send escape sequences to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
