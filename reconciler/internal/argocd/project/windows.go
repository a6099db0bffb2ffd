package project

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // windows must work on a machine without a zone database

	"github.com/robfig/cron/v3"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Windows are the sync windows that apply to one Application.
type Windows []api.SyncWindow

// Windows returns the project's windows that match an Application.
func (p *Project) Windows(app *api.Application) Windows {
	var matching Windows
	for _, window := range p.Spec.SyncWindows {
		if appliesTo(window, app) {
			matching = append(matching, window)
		}
	}
	return matching
}

// appliesTo reports whether a window selects an Application. Empty lists are ignored. A cluster is matched by
// name or by address, whichever the destination uses.
func appliesTo(window api.SyncWindow, app *api.Application) bool {
	destination := app.Spec.Destination
	var matches []bool
	if len(window.Applications) > 0 {
		matches = append(matches, matchAny(window.Applications, app.Name))
	}
	if len(window.Namespaces) > 0 {
		matches = append(matches, matchAny(window.Namespaces, destination.Namespace))
	}
	if len(window.Clusters) > 0 {
		matches = append(matches, destination.Name != "" && matchAny(window.Clusters, destination.Name) ||
			destination.Server != "" && matchAny(window.Clusters, destination.Server))
	}
	if window.AndOperator && slices.Contains(matches, false) {
		return false
	}
	return slices.Contains(matches, true)
}

// Permit reports whether a sync may run now. started is the time at which the sync began, or zero if it has
// not begun. If a window is malformed, no sync is permitted.
func (w Windows) Permit(now time.Time, manual bool, started time.Time) (bool, error) {
	blocking, err := w.blocking(now)
	if err != nil {
		return false, err
	}
	blocksSync := func(window api.SyncWindow) bool { return !manual || !window.ManualSync }
	if !slices.ContainsFunc(blocking, blocksSync) {
		return true, nil
	}
	interrupts := func(window api.SyncWindow) bool { return !window.SyncOverrun }
	if started.IsZero() || slices.ContainsFunc(blocking, interrupts) {
		return false, nil
	}
	return w.Permit(started, manual, time.Time{})
}

// blocking returns the windows that block an automated sync: the open deny windows or, if no window is open,
// the closed allow windows.
func (w Windows) blocking(now time.Time) (Windows, error) {
	var openDenies, closedAllows Windows
	allowed := false
	for _, window := range w {
		open, err := isOpen(window, now)
		switch {
		case err != nil:
			return nil, fmt.Errorf("invalid sync windows: %w", err)
		case window.Kind == api.WindowDeny && open:
			openDenies = append(openDenies, window)
		case window.Kind == api.WindowAllow && open:
			allowed = true
		case window.Kind == api.WindowAllow:
			closedAllows = append(closedAllows, window)
		}
	}
	if len(openDenies) > 0 || allowed {
		return openDenies, nil
	}
	return closedAllows, nil
}

// isOpen reports whether a window's schedule fired less than its duration ago.
func isOpen(window api.SyncWindow, now time.Time) (bool, error) {
	schedule, err := parseSchedule(window.Schedule)
	if err != nil {
		return false, fmt.Errorf("cannot parse schedule '%s': %w", window.Schedule, err)
	}
	duration, err := time.ParseDuration(window.Duration)
	if err != nil {
		return false, fmt.Errorf("cannot parse duration '%s': %w", window.Duration, err)
	}
	// Argo CD evaluates the whole schedule with the zone's current offset, even across a daylight saving change.
	_, offset := now.In(loadZone(window.TimeZone)).Zone()
	local := now.UTC().Add(time.Duration(offset) * time.Second)
	// A window is open at its exact start and closed at its exact end, because a real clock is always slightly
	// past the instant that the virtual clock is on.
	return !schedule.Next(local.Add(-duration)).After(local), nil
}

func parseSchedule(text string) (cron.Schedule, error) {
	if strings.Contains(text, "TZ=") && !strings.Contains(text, " ") {
		return nil, errors.New("expected exactly 5 fields, found 0: []") // the parser would panic
	}
	return cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(text)
}

// zoneCache caches a *time.Location for each name.
var zoneCache sync.Map

// loadZone returns a time zone. As in Argo CD, an unknown name means UTC. So does "Local", so that the
// machine's zone has no effect.
func loadZone(name string) *time.Location {
	if cached, ok := zoneCache.Load(name); ok {
		return cached.(*time.Location)
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return time.UTC
	}
	zoneCache.Store(name, location)
	return location
}
