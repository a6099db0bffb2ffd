package assume

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/sim/internal/check/schemas"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
	"github.com/gitopsim/gitopsim/sim/internal/opencrd"
)

// This file gives a schema to a CRD that is not in git, from the facts or from a catalogue.

// reportUnvalidated gives a problem to each custom resource whose schema exists, or may, but could not be used.
func (a *Assumer) reportUnvalidated(s *state.Snapshot) {
	if len(a.unvalidated) == 0 {
		return
	}
	inGit := makersOf(a.StandIns, s.Apps...)
	for _, app := range s.Apps {
		for _, o := range app.Objects {
			kind := o.GroupVersionKind()
			if err := a.unvalidated[kind]; err != nil && app.Role != state.Generator && inGit[TargetOf(app.Server, CRD, kind.GroupKind().String())] == nil {
				app.Problems = append(app.Problems, state.Problem{
					Rule: state.MissingInput, Reason: state.SchemaUnavailable, Object: o.Ref, Place: o.Place,
					Cause:  fmt.Sprintf("%s is not validated, because its schema cannot be used: %v", state.ShortName(o.Ref), err),
					Remedy: "correct the schema or its location; for a URL, run once without --offline, and pass --allow-host if the change adds its host",
				})
			}
		}
	}
}

// crdFromFacts returns the CRD of a kind that the cluster serves, and says what is assumed if the facts lack its schema.
func (a *Assumer) crdFromFacts(known *facts.Facts, need Need) (crds []*unstructured.Unstructured, assumption string) {
	kind := kindOfCRD(need)
	versions, clusterScoped := known.Versions(kind)
	if crd := known.CRD(kind); crd != nil {
		err := schemas.CheckCRD(crd.Object)
		if err == nil {
			return append(crds, crd), ""
		}
		for _, version := range versions {
			a.unvalidated[kind.WithVersion(version)] = fmt.Errorf("the simulated API server refuses the CRD in the facts: %w", err)
		}
		return append(crds, opencrd.New(kind, versions, clusterScoped)), ""
	}
	return append(crds, a.cataloguedCRD(kind, versions, clusterScoped)), fmt.Sprintf("the facts do not have the CRD of %s; %s", kind, a.describeSchema(need))
}

// cataloguedCRD returns a CRD with the catalogues' schemas. In a version that they lack, it accepts any fields.
func (a *Assumer) cataloguedCRD(kind schema.GroupKind, versions []string, clusterScoped bool) *unstructured.Unstructured {
	crd := opencrd.New(kind, versions, clusterScoped)
	served, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	for i, version := range versions {
		switch found := a.Schemas.Find(kind.WithVersion(version)); {
		case found.Err != nil:
			a.unvalidated[kind.WithVersion(version)] = found.Err
		case found.OpenAPI != nil:
			_ = unstructured.SetNestedMap(served.([]any)[i].(fields), found.OpenAPI, "schema", "openAPIV3Schema") // an open CRD has the parents
		}
	}
	return crd
}

// describeSchema says what validates the objects of a CRD that is neither in git nor in the facts.
func (a *Assumer) describeSchema(need Need) string {
	if found := a.Schemas.Find(kindOfCRD(need).WithVersion(need.Version)); found.OpenAPI != nil {
		return "its schema is " + found.Source
	}
	return "its schema is not known, so any fields are accepted"
}
