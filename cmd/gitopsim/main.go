// Command gitopsim simulates a Kubernetes cluster with Argo CD or Flux, on a virtual clock.
package main

import (
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	_ "github.com/gitopsim/gitopsim/cmd/gitopsim/internal/early" // see its comment
	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/remote"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "kubectl" {
		runKubectl(os.Args[2:])
		return
	}
	if cli.InvokedAsArgoCD(os.Args[0]) {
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
	return cli.Execute(root)
}

func rootCommand() *cobra.Command {
	root := cli.Root()
	root.AddCommand(
		upCommand(),
		labCommand(),
		withMemoryLimit(runCommand()),
		withMemoryLimit(checkCommand()),
		factsCommand(),
		whyCommand(),
		timelineCommand(),
		kubectlCommand(),
		versionCommand(),
	)
	root.AddCommand(remote.Commands()...)
	root.AddCommand(argoCDCommands(root.Name())...)
	addCompletion(root)
	return cli.RejectUnknownSubcommands(root)
}
