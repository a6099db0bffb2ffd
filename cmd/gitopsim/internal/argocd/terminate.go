package argocd

import (
	"fmt"

	"github.com/spf13/cobra"
)

func terminateCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "terminate-op APPNAME", Short: "Stop an application's running operation", Args: cobra.ExactArgs(1),
		Example: "  argocd app terminate-op guestbook",
	})
	cmd.run = func(s *session, args []string) error {
		if err := s.postAction(args[0], "terminate", struct{}{}); err != nil {
			return err
		}
		fmt.Fprintf(s.out, "Application '%s' operation terminating\n", args[0])
		return nil
	}
	return cmd
}
