package source

import (
	"sync"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
)

// downloadMemory decides how long a service trusts a chart that it has checked with its server, and how long it leaves
// a submodule's server alone after a failure.
type downloadMemory struct {
	*remote.Memory
	// shared is set if the memory belongs to a [SharedCache]. It is then never cleared.
	shared bool
	// lastRendered has a hash of each app's last sources and revisions, by the app's name.
	lastRendered sync.Map
}

func newDownloadMemory(shared *SharedCache) *downloadMemory {
	if shared != nil {
		return &downloadMemory{Memory: &shared.Downloads.Memory, shared: true}
	}
	return &downloadMemory{Memory: &remote.Memory{}}
}

// beforeRender clears the memory if an app's sources are rendered again at the same revisions. That happens at a hard
// refresh, when the cached manifests expire, and after a failure, which is when a new answer from a server matters.
func (m *downloadMemory) beforeRender(request *Request) {
	if m.shared {
		return
	}
	rendered, _ := hashOf(request.Sources, request.Revisions) // the render reports sources that cannot be hashed
	if last, ok := m.lastRendered.Swap(request.instanceName(), rendered); ok && last == rendered {
		m.Clear()
	}
}
