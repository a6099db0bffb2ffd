package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

func (r *rehearsal) assumptions(apps []report.App) []string {
	all := []string{
		"images can be pulled, probes pass and Jobs succeed, unless a behaviour says otherwise",
		"nothing outside git changes the clusters: no load, webhook, cloud or person",
		"Ingresses and LoadBalancer Services get an address, and the default StorageClass binds on first consumer",
	}
	if r.base == nil {
		all = append(all, "nothing of the repository is deployed yet; --base rehearses an update")
	}
	if r.behind {
		all = append(all, fmt.Sprintf("the change undoes the commits of %s that it lacks; merge or rebase first to rehearse what a merge would do", r.options.Base))
	}
	all = slices.Concat(all, r.origins.Assumptions(), r.head.survey.Assumptions)
	var manual []string
	for _, app := range apps {
		if app.Manual {
			manual = append(manual, app.Name)
		}
		if app.Pinned != "" && app.Verdict != report.Invalid {
			all = append(all, fmt.Sprintf("%s is pinned to %s, and stays there whatever the working tree holds", app.Name, app.Pinned))
		}
	}
	if len(manual) > 0 {
		all = append(all, "a person syncs, with pruning, the apps without automation: "+some(manual))
	}
	if raced := r.stage.Raced(); len(raced) > 0 {
		all = append(all, "admission webhooks are up before these apps sync, which in a new cluster come too early and get stuck: "+some(raced))
	}
	if r.base != nil && len(r.fostered) > 0 {
		all = append(all, "the apps that the base fails to create are there from an earlier sync: "+some(r.fostered))
	}
	var given []string
	for _, a := range []*act{r.base, r.head} {
		if a != nil {
			for _, g := range a.setup.All() {
				given = append(given, g.Text)
			}
		}
	}
	slices.Sort(given)
	given = slices.DeleteFunc(slices.Compact(given), func(text string) bool { return text == "" })
	return slices.Concat(all, given, grouped(r.stage.World.Notices()))
}

// grouped says each notice once, with the objects that it is about.
func grouped(notices []world.Notice) (lines []string) {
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
			lines = append(lines, fmt.Sprintf("%s %s: %s", t.kind, some(names[t]), t.text))
		}
	}
	return lines
}

func some(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
