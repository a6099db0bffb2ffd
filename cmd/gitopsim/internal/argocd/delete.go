package argocd

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gitopsim/gitopsim/sim"
)

func deleteCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "delete [APPNAME... | -l selector]", Short: "Delete applications and, by default, their resources", Args: cobra.ArbitraryArgs,
		Example: "  argocd app delete guestbook --yes\n  argocd app delete guestbook --cascade=false",
	})
	f := cmd.Flags()
	request := sim.DeleteRequest{Cascade: f.Bool("cascade", true, "also delete the application's resources")}
	f.StringVarP(&request.Propagation, "propagation-policy", "p", "", "foreground (the default) or background")
	yes, wait := f.BoolP("yes", "y", false, "do not ask for confirmation"), f.Bool("wait", false, "wait until the application is deleted")
	selector := f.StringP("selector", "l", "", "delete the applications with these `labels`")
	cmd.run = func(s *session, args []string) error {
		apps, err := s.selectApps(args, *selector, nil)
		for i := 0; err == nil && i < len(apps); i++ {
			if *request.Cascade && !*yes && !s.confirm("Are you sure you want to delete '"+apps[i]+"' and all its resources?") {
				fmt.Fprintf(s.out, "The command to delete '%s' was cancelled.\n", apps[i])
			} else {
				err = s.delete(apps[i], request, *wait)
			}
		}
		return err
	}
	return cmd
}

func (s *session) delete(app string, request sim.DeleteRequest, wait bool) error {
	err := s.postAction(app, "delete", request)
	if err == nil && wait {
		err = s.awaitDeletion(app, 0)
	}
	if err == nil {
		fmt.Fprintf(s.out, "application '%s' deleted\n", app)
	}
	return err
}

// confirm asks a yes-or-no question if standard input is a terminal. Otherwise, as in a script, it returns
// true.
func (s *session) confirm(question string) bool {
	if in, ok := s.in.(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
		return true
	}
	fmt.Fprintf(s.out, "%s [y/n] ", question)
	response, _ := bufio.NewReader(s.in).ReadString('\n') // a read error counts as "no"
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(response)), "y")
}
