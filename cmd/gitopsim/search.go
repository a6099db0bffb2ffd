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
	flags.IntVar(&search.Seeds, "seeds", 0, "try `N` orderings, counting up from --seed")
	flags.BoolVar(&search.Faults, "faults", false, "add each seed's faults, and demand convergence after them")
	flags.Func("shard", "try only share `I/N` of the seeds", func(text string) error {
		shard, shards, _ := strings.Cut(text, "/")
		search.Shard, _ = strconv.Atoi(shard)
		search.Shards, _ = strconv.Atoi(shards)
		if search.Shard < 1 || search.Shard > search.Shards {
			return errors.New("want I/N, such as 1/4")
		}
		return nil
	})
}

// describeFinds says how many seeds of a search failed, and how to reproduce the first failure.
func describeFinds(finds *sim.Finds) string {
	text := fmt.Sprintf("%d of %d seeds fail; see it again with --seed %d", len(finds.Failing), finds.Tried, finds.Failing[0])
	if len(finds.Faults) == 0 {
		return text
	}
	return text + " --faults\nthe fewest of its faults that do it:\n" + strings.Join(finds.Faults, "\n")
}
