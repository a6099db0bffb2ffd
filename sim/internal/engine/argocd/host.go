package argocd

import (
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// reconcilerHost adapts an [engine.Host] to the host that package reconciler asks for.
type reconcilerHost struct {
	engine.Host
	deferredWrites DeferredWrites
}

func (h reconcilerHost) Wake(task string, after time.Duration) { h.Host.Schedule(task, after) }

func (h reconcilerHost) Poll(task string, after time.Duration) { h.Host.SchedulePoll(task, after) }

func (h reconcilerHost) Watched() bool { return !h.deferredWrites.Allowed() }
