package intercept

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/vdso"
)

// Numbers of x86-64, which is the only architecture whose clocks are moved.
const (
	sysArchPrctl = 158
	sysTime      = 201
	archSetFS    = 0x1002
	// waitUntilWallTime is FUTEX_WAIT_BITSET with FUTEX_CLOCK_REALTIME.
	waitUntilWallTime = 9 | 256
	futexPrivate      = 128
)

// waitSlice is how late a thread may learn that it was woken, while it waits for a time on a moved clock.
const waitSlice = 2 * time.Millisecond

// clockFilter is the part of a filter that a Clock needs. It expects the call's
// number in the accumulator, and leaves it there for any other call.
func clockFilter() []bpf.Instruction {
	// The stub's own readings, which are nearly all, go straight on.
	unlessMarked := []bpf.Instruction{
		bpf.LoadAbsolute{Off: argsOffset + 5*8, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: vdso.Mark, SkipFalse: 1}, allow, notify,
	}
	wallClocks := argTest{values: []uint32{unix.CLOCK_REALTIME, unix.CLOCK_REALTIME_COARSE, unix.CLOCK_REALTIME_ALARM, unix.CLOCK_TAI, vdso.Mark}}
	hasDeadline := []bpf.Instruction{
		bpf.LoadAbsolute{Off: argsOffset + 3*8, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, SkipFalse: 3},
		bpf.LoadAbsolute{Off: argsOffset + 3*8 + 4, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, SkipFalse: 1}, allow, notify,
	}
	return slices.Concat(
		on(sysArchPrctl, append(argTest{values: []uint32{archSetFS}}.program(), notify)),
		on(unix.SYS_CLOCK_GETTIME, append(wallClocks.program(), unlessMarked...)),
		on(unix.SYS_GETTIMEOFDAY, unlessMarked),
		on(sysTime, unlessMarked),
		on(unix.SYS_FUTEX, append(argTest{arg: 1, values: []uint32{waitUntilWallTime, waitUntilWallTime | futexPrivate}}.program(), hasDeadline...)),
	)
}

// Clock is the wall clock of one node. It is safe for concurrent use.
//
// Every program sets up its first thread with arch_prctl before it can read the time or start another
// thread, so that call is where each gets the stub of package vdso. Clock answers the few readings
// that go past the vDSO itself, and keeps waits for a time of day to the moved clock.
type Clock struct {
	mu     sync.Mutex
	offset time.Duration
	// readings has the first reading under each skew, by its id.
	readings []cluster.ClockReading
	// unmoved says why some program has no stub.
	unmoved error
}

func (k *Clock) shift() vdso.Shift {
	return vdso.Shift{Offset: k.offset, Report: k.offset != 0 && k.readings[len(k.readings)-1].Node.IsZero()}
}

// Skew is cluster.Skewer's. members lists the node's processes.
func (k *Clock) Skew(offset time.Duration, members func() []int) (id int, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.unmoved != nil {
		return 0, k.unmoved
	}
	k.offset, k.readings = offset, append(k.readings, cluster.ClockReading{})
	if err := k.spread(members); err != nil {
		k.offset = 0
		_ = k.spread(members) // it fails again, for the process that was never moved
		return 0, err
	}
	return len(k.readings) - 1, nil
}

// Unskew is cluster.Skewer's.
func (k *Clock) Unskew(id int, members func() []int) (cluster.ClockReading, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if id == len(k.readings)-1 {
		k.offset = 0
	}
	return k.readings[id], cmp.Or(k.spread(members), k.unmoved)
}

// Mend sets the clock of a process that was being forked as the clock last moved, and so had no id yet.
func (k *Clock) Mend(members []int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.readings) > 0 {
		_ = k.spread(func() []int { return members }) // Unskew meets the same error
	}
}

// spread goes on until it finds nothing to change, since a process may fork just before it is reached.
func (k *Clock) spread(members func() []int) (failure error) {
	for again := true; again; {
		again = false
		for _, pid := range members() {
			changed, err := vdso.Update(pid, k.shift())
			again, failure = again || changed, cmp.Or(failure, unreachable(err))
		}
	}
	return failure
}

func unreachable(err error) error {
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("one of its processes cannot be inspected, as when it clears PR_SET_DUMPABLE: %w", err)
	}
	return err
}

// answer returns false for a call that is not one of clockFilter's.
func (k *Clock) answer(listener int, c *call, delayed *sync.WaitGroup) bool {
	if !slices.Contains([]int32{sysArchPrctl, unix.SYS_CLOCK_GETTIME, unix.SYS_GETTIMEOFDAY, sysTime, unix.SYS_FUTEX}, c.number) {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	reply, wait := response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}, time.Duration(0)
	switch {
	case c.number == sysArchPrctl:
		alive := func() bool { return stillWaiting(listener, c) }
		if err := vdso.Install(int(c.thread), k.shift(), alive); err != nil && alive() {
			k.unmoved = unreachable(err)
		}
	case c.number == unix.SYS_CLOCK_GETTIME && uint32(c.args[0]) == vdso.Mark:
		if time.Duration(c.args[4]) == k.offset { // or else the reading is from just before the clock moved
			k.note(time.Unix(0, int64(c.args[3])))
		}
		_, _ = vdso.Update(int(c.thread), k.shift()) // if it fails, the process only reports again
	case k.offset == 0:
	case c.number == unix.SYS_FUTEX:
		reply, wait = k.waitUntil(c)
	default:
		reply = k.tellTime(listener, c)
	}
	reply.id = c.id
	send := func() { _ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) } // fails only if the caller has died
	if wait == 0 {
		send()
	} else {
		delayed.Go(func() { time.Sleep(wait); send() })
	}
	return true
}

func (k *Clock) note(reading time.Time) {
	if k.shift().Report {
		k.readings[len(k.readings)-1] = cluster.ClockReading{Node: reading, Machine: time.Now()}
	}
}

// waitUntil stands in for a wait that the kernel would end early or late by the offset, as no machine
// with a wrong clock does. A futex may wake for no reason, and its caller then looks, and waits again.
func (k *Clock) waitUntil(c *call) (reply response, wait time.Duration) {
	var deadline unix.Timespec
	if _, err := binary.Decode(c.memory(c.args[3], 16), binary.NativeEndian, &deadline); err != nil {
		return response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}, 0
	}
	// A wait for ever is often written as the greatest time, which time.Unix cannot take.
	left := time.Unix(min(deadline.Sec, 1<<40), deadline.Nsec).Sub(time.Now().Add(k.offset))
	if left <= 0 {
		return response{errno: -int32(unix.ETIMEDOUT)}, 0
	}
	return response{}, min(left, waitSlice)
}

// tellTime answers a program that asks the kernel for the time, and not the vDSO.
func (k *Clock) tellTime(listener int, c *call) (reply response) {
	now := time.Now().Add(k.offset)
	address, words := c.args[1], []int64{now.Unix(), int64(now.Nanosecond())}
	switch c.number {
	case unix.SYS_GETTIMEOFDAY:
		address, words[1] = c.args[0], words[1]/1000
	case sysTime:
		address, words, reply.value = c.args[0], words[:1], words[0]
	}
	if address != 0 && !c.store(listener, address, words) {
		return response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	}
	k.note(now)
	return reply
}

// store writes in the caller's memory, and reports whether it could.
func (c *call) store(listener int, address uint64, words []int64) bool {
	memory, err := os.OpenFile(c.proc("mem"), os.O_WRONLY, 0)
	if err != nil {
		return false
	}
	defer memory.Close()
	// If the caller has died, the file may be another process's.
	return stillWaiting(listener, c) && binary.Write(io.NewOffsetWriter(memory, int64(address)), binary.NativeEndian, words) == nil
}
