package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/sim"
)

// searchFlags adds the flags of the seed search.
func searchFlags(flags *pflag.FlagSet, search *sim.Search) {
	flags.IntVar(&search.Seeds, "seeds", 0, "run with `N` seeds, counting up from --seed; each seed orders events differently")
	flags.BoolVar(&search.Faults, "faults", false, "inject random faults for each seed, and require the apps to converge afterwards")
	flags.Func("shard", "run only shard `I/N` of the seeds, such as 2/4", func(text string) error {
		shard, shards, _ := strings.Cut(text, "/")
		search.Shard, _ = strconv.Atoi(shard)
		search.Shards, _ = strconv.Atoi(shards)
		if search.Shard < 1 || search.Shard > search.Shards {
			return errors.New("expected I/N, such as 1/4")
		}
		return nil
	})
}

// describeFinds says how many seeds of a search failed, and how to reproduce the first failure.
func describeFinds(finds *sim.Finds) string {
	text := fmt.Sprintf("%d of %d seeds failed; reproduce with --seed %d", len(finds.Failing), finds.Tried, finds.Failing[0])
	if len(finds.Faults) == 0 {
		return text
	}
	return text + " --faults\nthe smallest set of faults that causes the failure:\n" + strings.Join(finds.Faults, "\n")
}
