package argocd

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func historyCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "history APPNAME", Short: "List an application's successful syncs", Args: cobra.ExactArgs(1),
		Example: "  argocd app history guestbook",
	})
	output := addOutputFlag(cmd.Command, "wide", "id", "json", "yaml")
	cmd.run = func(s *session, args []string) error {
		inspection, err := s.inspect(args[0])
		if err != nil {
			return err
		}
		history := append([]api.RevisionHistory{}, inspection.Application.Status.History...) // not nil, so that JSON output is [] and not null
		return output.print(s.out, history, func() {
			if output.name == "wide" {
				historyTable(history).print(s.out)
				return
			}
			for _, entry := range history {
				fmt.Fprintln(s.out, entry.ID)
			}
		})
	}
	return cmd
}

// historyTable lists the history in one section per repository.
func historyTable(history []api.RevisionHistory) (t table) {
	var repositories []string
	parts := map[string]table{}
	for _, entry := range history {
		sources, revisions := entry.Sources, entry.Revisions
		if len(sources) == 0 {
			sources, revisions = []api.ApplicationSource{entry.Source}, []string{entry.Revision}
		}
		for i, source := range sources[:min(len(sources), len(revisions))] {
			upsertBy(&repositories, source.RepoURL, identity)
			parts[source.RepoURL] = append(parts[source.RepoURL],
				[]string{strconv.FormatInt(entry.ID, 10), entry.DeployedAt.String(), withRevision(source.TargetRevision, revisions[i])})
		}
	}
	for i, repository := range repositories {
		if i > 0 {
			t.add()
		}
		t = slices.Concat(t, table{{"SOURCE", repository}, {"ID", "DATE", "REVISION"}}, parts[repository])
	}
	return t
}
