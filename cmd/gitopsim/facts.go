package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/sim"
)

func factsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "facts",
		Short: "Write down what a real cluster has, for check and up to go by",
		Long: `Read a real cluster, with get and list only, and print its facts: its version and
APIs, CRDs, namespaces, nodes, classes, quotas, admission policies, Argo CD's settings,
and the names and keys of its Secrets and ConfigMaps.

No value of a Secret or a ConfigMap, and no credential, is printed. A kind that you may
not list is recorded as not known.`,
		Example: `  gitopsim facts --kubeconfig ~/.kube/prod > facts.yaml
  gitopsim check --base main --facts facts.yaml`,
		Args: cli.Arguments(0, 0),
	}
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	rules.MigrationRules = nil // they would write files
	cmd.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "the kubeconfig `file` (default: the one that kubectl uses)")
	cmd.Flags().StringVar(&overrides.CurrentContext, "context", "", "the `name` of the kubeconfig's context (default: the current one)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		kubeconfig, err := rules.Load()
		if err != nil {
			return fmt.Errorf("reading the kubeconfig: %w", err)
		}
		client := clientcmd.NewDefaultClientConfig(*kubeconfig, overrides)
		config, err := client.ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			return errors.New("no cluster is chosen; name a kubeconfig with --kubeconfig, and its context with --context")
		} else if err != nil {
			return err
		}
		namespace, _, err := client.Namespace()
		if err != nil {
			return err
		}
		found, err := sim.ReadFacts(cmd.Context(), config, namespace)
		if err != nil {
			return errors.New(plainLines(err.Error()))
		}
		for _, name := range found.NotKnown {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s could not be listed, and is recorded as not known\n", plain(name))
		}
		_, err = cmd.OutOrStdout().Write(found.Text)
		return err
	}
	return cmd
}
