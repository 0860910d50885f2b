package pace

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Timer sleeps precisely, for one goroutine at a time. An idle Go program waits
// for its timers in epoll, in whole milliseconds, and so oversleeps by up to
// one. Beside its own timer, this arms one of the kernel's to end that wait.
type Timer struct {
	timer *time.Timer
	// alarm is never read: it is enough that the runtime polls it. Where the
	// kernel gives none it is nil, and the Timer is only as precise as Sleep.
	alarm *os.File
	fd    int
}

// NewTimer returns a timer, which must be closed.
func NewTimer() *Timer {
	t := &Timer{timer: time.NewTimer(time.Hour)}
	if fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC); err == nil {
		t.alarm, t.fd = os.NewFile(uintptr(fd), "timerfd"), fd
	}
	return t
}

// Sleep waits for d, or returns the reason why ctx ended.
func (t *Timer) Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	// In this order, so that the timer is due by the time that the alarm rings.
	t.timer.Reset(d)
	if t.alarm != nil {
		_ = unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
	}
	select {
	case <-t.timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close releases the timer.
func (t *Timer) Close() {
	t.timer.Stop()
	if t.alarm != nil {
		t.alarm.Close()
	}
}

// Block holds its thread for about d, which is more precise than time.Sleep. A signal may cut it short.
func Block(d time.Duration) { _ = unix.Nanosleep(new(unix.NsecToTimespec(int64(max(d, 0)))), nil) }
