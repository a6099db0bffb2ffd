package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// waitCondition is what a wait waits for. If several health statuses are set, any one of them is enough.
type waitCondition struct {
	sync, operation              bool
	healthy, suspended, degraded bool
}

func (g waitCondition) accepts(sync, health string) bool {
	accepted := map[api.HealthStatusCode]bool{api.Healthy: g.healthy, api.Suspended: g.suspended, api.Degraded: g.degraded}
	anyHealth := !g.healthy && !g.suspended && !g.degraded
	return (!g.sync || sync == string(api.Synced)) && (anyHealth || accepted[api.HealthStatusCode(health)])
}

func (g waitCondition) reached(app *api.Application, only resourceFilter) bool {
	switch {
	case refreshPending(app), g.operation && operationInProgress(app):
		return false
	case len(only) == 0:
		return g.accepts(string(app.Status.Sync.Status), string(app.Status.Health.Status))
	}
	return !slices.ContainsFunc(only.filter(resourceRows(app)), func(r row) bool {
		return r.hook == "" && !g.accepts(r.status, cmp.Or(r.health, string(api.Healthy)))
	})
}

func operationInProgress(app *api.Application) bool {
	state := app.Status.OperationState
	return app.Operation != nil || state != nil && !state.Phase.Completed()
}

// waitOptions holds the flags that all waiting commands share.
type waitOptions struct {
	printOptions
	seconds uint
}

func addWaitFlags(cmd *cobra.Command) *waitOptions {
	w := &waitOptions{printOptions: printOptions{format: addOutputFlag(cmd, "wide", "json", "yaml", plainTree, detailedTree)}}
	cmd.Flags().UintVar(&w.seconds, "timeout", 0, "give up after this many virtual `seconds`")
	return w
}

func (w *waitOptions) timeout() time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(min(w.seconds, century)) * time.Second
}

func waitCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "wait [APPNAME... | -l selector]", Short: "Wait until applications are synced and healthy", Args: cobra.ArbitraryArgs,
		Example: "  argocd app wait guestbook\n  argocd app wait -l team=shop --health --timeout 300",
	})
	var g waitCondition
	f, w := cmd.Flags(), addWaitFlags(cmd.Command)
	f.BoolVar(&g.sync, "sync", false, "wait until the application is Synced")
	f.BoolVar(&g.healthy, "health", false, "wait until the application is Healthy")
	f.BoolVar(&g.suspended, "suspended", false, "wait until the application is Suspended")
	f.BoolVar(&g.degraded, "degraded", false, "wait until the application is Degraded")
	f.BoolVar(&g.operation, "operation", false, "wait until no operation is running")
	f.Var(&w.only, "resource", "wait only for these resources; * matches anything, and a leading ! excludes (repeatable)")
	deletion := f.Bool("delete", false, "wait until the application is deleted")
	selector := f.StringP("selector", "l", "", "wait for the applications with these `labels`")
	cmd.run = func(s *session, args []string) error {
		if g == (waitCondition{}) {
			g = waitCondition{sync: true, healthy: true, operation: true}
		}
		apps, err := s.selectApps(args, *selector, nil)
		for i := 0; err == nil && i < len(apps); i++ {
			if *deletion {
				err = s.awaitDeletion(apps[i], w.timeout())
			} else {
				_, err = s.await(apps[i], g, w)
			}
		}
		return err
	}
	return cmd
}

// await prints each change to an Application's resources until the condition holds, and then prints the
// Application. It returns the Application as it was when the condition held.
func (s *session) await(name string, g waitCondition, w *waitOptions) (reached *api.Application, err error) {
	changes := progressPrinter{printed: map[apiserver.Ref]row{}}
	inspection, err := s.watch(name, w.timeout(), func(app *api.Application, now time.Time) (bool, error) {
		rows := w.only.filter(resourceRows(app))
		if len(rows) == 0 && len(w.only) > 0 && !operationInProgress(app) {
			return false, failuref("No matching app resources found for resource filter")
		}
		done := g.reached(app, w.only)
		if reached = app; done && !changes.headerPrinted {
			return true, nil
		}
		lines, degradedFrom := changes.update(rows, now)
		if !w.format.isStructured() {
			lines.print(s.out)
		}
		if g.healthy && !g.degraded && degradedFrom != "" {
			return false, errorf("application '%s' health state has transitioned from %s to %s", name, degradedFrom, api.Degraded)
		}
		return done, nil
	})
	if err == nil && g == (waitCondition{operation: true}) {
		inspection, err = s.refresh(name, false, w.timeout()) // the status may not show the result of the sync yet
	}
	if inspection == nil {
		return nil, err
	}
	if !w.format.isStructured() {
		if errors.Is(err, errTimeout) {
			fmt.Fprint(s.out, "\nThis is the state of the app after wait timed out:\n")
		}
		fmt.Fprintln(s.out)
	}
	w.operation = g.operation
	return reached, errors.Join(err, s.printApp(inspection, w.printOptions))
}

func (s *session) awaitDeletion(name string, timeout time.Duration) error {
	_, err := s.watch(name, timeout, func(*api.Application, time.Time) (bool, error) { return false, nil })
	if apiErr, ok := errors.AsType[APIError](err); ok && apiErr.HTTPStatus() == http.StatusNotFound {
		namespace, name := s.splitName(name)
		fmt.Fprintf(s.out, "Application '%s/%s' deleted\n", namespace, name)
		return nil
	}
	return err
}

// progressPrinter remembers which rows a wait has printed, so that only changes are printed.
type progressPrinter struct {
	printed       map[apiserver.Ref]row
	headerPrinted bool
}

// update returns a line for each row that has changed. If a resource has just become Degraded, update also
// returns its previous health.
func (t *progressPrinter) update(rows []row, now time.Time) (lines table, degradedFrom string) {
	line := func(when string, r row) {
		// Each batch of lines is aligned separately. These minimum widths keep most batches aligned with each other.
		pad := func(width int, text string) string { return fmt.Sprintf("%*s", width, text) }
		lines.add(when, pad(5, r.Group), pad(10, r.Kind), pad(10, r.Namespace), pad(20, r.Name), pad(8, r.status), pad(7, r.health), pad(10, r.hook), r.message)
	}
	if !t.headerPrinted {
		t.headerPrinted = true
		line("TIMESTAMP", row{apiserver.Ref{Group: "GROUP", Kind: "KIND", Namespace: "NAMESPACE", Name: "NAME"}, "STATUS", "HEALTH", "HOOK", "MESSAGE"})
	}
	latest := map[apiserver.Ref]int{} // a hook that runs in two phases has two rows
	for i, r := range rows {
		latest[r.Ref] = i
	}
	for i, r := range rows {
		before, known := t.printed[r.Ref]
		r = row{r.Ref, cmp.Or(r.status, before.status), cmp.Or(r.health, before.health), cmp.Or(r.hook, before.hook), cmp.Or(r.message, before.message)}
		if latest[r.Ref] != i || known && r == before {
			continue
		}
		if known && r.health == string(api.Degraded) && before.health != r.health && before.health != string(api.HealthUnknown) {
			degradedFrom = before.health
		}
		t.printed[r.Ref] = r
		line(now.Local().Format("2006-01-02T15:04:05-07:00"), r)
	}
	return lines, degradedFrom
}
