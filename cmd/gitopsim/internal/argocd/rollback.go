package argocd

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/sim"
)

func rollbackCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "rollback APPNAME [ID]", Short: "Roll an application back to an entry of its history, by default the previous one", Args: cobra.RangeArgs(1, 2),
		Example: "  argocd app rollback guestbook 0",
	})
	w, prune := addWaitFlags(cmd.Command), cmd.Flags().Bool("prune", false, "delete resources that are not in that revision")
	cmd.run = func(s *session, args []string) error {
		inspection, err := s.inspect(args[0])
		if err != nil {
			return err
		}
		request := sim.RollbackRequest{Prune: *prune}
		switch history := inspection.Application.Status.History; {
		case len(args) > 1:
			if request.ID, err = strconv.ParseInt(args[1], 10, 64); err != nil {
				return errorf("%q is not a history ID; run 'app history' to list the IDs", args[1])
			}
		case len(history) < 2:
			return errorf("application '%s' should have at least two successful deployments", inspection.Application.Name)
		default:
			request.ID = history[len(history)-2].ID
		}
		if err := s.postAction(args[0], "rollback", request); err != nil {
			return err
		}
		_, err = s.awaitOperation(args[0], w)
		return err
	}
	return cmd
}
