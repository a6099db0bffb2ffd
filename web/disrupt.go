package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/distribution/reference"
	"github.com/go-chi/chi/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/sim"
)

// brokenTag is the image tag that breakImage makes impossible to pull.
const brokenTag = ":broken"

// yamlMap is a scenario step, or a part of a step. The dashboard's "Cause trouble" actions run as scenario steps,
// so that a recording of the cluster includes them.
type yamlMap = map[string]any

// workload has the fields that Deployments, StatefulSets, DaemonSets and similar kinds share.
type workload struct {
	Spec struct {
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

type scaleRequest struct {
	objectRequest
	Replicas *int32 `json:"replicas"`
}

type loadRequest struct {
	objectRequest
	CPU string `json:"cpu"`
}

func troubleRoutes(cluster *sim.Cluster) http.Handler {
	r := chi.NewRouter()
	r.Post("/scale", jsonHandler(func(q scaleRequest) (struct{}, error) {
		return q.play(cluster, yamlMap{"scale": q.withObjectName(yamlMap{"replicas": q.Replicas})})
	}))
	r.Post("/delete", jsonHandler(func(s objectRequest) (struct{}, error) {
		return s.play(cluster, yamlMap{"delete": s.withObjectName(yamlMap{})})
	}))
	r.Post("/image", jsonHandler(func(s objectRequest) (struct{}, error) { return breakImage(cluster, s) }))
	r.Post("/load", jsonHandler(func(q loadRequest) (struct{}, error) { return setLoad(cluster, q) }))
	return r
}

// breakImage edits the live workload, as kubectl set image would, so that a sync repairs it.
func breakImage(cluster *sim.Cluster, s objectRequest) (none struct{}, err error) {
	w, err := s.workload(cluster)
	if err != nil {
		return none, err
	}
	image := untagged(w.Spec.Template.Spec.Containers[0].Image) + brokenTag
	edit := []yamlMap{{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": image}}
	return s.play(cluster,
		applyBehavior("broken-images", yamlMap{"image": "*" + brokenTag, "pullFails": true}),
		yamlMap{"patch": s.withObjectName(yamlMap{"manager": "kubectl-set", "json": edit})})
}

// untagged removes an image's tag and digest.
func untagged(image string) string {
	image, _, _ = strings.Cut(image, "@")
	parsed, _ := reference.Parse(image)
	if named, ok := parsed.(reference.Named); ok {
		return named.Name()
	}
	return image
}

func setLoad(cluster *sim.Cluster, q loadRequest) (none struct{}, err error) {
	if cpu, err := resource.ParseQuantity(q.CPU); err != nil || cpu.Sign() < 0 {
		return none, fmt.Errorf("%q is not an amount of CPU; write it like 500m or 2", q.CPU)
	}
	w, err := q.workload(cluster)
	if err != nil {
		return none, err
	}
	name := "load." + q.Object.Namespace + "." + q.Object.Name
	return q.play(cluster, applyBehavior(name, yamlMap{"namespace": q.Object.Namespace, "selector": w.Spec.Selector, "cpu": q.CPU}))
}

func applyBehavior(name string, spec yamlMap) yamlMap {
	manifest, _ := json.Marshal(yamlMap{ // strings and selectors always encode
		"apiVersion": "gitopsim.dev/v1alpha1", "kind": "PodBehavior", "metadata": yamlMap{"name": name}, "spec": spec,
	})
	return yamlMap{"apply": string(manifest)}
}

func (s objectRequest) workload(cluster *sim.Cluster) (*workload, error) {
	object, err := s.get(cluster)
	if err != nil {
		return nil, err
	}
	w := &workload{}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, w)
	if err != nil || w.Spec.Selector == nil || len(w.Spec.Template.Spec.Containers) == 0 {
		return nil, fmt.Errorf("%s has no pod template; choose a Deployment, a StatefulSet or a DaemonSet", s.Object)
	}
	return w, nil
}

// withObjectName adds the object's name and namespace to a step's arguments.
func (s objectRequest) withObjectName(value yamlMap) yamlMap {
	value["resource"] = strings.ToLower(s.Object.GroupKind().String()) + "/" + s.Object.Name
	value["namespace"] = s.Object.Namespace
	return value
}

func (s objectRequest) play(cluster *sim.Cluster, steps ...yamlMap) (none struct{}, err error) {
	if _, err := s.get(cluster); err != nil {
		return none, err
	}
	for _, step := range steps {
		step["cluster"] = s.Cluster
	}
	text, err := json.Marshal(steps)
	if err != nil {
		return none, err
	}
	err = cluster.Play(context.Background(), string(text)) // no time passes, so there is nothing to cancel
	return none, cmp.Or(errors.Unwrap(err), err)           // drop the file and line, which mean nothing to the user
}
