package argocd

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// retryFlags hold the flags that define a retry strategy.
type retryFlags struct {
	limit, factor         int64
	duration, maxDuration time.Duration
	refresh               bool
}

func addRetryFlags(f *pflag.FlagSet, prefix string) *retryFlags {
	r := &retryFlags{}
	f.Int64Var(&r.limit, prefix+"limit", 0, "maximum number of retries of a failed sync; -1 means no limit")
	f.DurationVar(&r.duration, prefix+"backoff-duration", 5*time.Second, "base delay between retries")
	f.DurationVar(&r.maxDuration, prefix+"backoff-max-duration", 3*time.Minute, "maximum delay between retries")
	f.Int64Var(&r.factor, prefix+"backoff-factor", 2, "factor by which the delay grows with each retry")
	f.BoolVar(&r.refresh, prefix+"refresh", false, "retry with the newest revision")
	return r
}

// strategy returns the retry strategy, or nil if the limit is 0.
func (r *retryFlags) strategy() *api.RetryStrategy {
	if r.limit == 0 {
		return nil
	}
	return &api.RetryStrategy{
		Limit: r.limit, Refresh: r.refresh,
		Backoff: &api.Backoff{Duration: r.duration.String(), MaxDuration: r.maxDuration.String(), Factor: &r.factor},
	}
}
