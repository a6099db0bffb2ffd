package source

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/reconciler/internal/render/kustomize"
)

// parseBuildOptions parses kustomize.buildOptions as kustomize build does. outputFile is the value of --output.
func parseBuildOptions(text string) (options kustomize.Options, outputFile string, err error) {
	flags := &options.Flags
	set := flagsWithoutEffect()
	set.BoolVar(&flags.EnableHelm, "enable-helm", false, "")
	set.BoolVar(&flags.EnablePlugins, "enable-alpha-plugins", false, "")
	set.BoolVar(&flags.AddManagedByLabel, "enable-managedby-label", false, "")
	set.StringVar(&options.KubeVersion, "helm-kube-version", "", "")
	set.StringArrayVar(&options.APIVersions, "helm-api-versions", nil, "")
	set.StringVarP(&outputFile, "output", "o", "", "")
	reorder := set.String("reorder", "legacy", "")
	restrictor := set.String("load-restrictor", "", "")
	switch err = set.Parse(strings.Fields(text)); {
	case err != nil:
	case set.NArg() > 0:
		err = errors.New("specify one path to kustomization.yaml")
	case *restrictor != "" && *restrictor != "LoadRestrictionsRootOnly" && *restrictor != "LoadRestrictionsNone":
		err = fmt.Errorf("illegal flag value --load-restrictor %s; legal values: [LoadRestrictionsRootOnly LoadRestrictionsNone]", *restrictor)
	case *reorder != "legacy" && *reorder != "none":
		err = fmt.Errorf("illegal flag value --reorder %s; legal values: [legacy none]", *reorder)
	}
	if set.Changed("reorder") {
		flags.Reorder = reorder
	}
	flags.NoLoadRestrictions = *restrictor == "LoadRestrictionsNone"
	flags.EnableHelm = flags.EnableHelm || flags.EnablePlugins // Kustomize enables Helm along with plugins
	return options, outputFile, err
}

// flagsWithoutEffect returns the flags of kustomize build that matter only to programs which gitopsim does not run.
func flagsWithoutEffect() *pflag.FlagSet {
	set := pflag.NewFlagSet("build", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, name := range []string{"as-current-user", "enable-exec", "helm-debug", "network", "stack-trace"} {
		set.Bool(name, false, "")
	}
	for _, name := range []string{"helm-command", "mount", "network-name"} {
		set.String(name, "", "")
	}
	set.StringP("env", "e", "", "")
	return set
}
