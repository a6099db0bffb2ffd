package argocd

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/sim"
)

// refreshFlags say whether to refresh an Application before reading it.
type refreshFlags struct{ normal, hard bool }

func addRefreshFlags(f *pflag.FlagSet) *refreshFlags {
	r := &refreshFlags{}
	f.BoolVar(&r.normal, "refresh", false, "check for new commits first")
	f.BoolVar(&r.hard, "hard-refresh", false, "check for new commits and render the manifests again first")
	return r
}

func (r *refreshFlags) inspect(s *session, app string, w *waitOptions) (*sim.Inspection, error) {
	if r.normal || r.hard {
		return s.refresh(app, r.hard, w.timeout())
	}
	return s.inspect(app)
}

func getCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "get APPNAME", Short: "Show an application's status and resources", Args: cobra.ExactArgs(1),
		Example: "  argocd app get guestbook\n  argocd app get guestbook --refresh -o tree",
	})
	w, refresh := addWaitFlags(cmd.Command), addRefreshFlags(cmd.Flags())
	cmd.Flags().BoolVar(&w.operation, "show-operation", false, "show the last operation")
	cmd.Flags().BoolVar(&w.params, "show-params", false, "show the Helm parameters")
	cmd.run = func(s *session, args []string) error {
		inspection, err := refresh.inspect(s, args[0], w)
		if err != nil {
			return err
		}
		return s.printApp(inspection, w.printOptions)
	}
	return cmd
}
