// Package clockspeed advances a world's virtual clock as the wall clock runs. It decides only when virtual time
// passes, and never what happens during that time.
package clockspeed

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// The named speeds. Any other speed is a factor, such as "10x".
const (
	Paused = "paused"
	Real   = "real"
	Auto   = "auto"
)

const (
	minFactor, maxFactor = 0.01, 100_000

	// idleTick is how far the clock of an idle world may fall behind. Each tick costs a write to the disk.
	idleTick = 500 * time.Millisecond
	minTick  = 50 * time.Millisecond

	// At the Auto speed, the pacer waits for longJumpDelay before any jump longer than longJump. That lets a
	// client finish a series of requests before a deadline passes, and it keeps controllers that undo each
	// other's writes forever from using a whole core.
	longJump      = 5 * time.Second
	longJumpDelay = 100 * time.Millisecond
)

// Factor returns how many virtual seconds pass in one real second at a speed. It ignores the jumps of Auto.
func Factor(speed string) (float64, error) {
	switch speed {
	case Paused:
		return 0, nil
	case Real, Auto:
		return 1, nil
	}
	number, ok := strings.CutSuffix(speed, "x")
	factor, err := strconv.ParseFloat(number, 64)
	if ok && err == nil && factor >= minFactor && factor <= maxFactor {
		return factor, nil
	}
	return 0, fmt.Errorf("unknown clock speed %q: use real, paused, auto, or a factor such as 10x (from %gx to %dx)", speed, minFactor, maxFactor)
}

// Pacer runs one world's clock. Any goroutine may use it.
type Pacer struct {
	world   *world.World
	onError func(error)

	mu          sync.Mutex
	speed       string
	resumeSpeed string // the last speed that was not Paused
	stop        func()
}

// New returns a paused Pacer. If advancing the clock fails, the Pacer calls onError and keeps running.
func New(w *world.World, onError func(error)) *Pacer {
	return &Pacer{world: w, onError: onError, speed: Paused, resumeSpeed: Real, stop: func() {}}
}

// Speed returns the current speed.
func (p *Pacer) Speed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.speed
}

// Resume returns to the speed from before the pause.
func (p *Pacer) Resume() error {
	p.mu.Lock()
	speed := p.resumeSpeed
	p.mu.Unlock()
	return p.SetSpeed(speed)
}

// SetSpeed changes the speed. Once it has returned, the clock no longer advances at the old speed.
func (p *Pacer) SetSpeed(speed string) error {
	factor, err := Factor(speed)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
	p.speed, p.stop = speed, func() {}
	if speed == Paused {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() { p.run(ctx, factor, speed == Auto) })
	p.resumeSpeed, p.stop = speed, func() { cancel(); done.Wait() }
	return nil
}

//nolint:forbidigo // this is where the wall clock meets the virtual one
func (p *Pacer) run(ctx context.Context, factor float64, auto bool) {
	for last := time.Now(); ctx.Err() == nil; {
		_, written, _ := p.world.Store.Changes(1 << 62) // no changes, only the channel that signals the next write
		wait, jump := p.nextTick(factor, auto)
		select {
		case <-ctx.Done():
			return
		case <-written:
			jump = 0
		case <-time.After(wait):
		}
		// The elapsed time is capped, so that the clock does not race to catch up after the computer has slept or the
		// simulation has fallen behind.
		now := time.Now()
		passed := time.Duration(float64(min(now.Sub(last), 2*idleTick)) * factor).Round(time.Millisecond)
		if passed > 0 {
			last = now
		}
		if err := p.world.Advance(ctx, max(passed, jump)); err != nil && !errors.Is(err, context.Canceled) {
			p.onError(err)
			time.Sleep(idleTick)
		}
	}
}

// nextTick returns how long to wait in real time and, at the Auto speed, how far to jump after that.
func (p *Pacer) nextTick(factor float64, auto bool) (wait, jump time.Duration) {
	wait = max(time.Duration(float64(idleTick)/max(factor, 1)), minTick)
	l := p.world.Loop
	_ = l.Do(func() { // if saving fails, the Advance that follows reports it
		if next, ok := l.Next(); ok {
			wait = min(wait, time.Duration(float64(min(next.Due.Sub(l.Now()), time.Hour))/factor)+time.Millisecond)
		}
		if auto {
			wait, jump = autoJump(l.Pending(1), l.Now(), wait)
		}
	})
	return wait, jump
}

func autoJump(pending []loop.Timer, now time.Time, otherwise time.Duration) (wait, jump time.Duration) {
	if len(pending) == 0 {
		return otherwise, 0
	}
	if jump = pending[0].Due.Sub(now); jump > longJump {
		return longJumpDelay, jump
	}
	return 0, jump
}
