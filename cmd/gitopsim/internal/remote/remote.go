// Package remote talks to the cluster that is running in a state folder, and has the commands that do nothing else.
//
// Scripts run these commands in loops, and most of the program's start is the initialization of Kubernetes'
// packages. So this package imports none of those, which makes Go initialize it before most of them, and it runs its
// commands right then.
package remote

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Commands returns the subcommands of gitopsim that this package has.
func Commands() []*cobra.Command {
	return []*cobra.Command{clockCommand(), snapshotCommand(), recordCommand()}
}

// As a shortcut, init does what main would do for one of [Commands]. That is safe because a command depends on
// the root, which is the same here, and not on the root's other subcommands.
func init() {
	if len(os.Args) < 2 || cli.InvokedAsArgoCD(os.Args[0]) || !shortcuts.Enabled() {
		return
	}
	for _, command := range Commands() {
		if command.Name() == os.Args[1] {
			os.Exit(cli.Execute(cli.RejectUnknownSubcommands(cli.WithSubcommands(cli.Root(), command))))
		}
	}
}
