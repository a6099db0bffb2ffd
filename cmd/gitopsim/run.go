package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
	"github.com/gitopsim/gitopsim/sim"
	"github.com/gitopsim/gitopsim/web"
)

func runCommand() *cobra.Command {
	var options sim.Options
	var search sim.Search
	format, offline, update, timeline := "text", true, false, ""
	cmd := &cobra.Command{
		Use:   "run FILE|DIR...",
		Short: "Run scenario files, each in a new in-memory cluster",
		Long: `Run each scenario in a new in-memory cluster, and check its expectations.
In a folder, files that are not scenarios, such as manifests and charts, are skipped.
The exit status is 1 if a scenario fails, and 2 if a scenario file is invalid.`,
		Example: `  gitopsim run incident.yaml
  gitopsim run incident.yaml --seeds 200 --faults
  gitopsim run scenarios/ --seed 7 -o junit > report.xml`,
		Args: cli.Arguments(1, math.MaxInt),
	}
	f := cmd.Flags()
	f.Uint64Var(&options.Seed, "seed", 0, "random seed (default: the scenario's seed, or 1)")
	f.VarP(oneOf(&format, "text", "json", "junit"), "output", "o", "output format")
	f.BoolVar(&offline, "offline", true, "do not download repositories or charts; use --offline=false to allow downloads")
	f.BoolVar(&update, "update", false, "rewrite failing expect steps in the scenario files with the actual values, then run")
	searchFlags(f, &search)
	f.StringVar(&timeline, "timeline", "", "write the scenario's timeline to this HTML `file`")
	sourceFlags(f, &options)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		progress := startProgress(cmd)
		defer progress.stop()
		progress.set("reading the scenarios")
		scenarios, err := sim.LoadScenarios(args...)
		if err != nil {
			return err
		}
		if timeline != "" && len(scenarios) > 1 {
			return fmt.Errorf("--timeline needs exactly one scenario, but there are %d; give a single file", len(scenarios))
		}
		options.Online = !offline
		if update {
			updateAll(cmd, scenarios, options, progress)
		}
		results, err := runAll(cmd.Context(), scenarios, options, search, progress)
		progress.stop()
		if err != nil {
			return err
		}
		if timeline != "" {
			if err := saveTimeline(timeline, results[0].Name, results[0].Timeline(sim.Filter{})); err != nil {
				return err
			}
		}
		return writeRunReport(cmd.OutOrStdout(), format, results)
	}
	return cmd
}

func saveTimeline(file, title string, changes []sim.Change) error {
	var page bytes.Buffer
	if err := web.WriteTimeline(&page, title, changes); err != nil {
		return err
	}
	if err := os.WriteFile(file, page.Bytes(), 0o644); err != nil {
		return fmt.Errorf("%w; give --timeline a file that can be written", err)
	}
	return nil
}

// updateAll rewrites the failing expect steps of each scenario. If a scenario cannot be rewritten, it only
// prints a message, and that scenario fails in the run that follows.
func updateAll(cmd *cobra.Command, scenarios []*sim.Scenario, options sim.Options, progress *progressLine) {
	for _, scenario := range scenarios {
		progress.set("updating " + scenario.Name)
		if changed, err := scenario.Update(cmd.Context(), options); cmd.Context().Err() != nil {
			return
		} else if err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			fmt.Fprintln(cmd.ErrOrStderr(), "not updated:", first)
		} else if changed {
			fmt.Fprintln(cmd.ErrOrStderr(), "updated", scenario.File)
		}
	}
}

// runAll runs the scenarios in parallel on all cores, and returns the results in the order of the scenarios.
func runAll(ctx context.Context, scenarios []*sim.Scenario, options sim.Options, search sim.Search, progress *progressLine) ([]sim.Result, error) {
	results := make([]sim.Result, len(scenarios))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var done atomic.Int64
	options.Progress = func(text string) {
		if len(scenarios) > 1 {
			text = fmt.Sprintf("%d of %d scenarios done; %s", done.Load(), len(scenarios), text)
		}
		progress.set(text)
	}
	for i, scenario := range scenarios {
		workers.Go(func() (err error) {
			defer done.Add(1)
			if search == (sim.Search{}) {
				results[i], err = scenario.Run(ctx, options)
			} else {
				results[i], err = scenario.Search(ctx, options, search)
			}
			return err
		})
	}
	return results, workers.Wait()
}

type runReport struct {
	Scenarios []sim.Result `json:"scenarios"`
	Passed    int          `json:"passed"`
	Failed    int          `json:"failed"`
}

func writeRunReport(out io.Writer, format string, results []sim.Result) (err error) {
	r := runReport{Scenarios: results}
	for _, result := range results {
		if result.Passed {
			r.Passed++
		} else {
			r.Failed++
		}
	}
	switch format {
	case "json":
		err = writeJSON(out, r)
	case "junit":
		err = r.junit().write(out)
	default:
		r.text(out)
	}
	if err == nil && r.Failed > 0 {
		return cli.ExitFailed
	}
	return err
}

func (r runReport) text(out io.Writer) {
	for _, result := range r.Scenarios {
		simulated := time.Duration(result.VirtualSeconds) * time.Second
		switch {
		case !result.Passed:
			fmt.Fprintf(out, "FAIL  %s\n%s\n", result.Name, indent(describeFailure(result)))
		case result.Search != nil && result.Search.Tried > 1:
			fmt.Fprintf(out, "ok    %s (%d seeds)\n", result.Name, result.Search.Tried)
		default:
			fmt.Fprintf(out, "ok    %s (%s simulated)\n", result.Name, simulated)
		}
		for _, notice := range result.Notices {
			fmt.Fprintln(out, indent("note: "+notice))
		}
	}
	fmt.Fprintf(out, "%d passed, %d failed\n", r.Passed, r.Failed)
}

func (r runReport) junit() junitSuite {
	suite := junitSuite{Name: "gitopsim run"}
	for _, result := range r.Scenarios {
		test := junitCase{Name: result.Name, Class: result.File, Output: strings.Join(result.Notices, "\n")}
		if !result.Passed {
			test.Failure = newJUnitMessage(describeFailure(result))
		}
		suite.Cases = append(suite.Cases, test)
	}
	return suite
}

func describeFailure(result sim.Result) string {
	if result.Search == nil {
		return result.Failure
	}
	return result.Failure + "\n" + describeFinds(result.Search)
}

func indent(text string) string { return "      " + strings.ReplaceAll(text, "\n", "\n      ") }

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
