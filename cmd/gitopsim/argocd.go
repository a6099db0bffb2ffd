package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/argocd"
	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/remote"
)

// argoCDCommand returns the root command for when the program is invoked as argocd.
func argoCDCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "argocd",
		Short:         "The Argo CD CLI, for the cluster that 'gitopsim up' is running",
		Example:       "  argocd app list",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(versionCommand())
	root.AddCommand(argoCDCommands(root.Name())...)
	return cli.RejectUnknownSubcommands(root)
}

func argoCDCommands(program string) []*cobra.Command {
	return argocd.Commands(program, func(cmd *cobra.Command) argocd.Cluster { return runningCluster{cli.DirFlag(cmd)} })
}

// runningCluster connects the argocd commands to the cluster that is running in a state folder.
type runningCluster struct{ dir *string }

func (c runningCluster) Call(ctx context.Context, method, path string, request, result any) error {
	return remote.Call(ctx, *c.dir, method, path, request, result)
}

func (c runningCluster) URL() string {
	e, _ := remote.ReadEndpoint(*c.dir) // URL is called only after a Call has succeeded, so the file exists
	return e.WebURL()
}
