package project

import (
	"fmt"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// lookaheadCache holds the answers of PermitWithinYear. Windows that never allow a sync can take half a million steps
// to search, and every refresh asks again.
var lookaheadCache = lru.New[string, bool](1024)

// PermitWithinYear reports whether a sync may start at some moment from the start of the current day until a year
// later. If a window is malformed, the answer is false.
func (w Windows) PermitWithinYear(now time.Time, manual bool) bool {
	from := now.UTC().Truncate(24 * time.Hour)
	key := fmt.Sprint(from.Unix(), manual)
	for _, window := range w {
		key += fmt.Sprintf(" %q %q %q %q %t", window.Kind, window.Schedule, window.Duration, window.TimeZone, window.ManualSync)
	}
	permitted, _ := lookaheadCache.Fill(key, func() (bool, int, error) {
		return w.permitBetween(from, from.AddDate(1, 0, 1), manual), 1, nil
	})
	return permitted
}

// timedWindow is a parsed window.
type timedWindow struct {
	api.SyncWindow
	schedule cron.Schedule
	duration time.Duration
	zone     *time.Location
}

// permitBetween visits the moments at which a blocked sync may become permitted: when a deny window closes, and when
// an allow window opens or closes.
func (w Windows) permitBetween(from, until time.Time, manual bool) bool {
	timed := make([]timedWindow, len(w))
	for i, window := range w {
		schedule, scheduleErr := parseSchedule(window.Schedule)
		duration, durationErr := time.ParseDuration(window.Duration)
		if scheduleErr != nil || durationErr != nil {
			return false
		}
		timed[i] = timedWindow{window, schedule, duration, loadZone(window.TimeZone)}
	}
	for at := from; at.Before(until); {
		next := blockedUntil(timed, at, until, manual)
		if !next.After(at) {
			return true
		}
		at = next
	}
	return false
}

// blockedUntil returns a later time until which a sync is certainly blocked, or at itself if a sync is permitted. It
// follows the rules of [Windows.Permit].
func blockedUntil(windows []timedWindow, at, limit time.Time, manual bool) time.Time {
	deniedUntil, nextOpening, anyOpen, needsOpenWindow := at, limit, false, false
	for _, window := range windows {
		isDeny, blocks := window.Kind == api.WindowDeny, !manual || !window.ManualSync
		if !isDeny && window.Kind != api.WindowAllow {
			continue
		}
		open, change := window.stateAt(at, limit)
		switch anyOpen = anyOpen || open; {
		case open && isDeny && blocks && change.After(deniedUntil):
			deniedUntil = change
		case !open && change.Before(nextOpening):
			nextOpening = change
		}
		needsOpenWindow = needsOpenWindow || !isDeny && blocks
	}
	if !anyOpen && needsOpenWindow {
		return nextOpening
	}
	return deniedUntil
}

// stateAt reports whether the window is open, and returns a later time until which that certainly stays so.
func (w timedWindow) stateAt(at, limit time.Time) (open bool, until time.Time) {
	_, seconds := at.In(w.zone).Zone()
	offset := time.Duration(seconds) * time.Second
	local := at.Add(offset)
	start := w.schedule.Next(local.Add(-w.duration))
	switch {
	case start.IsZero(): // Argo CD treats a schedule that never fires as always open
		return true, limit
	case start.After(local):
		return false, start.Add(-offset)
	}
	// Use a recent start if there is one, so that a window that opens every minute is not searched minute by minute.
	if recent := w.schedule.Next(local.Add(-w.duration / 2)); !recent.IsZero() && !recent.After(local) {
		start = recent
	}
	return true, start.Add(w.duration - offset)
}
