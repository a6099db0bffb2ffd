package argocd

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/sim"
)

func setCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "set APPNAME", Short: "Change an application's spec", Args: cobra.ExactArgs(1),
		Example: "  argocd app set guestbook --sync-policy automated --self-heal --auto-prune\n  argocd app set guestbook -p replicas=3",
	})
	cmd.run = editSpec(specFlags(cmd.Flags()))
	return cmd
}

func unsetCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "unset APPNAME", Short: "Remove parameters from an application's source", Args: cobra.ExactArgs(1),
		Example: "  argocd app unset guestbook -p replicas\n  argocd app unset guestbook --kustomize-image guestbook",
	})
	cmd.run = editSpec(unsetFlags(cmd.Flags()))
	return cmd
}

func editSpec(e *editFlags) runFunc {
	choice, validate := addSourceChoice(e.flags), e.flags.Bool("validate", true, "reject a source that cannot be rendered")
	return func(s *session, args []string) error {
		if !slices.ContainsFunc(e.names, e.flags.Changed) {
			return failuref("set at least one flag that changes the spec; see --help")
		}
		inspection, err := s.inspect(args[0])
		if err != nil {
			return err
		}
		if err := e.apply(&inspection.Application.Spec, *choice); err != nil {
			return err
		}
		return s.postAction(args[0], "spec", sim.UpdateRequest{Spec: inspection.Application.Spec, Validate: validate})
	}
}
