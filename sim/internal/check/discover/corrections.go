package discover

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// Corrections holds what rehearsals have shown to be wrong in the choice of roots. That choice is first made
// from the text of the manifests, which cannot show where a template or a generator leads.
type Corrections struct {
	// deployed has the roots that were applied by hand, although an app deploys them.
	deployed map[string]bool
	// undeployed has the roots that were left to an app, which did not deploy them.
	undeployed map[string]bool
	// collisions has, for each root, the apps below it that another root creates too.
	collisions map[string][]string
}

// NewCorrections returns an empty set of corrections.
func NewCorrections() *Corrections {
	return &Corrections{deployed: map[string]bool{}, undeployed: map[string]bool{}, collisions: map[string][]string{}}
}

// Learn compares the roots of a revision with what each of its environments showed. It reports whether it
// made a correction, in which case the revision must be rehearsed again. If the revision is a change, base is
// what was found in its base, and only the roots that the change adds are corrected.
func (c *Corrections) Learn(f, base *Found, snapshots []*state.Snapshot) bool {
	open := slices.DeleteFunc(slices.Clone(f.Roots), func(r *Root) bool { return r.Named || base.Root(r.Key) != nil })
	var apps []*state.App
	for _, s := range snapshots {
		apps = append(apps, s.Apps...)
	}
	// Apps of one name are no collision if one of them should never have been applied.
	return c.learnDeployed(open, apps) || c.learnCollisions(base, snapshots) || c.learnUndeployed(f, open, apps, base != nil)
}

func (c *Corrections) learnDeployed(roots []*Root, apps []*state.App) (learned bool) {
	applied := appliedRoots(apps)
	for _, root := range slices.Backward(roots) { // of two that deploy each other, the first stays
		if !applied[root.Key] || c.undeployed[root.Key] {
			continue
		}
		if slices.ContainsFunc(apps, func(app *state.App) bool {
			origin := app.Origin()
			return origin != nil && origin.Ref.Name != root.Key && !c.deployed[origin.Ref.Name] && deploys(app, root) && !origin.ReadsFile(root.Entry)
		}) {
			c.deployed[root.Key], learned = true, true
		}
	}
	return learned
}

func appliedRoots(apps []*state.App) map[string]bool {
	applied := map[string]bool{}
	for _, app := range apps {
		if app.Role == state.Root {
			applied[app.Ref.Name] = true
		}
	}
	return applied
}

// deploys reports whether an app deploys a root. A chart counts even if the app cannot be rendered, since only
// the app has its values.
func deploys(app *state.App, root *Root) bool {
	return app.Role == state.Deployer && (app.Rendered() || root.IsChart()) && app.ReadsFile(root.Entry)
}

func (c *Corrections) learnCollisions(base *Found, snapshots []*state.Snapshot) (learned bool) {
	for _, s := range snapshots {
		for _, app := range s.Apps {
			if app.Parent == nil || app.Origin() == nil {
				continue
			}
			for _, other := range s.Desired(state.Key{Server: app.Parent.Server, Ref: app.Ref}) {
				first, second := app.Origin(), other.App.Origin()
				bothByHand := app.Parent == first && other.App == second // already known from the text
				if second == nil || second == first || bothByHand || base.Root(first.Ref.Name) != nil && base.Root(second.Ref.Name) != nil {
					continue
				}
				for _, root := range []string{first.Ref.Name, second.Ref.Name} {
					if !c.undeployed[root] && !slices.Contains(c.collisions[root], app.Ref.String()) {
						c.collisions[root], learned = append(c.collisions[root], app.Ref.String()), true
					}
				}
			}
		}
	}
	return learned
}

func (c *Corrections) learnUndeployed(f *Found, roots []*Root, apps []*state.App, isChange bool) (learned bool) {
	applied := appliedRoots(apps)
	missed := slices.DeleteFunc(slices.Clone(roots), func(root *Root) bool {
		return applied[root.Key] || c.deployed[root.Key] || c.undeployed[root.Key] || root.IsChart() || isAccountedFor(root, apps, isChange)
	})
	// What a missed root appears to deploy gets its chance in the next rehearsal.
	below := &Found{Layout: f.Layout, Roots: missed}
	for _, root := range below.Topmost() {
		c.undeployed[root.Key], learned = true, true
	}
	return learned
}

// isAccountedFor reports whether a root that was not applied by hand is deployed by an app, or is left out on
// purpose by the app whose folder it is in.
func isAccountedFor(root *Root, apps []*state.App, isChange bool) bool {
	if len(root.Apps) > 0 && !slices.ContainsFunc(root.Apps, func(ref apiserver.Ref) bool {
		return !slices.ContainsFunc(apps, func(app *state.App) bool { return app.Ref == ref })
	}) {
		return true
	}
	return slices.ContainsFunc(apps, func(app *state.App) bool {
		// A base is running, so a broken parent has children from earlier syncs. A change that breaks it has not.
		decides := app.Rendered() || isChange && app.Error != nil && !app.Error.Missing
		return deploys(app, root) || decides && app.Role == state.Deployer && slices.Contains(app.Folders, root.Folder())
	})
}

// LeftOut describes the apps that are in git, and that neither a person nor another app deploys.
func (f *Found) LeftOut(snapshots []*state.Snapshot) (assumptions []string) {
	for _, root := range f.Roots {
		for _, o := range root.Objects {
			// What a chart gives with other values than its app's is not a manifest that anyone wrote.
			if slices.Contains(root.Apps, o.Ref) && !root.IsChart() && !slices.ContainsFunc(snapshots, func(s *state.Snapshot) bool {
				return s.App(o.Ref) != nil || slices.ContainsFunc(s.Apps, func(app *state.App) bool { return deploys(app, root) })
			}) {
				assumptions = append(assumptions, fmt.Sprintf("%s in %s is not deployed: its folder is the source of another app, which leaves it out", o.Ref, o.File))
			}
		}
	}
	return assumptions
}
