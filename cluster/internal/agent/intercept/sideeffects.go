package intercept

import (
	"context"
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
)

// The filter can change what a correct program does in two ways. It refuses io_uring.
// And until the supervisor has received a call, a signal makes that call fail with EINTR,
// unless its handler has SA_RESTART. No disk does that. Adding SA_RESTART would prevent
// it, but would also keep signals from ending the node's waits on sockets. So both are
// only reported, and the checker holds no failure that follows one against the system.

const (
	interrupted = "a signal made a call fail with EINTR while the call waited for the agent, which no real disk does"
	// interruptedFor is how long a program may take to fail of that.
	interruptedFor = time.Second
	// maxSideEffects bounds the list. Past it, the last entry grows to cover the rest.
	maxSideEffects = 1000
)

// Values of struct sigaction.
const (
	sigIgnore   = 1
	restartFlag = 0x10000000
)

// sideEffects is guarded by the supervisor's lock.
type sideEffects struct {
	list []cluster.SideEffect
	// refused says that the list has a refusal. A program that outlives one has a fallback.
	refused bool
	// interrupting has a bit for each signal whose latest handler lacks SA_RESTART.
	interrupting uint64
}

// TakeSideEffects implements cluster.Interceptor.
func (s *Supervisor) TakeSideEffects(context.Context) ([]cluster.SideEffect, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := s.effects.list
	s.effects.list, s.effects.refused = nil, false
	return list, nil
}

// callWithdrawn notes that a call left the kernel's queue before it was received, at some time after since.
func (e *sideEffects) callWithdrawn(since time.Time) {
	if e.interrupting == 0 {
		return // the kernel makes the call again
	}
	until := time.Now().Add(interruptedFor)
	for i := len(e.list) - 1; i >= 0; i-- {
		if last := &e.list[i]; last.What == interrupted && (since.Before(last.Until) || len(e.list) >= maxSideEffects) {
			last.Until = until
			return
		}
	}
	e.list = append(e.list, cluster.SideEffect{What: interrupted, From: since, Until: until})
}

func (e *sideEffects) sigaction(c *call) unix.Errno {
	action, signal := c.memory(c.args[1], 16), uint64(1)<<((c.args[0]-1)%64)
	switch {
	case len(action) < 16 || binary.NativeEndian.Uint64(action) <= sigIgnore:
		// A child that drops its handlers says nothing of its parent's.
	case binary.NativeEndian.Uint64(action[8:])&restartFlag == 0:
		e.interrupting |= signal
	default:
		e.interrupting &^= signal
	}
	return 0
}

// refuse answers as a kernel without the call would. Most programs then fall back to plain calls.
func (e *sideEffects) refuse(c *call) unix.Errno {
	if !e.refused {
		now := time.Now()
		what := c.kind.name + " was refused, since the agent cannot see the I/O that goes through it"
		e.list, e.refused = append(e.list, cluster.SideEffect{What: what, From: now, Until: now}), true
	}
	return unix.ENOSYS
}

// lastCall lets a failing process go on. A withdrawn call shows only as a gap before the
// next call's number, so such a process is made to ask once more.
func (*sideEffects) lastCall(*call) unix.Errno { return 0 }

// callQueue follows the numbers that the kernel gives one listener's calls, which rise by one.
type callQueue struct {
	next uint64
	// latest is when the last call was received, or zero before the first.
	latest time.Time
}

// receive reports whether a call was withdrawn before this one, and since when that may have been.
func (q *callQueue) receive(id uint64) (since time.Time, skipped bool) {
	since, skipped = q.latest, !q.latest.IsZero() && id != q.next
	q.next, q.latest = id+1, time.Now()
	return since, skipped
}
