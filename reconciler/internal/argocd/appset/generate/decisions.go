package generate

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// decisionList is a list of cluster decisions. Each decision has the cluster's name under key.
type decisionList struct {
	key       string
	decisions []params
}

// clusterDecisions runs the clusterDecisionResource generator. It skips decisions for clusters that are not
// registered.
func (r *Run) clusterDecisions(g *api.DecisionGenerator) ([]params, error) {
	list, err := r.readDecisions(g)
	if err != nil {
		return nil, err
	}
	servers := map[string]any{}
	for _, cluster := range r.registeredClusters(labels.Everything()) {
		servers[fmt.Sprint(cluster["name"])] = cluster["server"]
	}
	var all []params
	for _, decision := range list.decisions {
		name := fmt.Sprint(decision[list.key])
		server, registered := servers[name]
		if !registered {
			continue
		}
		p := params{"name": name, "server": server}
		for key, value := range decision {
			p[key] = fmt.Sprint(value)
		}
		r.setValues(p, g.Values)
		all = append(all, p)
	}
	return all, nil
}

// readDecisions reads the decisions from a GeneratorAnswer if there is one. Otherwise it reads them from the
// resources that the generator's ConfigMap describes.
func (r *Run) readDecisions(g *api.DecisionGenerator) (decisionList, error) {
	answer, err := r.findAnswer("clusterDecisionResource", g.ConfigMapRef, nil)
	if err == nil {
		found := decisionList{key: "clusterName"}
		for _, texts := range answer.Decisions {
			decision, _ := asMap(texts)
			found.decisions = append(found.decisions, decision)
		}
		return found, nil
	}
	if _, missing := errors.AsType[*MissingAnswerError](err); !missing {
		return decisionList{}, err
	}
	description, ok := r.Home.Get(apiserver.Ref{Kind: "ConfigMap", Namespace: api.Namespace, Name: g.ConfigMapRef}).(*corev1.ConfigMap)
	if !ok {
		return decisionList{}, fmt.Errorf("error reading configMapRef: configmaps %q not found; %w", g.ConfigMapRef, err)
	}
	resources, err := r.decisionResources(g, description.Data, err)
	found := decisionList{key: description.Data["matchKey"]}
	for _, resource := range resources {
		list, _, _ := unstructured.NestedSlice(resource.Object, "status", cmp.Or(description.Data["statusListKey"], "clusters"))
		for _, entry := range list {
			if decision, ok := entry.(params); ok {
				found.decisions = append(found.decisions, decision)
			}
		}
	}
	return found, err
}

// decisionResources returns the resources that hold the decisions. It appends hint to the errors that a
// missing placement controller could cause.
func (r *Run) decisionResources(g *api.DecisionGenerator, description map[string]string, hint error) ([]*unstructured.Unstructured, error) {
	group, _, versioned := strings.Cut(description["apiVersion"], "/")
	if !versioned || group == "" || description["kind"] == "" {
		return nil, errors.New("there is a problem with the apiVersion, kind or resourceName provided")
	}
	selector, err := metav1.LabelSelectorAsSelector(&g.LabelSelector)
	if err != nil || selector.Empty() == (g.Name == "") {
		return nil, errors.New("there is a problem with the definition of the ClusterDecisionResource generator")
	}
	kind, served := r.Home.Resolve(description["kind"] + "." + group)
	if !served {
		return nil, fmt.Errorf("failed to get dynamic resources: the server could not find the requested resource; %w", hint)
	}
	var resources []*unstructured.Unstructured
	for _, object := range r.Home.List(kind.Kind.GroupKind(), api.Namespace) {
		resource, ok := object.(*unstructured.Unstructured)
		if ok && (g.Name == "" || g.Name == resource.GetName()) && selector.Matches(labels.Set(resource.GetLabels())) {
			resources = append(resources, resource)
		}
	}
	if len(resources) == 0 {
		return nil, fmt.Errorf("no clusterDecisionResources found; %w", hint)
	}
	return resources, nil
}
