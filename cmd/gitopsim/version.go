package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/sim"
)

// release is the version that make dist sets. A build by go install has its version in the build info
// instead.
var release string

func programVersion() string {
	var installed string
	if info, ok := debug.ReadBuildInfo(); ok {
		installed = info.Main.Version
	}
	return cmp.Or(release, installed, "(devel)")
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version of gitopsim, and the Kubernetes, Argo CD and Flux versions that it simulates",
		Example: "  gitopsim version",
		Args:    cli.Arguments(0, 0),
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "gitopsim %s (%s, %s/%s)\nKubernetes %s\nArgo CD %s\nFlux %s\n",
				programVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH, sim.KubernetesVersion, sim.ArgoCDVersion, sim.FluxVersion)
		},
	}
}
