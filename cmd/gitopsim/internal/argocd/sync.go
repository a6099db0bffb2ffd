package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

type syncFlags struct {
	sim.SyncRequest
	*waitOptions
	revisions                          *revisionFlags
	retry                              *retryFlags
	strategy                           string
	labels, info                       []string
	async                              bool
	replace, serverSide, outOfSyncOnly bool
}

func syncCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "sync [APPNAME... | -l selector | --project name]", Short: "Sync applications to their target state", Args: cobra.ArbitraryArgs,
		Example: "  argocd app sync guestbook\n  argocd app sync guestbook --prune --force\n  argocd app sync guestbook --resource apps:Deployment:guestbook",
	})
	f := cmd.Flags()
	o := &syncFlags{waitOptions: addWaitFlags(cmd.Command), revisions: addRevisionFlags(f), retry: addRetryFlags(f, "retry-")}
	f.BoolVar(&o.Prune, "prune", false, "delete resources that are no longer in the source")
	f.BoolVar(&o.Force, "force", false, "delete and recreate resources that cannot be patched")
	f.BoolVar(&o.DryRun, "dry-run", false, "show what would be done, and change nothing")
	f.BoolVar(&o.async, "async", false, "do not wait for the sync")
	f.BoolVar(&o.replace, "replace", false, "use kubectl replace or create instead of apply")
	f.BoolVar(&o.serverSide, "server-side", false, "use server-side apply")
	f.BoolVar(&o.outOfSyncOnly, "apply-out-of-sync-only", false, "apply only resources that are OutOfSync")
	f.StringVar(&o.strategy, "strategy", "", "hook (the default), or apply to skip hooks")
	f.Var(&o.only, "resource", "sync only these resources; * matches anything, and a leading ! excludes (repeatable)")
	f.StringArrayVar(&o.labels, "label", nil, "sync only the resources with this `label` (repeatable)")
	f.StringArrayVar(&o.info, "info", nil, "a `KEY=VALUE` note on the operation (repeatable)")
	f.Bool("assumeYes", false, "ignored: sync never asks for confirmation")
	selector := f.StringP("selector", "l", "", "sync the applications with these `labels`")
	projects := f.StringArray("project", nil, "sync the applications in this `project` (repeatable)")
	cmd.run = func(s *session, args []string) error {
		apps, err := s.selectApps(args, *selector, *projects)
		for i := 0; err == nil && i < len(apps); i++ {
			err = s.sync(apps[i], o)
		}
		return err
	}
	return cmd
}

func (s *session) sync(name string, o *syncFlags) error {
	inspection, err := s.inspect(name)
	if err != nil {
		return err
	}
	request, err := o.request(inspection)
	if err != nil {
		return err
	}
	if err := s.postAction(name, "sync", request); err != nil || o.async {
		return err
	}
	outcome, err := s.awaitOperation(name, o.waitOptions)
	if err != nil || o.DryRun || len(request.Resources) > 0 {
		return err
	}
	if inspection, err = s.inspect(name); err != nil || inspection.Application.Status.Sync.Status == api.Synced {
		return err
	}
	skipped := 0
	for _, task := range cmp.Or(outcome.SyncResult, &api.SyncOperationResult{}).Resources {
		if task.Status == api.ResultPruneSkipped {
			skipped++
		}
	}
	if skipped > 0 {
		return failuref("%d resources require pruning", skipped)
	}
	return nil
}

// awaitOperation waits for the operation that was just requested, and returns an error unless it succeeds.
func (s *session) awaitOperation(name string, w *waitOptions) (*api.OperationState, error) {
	app, err := s.await(name, waitCondition{operation: true}, w)
	if err != nil {
		return nil, err
	}
	switch outcome := app.Status.OperationState; {
	case outcome == nil:
		return nil, errorf("the operation on %s was removed before it started", name)
	case outcome.Phase != api.OperationSucceeded:
		return nil, failuref("Operation has completed with phase: %s", outcome.Phase)
	default:
		return outcome, nil
	}
}

func (o *syncFlags) request(inspection *sim.Inspection) (request sim.SyncRequest, err error) {
	request = o.SyncRequest
	request.Retry, request.ApplyOnly = o.retry.strategy(), o.strategy == "apply"
	if o.strategy != "" && o.strategy != "hook" && !request.ApplyOnly {
		return request, failuref("Unknown sync strategy: '%s'", o.strategy)
	}
	for _, note := range o.info {
		name, value, _ := strings.Cut(note, "=")
		request.Info = append(request.Info, api.Info{Name: name, Value: value})
	}
	for option, on := range map[string]bool{"Replace=true": o.replace, "ServerSideApply=true": o.serverSide, "ApplyOutOfSyncOnly=true": o.outOfSyncOnly} {
		if on {
			request.SyncOptions = append(request.SyncOptions, option)
		}
	}
	slices.Sort(request.SyncOptions)
	if request.Revisions, err = o.revisions.forSources(&inspection.Application.Spec); err != nil {
		return request, err
	}
	request.Resources, err = o.resources(inspection)
	return request, err
}

// resources returns the resources of a partial sync, or nil for a full sync.
func (o *syncFlags) resources(inspection *sim.Inspection) (chosen []api.SyncOperationResource, err error) {
	if len(o.only) == 0 && len(o.labels) == 0 {
		return nil, nil
	}
	selector, err := labels.Parse(strings.Join(o.labels, ","))
	if err != nil {
		return nil, errorf("error parsing the labels: %v", err)
	}
	for _, r := range inspection.Report.Resources {
		if object := cmp.Or(r.Desired, r.Live); o.only.includes(r.Ref) && object != nil && selector.Matches(labels.Set(object.GetLabels())) {
			chosen = append(chosen, api.SyncOperationResource{Group: r.Ref.Group, Kind: r.Ref.Kind, Namespace: r.Ref.Namespace, Name: r.Ref.Name})
		}
	}
	if len(chosen) == 0 {
		return nil, failuref("No matching app resources found for resource filter")
	}
	return chosen, nil
}
