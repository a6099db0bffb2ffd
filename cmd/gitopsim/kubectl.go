package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	kubecli "k8s.io/component-base/cli"
	kubectl "k8s.io/kubectl/pkg/cmd"
	kubectlutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/remote"
)

// kubectlCommand exists only to list kubectl in the help. main calls runKubectl before cobra parses any
// flags.
func kubectlCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "kubectl [--dir FOLDER] ARGUMENTS...",
		Short:              "Run the built-in copy of kubectl against the running cluster",
		Example:            "  gitopsim kubectl get pods --all-namespaces",
		DisableFlagParsing: true,
		Run:                func(_ *cobra.Command, args []string) { runKubectl(args) },
	}
}

// runKubectl runs kubectl with the kubeconfig in the state folder, so that it does not use one of the user's
// real clusters.
func runKubectl(args []string) {
	dir, args := extractDirFlag(args)
	kubeconfig := filepath.Join(dir, kubeconfigFile)
	local := len(args) == 0 || slices.Contains(args, "--help") || slices.Contains(args, "-h") || slices.Contains(args, "--client")
	if _, err := os.Stat(kubeconfig); err != nil && !local {
		fmt.Fprintln(os.Stderr, "gitopsim:", remote.Endpoint{Dir: dir}.NotRunning())
		os.Exit(int(cli.ExitCannotRun))
	}
	kubectlutil.CheckErr(os.Setenv("KUBECONFIG", kubeconfig))
	kubectlutil.CheckErr(os.Setenv("KUBECACHEDIR", filepath.Join(dir, "kubectl-cache")))
	os.Args = append([]string{"kubectl"}, args...)
	kubectlMain()
}

// extractDirFlag returns the value of --dir and the other arguments. It ignores a --dir that comes after
// "--".
func extractDirFlag(args []string) (dir string, rest []string) {
	for i, arg := range args {
		switch value, joined := strings.CutPrefix(arg, "--dir="); {
		case arg == "--":
			return cli.DefaultDir(), args
		case joined:
			return value, slices.Concat(args[:i], args[i+1:])
		case arg == "--dir" && i+1 < len(args):
			return args[i+1], slices.Concat(args[:i], args[i+2:])
		}
	}
	return cli.DefaultDir(), args
}

// kubectlMain runs the real kubectl, without plugin support.
func kubectlMain() {
	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	config := genericclioptions.NewConfigFlags(true).WithDeprecatedPasswordFlag().WithDiscoveryBurst(300).WithDiscoveryQPS(50).WithWarningPrinter(streams)
	cmd := kubectl.NewKubectlCommand(kubectl.KubectlOptions{Arguments: os.Args, IOStreams: streams, ConfigFlags: config})
	if own, _, err := cmd.Find([]string{"version"}); err == nil {
		cmd.RemoveCommand(own)
	}
	cmd.AddCommand(kubectlVersionCommand(config))
	kubectlutil.CheckErr(kubecli.RunNoErrOutput(cmd))
}
