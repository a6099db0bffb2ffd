package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// brokenReferences compares every object's links before and after the change. It looks at git and not only at
// the live objects, so that it also sees an edit that no sync reaches.
func brokenReferences(c *Change) (found []Found) {
	if c.Base == nil {
		return nil
	}
	gone := map[string]map[apiserver.Ref]bool{}
	for _, pending := range c.pendingPrunes() {
		if gone[pending.App.Server] == nil {
			gone[pending.App.Server] = map[apiserver.Ref]bool{}
		}
		gone[pending.App.Server][pending.Ref] = true
	}
	before, after := map[string]*clusterInGit{}, map[string]*clusterInGit{}
	for _, app := range c.Head.Apps {
		server := app.Server
		if _, exists := c.Head.Clusters[server]; !exists || app.Deleting || app.Role == state.Generator {
			continue
		}
		if after[server] == nil {
			after[server] = newClusterInGit(c.Head, server, gone[server])
			if _, existed := c.Base.Clusters[server]; existed {
				before[server] = newClusterInGit(c.Base, server, nil)
			}
		}
		for _, o := range app.Objects {
			found = append(found, c.brokenLinksOf(app, o, before[server], after[server])...)
		}
	}
	return found
}

func (c *Change) brokenLinksOf(app *state.App, o state.Object, before, after *clusterInGit) (found []Found) {
	links := after.linksOf(o)
	if !slices.ContainsFunc(links, func(l link) bool { return !l.holds }) {
		return nil
	}
	var earlier []link
	if old := c.Base.Desired(state.Key{Server: app.Server, Ref: o.Ref}); len(old) > 0 && before != nil {
		earlier = before.linksOf(old[len(old)-1].Object)
	}
	reported := map[string]bool{}
	for _, l := range links {
		if l.holds || reported[l.target] {
			continue
		}
		reported[l.target] = true
		if l.sort == toObject && c.hasNewFailure(app, o.Ref) { // the object's health shows it
			continue
		}
		if p, isProblem := c.judgeLink(app, o, l, links, earlier); isProblem && (p.Rule != state.NewAssumption || !before.reliesOn(l)) {
			found = append(found, Found{app, p})
		}
	}
	return found
}

// judgeLink decides about a link that does not hold, by what its object's links were in the base.
func (c *Change) judgeLink(app *state.App, o state.Object, l link, now, earlier []link) (state.Problem, bool) {
	same := func(a link) func(link) bool {
		return func(b link) bool { return a.sort == b.sort && a.target == b.target }
	}
	p := state.Problem{
		Rule: state.BrokenReference, Object: o.Ref, Subject: l.target, Place: o.Place, Field: l.field, Related: l.to,
		Cause: state.ShortName(o.Ref) + " " + l.lack, Remedy: "correct the reference, or change both ends together",
	}
	givenUp := slices.DeleteFunc(slices.Clone(earlier), func(old link) bool { return old.sort != l.sort || slices.ContainsFunc(now, same(old)) })
	movedFromKnown := slices.IndexFunc(givenUp, func(old link) bool { return old.holds })
	switch i := slices.IndexFunc(earlier, same(l)); {
	case i >= 0 && !earlier[i].holds: // it leads outside git, as it did before
		return p, false
	case i >= 0: // the other end has gone
		p.Related, p.Warning = cmp.Or(earlier[i].to, l.to), l.undeclared && l.sort == toTargetPort
	case l.undeclared && (movedFromKnown < 0 || l.sort == toTargetPort):
		p.Warning = true
		return p, movedFromKnown >= 0
	case movedFromKnown >= 0:
		p.Cause += "; in the base it led to " + givenUp[movedFromKnown].target
		if l.undeclared {
			p.Verdict, p.Remedy = report.Unknown, "correct the port, or declare it under the container's ports"
		}
	case l.sort == toClass && c.Lacks(state.Key{Server: app.Server, Ref: l.to}):
		p.Cause += "; the cluster's facts do not have it"
	case len(givenUp) > 0:
		p.Verdict = report.Unknown
		p.Cause = fmt.Sprintf("%s now refers to %s in place of %s, and git has neither", state.ShortName(o.Ref), l.target, givenUp[0].target)
		p.Remedy = "if the cluster has it, list the finding under accept in .gitopsim.yaml; otherwise correct the reference"
	default: // a link that the change adds may lead to something that is made outside git
		p.Rule, p.Cause, p.Remedy = state.NewAssumption, fmt.Sprintf("the change works only if something outside git provides %s for %s", l.target, state.ShortName(o.Ref)), ""
		return p, l.sort != toClass || len(earlier) > 0
	}
	if other := c.Head.UnrenderedIn(app.Server, cmp.Or(l.to.Namespace, o.Ref.Namespace)); other != nil && l.sort != toProbePort && !p.Warning && c.mayProvide(other, l, earlier) {
		p.Verdict, p.Cause = report.Unknown, p.Cause+fmt.Sprintf(", unless %s provides it, which cannot be rendered", other.Name)
	}
	return p, true
}

// mayProvide reports whether an app that cannot be rendered may have taken over the other end of a link. That
// is so if the change reaches the app, or if the link has been moved to a name that resembles the app's.
func (c *Change) mayProvide(app *state.App, l link, earlier []link) bool {
	return c.editsOf(app.Ref).reached() || strings.Contains(l.target, app.Ref.Name) && !slices.ContainsFunc(earlier, func(old link) bool { return strings.Contains(old.target, app.Ref.Name) })
}

// reliesOn reports whether some object already has a link that leads to the same place outside git. The cluster may be nil.
func (c *clusterInGit) reliesOn(l link) bool {
	if c == nil {
		return false
	}
	if c.outsideGit == nil {
		c.outsideGit = map[apiserver.Ref]bool{}
		for _, app := range c.snapshot.Apps {
			for i := 0; app.Server == c.server && i < len(app.Objects); i++ {
				for _, old := range c.linksOf(app.Objects[i]) {
					c.outsideGit[old.to] = c.outsideGit[old.to] || !old.holds && old.to.Kind != "" && c.get(old.to) == nil
				}
			}
		}
	}
	return c.outsideGit[l.to]
}
