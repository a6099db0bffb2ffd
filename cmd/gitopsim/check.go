package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/sim"
)

func checkCommand() *cobra.Command {
	options, verbose := sim.CheckOptions{Profile: sim.Stock}, false
	var outputs checkOutputs
	var sources sim.Options
	var search sim.Search
	var timeline string
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Rehearse a repository, or a change to it, before it is merged",
		Long: `Sync the repository's Applications in a simulated cluster, and say of each whether
it converges. With --base, converge that revision first and then commit the working
tree.

The exit status is 0 for a pass, 1 for a new problem, 2 if the check could not run,
and 3 if no problem was found but some of the change could not be judged.`,
		Example: `  gitopsim check
  gitopsim check --base origin/main -o github -o sarif=check.sarif
  gitopsim check --root bootstrap/prod.yaml --app 'shop-*'`,
		Args: cli.Arguments(0, 1),
	}
	f := cmd.Flags()
	f.StringVar(&options.Base, "base", "", "the `revision` that is deployed now; only problems that it lacks fail the run")
	f.StringArrayVar(&options.Roots, "root", nil, "a `file` or folder that a person would apply by hand (repeatable; default: found)")
	f.StringVar(&options.App, "app", "", "report only on the apps whose names match a `glob`")
	f.VarP(&outputs, "output", "o", "print the report, or write it to a file, as "+strings.Join(checkFormats, "|")+" (repeatable)")
	f.BoolVarP(&verbose, "verbose", "v", false, "in text, show every app, plan, diff and chain of events in full")
	f.BoolVar(&options.FailOnUnknown, "fail-on-unknown", false, "exit with status 1, and not 3, if some of the change cannot be judged")
	f.BoolVar(&options.AllowIncomplete, "allow-incomplete", false, "exit with status 0, and not 3, if some of the change cannot be judged")
	f.BoolVar(&options.EmptyCluster, "empty-cluster", false, "assume no CRD, Secret or anything else that is not in git or in .gitopsim.yaml")
	f.StringVar(&options.Facts, "facts", "", "a `file` from 'gitopsim facts' that says what the cluster has, in place of guesses")
	f.StringVar(&options.KubeVersion, "kube-version", "", "the Kubernetes `version` whose API versions are served and that charts see, from 1.29 on")
	f.BoolVar(&options.Offline, "offline", false, "fetch nothing, and use only the cache")
	f.StringArrayVar(&options.AllowHosts, "allow-host", nil, "let the change fetch from hosts that match a `glob`, although its base does not (repeatable)")
	f.Uint64Var(&options.Seed, "seed", 1, "seed of all randomness")
	f.Var(oneOf(&options.Profile, sim.Stock, sim.Strict), "profile", "Argo CD's defaults")
	f.DurationVar(&options.Horizon, "horizon", time.Hour, "virtual time after which what still waits is said to stall")
	f.StringVar(&timeline, "timeline", "", "write the timeline of the rehearsal to an HTML `file`")
	searchFlags(f, &search)
	sourceFlags(f, &sources)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.Horizon < time.Minute {
			return errors.New("--horizon must be at least 1m")
		}
		if len(args) > 0 {
			options.Dir = args[0]
		}
		options.Repos, options.Mirrors, options.CacheDir, options.HealthChecks = sources.Repos, sources.Mirrors, sources.CacheDir, sources.HealthChecks
		progress := startProgress(cmd)
		options.Progress = progress.set
		result, err := sim.Check(cmd.Context(), options, search)
		progress.stop()
		if err != nil {
			return errors.New(plainLines(err.Error()))
		}
		if timeline != "" {
			if err := saveTimeline(timeline, "gitopsim check", result.Timeline()); err != nil {
				return err
			}
		}
		if err := outputs.write(cmd.OutOrStdout(), result, verbose); err != nil || result.Passed {
			return err
		}
		if result.Search != nil && len(result.Search.Failing) > 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), describeFinds(result.Search))
		}
		if result.Outcome == sim.OutcomeIncomplete {
			return cli.ExitIncomplete
		}
		return cli.ExitFailed
	}
	return cmd
}
