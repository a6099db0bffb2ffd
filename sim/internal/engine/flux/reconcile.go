package flux

import (
	"encoding/json"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
)

// CommandManager is the field manager of the flux command. A parent Kustomization leaves its fields alone,
// whereas it would remove kubectl's.
const CommandManager = "flux"

// ReconcileOptions are the flags of flux reconcile helmrelease.
type ReconcileOptions struct {
	// Force makes a release even if nothing has changed.
	Force bool
	// Reset sets the counts of failures to zero, so that a stalled release is tried again.
	Reset bool
}

// RequestReconcile does what flux reconcile does, but does not wait. The caller must hold the world lock.
func RequestReconcile(home *apiserver.Server, ref apiserver.Ref, now time.Time, options ReconcileOptions) error {
	if !addon.Flux.HasGroup(ref.Group) {
		return fmt.Errorf("%s is not one of Flux's kinds, so Flux cannot reconcile it", ref.Kind)
	}
	token := requestToken(home.Get(ref), now)
	annotations := map[string]string{meta.ReconcileRequestAnnotation: token}
	if options.Force {
		annotations[meta.ForceRequestAnnotation] = token
	}
	if options.Reset {
		annotations[helmv2.ResetRequestAnnotation] = token
	}
	data, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": annotations}})
	if err != nil {
		return err
	}
	_, err = home.Client(CommandManager).Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: data})
	return err
}

// requestToken returns the time as text. If the clock has not moved since the object's last request, it adds a
// nanosecond to that request, because only a new value counts.
func requestToken(object apiserver.Object, now time.Time) string {
	if object != nil {
		last, err := time.Parse(time.RFC3339Nano, object.GetAnnotations()[meta.ReconcileRequestAnnotation])
		if err == nil && !last.Before(now) {
			now = last.Add(time.Nanosecond)
		}
	}
	return now.UTC().Format(time.RFC3339Nano)
}
