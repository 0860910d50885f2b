package server

import (
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
)

// lease says whether the Server may serve. It trusts no clock but its own
// monotonic one, which runs on while the process is stopped.
type lease struct {
	length   time.Duration
	flaw     flaw.Flaw
	counters *node.Counters
	now      func() time.Duration
	renewed  node.Signal

	mu sync.Mutex
	// t0 is that of the last echo to be answered. until is 0 before the first.
	t0, until time.Duration
	// refused says that a request has been turned away since the last renewal.
	refused bool
	// fenced is the length of the lapses that have ended.
	fenced time.Duration
}

func newLease(config node.Config, counters *node.Counters) *lease {
	started := time.Now()
	// FLAW: the lease is timed by the wall clock.
	if config.Flaw == flaw.WallClock {
		started = started.Round(0)
	}
	now := func() time.Duration { return time.Duration(config.ClockRate * float64(time.Since(started))) }
	return &lease{length: config.Lease, flaw: config.Flaw, counters: counters, now: now}
}

// renew takes an Alive, after every frame that came before it.
func (l *lease) renew(t0 time.Duration) {
	defer l.renewed.Notify()
	l.mu.Lock()
	defer l.mu.Unlock()
	now, from := l.now(), t0
	// FLAW: the time that the Alive spent on its way is added to the lease.
	if l.flaw == flaw.LeaseFromReceipt {
		from = now
	}
	if until := from + l.length; until > max(now, l.until) {
		l.fenced += l.lapse(now)
		l.t0, l.until, l.refused = t0, until, false
	}
}

// disconnected is called when the stream ends. That does not shorten the lease.
func (l *lease) disconnected() {
	// FLAW: the lease ends with the stream.
	if l.flaw == flaw.FenceOnDisconnect {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.until = min(l.until, l.now())
	}
}

// admit is the gate that every request passes before it looks at the cache.
func (l *lease) admit() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	// FLAW: the first lease never ends.
	if now < l.until || l.flaw == flaw.NoLease && l.until > 0 {
		return true
	}
	if l.until > 0 && !l.refused {
		l.refused = true
		l.counters.Raise(node.FencedAfterUS, (now - l.t0).Microseconds())
	}
	return false
}

// covers reports whether an echo sent at or after a time has been answered.
func (l *lease) covers(t time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.t0 >= t
}

// timeFenced is how long the Server has been without a lease since its first.
func (l *lease) timeFenced() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fenced + l.lapse(l.now())
}

func (l *lease) forgetLapses() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fenced = 0
}

func (l *lease) lapse(now time.Duration) time.Duration {
	if l.until == 0 {
		return 0
	}
	return max(0, now-l.until)
}
