package kustomization

import (
	"reflect"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/store"
)

// Step is a part of a pass.
type Step string

// The steps, in their order.
const (
	CompileExpressions Step = "CompileExpressions"
	GetSource          Step = "GetSource"
	CheckDependencies  Step = "CheckDependencies"
	// announce sets Ready to Unknown.
	announce Step = "Announce"
	// Fetch unpacks the artifact and finds the path in it.
	Fetch Step = "Fetch"
	// Connect reads the kubeConfig.
	Connect Step = "Connect"
	// Build generates, builds, decrypts and substitutes.
	Build       Step = "Build"
	Apply       Step = "Apply"
	Prune       Step = "Prune"
	CheckHealth Step = "CheckHealth"
)

// State is what a Kustomization's conditions say only in words, or not at all. It is shared, and must not be modified.
type State struct {
	// Failure is why the last pass that did any work failed, or nil. It stays while the next pass is under way.
	Failure *Failure `json:"failure,omitempty"`
	// Waiting is what the Kustomization is waiting for now, or nil.
	Waiting *Waiting `json:"waiting,omitempty"`
	// Replaced has the objects that force deleted, in the last pass in which it deleted any.
	Replaced []apiserver.Ref `json:"replaced,omitempty"`
}

// Waiting describes a wait.
type Waiting struct {
	// Step is GetSource, CheckDependencies, Apply (for a stage, or for a deletion by force), CheckHealth, or Prune (while
	// the Kustomization is being deleted).
	Step    Step            `json:"step"`
	Objects []health.Result `json:"objects"`
	// Deadline is zero if the wait has no timeout.
	Deadline time.Time `json:"deadline,omitzero"`
}

func waitingFor(step Step, ref apiserver.Ref) *Waiting {
	return &Waiting{Step: step, Objects: []health.Result{{Ref: ref, Status: health.InProgress}}}
}

func waitingForDeletion(step Step, refs []apiserver.Ref) *Waiting {
	waiting := &Waiting{Step: step}
	for _, ref := range refs {
		waiting.Objects = append(waiting.Objects, health.Result{Ref: ref, Status: health.Terminating})
	}
	return waiting
}

type storedState struct {
	UID types.UID `json:"uid"`
	State
}

func (c *Controller) states() store.Records[storedState] {
	return store.RecordsIn[storedState](c.env.Store, "flux/Kustomization/states")
}

// State returns the state of a Kustomization.
func (c *Controller) State(ref apiserver.Ref) State {
	stored, _ := c.states().Get(ref.Namespace, ref.Name)
	if object := c.env.Home.Get(ref); object == nil || object.GetUID() != stored.UID {
		return State{}
	}
	return stored.State
}

func (c *Controller) saveState(k *kustomizev1.Kustomization, state State) {
	if reflect.ValueOf(state).IsZero() {
		c.states().Delete(k.Namespace, k.Name)
	} else {
		c.states().Put(k.Namespace, k.Name, storedState{k.UID, state})
	}
}
