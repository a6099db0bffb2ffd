// Package cli has what all of the program's commands share: the root command, checks of arguments, and exit statuses.
package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// Root returns the command gitopsim, without subcommands.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "gitopsim",
		Short: "Simulate a Kubernetes cluster with Argo CD or Flux, in one program and on a virtual clock",
		Example: `  gitopsim up --lab self-heal
  gitopsim run incident.yaml`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	return root
}

// InvokedAsArgoCD reports whether the program was started through a link or a copy named argocd.
func InvokedAsArgoCD(program string) bool {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") == "argocd"
}

// RejectUnknownSubcommands makes every command group fail on an unknown subcommand, and list the valid ones.
func RejectUnknownSubcommands(cmd *cobra.Command) *cobra.Command {
	if cmd.Runnable() {
		return cmd
	}
	var names []string
	for _, child := range cmd.Commands() {
		names = append(names, RejectUnknownSubcommands(child).Name())
	}
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return fmt.Errorf("unknown command %q for %q; use one of %s", args[0], cmd.CommandPath(), strings.Join(names, ", "))
	}
	return cmd
}

// Arguments accepts from least to most positional arguments. Its error shows the command's usage.
func Arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// WithSubcommands adds the commands to cmd, and returns cmd.
func WithSubcommands(cmd *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(commands...)
	return cmd
}

// DefaultDir returns the state folder to use if --dir is not given.
func DefaultDir() string { return cmp.Or(os.Getenv("GITOPSIM_DIR"), ".gitopsim") }

// DirFlag adds --dir to a command and its subcommands.
func DirFlag(cmd *cobra.Command) *string {
	return cmd.PersistentFlags().String("dir", DefaultDir(), "the cluster's state `folder`; GITOPSIM_DIR sets the default")
}
