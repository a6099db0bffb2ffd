package addon

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// installer is the field manager that creates an add-on's objects. A real installation may replace them.
const installer = apiserver.PlaceholderManager

// Install creates those of the add-on's objects that a cluster lacks. It creates no placeholder if the cluster
// already runs the add-on under other names. The caller must hold the world lock.
func (a AddOn) Install(cluster *apiserver.Server) error {
	objects := []apiserver.Object{&corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: a.Namespace}}}
	for _, crd := range a.CRDs() {
		objects = append(objects, crd)
	}
	if a.Objects != nil {
		objects = append(objects, a.Objects()...)
	}
	if !a.isDeployed(cluster.Reader) {
		for _, w := range a.Workloads {
			objects = append(objects, w.serviceAccount(a.Namespace), w.deployment(a.Namespace))
		}
	}
	client := cluster.Client(installer)
	for _, object := range objects {
		if client.Get(apiserver.RefTo(object)) != nil {
			continue
		}
		if _, err := client.Create(object); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("installing %s: %s: %w", a.Title, object.GetName(), err)
		}
	}
	return nil
}

// isDeployed reports whether any Deployment runs one of the add-on's images.
func (a AddOn) isDeployed(cluster apiserver.Reader) bool {
	return slices.ContainsFunc(kube.OfType[*appsv1.Deployment](cluster.List(kube.Deployment, "")), func(d *appsv1.Deployment) bool {
		return slices.ContainsFunc(a.Workloads, func(w Workload) bool { return w.runsIn(&d.Spec.Template.Spec) })
	})
}

func (w Workload) objectMeta(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: w.Name, Labels: labels.Merge(w.Labels, w.Selector)}
}

func (w Workload) serviceAccount(namespace string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: w.objectMeta(namespace)}
}

// deployment returns a Deployment that the restricted Pod Security Standard allows, as it allows the real programs.
func (w Workload) deployment(namespace string) *appsv1.Deployment {
	restricted := &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), RunAsNonRoot: new(true), ReadOnlyRootFilesystem: new(true),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	return &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: w.objectMeta(namespace),
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: w.Selector},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels.Merge(w.Labels, w.Selector)},
				Spec: corev1.PodSpec{
					ServiceAccountName: w.Name,
					Containers:         []corev1.Container{{Name: w.Container, Image: w.Image, SecurityContext: restricted}},
				},
			},
		},
	}
}
