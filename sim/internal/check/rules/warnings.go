package rules

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// unknownFields finds the fields that the change adds and that the API server drops, where nothing else has
// come of that.
func unknownFields(c *Change) (found []Found) {
	for _, app := range c.Head.Apps {
		cluster, exists := c.Head.Clusters[app.Server]
		if !exists || app.Role != state.Deployer {
			continue
		}
		problems := c.problemsOf(app)
		for _, change := range c.editsOf(app.Ref).objects {
			o := change.after
			if o.Unstructured == nil || slices.ContainsFunc(problems, func(p state.Problem) bool { return p.Object == o.Ref && p.Reason == state.UndeclaredField }) {
				continue
			}
			fields := cluster.UnknownFields(o.Unstructured)
			if len(fields) > 0 && change.before.Unstructured != nil {
				old := cluster.UnknownFields(change.before.Unstructured)
				fields = slices.DeleteFunc(fields, func(field string) bool { return slices.Contains(old, field) })
			}
			for _, field := range fields {
				found = append(found, Found{app, state.Problem{
					Rule: state.UnknownField, Object: o.Ref, Subject: field, Field: field, Place: o.Place, Remedy: diagnose.SpellingRemedy,
					Cause: fmt.Sprintf("%s has no field %s, so the API server drops it", state.ShortName(o.Ref), field),
				}})
			}
		}
	}
	return found
}

// unknownValues finds the Helm values that the change adds, and that neither the chart's defaults nor its
// templates know.
func unknownValues(c *Change) (found []Found) {
	for _, app := range c.Head.Apps {
		before := c.Base.App(app.Ref)
		if c.BaseFiles == nil || before != nil && !before.Rendered() {
			continue
		}
		// A value without effect changes no object, so this asks whether anything that the app reads has changed.
		if e := c.editsOf(app.Ref); !e.reached() && len(e.files)+len(e.inputs) == 0 {
			continue
		}
		for _, value := range app.UnknownValues() {
			if value.File != "" && !slices.Contains(c.Files, value.File) || slices.Contains(before.UnknownValues(), value) {
				continue
			}
			// Several charts may share one values file, each with keys of its own.
			if value.File != "" && slices.ContainsFunc(c.Head.Apps, func(other *state.App) bool {
				return other.Role == state.Deployer && other.ReadsFile(value.File) && !slices.Contains(other.UnknownValues(), value)
			}) {
				continue
			}
			found = append(found, Found{app, state.Problem{
				Rule: state.UnknownValue, Subject: value.Key, Field: value.Key, Place: report.Place{File: value.File},
				Cause:  fmt.Sprintf("the value %s has no effect: neither the chart's defaults nor its templates know it", value.Key),
				Remedy: "correct the key's spelling or indentation, or take it out",
			}})
		}
	}
	return found
}
