package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// FaultKind is a way in which the world misbehaves.
type FaultKind string

// The faults.
const (
	// APIErrors times out a third of the controllers' and the reconciler's writes.
	APIErrors FaultKind = "api-errors"
	// Conflicts refuses a third of their updates as out of date.
	Conflicts FaultKind = "conflicts"
	// GitOutage leaves every repository unable to say what its refs are.
	GitOutage FaultKind = "git-outage"
	// ReconcilerRestart stops the reconciler, which comes back with an empty memory.
	ReconcilerRestart FaultKind = "reconciler-restart"
	// PodKill deletes a running pod, with no grace.
	PodKill FaultKind = "pod-kill"
	// NodeLoss deletes a node, and adds it again at the end.
	NodeLoss FaultKind = "node-loss"
)

// FaultKinds lists them all.
func FaultKinds() []FaultKind {
	return []FaultKind{APIErrors, Conflicts, GitOutage, ReconcilerRestart, PodKill, NodeLoss}
}

// Fault is one spell of misbehaviour. Which pod or node it hits comes from the seed.
type Fault struct {
	Kind    FaultKind     `json:"kind"`
	Cluster string        `json:"cluster,omitempty"`
	After   time.Duration `json:"after"`
	For     time.Duration `json:"for"`
}

const (
	faultController = "fault"
	faultsTable     = "faults"
	faultActor      = "fault"
	failingOneIn    = 3
)

// spell is a fault that has yet to end.
type spell struct {
	Fault
	Until time.Time    `json:"until,omitzero"` // set once it has begun
	Lost  *corev1.Node `json:"lost,omitempty"`
}

func (w *World) spells() store.Records[spell] { return store.RecordsIn[spell](w.Store, faultsTable) }

// Inject has a fault begin after its delay.
func (w *World) Inject(fault Fault) {
	id := strconv.FormatUint(w.Loop.Rand("fault", string(fault.Kind)), 36)
	w.spells().Put("", id, spell{Fault: fault})
	w.Loop.Wake(loop.Task{Controller: faultController, Key: id}, fault.After)
}

// runFault begins a spell, or ends one that has begun.
func (w *World) runFault(task loop.Task) {
	s, _ := w.spells().Get("", task.Key)
	c, err := w.Cluster(s.Cluster)
	ending := !s.Until.IsZero()
	w.spells().Delete("", task.Key)
	if err != nil {
		return // the spoke is no more
	}
	entry := journal.Entry{Cluster: c.Name, Actor: faultActor, Verb: journal.Created, Ref: apiserver.Ref{Kind: "Fault", Name: string(s.Kind)}}
	if ending {
		entry.Verb = journal.Deleted
	}
	w.Loop.Because(w.record(entry), func() {
		client := c.API.Client(faultActor)
		if ending {
			err = w.endFault(client, s)
			return
		}
		s.Until = w.Loop.Now().Add(s.For)
		s.Lost, err = w.beginFault(client, s.Kind)
		w.spells().Put("", task.Key, s)
		w.Loop.Wake(task, s.For)
	})
	if err != nil {
		w.notice(Notice{Cluster: c.Name, About: entry.Ref, Text: "could not be carried out: " + err.Error()})
	}
}

func (w *World) beginFault(client apiserver.Client, kind FaultKind) (lost *corev1.Node, err error) {
	var victims []apiserver.Object
	switch kind {
	case NodeLoss:
		victims = client.List(kube.Node, "")
	case PodKill:
		victims = slices.DeleteFunc(client.List(kube.Pod, ""), func(pod apiserver.Object) bool {
			return pod.(*corev1.Pod).Status.Phase != corev1.PodRunning || pod.GetNamespace() == api.Namespace
		})
	}
	if len(victims) == 0 {
		return nil, nil
	}
	victim := victims[w.Loop.Rand("victim", string(kind))%uint64(len(victims))]
	lost, _ = victim.(*corev1.Node)
	return lost, client.Delete(apiserver.RefTo(victim), *metav1.NewDeleteOptions(0))
}

func (w *World) endFault(client apiserver.Client, s spell) error {
	if s.Kind == ReconcilerRestart && !w.config.NoReconciler {
		w.Reconciler.Restart()
	}
	if s.Lost == nil || client.Get(apiserver.RefIn(kube.Node, "", s.Lost.Name)) != nil {
		return nil
	}
	node := s.Lost.DeepCopy()
	node.ObjectMeta = metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, Annotations: node.Annotations}
	_, err := client.Create(node)
	return err
}

// suffering returns the spell of that kind which is under way, in one cluster or, if none is named, in any.
func suffering(spells store.Records[spell], kind FaultKind, cluster string) (spell, bool) {
	if spells.Len() > 0 {
		for _, s := range spells.All("") {
			if s.Kind == kind && !s.Until.IsZero() && (cluster == "" || cluster == cmp.Or(s.Cluster, HomeName)) {
				return s, true
			}
		}
	}
	return spell{}, false
}

// interfere returns the error, if any, that a fault gives a write. Only the world's own actors suffer.
func (w *World) interfere(c *Cluster, verb, actor string, resource schema.GroupResource, name string) error {
	if !w.Loop.Ticking() || actor == faultActor {
		return nil
	}
	hit := func(kind FaultKind) bool {
		_, underWay := suffering(w.spells(), kind, c.Name)
		return underWay && w.Loop.Rand(string(kind), resource.Resource+"/"+name)%failingOneIn == 0
	}
	switch {
	case hit(APIErrors):
		return apierrors.NewInternalError(errors.New("etcdserver: request timed out"))
	case verb == "update" && hit(Conflicts):
		return apierrors.NewConflict(resource, name, errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	return nil
}

// outage is the error that repositories give, as last published. It needs no turn.
func (w *World) outage() error {
	if _, down := suffering(store.RecordsAt[spell](w.Store.Sealed(), faultsTable), GitOutage, ""); down {
		return fmt.Errorf("failed to list refs: connection refused (the %s fault)", GitOutage)
	}
	return nil
}
