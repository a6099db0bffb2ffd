// Package unmodelled accepts the objects of Flux's notification and image controllers. Each raises a notice, and
// becomes Ready so that nothing waits for it.
package unmodelled

import (
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

const (
	notificationGroup = "notification.toolkit.fluxcd.io"
	imageGroup        = "image.toolkit.fluxcd.io"
)

var kinds = []struct {
	group, kind, component string
	// static is true for a kind without a status.
	static bool
	notice string
}{
	{notificationGroup, "Alert", "notification-controller", true, "notifications are not modelled, so no alert is sent"},
	{notificationGroup, "Provider", "notification-controller", true, "notifications are not modelled, so nothing is sent to it"},
	{notificationGroup, "Receiver", "notification-controller", false, "a Receiver is not modelled, and serves no webhook; a push to a hosted repository wakes its GitRepositories anyway"},
	{imageGroup, "ImageRepository", "image-reflector-controller", false, "image automation is not modelled, so no registry is scanned"},
	{imageGroup, "ImagePolicy", "image-reflector-controller", false, "image automation is not modelled, so no image is selected"},
	{imageGroup, "ImageUpdateAutomation", "image-automation-controller", false, "image automation is not modelled, so nothing is committed"},
}

// Register adds the kinds to an installation. It writes nothing.
func Register(env *controller.Env) {
	for _, row := range kinds {
		controller.Register(env, controller.Kind[*object, struct{}]{
			GroupKind: schema.GroupKind{Group: row.group, Kind: row.kind},
			Component: controller.Component{Name: row.component, StatusManager: row.component},
			Workers:   1,
			Static:    func(*object) bool { return row.static },
			Reconcile: func(p *controller.Pass[*object, struct{}]) controller.Result {
				p.MarkTrue(meta.ReadyCondition, "NotModelled", row.notice)
				return controller.Done()
			},
			Finish: func(p *controller.Pass[*object, struct{}], _ controller.Result) {
				p.Notice(row.notice)
				if len(p.Object.Status.Conditions) > 0 {
					p.Object.Status.ObservedGeneration = p.Object.Generation
				}
			},
		})
	}
}

// object has the fields that the kinds share.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            status `json:"status"`
}

type status struct {
	ObservedGeneration          int64              `json:"observedGeneration,omitempty"`
	Conditions                  []metav1.Condition `json:"conditions,omitempty"`
	meta.ReconcileRequestStatus `json:",inline"`
}

func (o *object) GetConditions() []metav1.Condition { return o.Status.Conditions }

func (o *object) SetConditions(conditions []metav1.Condition) { o.Status.Conditions = conditions }

func (o *object) DeepCopyObject() runtime.Object {
	copied := *o
	copied.ObjectMeta, copied.Status.Conditions = *o.DeepCopy(), slices.Clone(o.Status.Conditions)
	return &copied
}
