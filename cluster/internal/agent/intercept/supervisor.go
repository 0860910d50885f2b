// Package intercept stops a node at its file calls, by seccomp user notification.
// That needs no root and no change to the node's program.
//
// A Supervisor starts the node behind a shim, which installs a filter for the sorts
// of call that were asked for. The kernel then asks the supervisor before each such
// call runs. Calls outside the node's data folder go on at once. The others meet the
// rules in force, which may fail, hold, slow or report them, and then the disk model.
// The same filter serves a node's Clock, and keeps its sockets to Loopback.
package intercept

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/disk"
)

// Supervisor intercepts the calls of one node, through all of its restarts. It
// implements cluster.Interceptor, and is safe for concurrent use.
type Supervisor struct {
	// Clock moves only if the Interception asked for it.
	Clock Clock

	// data is the data folder, with no symbolic link in its path.
	data string
	want cluster.Interception
	// binder is nil unless KeepTo was called.
	binder *binder

	mu     sync.Mutex
	rules  []*rule
	lastID int
	// disk is nil unless power cuts were asked for.
	disk *disk.Model
	// frozen says that the power has gone, so no call on the data gets an answer.
	frozen bool
	// stopped has a function that answers each call which waits for that reason.
	stopped []func()
	// waiting has the threads that are held, slowed or frozen.
	waiting map[uint32]bool
	// mayUnprotect says that the node has mapped a file that mprotect could make writable.
	mayUnprotect bool
	// blind says that a call which the disk model needed could not be read, since the last cut.
	blind   bool
	effects sideEffects
}

// New returns a supervisor for the files under data. That folder need not exist yet.
func New(data string, want cluster.Interception) *Supervisor {
	s := &Supervisor{data: withoutLinks(data), want: want, waiting: map[uint32]bool{}}
	if want.PowerCuts {
		s.disk = disk.New(s.data + ".unsynced")
		s.disk.Ended = func(t disk.Thread) bool { return errors.Is(unix.Kill(int(t), 0), unix.ESRCH) }
	}
	return s
}

func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(withoutLinks(parent), filepath.Base(path))
	}
	return path
}

// call is a notification, with the files that it names.
type call struct {
	notification
	kind                 *sysCall
	file, target, source dataFile
}

// dataFile is a file's absolute path, and its name in the data folder. A file elsewhere
// has no name, and a socket or a pipe has no path either.
type dataFile struct{ path, name string }

// isEntry reports whether the file has a name inside the data folder.
func (f dataFile) isEntry() bool { return f.name != "" && f.name != "." }

func (s *Supervisor) find(n *notification, locate operand) dataFile {
	if locate == nil {
		return dataFile{}
	}
	path := locate(n)
	if !filepath.IsAbs(path) {
		return dataFile{}
	}
	return dataFile{path, s.nameOf(path)}
}

func (s *Supervisor) nameOf(path string) string {
	switch rest, inside := strings.CutPrefix(path, s.data); {
	case inside && rest == "":
		return "."
	case inside && rest[0] == '/':
		return rest[1:]
	}
	return ""
}

// serve answers a listener until every process behind it has ended.
func (s *Supervisor) serve(listener int) {
	var delayed sync.WaitGroup
	ended := make(chan struct{})
	defer unix.Close(listener)
	defer delayed.Wait()
	defer close(ended)
	// From Linux 6.6 this hands the processor straight over, which makes a call cheaper.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	var queue callQueue
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		// The kernel reports POLLERR when a signal interrupts its wait for a lock.
		if _, err := unix.Poll(ready, -1); ready[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return
		} else if err != nil || ready[0].Revents&unix.POLLIN == 0 {
			continue
		}
		c := &call{}
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c.request) != 0 {
			continue // the caller was interrupted, and the next call's number will show that
		}
		if since, skipped := queue.receive(c.id); skipped {
			s.mu.Lock()
			s.effects.callWithdrawn(since)
			s.mu.Unlock()
		}
		if s.binder != nil && s.binder.answer(listener, c) || s.want.Clock && s.Clock.answer(listener, c, &delayed) {
			continue
		}
		v := s.judge(listener, c)
		if !v.waits() {
			s.answer(listener, c, v.errno)
			continue
		}
		delayed.Go(func() {
			if v.wait(ended) {
				s.answer(listener, c, v.errno)
			}
		})
	}
}

// onData reports whether the call touches the data folder.
func (c *call) onData() bool { return c.file.name != "" || c.target.name != "" || c.source.name != "" }

// tracks reports whether the disk model is to hear of a call.
func (s *Supervisor) tracks(c *call) bool {
	return s.disk != nil && c.kind.track != nil && c.kind.only.passes(&c.notification)
}

// judge finds a call's files, and applies the rules to it.
func (s *Supervisor) judge(listener int, c *call) (v verdict) {
	c.kind = sysCalls[c.number]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.disk != nil {
		s.disk.Returned(disk.Thread(c.thread))
	}
	if c.kind.watch != nil {
		return verdict{errno: c.kind.watch(&s.effects, c)}
	}
	// Finding the files is most of a call's cost, and is left out where nothing needs them.
	n := &c.notification
	if !n.isHint() && (s.frozen || s.tracks(c) || slices.ContainsFunc(s.rules, func(r *rule) bool { return c.kind.isAmong(r.Calls) })) {
		c.file, c.target, c.source = s.find(n, c.kind.file), s.find(n, c.kind.target), s.find(n, c.kind.source)
	}
	// If the caller has died, its id may have been another process's when its files were read.
	if !c.onData() || len(s.rules) > 0 && !stillWaiting(listener, c) {
		return v
	}
	for _, r := range s.rules {
		if !s.frozen && r.fires(c, s.disk) {
			v.add(r)
			s.saveState(r)
			s.frozen = r.Action == cluster.FreezeDisk
		}
	}
	if v.waits() {
		s.waiting[c.thread] = true
	}
	return v
}

func stillWaiting(listener int, c *call) bool {
	return ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id) == 0
}

// answer fails a call, or lets it run. The disk model hears of it only now, since
// a call that is held or failed has no effect.
func (s *Supervisor) answer(listener int, c *call, errno unix.Errno) {
	if !s.admit(listener, c, errno) {
		return
	}
	reply := response{id: c.id, errno: -int32(errno)}
	if errno == 0 {
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // fails only if the caller has died
}

// admit tells the disk model of a call. It returns false if the call must wait, since the power has gone.
func (s *Supervisor) admit(listener int, c *call, errno unix.Errno) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// These two make the data durable whichever file they name.
	if s.frozen && (c.onData() || c.number == unix.SYS_SYNC || c.number == unix.SYS_SYNCFS) {
		s.waiting[c.thread] = true
		s.stopped = append(s.stopped, func() { s.answer(listener, c, errno) })
		return false
	}
	delete(s.waiting, c.thread)
	concernsFile := c.kind.file == nil || c.file.path != "" || c.target.path != "" || c.number == unix.SYS_SYNCFS
	// Of the calls that fail, only a sync has an effect.
	hasEffect := errno == 0 || c.kind.sort == syncs
	if s.frozen || !s.tracks(c) || !hasEffect || !concernsFile && !c.denied || !stillWaiting(listener, c) {
		return true
	}
	c.kind.track(tracked{c, s, errno != 0})
	// A caller that has just died cannot be read either.
	s.blind = s.blind || c.denied && stillWaiting(listener, c)
	return true
}

// Holds reports whether a thread is kept waiting at a call. Such a thread does not
// obey SIGSTOP until the call is over, but nor does it run any of the node's code.
func (s *Supervisor) Holds(thread int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiting[uint32(thread)]
}

// verdict is what the rules have decided for one call.
type verdict struct {
	errno unix.Errno
	// delays are the rules that hold or slow it.
	delays []*rule
}

func (v *verdict) add(r *rule) {
	v.errno = cmp.Or(r.Error, v.errno)
	if r.Action == cluster.HoldCall || r.Action == cluster.SlowCall {
		v.delays = append(v.delays, r)
	}
}

func (v *verdict) waits() bool { return len(v.delays) > 0 }

// wait returns false if the node ended first.
func (v *verdict) wait(ended <-chan struct{}) bool {
	for _, r := range v.delays {
		var elapsed <-chan time.Time
		if r.Action == cluster.SlowCall {
			elapsed = time.After(r.Delay)
		}
		select {
		case <-elapsed:
		case <-r.disarmed:
		case <-ended:
			return false
		}
	}
	return true
}
