package reconciler

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/crd"
)

// Install creates the argocd namespace with Argo CD's CRDs, argocd-cm, default
// project and controller StatefulSet.
func Install(home *apiserver.Server) error {
	project, err := api.Encode(defaultProject())
	if err != nil {
		return err
	}
	objects := []apiserver.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: api.Namespace}}}
	for _, customResourceDefinition := range crd.All() {
		objects = append(objects, customResourceDefinition)
	}
	objects = append(objects,
		&corev1.ConfigMap{ObjectMeta: installedMeta(api.ConfigMapName)},
		&corev1.ServiceAccount{ObjectMeta: installedMeta(api.ControllerName)},
		controllerStatefulSet(),
		project,
	)

	client := home.Client("argocd-installer")
	for _, object := range objects {
		name := object.GetName()
		if _, err := client.Create(object); err != nil {
			return fmt.Errorf("installing Argo CD's %s: %w", name, err)
		}
	}
	return nil
}

func installedMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: api.Namespace,
		Name:      name,
		Labels:    map[string]string{"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "argocd"},
	}
}

// defaultProject permits everything.
func defaultProject() *api.AppProject {
	return &api.AppProject{
		ObjectMeta: metav1.ObjectMeta{Namespace: api.Namespace, Name: api.DefaultProject},
		Spec: api.AppProjectSpec{
			SourceRepos:              []string{"*"},
			Destinations:             []api.ApplicationDestination{{Server: "*", Namespace: "*"}},
			ClusterResourceWhitelist: []api.ClusterResourceRule{{Group: "*", Kind: "*"}},
		},
	}
}

// controllerStatefulSet is a placeholder that runs nothing. It exists so that kubectl logs can show the
// controller's log.
func controllerStatefulSet() *appsv1.StatefulSet {
	meta := installedMeta(api.ControllerName)
	meta.Labels["app.kubernetes.io/component"] = "application-controller"
	podLabels := map[string]string{"app.kubernetes.io/name": api.ControllerName}
	return &appsv1.StatefulSet{
		ObjectMeta: meta,
		Spec: appsv1.StatefulSetSpec{
			Replicas:    new(int32(1)),
			ServiceName: api.ControllerName,
			Selector:    &metav1.LabelSelector{MatchLabels: podLabels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: podLabels},
				Spec: corev1.PodSpec{
					ServiceAccountName: api.ControllerName,
					Containers: []corev1.Container{{
						Name:  api.ControllerName,
						Image: "quay.io/argoproj/argocd:" + ArgoCDVersion,
						Args:  []string{"/usr/local/bin/" + api.ControllerName},
					}},
				},
			},
		},
	}
}
