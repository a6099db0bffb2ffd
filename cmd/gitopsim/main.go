// Command gitopsim simulates a Kubernetes cluster with Argo CD or Flux, on a virtual clock.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/argocd"
	_ "github.com/gitopsim/gitopsim/cmd/gitopsim/internal/early" // see its comment
)

// The exit statuses.
const (
	exitFailed     = 1 // a scenario, a check, a lab or a clock command failed
	exitCannotRun  = 2
	exitIncomplete = 3 // a check found no problem, but could not judge everything
)

// exitError makes the program exit with a given status. If cause is nil, no error is printed.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func main() {
	if len(os.Args) > 1 && os.Args[1] == "kubectl" {
		runKubectl(os.Args[2:])
		return
	}
	if invokedAsArgoCD(os.Args[0]) {
		os.Exit(execute(argoCDCommand()))
	}
	os.Exit(execute(rootCommand()))
}

func execute(root *cobra.Command) int {
	// The libraries' logs are meant for the operators of servers, and would only confuse this program's users.
	klog.SetLogger(logr.Discard())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	root.SetErr(os.Stderr)
	if devNull, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = devNull // Kustomize prints a warning there whenever it builds with a deprecated field
	}

	err := interruptible(root.ExecuteContext)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[argocd.ExitStatus](err); ok {
		return int(status)
	}
	exit := exitError{exitCannotRun, err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintf(root.ErrOrStderr(), "%s: %v\n", root.Name(), exit.cause)
	}
	return exit.status
}

func rootCommand() *cobra.Command {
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
	root.AddCommand(
		upCommand(),
		labCommand(),
		clockCommand(),
		withMemoryLimit(runCommand()),
		withMemoryLimit(checkCommand()),
		factsCommand(),
		whyCommand(),
		timelineCommand(),
		snapshotCommand(),
		recordCommand(),
		kubectlCommand(),
		versionCommand(),
	)
	root.AddCommand(argoCDCommands(root.Name())...)
	addCompletion(root)
	return rejectUnknownSubcommands(root)
}

// rejectUnknownSubcommands makes every command group fail on an unknown subcommand, and list the valid ones.
func rejectUnknownSubcommands(cmd *cobra.Command) *cobra.Command {
	if cmd.Runnable() {
		return cmd
	}
	var names []string
	for _, child := range cmd.Commands() {
		names = append(names, rejectUnknownSubcommands(child).Name())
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

// arguments accepts from least to most positional arguments. Its error shows the command's usage.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// withSubcommands adds the commands to cmd, and returns cmd.
func withSubcommands(cmd *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(commands...)
	return cmd
}
