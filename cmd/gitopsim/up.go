package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/remote"
	"github.com/gitopsim/gitopsim/sim"
	"github.com/gitopsim/gitopsim/web"
)

const kubeconfigFile = "kubeconfig"

type upFlags struct {
	sim.Options
	port, webPort int
	clock         string
	offline       bool
	lab           string
}

func upCommand() *cobra.Command {
	var flags upFlags
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a simulated cluster that you can use with kubectl",
		Long: `Start a new cluster, or resume the one saved in the state folder, and serve it on
127.0.0.1 until you press Ctrl-C. Its kubeconfig is written to the state folder.`,
		Example: `  gitopsim up --lab self-heal
  gitopsim up --with flux
  gitopsim up --clock paused --repo https://example.com/team/deploy.git=.`,
		Args: cli.Arguments(0, 0),
	}
	dir := cli.DirFlag(cmd)
	f := cmd.Flags()
	f.IntVar(&flags.port, "port", 0, "port of the Kubernetes API (default: the port used last time, or a free port)")
	f.IntVar(&flags.webPort, "web-port", 0, "port of the dashboard, the git server and gitopsim's own API (default: the port used last time, or a free port)")
	f.StringVar(&flags.clock, "clock", string(sim.Real), "`speed` of the clock: real, paused, auto, or a factor such as 10x")
	f.Uint64Var(&flags.Seed, "seed", 0, "random seed of a new cluster (default 1)")
	f.Var(oneOf(&flags.Profile, sim.Strict, sim.Stock), "profile", "which default Argo CD settings a new cluster gets (default strict)")
	f.StringSliceVar(&flags.With, "with", nil, "install `add-ons`, in a new or a saved cluster: "+strings.Join(sim.AddOnNames(), ", "))
	f.StringVar(&flags.Facts, "facts", "", "make a new cluster like the real one that a `file` from 'gitopsim facts' describes")
	f.StringVar(&flags.KubeVersion, "kube-version", "", "the Kubernetes `version` whose API versions a new cluster serves, from 1.29 on")
	f.BoolVar(&flags.offline, "offline", false, "do not download repositories or charts; use only the download cache")
	f.StringVar(&flags.lab, "lab", "", "set up a lab, given the `name` of a built-in lab or the path of a lab folder")
	f.BoolVar(&flags.NoReconciler, "no-reconciler", false, "do not reconcile Applications or Flux's objects, so that an external controller can")
	f.BoolVar(&flags.NoPushWebhook, "no-webhook", false, "send no webhook after a git push, so that Argo CD and Flux find the commit at their next poll")
	f.IntVar(&flags.MaxObjects, "max-objects", 0, "maximum number of objects in a cluster; 0 uses the built-in limit")
	sourceFlags(f, &flags.Options)
	_ = cmd.RegisterFlagCompletionFunc("lab", completeLabs) // it cannot fail, because the flag is defined above
	_ = cmd.RegisterFlagCompletionFunc("with", cobra.FixedCompletions(sim.AddOnNames(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		flags.Dir, flags.Online = *dir, !flags.offline
		flags.Warn = func(message string) { fmt.Fprintln(cmd.ErrOrStderr(), "warning:", message) }
		return up(cmd.Context(), cmd.OutOrStdout(), flags)
	}
	return cmd
}

func up(ctx context.Context, out io.Writer, flags upFlags) (err error) {
	speed := sim.Speed(flags.clock)
	if err := speed.Validate(); err != nil {
		return err
	}
	if flags.Dir, err = filepath.Abs(flags.Dir); err != nil {
		return err
	}
	// kubectl computes some ages from the wall clock, so a lab's setup should end at the current real time.
	flags.Start = time.Now()
	var lab *sim.Lab
	if flags.lab != "" {
		if lab, err = sim.LoadLab(flags.lab); err != nil {
			return err
		}
		flags.Start = flags.Start.Add(-lab.Duration())
	}
	cluster, err := sim.New(flags.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	// Scripts wait for the kubeconfig to appear, so remove the old one until the API is being served.
	// sim.New has checked that it is not a user's own.
	kubeconfig := filepath.Join(flags.Dir, kubeconfigFile)
	_ = os.Remove(kubeconfig)
	if lab != nil {
		if err := cluster.SetScene(ctx, lab); err != nil {
			return err
		}
	}
	server, e, err := serve(cluster, flags)
	if err != nil {
		return err
	}
	defer server.Close()
	if err := errors.Join(e.Write(), cluster.SetSpeed(speed)); err != nil {
		return err
	}
	if err := cluster.WriteKubeconfig(kubeconfig); err != nil {
		return err
	}
	printStartupMessage(out, e, cluster, lab)
	releaseMemoryWhenIdle(ctx) // blocks until the program is interrupted
	err = cluster.SetSpeed(sim.Paused)
	cli.BeginSaving(ctx)
	return err
}

// serve starts the Kubernetes API server and the web server.
func serve(cluster *sim.Cluster, flags upFlags) (*http.Server, remote.Endpoint, error) {
	e, _ := remote.ReadEndpoint(flags.Dir) // a new state folder has no endpoint yet
	apiListener, err := listen("--port", flags.port, &e.APIPort)
	if err != nil {
		return nil, e, err
	}
	if err := cluster.Serve(apiListener); err != nil {
		return nil, e, err
	}
	config, err := cluster.RESTConfig()
	if err != nil {
		return nil, e, err
	}
	e.Token = config.BearerToken
	webListener, err := listen("--web-port", flags.webPort, &e.WebPort)
	if err != nil {
		return nil, e, err
	}
	server := &http.Server{Handler: web.Handler(cluster, e.Token), ReadHeaderTimeout: 30 * time.Second}
	go func() { _ = server.Serve(webListener) }()
	return server, e, nil
}

// listen listens on the requested port. If that is 0, it first tries the port in *used, so that existing git
// clones and open terminals keep working after a restart. It stores the port that it got in *used.
func listen(flag string, requested int, used *int) (net.Listener, error) {
	var listener net.Listener
	var err error
	if requested == 0 {
		listener, err = net.Listen("tcp", remote.Loopback(*used))
	}
	if requested != 0 || err != nil {
		if listener, err = net.Listen("tcp", remote.Loopback(requested)); err != nil {
			return nil, fmt.Errorf("%w; choose another port with %s", err, flag)
		}
	}
	*used = listener.Addr().(*net.TCPAddr).Port
	return listener, nil
}

func printStartupMessage(out io.Writer, e remote.Endpoint, cluster *sim.Cluster, lab *sim.Lab) {
	fmt.Fprintf(out, "Kubernetes %s with Argo CD %s is up at https://%s (clock: %s).\n", cluster.Version(), sim.ArgoCDVersion, remote.Loopback(e.APIPort), cluster.Speed())
	if addOns := cluster.AddOns(); len(addOns) > 0 {
		fmt.Fprintf(out, "Its add-ons are: %s.\n", strings.Join(addOns, ", "))
	}
	fmt.Fprintf(out, "Its dashboard is at %s/login?token=%s\n", e.WebURL(), url.QueryEscape(e.Token))
	fmt.Fprintf(out, "In another terminal:\n\n  export KUBECONFIG=%s\n  export GITOPSIM_DIR=%s\n", shellQuote(filepath.Join(e.Dir, kubeconfigFile)), shellQuote(e.Dir))
	for _, repository := range cluster.ToolAPI().Repositories() {
		fmt.Fprintf(out, "  git clone %s\n", shellQuote(gitURL(e, repository)))
	}
	if lab != nil {
		fmt.Fprintf(out, "\n%s\n", describeLab(lab))
	} else {
		fmt.Fprintf(out, "\nThen try:\n\n  kubectl get nodes\n  git push %s main   # Applications can then use https://git.example.com/app.git\n", gitURL(e, "git.example.com/app"))
		fmt.Fprint(out, "  kubectl apply -f application.yaml\n  gitopsim app list\n\n")
	}
	fmt.Fprintln(out, "If kubectl is not installed, use 'gitopsim kubectl'. Ctrl-C stops the cluster and keeps its state.")
}

// gitURL returns the URL, including the credential, for cloning and pushing to a hosted repository.
func gitURL(e remote.Endpoint, repository string) string {
	address := url.URL{Scheme: "http", User: url.UserPassword("gitopsim", e.Token), Host: remote.Loopback(e.WebPort), Path: "/git/" + repository + ".git"}
	return address.String()
}

func shellQuote(text string) string {
	if !strings.ContainsAny(text, " \t'\"$`\\&|;<>()*?#~!") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
