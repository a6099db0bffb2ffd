package flux

import (
	"encoding/json"
	"fmt"
	"slices"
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

// ReconcileOptions are the flags of flux reconcile.
type ReconcileOptions struct {
	// WithSource first reconciles the source of a Kustomization or a HelmRelease.
	WithSource bool
	// Force has a HelmRelease make a release even if nothing has changed.
	Force bool
	// Reset sets a HelmRelease's counts of failures to zero, so that a stalled release is tried again.
	Reset bool
}

// Reconcile does what flux reconcile does, but does not wait. The caller must hold the world lock.
func (e *Engine) Reconcile(client apiserver.Client, ref apiserver.Ref, options ReconcileOptions) error {
	object := client.Get(ref)
	if options.WithSource && object != nil && slices.Contains(e.AppKinds(), ref.GroupKind()) {
		d, err := declarationOf(object)
		if err == nil {
			err = e.Reconcile(client, d.source, ReconcileOptions{})
		}
		if err != nil {
			return err
		}
	}
	token := requestToken(object, e.config.Host.Now())
	annotations := map[string]string{meta.ReconcileRequestAnnotation: token}
	if options.Force {
		annotations[meta.ForceRequestAnnotation] = token
	}
	if options.Reset {
		annotations[helmv2.ResetRequestAnnotation] = token
	}
	return patch(client, ref, map[string]any{"metadata": map[string]any{"annotations": annotations}})
}

// SetSuspended does what flux suspend or flux resume does, but does not wait. The caller must hold the world lock.
func SetSuspended(client apiserver.Client, ref apiserver.Ref, suspended bool) error {
	var value any // null removes the field
	if suspended {
		value = true
	}
	return patch(client, ref, map[string]any{"spec": map[string]any{"suspend": value}})
}

func patch(client apiserver.Client, ref apiserver.Ref, changes map[string]any) error {
	if !addon.Flux.HasGroup(ref.Group) {
		return fmt.Errorf("%s is not one of Flux's kinds; name a source, a Kustomization or a HelmRelease", ref.Kind)
	}
	data, err := json.Marshal(changes)
	if err == nil {
		_, err = client.Patch(ref, apiserver.Patch{Type: types.MergePatchType, Data: data})
	}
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
