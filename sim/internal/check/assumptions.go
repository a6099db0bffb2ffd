package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// assumptions lists all that the report rests on: first what always holds, then what is particular to the repository.
func (p *Plan) assumptions(environments []Environment, apps []report.App) []string {
	infrastructure := "Ingresses and LoadBalancer Services get an address"
	if len(p.known.facts) == 0 {
		infrastructure += ", and the default StorageClass binds on first consumer"
	}
	general := []string{
		"images can be pulled, probes pass and Jobs succeed, unless a behaviour says otherwise",
		"nothing outside git changes the clusters: no load, webhook, cloud or person",
		infrastructure,
	}
	if slices.ContainsFunc(apps, func(app report.App) bool { return app.Kind == "Application" }) {
		general = append(general, "each app is synced as it will be when its sync windows open")
	}
	if slices.ContainsFunc(apps, func(app report.App) bool { return app.Kind == "Kustomization" || app.Kind == "HelmRelease" }) {
		general = append(general, "each Kustomization and HelmRelease is judged as it will be after its next interval, and does not wait for that")
	}
	if p.base == nil {
		general = append(general, "nothing of the repository is deployed yet; --base rehearses an update")
	} else if p.checkout.Lacks(p.base.files) {
		general = append(general, fmt.Sprintf("the change undoes the commits of %s that it lacks; merge or rebase first to rehearse what a merge would do", p.options.Base))
	}
	general = append(general, p.knowledgeAssumptions()...)
	particular := slices.Concat(p.head.found.Assumptions, p.head.found.LeftOut(headsOf(environments)))
	var manual []string
	for _, app := range apps {
		if app.Manual {
			manual = append(manual, app.Name)
		}
		if app.Pinned != "" && app.Verdict != report.Invalid {
			particular = append(particular, fmt.Sprintf("%s is pinned to %s, and stays there whatever the working tree holds", app.Name, app.Pinned))
		}
	}
	if len(manual) > 0 {
		general = append(general, "a person syncs, with pruning, the apps without automation: "+state.List(sortedSet(manual)))
	}
	var notices []world.Notice
	for i, e := range environments {
		particular = slices.Concat(particular, p.head.environments[i].Assumptions, e.Assumptions())
		notices = append(notices, e.World.Notices()...)
	}
	return slices.Concat(general, sortedSet(particular), groupNotices(notices))
}

// groupNotices gives each notice once, with the objects that it is about.
func groupNotices(notices []world.Notice) (lines []string) {
	type topic struct{ kind, text string }
	var order []topic
	names := map[topic][]string{}
	for _, n := range notices {
		t := topic{n.About.Kind, n.Text}
		if names[t] == nil {
			order = append(order, t)
		}
		names[t] = append(names[t], strings.TrimPrefix(n.About.String(), t.kind+" "))
	}
	for _, t := range order {
		if t.kind == "" {
			lines = append(lines, t.text)
		} else {
			lines = append(lines, fmt.Sprintf("%s %s: %s", t.kind, state.List(sortedSet(names[t])), t.text))
		}
	}
	return lines
}
