package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	baseversion "k8s.io/component-base/version"
	kubectlversion "k8s.io/kubectl/pkg/cmd/version"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim"
)

// kubectlVersionCommand replaces kubectl's own version command. That command fails without the version that
// Kubernetes sets through linker flags, and go install passes no such flags.
func kubectlVersionCommand(config *genericclioptions.ConfigFlags) *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the client and server versions", Args: cobra.NoArgs}
	clientOnly := cmd.Flags().Bool("client", false, "print only the client version")
	var format string
	cmd.Flags().VarP(oneOf(&format, "json", "yaml"), "output", "o", "print all version details in this format")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client := baseversion.Get()
		release := version.MustParse(sim.KubernetesVersion)
		client.GitVersion, client.Major, client.Minor = sim.KubernetesVersion, version.Itoa(release.Major()), version.Itoa(release.Minor())
		versions := kubectlversion.Version{ClientVersion: &client}
		if !*clientOnly {
			server, err := config.ToDiscoveryClient()
			if err != nil {
				return err
			}
			if versions.ServerVersion, err = server.ServerVersion(); err != nil {
				return err
			}
		}
		return writeVersions(cmd.OutOrStdout(), format, versions)
	}
	return cmd
}

func writeVersions(out io.Writer, format string, versions kubectlversion.Version) error {
	switch format {
	case "json":
		return writeJSON(out, versions)
	case "yaml":
		text, err := yaml.Marshal(versions)
		fmt.Fprintf(out, "%s", text)
		return err
	}
	fmt.Fprintln(out, "Client Version:", versions.ClientVersion.GitVersion)
	if versions.ServerVersion != nil {
		fmt.Fprintln(out, "Server Version:", versions.ServerVersion.GitVersion)
	}
	return nil
}
