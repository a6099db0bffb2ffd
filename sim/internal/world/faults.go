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
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// FaultKind is a kind of failure that can be injected.
type FaultKind string

// The fault kinds.
const (
	// faultAPIErrors makes a third of the writes by controllers and engines time out.
	faultAPIErrors FaultKind = "api-errors"
	// faultConflicts makes a third of the updates by controllers and engines fail with a conflict.
	faultConflicts FaultKind = "conflicts"
	// faultGitOutage makes every repository fail to list its refs.
	faultGitOutage FaultKind = "git-outage"
	// faultReconcilerRestart stops the GitOps engines. They come back without their in-memory state.
	faultReconcilerRestart FaultKind = "reconciler-restart"
	// faultPodKill deletes a running pod with no grace period.
	faultPodKill FaultKind = "pod-kill"
	// faultNodeLoss deletes a node, and adds it back when the fault ends.
	faultNodeLoss FaultKind = "node-loss"
)

// FaultKinds returns every fault kind.
func FaultKinds() []FaultKind {
	return []FaultKind{faultAPIErrors, faultConflicts, faultGitOutage, faultReconcilerRestart, faultPodKill, faultNodeLoss}
}

// Fault is a failure injected for a fixed duration. The seed decides which pod or node it affects.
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

// faultRecord is the stored state of a fault that is scheduled or active.
type faultRecord struct {
	Fault
	Until       time.Time    `json:"until,omitzero"` // zero until the fault begins
	DeletedNode *corev1.Node `json:"lost,omitempty"`
}

func (w *World) faults() store.Records[faultRecord] {
	return store.RecordsIn[faultRecord](w.Store, faultsTable)
}

// Inject schedules a fault to begin after its delay.
func (w *World) Inject(fault Fault) {
	id := strconv.FormatUint(w.Loop.Rand("fault", string(fault.Kind)), 36)
	w.faults().Put("", id, faultRecord{Fault: fault})
	w.Loop.Schedule(loop.Task{Controller: faultController, Key: id}, fault.After)
}

// runFaultTask begins a scheduled fault, or ends an active fault.
func (w *World) runFaultTask(task loop.Task) {
	fault, _ := w.faults().Get("", task.Key)
	c, err := w.Cluster(fault.Cluster)
	ending := !fault.Until.IsZero()
	w.faults().Delete("", task.Key)
	if err != nil {
		return // the spoke no longer exists
	}
	entry := journal.Entry{Cluster: c.Name, Actor: faultActor, Verb: journal.Created, Ref: apiserver.Ref{Kind: "Fault", Name: string(fault.Kind)}}
	if ending {
		entry.Verb = journal.Deleted
	}
	w.Loop.WithCause(w.record(entry), func() {
		client := c.API.Client(faultActor)
		if ending {
			err = w.endFault(client, fault)
			return
		}
		fault.Until = w.Loop.Now().Add(fault.For)
		fault.DeletedNode, err = w.beginFault(client, fault.Kind)
		w.faults().Put("", task.Key, fault)
		w.Loop.Schedule(task, fault.For)
	})
	if err != nil {
		w.addNotice(Notice{Cluster: c.Name, About: entry.Ref, Text: "could not be carried out: " + err.Error()})
	}
}

func (w *World) beginFault(client apiserver.Client, kind FaultKind) (deletedNode *corev1.Node, err error) {
	var candidates []apiserver.Object
	switch kind {
	case faultNodeLoss:
		candidates = client.List(kube.Node, "")
	case faultPodKill:
		candidates = slices.DeleteFunc(client.List(kube.Pod, ""), func(pod apiserver.Object) bool {
			return pod.(*corev1.Pod).Status.Phase != corev1.PodRunning || w.IsSystemNamespace(client.Reader, pod.GetNamespace())
		})
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	target := candidates[w.Loop.Rand("victim", string(kind))%uint64(len(candidates))]
	deletedNode, _ = target.(*corev1.Node)
	return deletedNode, client.Delete(apiserver.RefTo(target), *metav1.NewDeleteOptions(0))
}

func (w *World) endFault(client apiserver.Client, fault faultRecord) error {
	if fault.Kind == faultReconcilerRestart {
		for _, e := range w.runningEngines() {
			e.Restart()
		}
	}
	if fault.DeletedNode == nil || client.Get(apiserver.RefIn(kube.Node, "", fault.DeletedNode.Name)) != nil {
		return nil
	}
	node := fault.DeletedNode.DeepCopy()
	node.ObjectMeta = metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, Annotations: node.Annotations}
	_, err := client.Create(node)
	return err
}

// activeFault returns an active fault of the given kind in the named cluster. An empty name matches every cluster.
func activeFault(faults store.Records[faultRecord], kind FaultKind, cluster string) (faultRecord, bool) {
	for _, fault := range faults.All("") {
		if fault.Kind == kind && !fault.Until.IsZero() && (cluster == "" || cluster == cmp.Or(fault.Cluster, HomeName)) {
			return fault, true
		}
	}
	return faultRecord{}, false
}

// injectedWriteError returns the error that an active fault gives a write, or nil. Faults affect only the
// simulated controllers and engines, never a request from outside.
func (w *World) injectedWriteError(c *Cluster, verb, actor string, resource schema.GroupResource, name string) error {
	if !w.Loop.InTimer() || actor == faultActor || w.Store.Len(faultsTable) == 0 {
		return nil
	}
	fails := func(kind FaultKind) bool {
		_, active := activeFault(w.faults(), kind, c.Name)
		return active && w.Loop.Rand(string(kind), resource.Resource+"/"+name)%failingOneIn == 0
	}
	switch {
	case fails(faultAPIErrors):
		return apierrors.NewInternalError(errors.New("etcdserver: request timed out"))
	case verb == "update" && fails(faultConflicts):
		return apierrors.NewConflict(resource, name, errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	return nil
}

// gitOutageError returns the error that repositories give during a git outage, or nil. It does not need the world
// lock.
func (w *World) gitOutageError() error {
	if _, down := activeFault(store.RecordsAt[faultRecord](w.Store.Sealed(), faultsTable), faultGitOutage, ""); down {
		return fmt.Errorf("failed to list refs: connection refused (the %s fault)", faultGitOutage)
	}
	return nil
}
