package argocd

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// reconcilerHost adapts an [engine.Host] to the host that package reconciler asks for.
type reconcilerHost struct {
	engine.Host
	deferredWrites DeferredWrites
}

func (h reconcilerHost) WritesObserved(app apiserver.Ref) bool { return !h.deferredWrites.Allowed(app) }
