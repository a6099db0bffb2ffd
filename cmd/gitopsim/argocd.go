package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/argocd"
)

// calledArgoCD reports whether the program was started through a link or a copy named argocd.
func calledArgoCD(program string) bool {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") == "argocd"
}

// argoCDCommand is the whole program under that name.
func argoCDCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "argocd",
		Short:         "Argo CD's command line, for the cluster that 'gitopsim up' runs",
		Example:       "  argocd app list",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(versionCommand())
	root.AddCommand(argoCDCommands(root.Name())...)
	return refuseUnknown(root)
}

func argoCDCommands(program string) []*cobra.Command {
	return argocd.Commands(program, func(cmd *cobra.Command) argocd.Cluster { return runningCluster{dirFlag(cmd)} })
}

// runningCluster is the cluster that runs in a folder.
type runningCluster struct{ dir *string }

func (c runningCluster) Call(ctx context.Context, method, path string, request, answer any) error {
	return call(ctx, *c.dir, method, path, request, answer)
}

func (c runningCluster) URL() string {
	e, _ := readEndpoint(*c.dir) // it is asked for only after a call has been answered
	return e.webURL()
}
