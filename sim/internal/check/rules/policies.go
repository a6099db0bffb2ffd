package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// namePolicies lists in a finding the policies behind its problem, and says in its cause where git has them.
func (c *Change) namePolicies(app *state.App, p state.Problem, f *report.Finding) {
	var places []string
	for _, policy := range p.Policies {
		named := report.Policy{Object: policy.Ref.String(), Rule: policy.Rule}
		subject := named.Object
		if len(p.Policies) == 1 && strings.Contains(f.Cause, subject) {
			subject = "the policy"
		}
		place := subject + " is not in git"
		if desired := c.Head.Desired(state.Key{Server: app.Server, Ref: policy.Ref}); desired != nil {
			named.Place, place = desired[0].Place, fmt.Sprintf("%s comes from %s", subject, desired[0].App.Name)
		}
		if named.File != "" {
			place = fmt.Sprintf("%s is in %s", subject, named.Location())
		}
		if f.Policies = append(f.Policies, named); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(places) > 0 {
		f.Cause += " (" + state.List(places) + ")"
	}
}
