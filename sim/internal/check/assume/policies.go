package assume

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// This file turns a policy engine on for a repository that has its kinds, and knows that a ConstraintTemplate makes the
// CRD of its constraints.

// constraintCRDOf returns the CRD that an object makes, if the object is a ConstraintTemplate.
func constraintCRDOf(server string, o state.Object) (Target, bool) {
	if o.Ref.GroupKind() != apiserver.ConstraintTemplateKind {
		return Target{}, false
	}
	return TargetOf(server, CRD, specText(o.Unstructured, "crd", "spec", "names", "kind")+"."+apiserver.ConstraintsGroup), true
}

func isConstraintCRD(need Need) bool {
	return need.Type() == CRD && kindOfCRD(need).Group == apiserver.ConstraintsGroup
}

// decideForPolicies settles a need for a policy engine's CRD or namespace. It returns false to leave the need to the
// usual rules, as it does if an app deploys the engine itself.
func (d decider) decideForPolicies(need Need) ([]Assumption, bool) {
	cluster := d.snapshot.Clusters[need.Target.Server]
	switch {
	case need.Type() == Namespace: // it may have come with the engine, earlier in this round
		return nil, addon.IsOwnNamespace(cluster, need.Target.Ref.Name) && cluster.Get(need.Target.Ref) != nil
	case isConstraintCRD(need):
		return d.supplyTemplate(need)
	case need.Type() != CRD || d.makers[need.Target] != nil || d.base.made[need.Target]:
		return nil, false
	}
	kind := kindOfCRD(need)
	engine, known := addon.ForGroup(kind.Group)
	if !known || engine.HomeOnly || !slices.ContainsFunc(engine.CRDs(), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind
	}) {
		return nil, false
	}
	if _, served := cluster.Resource(kind.WithVersion("")); served {
		return nil, true
	}
	// An empty cluster gets an engine only from an app, which may be one that cannot be rendered here.
	if d.Empty && !slices.ContainsFunc(d.snapshot.Apps, func(app *state.App) bool { return app.Error != nil && app.Error.Missing }) {
		return nil, false
	}
	return []Assumption{installation(engine, need, cluster)}, true
}

// installation returns the assumption that a cluster has a policy engine.
func installation(engine addon.AddOn, need Need, cluster apiserver.Reader) Assumption {
	installed := Assumption{Target: need.Target, Version: need.Version, Text: engine.Title + " is installed, with its default settings"}
	if namespace := TargetOf("", Namespace, engine.Namespace).Ref; cluster.Get(namespace) == nil {
		installed.Objects = append(installed.Objects, NewObject("v1", namespace, nil))
	}
	for _, crd := range engine.CRDs() {
		if cluster.Get(apiserver.RefTo(crd)) == nil {
			installed.Objects = append(installed.Objects, manifestOf(crd))
		}
	}
	return installed
}

func manifestOf(crd *apiextensionsv1.CustomResourceDefinition) *unstructured.Unstructured {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(crd) // an API type always converts
	delete(content, "status")
	return &unstructured.Unstructured{Object: content}
}

// supplyTemplate gives a cluster the template of a constraint, where a running cluster would have it already or a
// person applies it. If git has no such template, it leaves the CRD to be guessed.
func (d decider) supplyTemplate(need Need) ([]Assumption, bool) {
	supplied := Assumption{Target: need.Target, Version: need.Version}
	var template state.Object
	if makers := d.makers[need.Target]; makers != nil {
		if d.stage == Change || d.Empty || d.stage == FirstSync && makers[0].app == need.App {
			return nil, true
		}
		template = makers[0].manifest
	} else {
		ref := apiserver.RefIn(apiserver.ConstraintTemplateKind, "", strings.ToLower(kindOfCRD(need).Kind))
		var found bool
		if template, found = d.byHand(ref, d.snapshot); !found || d.base.made[need.Target] {
			return nil, false
		}
		supplied.ByHand, supplied.Text = template, fmt.Sprintf("%s is applied by hand from %s", ref, template.File)
	}
	supplied.Objects = []*unstructured.Unstructured{template.Placed()}

	var engine []Assumption
	if _, served := d.snapshot.Clusters[need.Target.Server].Resource(template.GroupVersionKind()); !served {
		need.Target, need.Version = TargetOf(need.Target.Server, CRD, apiserver.ConstraintTemplateKind.String()), template.GroupVersionKind().Version
		engine = d.decide(need)
	}
	return append(engine, supplied), true
}

// guessConstraintCRD returns the CRD of constraints whose template is not known, after whatever the cluster lacks of
// Gatekeeper. The engine then reports those constraints as not evaluated.
func guessConstraintCRD(need Need, cluster apiserver.Reader) []*unstructured.Unstructured {
	return append(installation(addon.Gatekeeper, need, cluster).Objects, manifestOf(apiserver.OpenConstraintCRD(kindOfCRD(need).Kind)))
}
